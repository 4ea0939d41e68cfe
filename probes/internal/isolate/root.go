//go:build linux

package isolate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// trialSpace bounds what a trial can write, since it all lives in memory.
	trialSpace = "size=1g,nr_inodes=500k"
	hostname   = "racewindow"
	newRoot    = trialDir + "/root"
)

// buildRoot makes the trial's file system and moves the calling thread, whose
// working folder is Scratch, into it.
func (w *Workspace) buildRoot(o Options) error {
	if err := mount("tmpfs", trialDir, "tmpfs", 0, "mode=755,"+trialSpace); err != nil {
		return err
	}
	if err := w.mountRoot(o); err != nil {
		return err
	}
	if err := mountSys(newRoot + "/sys"); err != nil {
		return err
	}
	oldRoot, err := os.Open("/")
	if err != nil {
		return err
	}
	defer oldRoot.Close()

	// A chroot leaves the working folder outside. So, while filling the root,
	// relative paths are the probe's, and absolute ones resolve, links and all,
	// as they will for the target.
	if err := unix.Chroot(newRoot); err != nil {
		return fmt.Errorf("enter the trial's root: %w", err)
	}
	if err := w.fillRoot(o); err != nil {
		return err
	}
	// Docker's seccomp profile refuses pivot_root; this does as well.
	return errors.Join(oldRoot.Chdir(), unix.Chroot("."), unix.Chdir(filepath.Join(Scratch, newRoot)),
		mount(".", "/", "", unix.MS_MOVE, ""), unix.Chroot("."))
}

// mountRoot mounts, at newRoot, a writable layer over the image and over what was built, as
// far as there are those.
func (w *Workspace) mountRoot(o Options) error {
	var lower []string
	if w.built.Load() {
		lower = append(lower, builtDir)
	}
	if w.Image {
		lower = append(lower, "/")
	}
	upper := trialDir + "/root-upper"
	if o.KeepRoot {
		upper = builtDir
		w.built.Store(true)
	}
	if len(lower) > 0 {
		return w.overlay(newRoot, upper, lower...)
	}
	return errors.Join(os.Mkdir(upper, 0o755), w.Own(upper), bind(upper, newRoot))
}

// link makes a symbolic link, unless a build has left it there.
func link(target, path string) error {
	if _, err := os.Lstat(path); err == nil {
		return nil
	}
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.Symlink(target, path))
}

// mountSys prefers a fresh sysfs, which shows the trial's own network. A user
// namespace that shares the host's network may not have one.
func mountSys(target string) error {
	if err := os.MkdirAll(target, 0o755); err != nil {
		return err
	}
	if mount("sysfs", target, "sysfs", plainData|unix.MS_RDONLY, "") == nil {
		return nil
	}
	return bindReadOnly("/sys", target)
}

func (w *Workspace) fillRoot(o Options) error {
	shm := trialDir + "/shm"
	errs := []error{os.MkdirAll("/proc", 0o755)}
	for _, dir := range []string{"/tmp", "/var/tmp", "/run", shm} {
		if _, err := os.Stat(dir); err != nil { // an image's own are fresh through its overlay
			errs = append(errs, os.MkdirAll(dir, 0o755), os.Chmod(dir, 0o777|fs.ModeSticky))
		}
	}
	errs = append(errs, w.user.makeHome())
	if !w.Image {
		errs = append(errs, link("/run", "/var/run"))
	}
	errs = append(errs, bindReadOnly(devDir, "/dev"), allowDevices(), bind(shm, "/dev/shm"),
		mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=0666,mode=0620"))
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if err := w.mountContent(o); err != nil {
		return err
	}
	hosts := "127.0.0.1 localhost " + hostname + "\n::1 localhost\n"
	if !o.Network {
		return w.place("/etc/hosts", []byte(hosts))
	}
	return errors.Join(w.place("/etc/hosts", append([]byte(hosts), w.hosts...)), w.place("/etc/resolv.conf", w.resolv))
}

// allowDevices lifts nodev from the few devices that a trial has.
func allowDevices() error {
	return unix.MountSetattr(unix.AT_FDCWD, "/dev", unix.AT_RECURSIVE, &unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_NODEV})
}

// mountContent mounts the target's folder and the workspace's mounts, outer
// paths first, since any may lie inside another.
func (w *Workspace) mountContent(o Options) error {
	type step struct {
		path  string
		mount func() error
	}
	var steps []step
	for i, m := range w.Mounts {
		steps = append(steps, step{m.Path, func() error {
			if m.Link != "" {
				return link(m.Link, m.Path)
			}
			return bind(mountPoint(i), m.Path) // inherits read-only
		}})
	}
	if w.Dir != "" {
		steps = append(steps, step{w.Dir, func() error {
			if o.KeepFiles {
				return bind(filesDir, w.Dir)
			}
			if copied := trialDir + "/files"; w.wantsCopy(o) {
				return errors.Join(w.copyFiles(copied), bind(copied, w.Dir))
			}
			return w.overlay(w.Dir, trialDir+"/files-upper", filesDir)
		}})
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(len(a.path), len(b.path)) })
	for _, s := range steps {
		if err := s.mount(); err != nil {
			return fmt.Errorf("provide %s: %w", s.path, err)
		}
	}
	return nil
}

// place puts a file of the probe's making at path. An overlay of the root
// leaves out the files that the engine mounted, and the host's may not suit.
func (w *Workspace) place(path string, content []byte) error {
	if target, err := os.Readlink(path); err == nil { // resolv.conf often points into /run
		if !strings.HasPrefix(target, "/") {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = target
	}
	source := filepath.Join(trialDir, filepath.Base(path))
	if err := os.WriteFile(source, content, 0o644); err != nil {
		return err
	}
	if err := bind(source, path); err != nil && !errors.Is(err, unix.EROFS) { // a host with no such file
		return err
	}
	return nil
}
