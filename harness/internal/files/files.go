// Package files reads the target's folder: to send it, copy it or fingerprint it.
package files

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes/wire/limited"
)

// Tree is a folder, some of whose paths may come from another.
type Tree struct {
	Root       string
	Shared     []string // relative paths
	SharedRoot string
	Whole      bool         // leave nothing of ours out
	Skipped    func(string) // told of what cannot be copied; may be nil
}

type entry struct {
	name    string // relative, with slashes
	info    fs.FileInfo
	link    string
	content *io.LimitedReader
}

// walk visits folders, links and regular files, each folder before its content.
func (t Tree) walk(ctx context.Context, visit func(entry) error) error {
	if err := t.walkFrom(ctx, t.Root, ".", t.Shared, visit); err != nil {
		return err
	}
	for _, shared := range t.Shared {
		for _, dir := range parents(shared) {
			if _, err := os.Lstat(filepath.Join(t.Root, dir)); err != nil {
				info, err := os.Stat(filepath.Join(t.SharedRoot, dir))
				if err == nil {
					err = visit(entry{name: dir, info: info})
				}
				if err != nil {
					return err
				}
			}
		}
		if err := t.walkFrom(ctx, t.SharedRoot, shared, nil, visit); err != nil {
			return err
		}
	}
	return nil
}

func parents(name string) (dirs []string) {
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		dirs = slices.Insert(dirs, 0, dir)
	}
	return dirs
}

func (t Tree) walkFrom(ctx context.Context, root, start string, except []string, visit func(entry) error) error {
	top, err := filepath.EvalSymlinks(filepath.Join(root, start))
	if err != nil {
		return err
	}
	return filepath.WalkDir(top, func(path string, d fs.DirEntry, err error) error {
		below, _ := filepath.Rel(top, path)
		name := filepath.Join(start, below)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
		case slices.Contains(except, name) || !t.Whole && name != "." && isOurs(name, path, d):
			if d.IsDir() {
				return fs.SkipDir
			}
			return nil
		default:
			err = visitPath(ctx, path, name, d, visit)
		}
		canBeLeftOut := errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) ||
			errors.Is(err, errSpecial)
		if canBeLeftOut && path != top {
			if t.Skipped != nil {
				t.Skipped(err.Error())
			}
			return nil
		}
		return err
	})
}

// isOurs reports whether a path is git's, or holds results of racewindow.
func isOurs(name, path string, d fs.DirEntry) bool {
	if name == ".git" || d.Name() == ".racewindow" {
		return true
	}
	has := func(file string) bool {
		_, err := os.Lstat(filepath.Join(path, file))
		return err == nil
	}
	return d.IsDir() && has("trials.jsonl") && has("run.json")
}

var errSpecial = errors.New("a socket, FIFO or device")

func visitPath(ctx context.Context, path, name string, d fs.DirEntry, visit func(entry) error) error {
	info, err := d.Info()
	if err != nil {
		return err
	}
	e := entry{name: name, info: info}
	switch mode := info.Mode(); {
	case mode.IsDir():
	case mode&fs.ModeSymlink != 0:
		if e.link, err = os.Readlink(path); err != nil {
			return err
		}
	case mode.IsRegular():
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		defer context.AfterFunc(ctx, func() { _ = file.Close() })() // or a large one would be read to its end
		e.content = &io.LimitedReader{R: file, N: info.Size()}      // it may be growing
	default:
		return fmt.Errorf("%s: %w", path, errSpecial)
	}
	return visit(e)
}

// Archive writes the tree as a tar stream.
func (t Tree) Archive(ctx context.Context, w io.Writer) error {
	archive := tar.NewWriter(w)
	buf := make([]byte, 256<<10)
	err := t.walk(ctx, func(e entry) error {
		header := &tar.Header{Name: e.name, Mode: int64(e.info.Mode().Perm()), ModTime: e.info.ModTime().Truncate(1e9), Linkname: e.link}
		switch {
		case e.info.IsDir():
			header.Typeflag = tar.TypeDir
		case e.content == nil:
			header.Typeflag = tar.TypeSymlink
		default:
			header.Typeflag = tar.TypeReg
			header.Size = e.info.Size()
		}
		if err := archive.WriteHeader(header); err != nil || e.content == nil {
			return err
		}
		if n, err := io.CopyBuffer(archive, e.content, buf); err != nil || n == header.Size {
			return err
		}
		return fmt.Errorf("%s shrank while it was being copied", e.name)
	})
	if err != nil {
		return fmt.Errorf("copy %s: %w", t.Root, err)
	}
	return archive.Close()
}

// Copy makes a copy of the tree at dest, which must not exist. It keeps modes, whatever the umask,
// except that a folder stays open to its owner, who must fill and remove it.
func (t Tree) Copy(ctx context.Context, dest string) error {
	return t.walk(ctx, func(e entry) error {
		path := filepath.Join(dest, e.name)
		switch {
		case e.info.IsDir():
			return errors.Join(os.MkdirAll(path, 0o700), os.Chmod(path, e.info.Mode()|0o700))
		case e.content == nil:
			return os.Symlink(e.link, path)
		}
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		const piece = 16 << 20 // the kernel copies each in one call, which nothing interrupts
		for left := e.content.N; left > 0 && err == nil; left -= piece {
			_, err = io.Copy(file, io.LimitReader(e.content.R, min(left, piece)))
		}
		return errors.Join(err, file.Chmod(e.info.Mode()), file.Close(), os.Chtimes(path, e.info.ModTime(), e.info.ModTime()))
	})
}

// Digest fingerprints the names and contents of the files, less the shared ones. It leaves out
// the empty ones too, as is that into which a shell has sent racewindow's own output.
func (t Tree) Digest(ctx context.Context) (string, error) {
	sum := sha256.New()
	err := t.walkFrom(ctx, t.Root, ".", t.Shared, func(e entry) error {
		if e.info.IsDir() || e.content != nil && e.info.Size() == 0 {
			return nil
		}
		fmt.Fprintf(sum, "%q %q\n", e.name, e.link)
		if e.content == nil {
			return nil
		}
		_, err := io.Copy(sum, e.content)
		return err
	})
	return fmt.Sprintf("%x", sum.Sum(nil)[:12]), err
}

// ChangedSince names the files that were written after a time.
func (t Tree) ChangedSince(ctx context.Context, since time.Time) (names []string) {
	_ = t.walkFrom(ctx, t.Root, ".", t.Shared, func(e entry) error { // those that can be read will do
		if e.content != nil && e.info.Size() > 0 && e.info.ModTime().After(since) {
			names = append(names, e.name)
		}
		return nil
	})
	return names
}

// Sum fingerprints the content of a file. One that cannot be read counts as empty.
func Sum(path string) [sha256.Size]byte {
	sum := sha256.New()
	if file, err := limited.Open(path); err == nil {
		defer file.Close()
		_, _ = io.Copy(sum, file) // what could be read will do
	}
	return [sha256.Size]byte(sum.Sum(nil))
}
