//go:build linux

package isolate

import (
	"errors"
	"fmt"
	"os"
	"path"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

// Folders of a trial, under Scratch.
const (
	programsDir = trialDir + "/programs" // the root of each rootfs of a program
	helpersDir  = trialDir + "/helpers"  // and of each rootfs for helpers
	storesDir   = trialDir + "/stores"   // what each rootfs keeps outside its root
	podMemory   = trialDir + "/pod-shm"  // the /dev/shm of those that share one
)

// RootFS is a further root in a sandbox: a mount namespace that processes can be started in. The
// probe's threads stay outside, and see a program's files under [paths.Programs].
type RootFS struct {
	wire.RootFS
	namespace int
	root      int
	changes   *changes // nil unless it is ephemeral
}

// RootFS returns nil for the empty name, which stands for the sandbox's own files.
func (s *Sandbox) RootFS(name string) *RootFS { return s.roots[name] }

func (s *Sandbox) hasImage(rootfs *RootFS) bool {
	if rootfs == nil {
		return s.Image
	}
	return rootfs.Image != ""
}

// Visit calls body on a thread that sees the files of a rootfs. For nil, that is the calling one.
func (s *Sandbox) Visit(rootfs *RootFS, body func()) {
	if rootfs == nil {
		body()
		return
	}
	onThreadOfItsOwn(func() {
		if err := errors.Join(unix.Unshare(unix.CLONE_FS), unix.Setns(rootfs.namespace, unix.CLONE_NEWNS)); err != nil {
			panic(fmt.Errorf("enter the files of %s: %w", rootfs.Name, err)) // as in [Sandbox.Go]
		}
		body()
	})
}

// OpenProc opens the /proc that the latest program to start there has mounted.
func (r *RootFS) OpenProc() (proc.FS, error) {
	fd, err := unix.Openat(r.root, "proc", unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return proc.None, fmt.Errorf("open the /proc of %s: %w", r.Name, err)
	}
	return proc.FS(fd), nil
}

func rootOf(rootfs wire.RootFS) string {
	if rootfs.ForHelpers {
		return path.Join(helpersDir, rootfs.Name)
	}
	return path.Join(programsDir, rootfs.Name)
}

// buildRoots comes between the filling of the sandbox's own root and the move into it.
func (s *Sandbox) buildRoots(o Options) error {
	if len(s.Roots) == 0 {
		return nil
	}
	if err := os.MkdirAll(programsDir, 0o755); err != nil {
		return err
	}
	if s.Image {
		if err := bind(newRoot, path.Join(programsDir, wire.TargetsName)); err != nil {
			return err
		}
	}
	for _, rootfs := range s.Roots {
		if err := s.buildRootFS(o, rootfs); err != nil {
			return fmt.Errorf("make the files of %s: %w", rootfs.Name, err)
		}
	}
	errs := []error{bind(programsDir, newRoot+paths.Programs)}
	for _, rootfs := range s.Roots {
		if rootfs.ForHelpers {
			errs = append(errs, bind(programsDir, rootOf(rootfs)+paths.Programs))
		}
	}
	for _, rootfs := range s.roots {
		errs = append(errs, s.moveInto(rootfs))
	}
	return errors.Join(errs...)
}

func (s *Sandbox) buildRootFS(o Options, rootfs wire.RootFS) (err error) {
	root := rootOf(rootfs)
	store := path.Join(storesDir, rootfs.Name)
	if err := os.MkdirAll(store, 0o755); err != nil {
		return err
	}
	parts := layers{upper: store + "/upper"}
	if rootfs.Image != "" {
		parts.image = imageRoot(rootfs)
	}
	if rootfs.ForHelpers {
		parts.built = builtDir + rootfs.Name
	}
	if err := s.mountRoot(o, root, parts); err != nil {
		return err
	}
	if rootfs.Ephemeral {
		if s.roots[rootfs.Name].changes, err = openChanges(parts); err != nil {
			return err
		}
	}
	return fill(root, func() error { return s.fillRootFS(o, rootfs, store) })
}

func (s *Sandbox) fillRootFS(o Options, rootfs wire.RootFS, store string) error {
	memory := sharedMemory
	if rootfs.OwnMemory {
		memory = store + "/shm"
	} else if rootfs.ShmSize > 0 {
		memory = podMemory
	}
	if rootfs.ShmSize > 0 && !paths.Exists(memory) {
		if err := mountTmpfs(memory, wire.Tmpfs{Size: rootfs.ShmSize}); err != nil {
			return err
		}
	}
	if err := makeBasics(memory, rootfs.Image != ""); err != nil {
		return err
	}
	if rootfs.Image == "" {
		if err := s.user.makeHome(); err != nil {
			return err
		}
	}
	content := s.mountsOf(rootfs.Name)
	if rootfs.Dir && s.Dir != "" {
		content = append(content, provision{s.Dir, func() error { return bind(sharedDir, s.Dir) }})
	}
	for _, m := range rootfs.Mounts {
		content = append(content, provision{m.Path, func() error { return s.mountShared(m, rootfs.Image != "") }})
	}
	if err := errors.Join(provide(content), showMemoryLimit(store, rootfs.Memory)); err != nil {
		return err
	}
	if rootfs.ForHelpers {
		rootfs.Hosts += s.Hosts
	}
	return s.placeNames(o, store, rootfs.Hosts)
}

// partRoots gives each rootfs its mount namespace. That is a copy of the sandbox's, so it is made while
// the sandbox has few mounts.
func (s *Sandbox) partRoots() error {
	s.roots = map[string]*RootFS{}
	for _, spec := range s.Roots {
		if err := PartMounts(); err != nil {
			return err
		}
		namespace, err := s.openNamespace("mnt")
		s.roots[spec.Name] = &RootFS{RootFS: spec, namespace: namespace, root: -1}
		if err != nil {
			return err
		}
	}
	if len(s.roots) == 0 {
		return nil
	}
	return enterMounts(s.namespaces[0])
}

// moveInto makes what was built for a rootfs the root of its namespace, and comes back to the sandbox's.
func (s *Sandbox) moveInto(rootfs *RootFS) error {
	root := rootOf(rootfs.RootFS)
	tree, err := unix.OpenTree(unix.AT_FDCWD, root, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err != nil {
		return fmt.Errorf("copy the mounts of %s: %w", rootfs.Name, err)
	}
	rootfs.root = tree
	if err := enterMounts(rootfs.namespace); err != nil {
		return err
	}
	err = unix.MoveMount(tree, "", unix.AT_FDCWD, root, unix.MOVE_MOUNT_F_EMPTY_PATH)
	if err == nil {
		err = becomeRoot(root)
	}
	return errors.Join(err, enterMounts(s.namespaces[0]))
}

func enterMounts(namespace int) error {
	return errors.Join(unix.Setns(namespace, unix.CLONE_NEWNS), unix.Chdir(Scratch))
}
