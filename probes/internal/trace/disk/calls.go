//go:build linux

package disk

import (
	"encoding/binary"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/sandbox/seccomp"
)

// This file reads the system calls that bear on a disk.

// Call is one that a stopped thread is entering.
type Call struct {
	Thread int
	Name   string
	Args   [6]uint64
	Where  func() probes.Frame // in the program's source
}

// Effect is what the tracer is to do about a call.
type Effect struct {
	OnDisk bool // see [probes.Step]
	// Hold is set if the call is the plan's point. It is then to be entered again.
	Hold   bool
	Refuse bool // have it fail with ENOSPC
	// Count, if not 0, takes the place of the argument [CountArgument].
	Count uint64
	// Done, if set, is called when the call has returned, or its thread has died.
	Done func(failed bool)
}

// CountArgument is that which tells a write how much to write.
const CountArgument = 2

// entered is a call, while the disk is locked.
type entered struct {
	*Disk
	Call
}

const (
	none         = -1 // in place of an argument's index
	makesOrCuts  = unix.O_CREAT | unix.O_TRUNC
	pollsItsRing = 2 // IORING_SETUP_SQPOLL
)

// reader is how one kind of call is read. With a test, the others of its kind are of no interest.
type reader struct {
	read func(entered) Effect
	test *seccomp.Test
}

func hasBits(argument int, bits uint32) *seccomp.Test {
	return &seccomp.Test{Argument: argument, Is: bpf.JumpBitsSet, Value: bits}
}

var readers = map[string]reader{
	"write":    {read: func(e entered) Effect { return e.write(e.Args[0], atPosition, int64(e.Args[2]), 0) }},
	"pwrite64": {read: func(e entered) Effect { return e.write(e.Args[0], int64(e.Args[3]), int64(e.Args[2]), 0) }},
	"writev":   {read: func(e entered) Effect { return e.write(e.Args[0], atPosition, e.gathered(), 0) }},
	"pwritev":  {read: func(e entered) Effect { return e.write(e.Args[0], int64(e.Args[3]), e.gathered(), 0) }},
	"pwritev2": {read: func(e entered) Effect { return e.write(e.Args[0], int64(e.Args[3]), e.gathered(), e.Args[5]) }},

	"sendfile":        {read: func(e entered) Effect { return e.copy(e.Args[1], e.Args[2], e.Args[0], 0, e.Args[3]) }},
	"splice":          {read: func(e entered) Effect { return e.copy(e.Args[0], e.Args[1], e.Args[2], e.Args[3], e.Args[4]) }},
	"copy_file_range": {read: func(e entered) Effect { return e.copy(e.Args[0], e.Args[1], e.Args[2], e.Args[3], e.Args[4]) }},

	"ftruncate": {read: func(e entered) Effect { return e.truncate(e.holdOpen(e.Args[0]), int64(e.Args[1])) }},
	"truncate":  {read: func(e entered) Effect { return e.truncate(e.holdNamed(none, 0), int64(e.Args[1])) }},
	"fallocate": {read: entered.allocate},
	"mmap":      {read: entered.mapFile, test: hasBits(3, unix.MAP_SHARED)},
	"mprotect":  {read: entered.remap, test: hasBits(2, unix.PROT_WRITE)},

	"fsync":     {read: entered.syncOpen},
	"fdatasync": {read: entered.syncOpen},
	"syncfs":    {read: entered.syncAll},
	"sync":      {read: entered.syncAll},
	"msync":     {read: entered.syncMapped, test: hasBits(2, unix.MS_SYNC)},

	"open":      {read: func(e entered) Effect { return e.create(none, 0, e.Args[1]) }, test: hasBits(1, makesOrCuts)},
	"openat":    {read: func(e entered) Effect { return e.create(0, 1, e.Args[2]) }, test: hasBits(2, makesOrCuts)},
	"openat2":   {read: func(e entered) Effect { return e.create(0, 1, e.word(e.Args[2])) }},
	"creat":     {read: func(e entered) Effect { return e.create(none, 0, makesOrCuts) }},
	"mkdir":     {read: func(e entered) Effect { return e.makeFolder(e.entry(none, 0)) }},
	"mkdirat":   {read: func(e entered) Effect { return e.makeFolder(e.entry(0, 1)) }},
	"link":      {read: func(e entered) Effect { return e.add(e.entry(none, 1)) }},
	"linkat":    {read: func(e entered) Effect { return e.add(e.entry(2, 3)) }},
	"symlink":   {read: func(e entered) Effect { return e.add(e.entry(none, 1)) }},
	"symlinkat": {read: func(e entered) Effect { return e.add(e.entry(1, 2)) }},
	"unlink":    {read: func(e entered) Effect { return e.remove(e.entry(none, 0)) }},
	"rmdir":     {read: func(e entered) Effect { return e.remove(e.entry(none, 0)) }},
	"unlinkat":  {read: func(e entered) Effect { return e.remove(e.entry(0, 1)) }},
	"rename":    {read: func(e entered) Effect { return e.rename(e.entry(none, 0), e.entry(none, 1), 0) }},
	"renameat":  {read: func(e entered) Effect { return e.rename(e.entry(0, 1), e.entry(2, 3), 0) }},
	"renameat2": {read: func(e entered) Effect { return e.rename(e.entry(0, 1), e.entry(2, 3), e.Args[4]) }},

	"io_submit": {read: func(e entered) Effect {
		e.giveUp("the target uses the kernel's asynchronous I/O (io_submit)")
		return Effect{}
	}},
	"io_uring_setup": {read: func(e entered) Effect {
		const flagsOffset = 8
		if e.word(e.Args[1]+flagsOffset)&pollsItsRing != 0 { // its requests then come with no call at all
			e.giveUp(ThroughRing)
		}
		return Effect{}
	}},
}

