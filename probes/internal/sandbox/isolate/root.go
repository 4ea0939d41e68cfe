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

	"github.com/racewindow/racewindow/probes/wire/paths"
)

const (
	// trialSpace bounds what a trial can write, since it all lives in memory.
	trialSpace = 1 << 30
	hostname   = "racewindow"
	newRoot    = trialDir + "/root"
	// The roots have these in common with it.
	sharedDir    = trialDir + "/dir"
	sharedMemory = trialDir + "/shm"
)

// buildRoot makes the trial's file systems and moves the calling thread, whose
// working folder is Scratch, into the sandbox's own.
func (s *Sandbox) buildRoot(o Options) error {
	if err := mount("tmpfs", trialDir, "tmpfs", 0, fmt.Sprintf("mode=755,size=%d,nr_inodes=500k", trialSpace)); err != nil {
		return err
	}
	if err := s.partRoots(); err != nil {
		return err
	}
	own := layers{built: builtDir, upper: trialDir + "/root-upper"}
	if s.Image {
		own.image = "/"
	}
	if err := s.mountRoot(o, newRoot, own); err != nil {
		return err
	}
	if err := fill(newRoot, func() error { return s.fillRoot(o) }); err != nil {
		return err
	}
	if err := s.buildRoots(o); err != nil {
		return err
	}
	return becomeRoot(newRoot)
}

// fill calls body with root as the calling thread's. A chroot leaves the working folder outside.
// So in body, relative paths are the probe's, and absolute ones resolve, links and all, as they
// will for the program.
func fill(root string, body func() error) error {
	if err := mountSys(root + "/sys"); err != nil {
		return err
	}
	oldRoot, err := os.Open("/")
	if err != nil {
		return err
	}
	defer oldRoot.Close()
	if err := unix.Chroot(root); err != nil {
		return fmt.Errorf("enter the trial's root: %w", err)
	}
	if err := body(); err != nil {
		return err
	}
	return errors.Join(oldRoot.Chdir(), unix.Chroot("."), unix.Chdir(Scratch))
}

// becomeRoot makes a folder the root of the calling thread's mount namespace. Docker's seccomp
// profile refuses pivot_root; this does as well.
func becomeRoot(folder string) error {
	return errors.Join(unix.Chdir(folder), mount(".", "/", "", unix.MS_MOVE, ""), unix.Chroot("."))
}

// layers is the folders that a root is made of.
type layers struct {
	image string // empty for none
	built string // where what a build leaves is kept; empty if it is not
	upper string
}

// mountRoot mounts a writable layer over the image and over what was built, as far as there
// are those.
func (w *Workspace) mountRoot(o Options, root string, l layers) error {
	var lower []string
	if paths.Exists(l.built) {
		lower = append(lower, l.built)
	}
	if l.image != "" {
		lower = append(lower, l.image)
	}
	if o.KeepRoot && l.built != "" {
		l.upper = l.built
	}
	if len(lower) > 0 {
		return w.overlay(root, l.upper, lower...)
	}
	return errors.Join(os.Mkdir(l.upper, 0o755), w.Own(l.upper), bind(l.upper, root))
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
	if err := errors.Join(makeBasics(sharedMemory, w.Image), w.user.makeHome()); err != nil {
		return err
	}
	content := w.mountsOf("")
	if w.Dir != "" {
		content = append(content, provision{w.Dir, func() error { return w.mountDir(o) }})
	}
	if err := provide(content); err != nil {
		return err
	}
	return w.placeNames(o, trialDir, w.Hosts)
}

// makeBasics gives the root that is being filled what every system has.
func makeBasics(memory string, hasImage bool) error {
	errs := []error{os.MkdirAll("/proc", 0o755)}
	for _, dir := range []string{"/tmp", "/var/tmp", "/run", memory} {
		if _, err := os.Stat(dir); err != nil { // an image's own are fresh through its overlay
			errs = append(errs, os.MkdirAll(dir, 0o755), os.Chmod(dir, 0o777|fs.ModeSticky))
		}
	}
	if !hasImage {
		errs = append(errs, link("/run", "/var/run"))
	}
	errs = append(errs, bindReadOnly(devDir, "/dev"), allowDevices(), bind(memory, "/dev/shm"),
		mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=0666,mode=0620"))
	return errors.Join(errs...)
}

// placeNames gives it the files by which names are resolved, and keeps them in the folder store.
func (w *Workspace) placeNames(o Options, store, moreHosts string) error {
	hosts := "127.0.0.1 localhost " + hostname + "\n::1 localhost\n" + moreHosts
	switch {
	case o.Network:
		return errors.Join(
			place(store, "/etc/hosts", append([]byte(hosts), w.hosts...)),
			place(store, "/etc/resolv.conf", w.resolv))
	case w.Hosts != "":
		return errors.Join(
			place(store, "/etc/hosts", []byte(hosts)),
			place(store, "/etc/resolv.conf", []byte("nameserver "+NameServer+"\n")))
	default:
		return place(store, "/etc/hosts", []byte(hosts))
	}
}

// allowDevices lifts nodev from the few devices that a trial has.
func allowDevices() error {
	return unix.MountSetattr(unix.AT_FDCWD, "/dev", unix.AT_RECURSIVE, &unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_NODEV})
}

// provision is one thing to mount in a root.
type provision struct {
	path  string
	mount func() error
}

// provide mounts outer paths first, since any may lie inside another.
func provide(all []provision) error {
	slices.SortStableFunc(all, func(a, b provision) int { return cmp.Compare(len(a.path), len(b.path)) })
	for _, p := range all {
		if err := p.mount(); err != nil {
			return fmt.Errorf("provide %s: %w", p.path, err)
		}
	}
	return nil
}

// mountsOf returns those of the workspace's mounts that are for a rootfs, or for none.
func (w *Workspace) mountsOf(rootfs string) (all []provision) {
	for i, m := range w.Mounts {
		switch {
		case m.RootFS != rootfs:
		case m.Link != "":
			all = append(all, provision{m.Path, func() error { return link(m.Link, m.Path) }})
		default: // it inherits read-only
			all = append(all, provision{m.Path, func() error { return bind(mountPoint(i), m.Path) }})
		}
	}
	return all
}

// mountDir mounts the target's folder, and keeps it within reach of the roots.
func (w *Workspace) mountDir(o Options) (err error) {
	switch copied := trialDir + "/files"; {
	case o.KeepFiles:
		err = bind(filesDir, w.Dir)
	case w.wantsCopy(o):
		err = errors.Join(w.copyFiles(copied), bind(copied, w.Dir))
	default:
		err = w.overlay(w.Dir, trialDir+"/files-upper", filesDir)
	}
	if err != nil || len(w.Roots) == 0 {
		return err
	}
	return bind(w.Dir, sharedDir)
}

// place puts a file of the probe's making at path. An overlay of the root
// leaves out the files that the engine mounted, and the host's may not suit.
func place(store, path string, content []byte) error {
	if target, err := os.Readlink(path); err == nil { // resolv.conf often points into /run
		if !strings.HasPrefix(target, "/") {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = target
	}
	source := filepath.Join(store, filepath.Base(path))
	if err := os.WriteFile(source, content, 0o644); err != nil {
		return err
	}
	if err := bind(source, path); err != nil && !errors.Is(err, unix.EROFS) { // a host with no such file
		return err
	}
	return nil
}
