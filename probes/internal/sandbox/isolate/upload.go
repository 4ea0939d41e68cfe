//go:build linux

package isolate

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"time"
)

// Upload unpacks a tar stream as the content of the workspace's folder, or of
// the mount at dest. It reads no further than the archive's end.
func (w *Workspace) Upload(dest string, stream io.Reader) error {
	into := filesDir
	for i, m := range w.Mounts {
		if m.Key() == dest && dest != w.Dir {
			into = mountPoint(i)
		}
	}
	archive := tar.NewReader(stream)
	buf := make([]byte, 256<<10)
	var folders []*tar.Header
	for {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return fmt.Errorf("receive %s: %w", dest, err)
		}
		entry.Name = path.Join(into, path.Join("/", entry.Name))
		if err := w.unpack(entry, archive, buf); err != nil {
			return fmt.Errorf("copy %s, which must fit in half of the memory: %w", dest, err)
		}
		if entry.Typeflag == tar.TypeDir {
			folders = append(folders, entry)
		}
	}
	for _, folder := range folders { // filling a folder changed its time
		if err := os.Chtimes(folder.Name, time.Time{}, folder.ModTime); err != nil {
			return err
		}
	}
	if into != filesDir {
		return bindReadOnly(into, into)
	}
	return nil
}

func (w *Workspace) unpack(entry *tar.Header, content io.Reader, buf []byte) error {
	mode := entry.FileInfo().Mode() & (fs.ModePerm | fs.ModeSticky)
	switch entry.Typeflag {
	case tar.TypeDir:
		return errors.Join(os.MkdirAll(entry.Name, 0o700), w.Own(entry.Name), os.Chmod(entry.Name, mode))
	case tar.TypeSymlink:
		return errors.Join(os.Symlink(entry.Linkname, entry.Name), w.Own(entry.Name))
	}
	file, err := os.OpenFile(entry.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, content, buf) // hiding ReadFrom makes it use buf
	return errors.Join(err, file.Chown(w.user.uid, w.user.gid), file.Chmod(mode), file.Close(),
		os.Chtimes(entry.Name, time.Time{}, entry.ModTime))
}
