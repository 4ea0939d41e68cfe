// Package scratch makes temporary folders on the host, and removes those that
// killed runs left.
//
// They all lie in one private folder for each user, so that clearing up never
// reads the shared temp folder. A run holds a lock on its own, which the kernel
// lifts however the run ends.
package scratch

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Dir is a locked scratch folder.
type Dir struct {
	Path string
	lock *os.File
}

// New makes a folder.
func New() (*Dir, error) {
	home, err := enter(true)
	if err != nil {
		return nil, err
	}
	defer home.Close()
	path := filepath.Join(home.Name(), rand.Text()[:10])
	if err := os.Mkdir(path, 0o700); err != nil {
		return nil, fmt.Errorf("make a scratch folder: %w", err)
	}
	lock, err := openLocked(path, unix.LOCK_NB)
	if err != nil {
		return nil, err
	}
	own.Lock()
	defer own.Unlock()
	own.paths = append(own.paths, path)
	return &Dir{path, lock}, nil
}

// own has the folders that this process has made.
var own struct {
	sync.Mutex
	paths []string
}

// RemoveOwn is for a process that is about to exit, and cannot wait for its folders to be given up.
func RemoveOwn() {
	own.Lock()
	defer own.Unlock()
	for _, path := range own.paths {
		_ = remove(path) // the next run tries again
	}
}

// Remove removes the folder and all in it.
func (d *Dir) Remove() error { return errors.Join(remove(d.Path), d.lock.Close()) }

// Tidy removes what dead runs left. What it cannot remove is left for the next.
func Tidy() {
	home, err := enter(false)
	if err != nil {
		return
	}
	names, _ := home.Readdirnames(-1)
	var dead []*Dir
	for _, name := range names {
		path := filepath.Join(home.Name(), name)
		if lock, err := openLocked(path, unix.LOCK_NB); err == nil {
			dead = append(dead, &Dir{path, lock})
		} else if !errors.Is(err, unix.EWOULDBLOCK) {
			_ = os.Remove(path) // not a folder: a link goes, and what it points to stays
		}
	}
	_ = home.Close() // others need not wait for the removal
	for _, dir := range dead {
		_ = dir.Remove()
	}
}

// enter opens and locks the user's folder, so that no new scratch folder is
// seen before it is locked. Anyone can plant a link or a folder under its name
// in the shared temp folder; then one in the user's cache serves.
func enter(create bool) (*os.File, error) {
	candidates := []string{filepath.Join(os.TempDir(), fmt.Sprintf("racewindow-%d", os.Getuid()))}
	if cache, err := os.UserCacheDir(); err == nil {
		candidates = append(candidates, filepath.Join(cache, "racewindow", "scratch"))
	}
	var errs []error
	for _, path := range candidates {
		if create {
			_ = os.MkdirAll(path, 0o700) // a failure shows below
		}
		info, err := os.Lstat(path)
		if err == nil {
			if stat, ok := info.Sys().(*syscall.Stat_t); ok && info.IsDir() && int(stat.Uid) == os.Getuid() && info.Mode()&0o022 == 0 {
				return openLocked(path, 0)
			}
			err = fmt.Errorf("%s is not a private folder of yours", path)
		}
		errs = append(errs, err)
	}
	return nil, fmt.Errorf("no place for scratch files; set TMPDIR: %w", errors.Join(errs...))
}

func openLocked(path string, flags int) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|flags); err != nil {
		return nil, errors.Join(fmt.Errorf("lock %s: %w", path, err), file.Close())
	}
	return file, nil
}

// remove follows no link: RemoveAll never does, and a Root cannot be left by one.
func remove(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), filepath.Base(path), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(name, 0o700) // RemoveAll reports what stays in the way
		}
		return nil
	})
	return os.RemoveAll(path)
}
