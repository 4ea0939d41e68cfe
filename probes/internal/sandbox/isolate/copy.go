//go:build linux

package isolate

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// In a user namespace, a folder that comes from below an overlay cannot be renamed, and mv then
// copies it, which is no longer atomic. Where that could decide a verdict, a trial gets a plain
// copy of the target's files, if they are few enough.

const (
	mostCopied      = 1_000 // files and folders
	mostCopiedBytes = 16 << 20
)

// entry is one of the target's files, by its path from their top.
type entry struct {
	name string
	fs.FileInfo
}

// listing is the target's files, folders before their content, as far as they would be copied.
type listing struct {
	entries    []entry
	hasFolders bool // below the top
	tooLarge   bool
}

func listFiles() (l listing) {
	var size int64
	err := filepath.WalkDir(filesDir, func(path string, found fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := found.Info()
		if err != nil {
			return err
		}
		name, err := filepath.Rel(filesDir, path)
		l.entries = append(l.entries, entry{name, info})
		l.hasFolders = l.hasFolders || info.IsDir() && name != "."
		size += info.Size()
		l.tooLarge = len(l.entries) > mostCopied || size > mostCopiedBytes
		if l.tooLarge && l.hasFolders {
			return fs.SkipAll
		}
		return err
	})
	l.tooLarge = l.tooLarge || err != nil
	return l
}

// FoldersAreFixed reports whether the target has folders that a sandbox cannot let it rename, though
// it is asked to. One such sandbox must have been made.
func (w *Workspace) FoldersAreFixed() bool {
	return w.userNamespace && w.Dir != "" && w.listed().hasFolders && w.listed().tooLarge
}

func (w *Workspace) wantsCopy(o Options) bool {
	return o.MovableFolders && w.userNamespace && w.listed().hasFolders && !w.listed().tooLarge
}

// copyFiles copies the target's files into a new folder. All have one owner, who is the caller.
func (w *Workspace) copyFiles(top string) error {
	entries := w.listed().entries
	for _, e := range entries {
		if err := copyEntry(filepath.Join(filesDir, e.name), filepath.Join(top, e.name), e.Mode()); err != nil {
			return err
		}
	}
	for _, e := range slices.Backward(entries) { // a folder's date changes with its content
		if path := filepath.Join(top, e.name); e.IsDir() || e.Mode().IsRegular() {
			if err := errors.Join(os.Chmod(path, e.Mode()), os.Chtimes(path, e.ModTime(), e.ModTime())); err != nil {
				return err
			}
		}
	}
	return nil
}

// copyEntry leaves out what is no file, folder or link, as a build's socket.
func copyEntry(from, to string, mode fs.FileMode) error {
	switch {
	case mode.IsDir():
		return os.Mkdir(to, 0o700)
	case mode&fs.ModeSymlink != 0:
		target, err := os.Readlink(from)
		return errors.Join(err, os.Symlink(target, to))
	case !mode.IsRegular():
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}
