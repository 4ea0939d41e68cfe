//go:build linux

package isolate

import (
	"errors"
	"fmt"
	"os"
	"path"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/internal/wire"
	"github.com/racewindow/racewindow/probes/internal/proc"
)

// Folders of a trial, under Scratch.
const (
	programsDir = trialDir + "/programs" // the root of each room of a program
	helpersDir  = trialDir + "/helpers"  // and of each room for helpers
	storesDir   = trialDir + "/stores"   // what each room keeps outside its root
)

// Room is a further root in a box: a mount namespace that processes can be started in. The
// probe's threads stay outside, and see a program's files under [wire.ProgramsFolder].
type Room struct {
	wire.Room
	namespace int
	root      int
}

// Room returns nil for the empty name, which stands for the box's own files.
func (b *Box) Room(name string) *Room { return b.rooms[name] }

func (b *Box) hasImage(room *Room) bool {
	if room == nil {
		return b.Image
	}
	return room.Image != ""
}

// Visit calls body on a thread that sees a room's files. For nil, that is the calling one.
func (b *Box) Visit(room *Room, body func()) {
	if room == nil {
		body()
		return
	}
	onThreadOfItsOwn(func() {
		if err := errors.Join(unix.Unshare(unix.CLONE_FS), unix.Setns(room.namespace, unix.CLONE_NEWNS)); err != nil {
			panic(fmt.Errorf("enter the files of %s: %w", room.Name, err)) // as in [Box.Go]
		}
		body()
	})
}

// OpenProc opens the /proc that the latest program to start there has mounted.
func (r *Room) OpenProc() (proc.FS, error) {
	fd, err := unix.Openat(r.root, "proc", unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return proc.None, fmt.Errorf("open the /proc of %s: %w", r.Name, err)
	}
	return proc.FS(fd), nil
}

func rootOf(room wire.Room) string {
	if room.ForHelpers {
		return path.Join(helpersDir, room.Name)
	}
	return path.Join(programsDir, room.Name)
}

// buildRooms comes between the filling of the box's own root and the move into it.
func (b *Box) buildRooms(o Options) error {
	if len(b.Rooms) == 0 {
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
	for _, room := range b.Rooms {
		if err := b.buildRoom(o, room); err != nil {
			return fmt.Errorf("make the files of %s: %w", room.Name, err)
		}
	}
	errs := []error{bind(programsDir, newRoot+wire.ProgramsFolder)}
	for _, room := range b.Rooms {
		if room.ForHelpers {
			errs = append(errs, bind(programsDir, rootOf(room)+wire.ProgramsFolder))
		}
	}
	for _, room := range b.rooms {
		errs = append(errs, b.moveInto(room))
	}
	return errors.Join(errs...)
}

func (b *Box) buildRoom(o Options, room wire.Room) error {
	root := rootOf(room)
	store := path.Join(storesDir, room.Name)
	if err := os.MkdirAll(store, 0o755); err != nil {
		return err
	}
	stacked := layers{upper: store + "/upper"}
	if room.Image != "" {
		stacked.image = imageRoot(room)
	}
	if room.ForHelpers {
		stacked.built = builtDir + room.Name
	}
	if err := b.mountRoot(o, root, stacked); err != nil {
		return err
	}
	return fill(root, func() error { return b.fillRoom(o, room, store) })
}

func (b *Box) fillRoom(o Options, room wire.Room, store string) error {
	memory := sharedMemory
	if room.OwnMemory {
		memory = store + "/shm"
	}
	if err := makeBasics(memory, room.Image != ""); err != nil {
		return err
	}
	if room.Image == "" {
		if err := b.user.makeHome(); err != nil {
			return err
		}
	}
	content := b.mountsOf(room.Name)
	if room.Dir && b.Dir != "" {
		content = append(content, provision{b.Dir, func() error { return bind(sharedDir, b.Dir) }})
	}
	for _, m := range room.Mounts {
		content = append(content, provision{m.Path, func() error { return b.mountShared(m) }})
	}
	if err := provide(content); err != nil {
		return err
	}
	return b.placeNames(o, store, room.Hosts)
}

// partRooms gives each room its mount namespace. That is a copy of the box's, so it is made while
// the box has few mounts.
func (b *Box) partRooms() error {
	b.rooms = map[string]*Room{}
	for _, spec := range b.Rooms {
		if err := PartMounts(); err != nil {
			return err
		}
		namespace, err := b.openNamespace("mnt")
		b.rooms[spec.Name] = &Room{Room: spec, namespace: namespace, root: -1}
		if err != nil {
			return err
		}
	}
	if len(b.rooms) == 0 {
		return nil
	}
	return enterMounts(b.namespaces[0])
}

// moveInto makes what was built for a room the root of its namespace, and comes back to the box's.
func (b *Box) moveInto(room *Room) error {
	root := rootOf(room.Room)
	tree, err := unix.OpenTree(unix.AT_FDCWD, root, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err != nil {
		return fmt.Errorf("copy the mounts of %s: %w", room.Name, err)
	}
	room.root = tree
	if err := enterMounts(room.namespace); err != nil {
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
