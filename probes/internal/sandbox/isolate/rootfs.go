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
)

// Folders of a trial, under Scratch.
const (
	programsDir = trialDir + "/programs" // the root of each rootfs of a program
	helpersDir  = trialDir + "/helpers"  // and of each rootfs for helpers
	storesDir   = trialDir + "/stores"   // what each rootfs keeps outside its root
)

// RootFS is a further root in a sandbox: a mount namespace that processes can be started in. The
// probe's threads stay outside, and see a program's files under [wire.ProgramsFolder].
type RootFS struct {
	wire.RootFS
	namespace int
	root      int
}

// RootFS returns nil for the empty name, which stands for the sandbox's own files.
func (b *Sandbox) RootFS(name string) *RootFS { return b.roots[name] }

func (b *Sandbox) hasImage(rootfs *RootFS) bool {
	if rootfs == nil {
		return b.Image
	}
	return rootfs.Image != ""
}

// Visit calls body on a thread that sees the files of a rootfs. For nil, that is the calling one.
func (b *Sandbox) Visit(rootfs *RootFS, body func()) {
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
func (b *Sandbox) buildRoots(o Options) error {
	if len(b.Roots) == 0 {
		return nil
	}
	if err := os.MkdirAll(programsDir, 0o755); err != nil {
		return err
	}
	if b.Image {
		if err := bind(newRoot, path.Join(programsDir, wire.TargetsName)); err != nil {
			return err
		}
	}
	for _, rootfs := range b.Roots {
		if err := b.buildRootFS(o, rootfs); err != nil {
			return fmt.Errorf("make the files of %s: %w", rootfs.Name, err)
		}
	}
	errs := []error{bind(programsDir, newRoot+wire.ProgramsFolder)}
	for _, rootfs := range b.Roots {
		if rootfs.ForHelpers {
			errs = append(errs, bind(programsDir, rootOf(rootfs)+wire.ProgramsFolder))
		}
	}
	for _, rootfs := range b.roots {
		errs = append(errs, b.moveInto(rootfs))
	}
	return errors.Join(errs...)
}

func (b *Sandbox) buildRootFS(o Options, rootfs wire.RootFS) error {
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
	if err := b.mountRoot(o, root, parts); err != nil {
		return err
	}
	return fill(root, func() error { return b.fillRootFS(o, rootfs, store) })
}

func (b *Sandbox) fillRootFS(o Options, rootfs wire.RootFS, store string) error {
	memory := sharedMemory
	if rootfs.OwnMemory {
		memory = store + "/shm"
	}
	if err := makeBasics(memory, rootfs.Image != ""); err != nil {
		return err
	}
	if rootfs.Image == "" {
		if err := b.user.makeHome(); err != nil {
			return err
		}
	}
	content := b.mountsOf(rootfs.Name)
	if rootfs.Dir && b.Dir != "" {
		content = append(content, provision{b.Dir, func() error { return bind(sharedDir, b.Dir) }})
	}
	for _, m := range rootfs.Mounts {
		content = append(content, provision{m.Path, func() error { return b.mountShared(m) }})
	}
	if err := provide(content); err != nil {
		return err
	}
	return b.placeNames(o, store, rootfs.Hosts)
}

// partRoots gives each rootfs its mount namespace. That is a copy of the sandbox's, so it is made while
// the sandbox has few mounts.
func (b *Sandbox) partRoots() error {
	b.roots = map[string]*RootFS{}
	for _, spec := range b.Roots {
		if err := PartMounts(); err != nil {
			return err
		}
		namespace, err := b.openNamespace("mnt")
		b.roots[spec.Name] = &RootFS{RootFS: spec, namespace: namespace, root: -1}
		if err != nil {
			return err
		}
	}
	if len(b.roots) == 0 {
		return nil
	}
	return enterMounts(b.namespaces[0])
}

// moveInto makes what was built for a rootfs the root of its namespace, and comes back to the sandbox's.
func (b *Sandbox) moveInto(rootfs *RootFS) error {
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
	return errors.Join(err, enterMounts(b.namespaces[0]))
}

func enterMounts(namespace int) error {
	return errors.Join(unix.Setns(namespace, unix.CLONE_NEWNS), unix.Chdir(Scratch))
}
