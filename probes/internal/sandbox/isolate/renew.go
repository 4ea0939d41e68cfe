//go:build linux

package isolate

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// This file takes away what a container does not find again when it is started once more.

// Renew empties the tmpfs mounts of a rootfs, and a /dev/shm of its own. In one that is ephemeral,
// it undoes all that has been done outside its mounts since [RootFS.Settle].
func (s *Sandbox) Renew(rootfs *RootFS) (err error) {
	if rootfs == nil {
		return nil
	}
	s.Visit(rootfs, func() {
		if rootfs.OwnMemory {
			emptyFolder("/dev/shm")
		}
		for _, m := range rootfs.Mounts {
			if m.Temporary {
				emptyFolder(m.Path)
			}
		}
		if rootfs.changes != nil {
			err = rootfs.changes.undo(".")
		}
	})
	return err
}

// emptyFolder leaves whatever is mounted below the folder, and the folders that lead there.
func emptyFolder(folder string) {
	entries, _ := os.ReadDir(folder) // what cannot be listed stays
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		if isMounted(name) {
			continue
		}
		if entry.IsDir() {
			emptyFolder(name)
		}
		_ = os.Remove(name)
	}
}

func isMounted(name string) bool {
	var stat unix.Statx_t
	return unix.Statx(unix.AT_FDCWD, name, unix.AT_SYMLINK_NOFOLLOW, 0, &stat) == nil && stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
}

// changes is the layers of an ephemeral rootfs. They are only read, to tell what to undo in the
// root itself: a new overlay would be lost on those who watch its files.
type changes struct {
	upper *os.Root
	image *os.Root        // nil if it has none
	given map[string]bool // what the upper layer had before the first launch
}

func openChanges(l layers) (c *changes, err error) {
	c = &changes{given: map[string]bool{}}
	if c.upper, err = os.OpenRoot(l.upper); err != nil {
		return nil, err
	}
	if l.image != "" {
		c.image, err = os.OpenRoot(l.image)
	}
	return c, err
}

func (c *changes) close() {
	if c == nil {
		return
	}
	_ = c.upper.Close()
	if c.image != nil {
		_ = c.image.Close()
	}
}

// Settle has the files that are there now outlast [Sandbox.Renew].
func (r *RootFS) Settle() error {
	if r == nil || r.changes == nil {
		return nil
	}
	return fs.WalkDir(r.changes.upper.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		r.changes.given[name] = true
		return err
	})
}

// undo is called on a thread that sees the root. The folder's path is from its top.
func (c *changes) undo(folder string) error {
	names := slices.Concat(namesIn(c.upper, folder), namesIn(c.image, folder))
	slices.Sort(names)
	var errs []error
	for _, name := range slices.Compact(names) {
		now, _ := os.Lstat("/" + name)
		was := infoIn(c.image, name)
		switch {
		case isMounted("/" + name), now != nil && infoIn(c.upper, name) == nil:
		case now != nil && now.IsDir() && (c.given[name] || was != nil && was.IsDir()):
			errs = append(errs, c.undo(name))
		case !c.given[name]:
			errs = append(errs, os.RemoveAll("/"+name), c.restore(name, was))
		}
	}
	return errors.Join(errs...)
}

// restore copies from the image, if that has such a file.
func (c *changes) restore(name string, was fs.FileInfo) (err error) {
	target := "/" + name
	switch {
	case was == nil:
		return nil
	case was.IsDir():
		err = errors.Join(os.Mkdir(target, 0o700), c.undo(name))
	case was.Mode().IsRegular():
		err = c.copyFile(name)
	default:
		leadsTo, err := c.image.Readlink(name)
		return errors.Join(err, os.Symlink(leadsTo, target))
	}
	if owner, known := was.Sys().(*syscall.Stat_t); known {
		_ = os.Chown(target, int(owner.Uid), int(owner.Gid)) // a user namespace has only the one user
	}
	return errors.Join(err, os.Chmod(target, was.Mode()), os.Chtimes(target, was.ModTime(), was.ModTime()))
}

func (c *changes) copyFile(name string) error {
	from, err := c.image.Open(name)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.Create("/" + name)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

func namesIn(layer *os.Root, folder string) (names []string) {
	if layer == nil {
		return nil
	}
	entries, _ := fs.ReadDir(layer.FS(), folder) // a layer need not have it
	for _, entry := range entries {
		names = append(names, path.Join(folder, entry.Name()))
	}
	return names
}

// infoIn returns nil if the layer has no such file.
func infoIn(layer *os.Root, name string) (info fs.FileInfo) {
	if layer != nil {
		info, _ = layer.Lstat(name)
	}
	return info
}
