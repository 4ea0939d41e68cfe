//go:build linux

package isolate

import (
	"errors"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/sandbox/mono"
)

// Options are what differs between sandboxes of one workspace.
type Options struct {
	Network   bool // share the probe's network
	KeepFiles bool // let changes to the target's folder last
	// MovableFolders asks that the target's own folders can be renamed, even at some cost.
	MovableFolders bool
	KeepRoot       bool // and those anywhere else; only one sandbox may, and with no other beside it
}

// Sandbox is the mount, IPC, UTS and network namespaces of one trial. Threads of
// the probe enter it, and so see paths and ports just as the target does.
//
// The thread that runs the body of [Workspace.Within] is the sandbox's first. It
// drives the trial, and owns all that is not said to belong to another. The Sandbox
// itself is safe for concurrent use.
type Sandbox struct {
	*Workspace
	namespaces []int // descriptors, for further threads to enter by
	roots      map[string]*RootFS
	networks   []*Network // besides its own; set before any program starts
	isPod      bool       // likewise
	threads    sync.WaitGroup
	members    sync.Map      // the ids of the threads that are inside
	over       chan struct{} // closed when the body has returned
	supplies   sync.Map      // of sockets, by their network and address family
}

// Within calls body on a thread inside a new sandbox, and returns once that and
// all threads from [Sandbox.Go] are done. The kernel then frees the sandbox.
func (w *Workspace) Within(o Options, body func(*Sandbox) error) error {
	result := make(chan error, 1)
	w.takeThread(o.Network) <- func(err error) {
		sandbox := &Sandbox{Workspace: w, over: make(chan struct{})}
		if err == nil {
			err = sandbox.create(o)
		}
		if err == nil {
			sandbox.asMember(func() { err = body(sandbox) })
		}
		close(sandbox.over)
		sandbox.threads.Wait()
		sandbox.close()
		result <- err
	}
	defer w.keepSpare()
	return <-result
}

func (s *Sandbox) close() {
	for _, fd := range s.namespaces {
		_ = unix.Close(fd)
	}
	for _, rootfs := range s.roots {
		_ = errors.Join(unix.Close(rootfs.namespace), unix.Close(rootfs.root))
		rootfs.changes.close()
	}
	for _, network := range s.networks {
		_ = unix.Close(network.namespace)
	}
}

// openNamespace opens one that the calling thread is in.
func (w *Workspace) openNamespace(kind string) (int, error) {
	fd, err := unix.Openat(int(w.Proc), "thread-self/ns/"+kind, unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, fmt.Errorf("open the trial's %s namespace: %w", kind, err)
	}
	return fd, nil
}

func (s *Sandbox) create(o Options) error {
	kinds := []string{"mnt", "ipc", "uts"}
	if !o.Network {
		kinds = append(kinds, "net")
	}
	if err := unix.Unshare(unix.CLONE_FS | unix.CLONE_NEWNS); err != nil {
		return fmt.Errorf("make the trial's namespaces (needs SYS_ADMIN): %w", err)
	}
	for _, kind := range kinds {
		fd, err := s.openNamespace(kind)
		if err != nil {
			return err
		}
		s.namespaces = append(s.namespaces, fd)
	}
	if !o.Network && s.Image {
		if err := s.tuneNetwork(); err != nil {
			return err
		}
	}
	return s.buildRoot(o)
}

// Go calls body on a new thread inside the sandbox.
func (s *Sandbox) Go(body func()) {
	s.threads.Go(func() {
		runtime.LockOSThread() // as in Within
		err := unix.Unshare(unix.CLONE_FS)
		for _, fd := range s.namespaces {
			err = errors.Join(err, unix.Setns(fd, 0))
		}
		if err != nil {
			// Only a lack of kernel memory gets here. Body must not run on the probe's own files.
			panic(fmt.Errorf("enter the trial's namespaces: %w", err))
		}
		s.asMember(body)
	})
}

// asMember calls body on the calling thread, which has entered the sandbox.
func (s *Sandbox) asMember(body func()) {
	thread := unix.Gettid()
	s.members.Store(thread, true)
	defer s.members.Delete(thread)
	mono.Punctual()
	body()
}

// PartMounts gives the calling thread, and the processes that it starts, their
// own copy of the sandbox's mounts. The files stay the same.
func PartMounts() error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return fmt.Errorf("copy the trial's mounts: %w", err)
	}
	return nil
}