// ThroughRing is the reason to give up on a program that may write so.
const ThroughRing = "the target acts through io_uring"

// Picks returns the calls that [Disk.Enter] must be told of.
func Picks() (picks []seccomp.Pick) {
	for name, r := range readers {
		picks = append(picks, seccomp.Pick{Call: name, If: r.test})
	}
	return picks
}

// Enter takes in a call that is about to be made.
func (d *Disk) Enter(c Call) Effect {
	r, isKnown := readers[c.Name]
	if !isKnown || r.test != nil && uint32(c.Args[r.test.Argument])&r.test.Value == 0 {
		return Effect{}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.record.Unfollowed != "" {
		return Effect{}
	}
	effect := r.read(entered{d, c})
	if done := effect.Done; done != nil {
		effect.Done = func(failed bool) {
			d.mu.Lock()
			defer d.mu.Unlock()
			done(failed)
		}
	}
	return effect
}

func (e entered) cutsPower() bool { return e.Fault == probes.PowerCut }

// change words the call, with the paths that it acts on.
func (e entered) change(kind probes.ChangeKind, paths ...string) probes.Change {
	words := e.Name
	for _, path := range paths {
		words += " " + e.relative(path)
	}
	return probes.Change{Kind: kind, Call: words, At: e.Where()}
}

func (e entered) word(address uint64) uint64 {
	var word [8]byte
	proc.Peek(e.Thread, address, word[:])
	return binary.NativeEndian.Uint64(word[:])
}

// gathered adds up the lengths in the call's array of struct iovec.
func (e entered) gathered() (length int64) {
	const size, most = 16, 1024
	for vectors := proc.Peek(e.Thread, e.Args[1], make([]byte, min(e.Args[2], most)*size)); len(vectors) >= size; vectors = vectors[size:] {
		length += int64(binary.NativeEndian.Uint64(vectors[size/2:]))
	}
	return length
}

func descriptor(argument uint64) string { return strconv.Itoa(int(int32(argument))) }

// openFile is a regular file on the disk, as a thread has it open.
type openFile struct {
	unix.Stat_t
	link, path string
	position   int64
	flags      int
}

// file returns nil for any other descriptor.
func (e entered) file(argument uint64) *openFile {
	f := &openFile{link: "fd/" + descriptor(argument)}
	if f.Stat_t, _ = e.procs.Stat(e.Thread, f.link); f.Mode&unix.S_IFMT != unix.S_IFREG {
		return nil
	}
	if f.path = e.procs.Link(e.Thread, f.link); !e.holds(f.path) {
		return nil
	}
	if _, err := fmt.Sscanf(e.procs.OpenState(e.Thread, argument), "pos: %d\nflags: %o", &f.position, &f.flags); err != nil {
		return nil // it has been closed
	}
	return f
}

func (f *openFile) isWritable() bool { return f != nil && f.flags&unix.O_ACCMODE != unix.O_RDONLY }

func (e entered) holdFile(f *openFile) *node {
	return e.holdAt(int(e.procs), strconv.Itoa(e.Thread)+"/"+f.link, 0, f.path)
}

// holdOpen returns nil unless the descriptor is that of a file which can be written.
func (e entered) holdOpen(argument uint64) *node {
	if f := e.file(argument); f.isWritable() {
		return e.holdFile(f)
	}
	return nil
}

func (d *Disk) holdAt(folder int, name string, flags int, path string) *node {
	handle, err := unix.Openat(folder, name, unix.O_PATH|unix.O_CLOEXEC|flags, 0)
	return d.holdOpened(handle, err, path)
}

// holdOpened returns nil if there was nothing to open, as the program's own call will then fail too.
func (d *Disk) holdOpened(handle int, err error, path string) *node {
	if errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) {
		d.giveUp("racewindow has no descriptors left; raise the limit on open files")
	}
	return d.hold(handle, path)
}

// look returns the node at a path as the thread sees it, if that is on the disk. base is the argument with the
// folder at which a relative one starts.
func (e entered) look(base int, name string, flags uint64) *node {
	start, how := "cwd", unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC | flags}
	if path.IsAbs(name) {
		start, how.Resolve = "root", unix.RESOLVE_IN_ROOT
	} else if base != none && int32(e.Args[base]) != unix.AT_FDCWD {
		start = "fd/" + descriptor(e.Args[base])
	}
	from := e.procs.OpenPath(e.Thread, start)
	defer unix.Close(from)
	handle, err := unix.Openat2(from, name, &how)
	for errors.Is(err, unix.EAGAIN) { // a rename has come between
		handle, err = unix.Openat2(from, name, &how)
	}
	whole := e.procs.Link(unix.Gettid(), "fd/"+strconv.Itoa(handle))
	if err == nil && !e.holds(whole) {
		_ = unix.Close(handle)
		return nil
	}
	return e.holdOpened(handle, err, whole)
}

// holdNamed follows a link.
func (e entered) holdNamed(base, argument int) *node {
	return e.look(base, proc.PeekString(e.Thread, e.Args[argument]), 0)
}

// entry returns the zero entry if the path's folder is not on the disk.
func (e entered) entry(base, argument int) entry {
	folder, name := path.Split(strings.TrimRight(proc.PeekString(e.Thread, e.Args[argument]), "/"))
	return entry{e.look(base, folder+".", unix.O_DIRECTORY), name}
}
