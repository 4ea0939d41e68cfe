//go:build linux

package isolate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

// The probe's container has one image. Each further one has a container that shares the probe's
// PID namespace, and so ends with it. There a holder only waits, and the probe takes a copy of
// the mount that is its root.

const (
	// holding is the name that a holder takes once it is no longer among its image's files.
	holding    = "holding"
	holderWait = 30 * time.Second
)

// Hold is all that a holder does. It must be called on the process's first thread.
func Hold() error {
	_ = os.Remove(os.Args[0]) // in a read-only root it stays
	if err := os.WriteFile("/proc/self/comm", []byte(holding), 0); err != nil {
		return err
	}
	for {
		time.Sleep(time.Hour)
	}
}

func (w *Workspace) borrowImages() error {
	for _, rootfs := range w.Roots {
		if rootfs.Image == "" || paths.Exists(imageRoot(rootfs)) {
			continue
		}
		if err := w.borrowImage(rootfs); err != nil {
			return fmt.Errorf("reach the image of %s: %w", rootfs.Name, err)
		}
	}
	return nil
}

func imageRoot(rootfs wire.RootFS) string { return filepath.Join(imagesDir, rootfs.Image) }

func (w *Workspace) borrowImage(rootfs wire.RootFS) error {
	holder, err := w.findHolder(rootfs.Image)
	if err != nil {
		return err
	}
	tree := -1
	onThreadOfItsOwn(func() { tree, err = w.cloneRootOf(holder) })
	if err != nil {
		return err
	}
	defer unix.Close(tree)
	if err := os.MkdirAll(imageRoot(rootfs), 0o755); err != nil {
		return err
	}
	return unix.MoveMount(tree, "", unix.AT_FDCWD, imageRoot(rootfs), unix.MOVE_MOUNT_F_EMPTY_PATH)
}

func (w *Workspace) findHolder(word string) (pid int, err error) {
	for deadline := time.Now().Add(holderWait); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		for _, pid := range w.Proc.PIDs() {
			isIt := strings.HasSuffix(w.Proc.Command(pid), wire.HoldCommand+" "+word)
			if isIt && w.Proc.Status(pid).Field("Name") == holding {
				return pid, nil
			}
		}
	}
	return 0, errors.New("its container did not start")
}

// cloneRootOf leaves the calling thread in the holder's mount namespace.
func (w *Workspace) cloneRootOf(holder int) (tree int, err error) {
	namespace, err := unix.Openat(int(w.Proc), strconv.Itoa(holder)+"/ns/mnt", unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	defer unix.Close(namespace)
	if err := errors.Join(unix.Unshare(unix.CLONE_FS), unix.Setns(namespace, unix.CLONE_NEWNS)); err != nil {
		return -1, err
	}
	return unix.OpenTree(unix.AT_FDCWD, "/", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
}

// onThreadOfItsOwn calls body on a thread that begins in the probe's own namespaces, and that
// ends with it.
func onThreadOfItsOwn(body func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // never unlocked
		body()
	}()
	<-done
}
