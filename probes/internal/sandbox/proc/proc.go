//go:build linux

// Package proc reads processes from a /proc. A process may vanish at any
// moment, so a missing one is an ordinary answer and not an error.
package proc

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

// FS is an open /proc. Any thread may read it, even one that has another root,
// which is why the reading is by descriptor and not left to a library.
type FS int

// None is a /proc that has not been opened. It shows no process.
const None FS = -1

// Open opens the /proc that the calling thread sees.
func Open() (FS, error) {
	fd, err := unix.Open("/proc", unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return None, fmt.Errorf("open /proc: %w", err)
	}
	return FS(fd), nil
}

// Close releases the descriptor.
func (p FS) Close() { _ = unix.Close(int(p)) }

func (p FS) read(pid int, name string) string { return p.readFile(strconv.Itoa(pid) + "/" + name) }

func (p FS) readFile(name string) string {
	fd, err := unix.Openat(int(p), name, unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	var text strings.Builder
	var buf [8192]byte
	for n := len(buf); n == len(buf); {
		n, _ = unix.Read(fd, buf[:])
		text.Write(buf[:max(n, 0)])
	}
	return text.String()
}

// OpenPath returns a descriptor for what the link /proc/pid/name leads to, or -1.
func (p FS) OpenPath(pid int, name string) int {
	fd, err := unix.Openat(int(p), strconv.Itoa(pid)+"/"+name, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1
	}
	return fd
}

// FileKind returns the S_IFMT bits of what the link /proc/pid/name leads to, or 0.
func (p FS) FileKind(pid int, name string) uint32 {
	stat, _ := p.Stat(pid, name)
	return stat.Mode & unix.S_IFMT
}

// Stat describes what one of a process's links leads to.
func (p FS) Stat(pid int, name string) (stat unix.Stat_t, found bool) {
	err := unix.Fstatat(int(p), strconv.Itoa(pid)+"/"+name, &stat, 0)
	return stat, err == nil
}

// OpenFile opens that for reading. It returns nil if it cannot.
func (p FS) OpenFile(pid int, name string) *os.File {
	fd, err := unix.Openat(int(p), strconv.Itoa(pid)+"/"+name, unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(fd), name)
}

// stat returns the fields of /proc/pid/stat that follow the name.
func (p FS) stat(pid int) []string {
	stat := p.read(pid, "stat")
	return strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
}

// CPUTime returns what a process has used, with the children that it has reaped. It is
// rounded down to the kernel's ticks.
func (p FS) CPUTime(pid int) (used time.Duration) {
	const first, last, tick = 11, 14, 10 * time.Millisecond // utime, stime, cutime, cstime
	fields := p.stat(pid)
	for i := first; i <= last && i < len(fields); i++ {
		ticks, _ := strconv.Atoi(fields[i])
		used += time.Duration(ticks) * tick
	}
	return used
}

// Link returns where the link /proc/pid/name points.
func (p FS) Link(pid int, name string) string {
	var buf [unix.PathMax]byte
	n, _ := unix.Readlinkat(int(p), strconv.Itoa(pid)+"/"+name, buf[:])
	return string(buf[:max(n, 0)])
}

// Command returns the process's arguments, joined by spaces.
func (p FS) Command(pid int) string {
	return strings.ReplaceAll(strings.TrimRight(p.read(pid, "cmdline"), "\x00"), "\x00", " ")
}

// Variable returns the value that one of a process's variables had at its exec.
func (p FS) Variable(pid int, name string) string {
	_, rest, _ := strings.Cut("\x00"+p.readAll(pid, "environ"), "\x00"+name+"=")
	value, _, _ := strings.Cut(rest, "\x00")
	return value
}

// Descriptor returns what the descriptor in a call's argument is open on, as /proc names it.
func (p FS) Descriptor(pid int, argument uint64) string {
	return p.Link(pid, "fd/"+strconv.Itoa(int(int32(argument))))
}

// OpenState returns the position, the flags and more of that descriptor, as /proc words them.
func (p FS) OpenState(pid int, argument uint64) string {
	return p.read(pid, "fdinfo/"+strconv.Itoa(int(int32(argument))))
}

// Polled returns the descriptors that an epoll instance watches.
func (p FS) Polled(pid int, epoll uint64) map[uint64]bool {
	watched := map[uint64]bool{}
	for line := range strings.Lines(p.readAll(pid, "fdinfo/"+strconv.Itoa(int(int32(epoll))))) {
		var fd uint64
		if _, err := fmt.Sscanf(line, "tfd: %d", &fd); err == nil {
			watched[fd] = true
		}
	}
	return watched
}

// PIDs lists all processes.
func (p FS) PIDs() []int { return p.numbers(".") }

// InNamespace lists those whose link ns/pid leads to this.
func (p FS) InNamespace(link string) []int {
	return slices.DeleteFunc(p.PIDs(), func(pid int) bool { return link == "" || p.Link(pid, "ns/pid") != link })
}

// Threads lists the threads of one process.
func (p FS) Threads(pid int) []int { return p.numbers(strconv.Itoa(pid) + "/task") }

func (p FS) numbers(dir string) []int {
	fd, err := unix.Openat(int(p), dir, unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	folder := os.NewFile(uintptr(fd), dir)
	defer folder.Close()
	names, _ := folder.Readdirnames(-1)
	var numbers []int
	for _, name := range names {
		if n, err := strconv.Atoi(name); err == nil {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// Status is the text of /proc/pid/status, empty if the process is gone.
type Status string

// Status reads the status of a process or thread.
func (p FS) Status(pid int) Status { return Status(p.read(pid, "status")) }

// Field returns the value of one line.
func (s Status) Field(key string) string {
	_, rest, _ := strings.Cut("\n"+string(s), "\n"+key+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

// ID returns a line's number as the reading /proc numbers it.
func (s Status) ID(key string) int {
	first, _, _ := strings.Cut(s.Field(key), "\t")
	n, _ := strconv.Atoi(first)
	return n
}

// InnerID returns the number in an NS line as the process itself knows it.
func (s Status) InnerID(key string) int {
	value := s.Field(key)
	n, _ := strconv.Atoi(value[strings.LastIndexByte(value, '\t')+1:])
	return n
}

func (s Status) signals(key string) probes.SignalSet {
	mask, _ := strconv.ParseUint(s.Field(key), 16, 64)
	return probes.SignalSet(mask)
}

// Handled returns the signals for which the process has a handler.
func (s Status) Handled() probes.SignalSet { return s.signals("SigCgt") }

// Deliverable returns the signals that are pending for the thread, and not blocked.
func (s Status) Deliverable() probes.SignalSet {
	return (s.signals("SigPnd") | s.signals("ShdPnd")) &^ s.signals("SigBlk")
}

// Discarded returns the signals that the kernel would throw away, were the process not traced.
func (s Status) Discarded() probes.SignalSet {
	bit := func(signal unix.Signal) probes.SignalSet { return 1 << (signal - 1) }
	byDefault := bit(unix.SIGCHLD) | bit(unix.SIGCONT) | bit(unix.SIGURG) | bit(unix.SIGWINCH)
	if s.InnerID("NStgid") == 1 {
		byDefault = ^(bit(unix.SIGKILL) | bit(unix.SIGSTOP))
	}
	return s.signals("SigIgn") | byDefault&^s.Handled()
}

// Alive reports whether the process can still run code of its own.
func (p FS) Alive(pid int) bool {
	const exiting = 0x4 // PF_EXITING, in the seventh field after the name
	return slices.ContainsFunc(p.Threads(pid), func(tid int) bool {
		fields := p.stat(tid)
		if len(fields) < 7 {
			return false
		}
		flags, _ := strconv.ParseUint(fields[6], 10, 64)
		return flags&exiting == 0 && !p.Status(tid).signals("SigPnd").Has("KILL")
	})
}

// awaited returns the signals that a process waits for in sigwait, as inits do. Its status shows
// them as unblocked meanwhile, which would read as if it did not take them.
func (p FS) awaited(pid int) probes.SignalSet {
	number, args, blocked := p.Waiting(pid)
	if !blocked || number != unix.SYS_RT_SIGTIMEDWAIT {
		return p.Status(pid).signals("SigBlk") // it may have left the call just now
	}
	memory, err := unix.Openat(int(p), strconv.Itoa(pid)+"/mem", unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(memory)
	var set [8]byte
	_, _ = unix.Pread(memory, set[:], int64(args[0])) // else it stays empty
	return probes.SignalSet(binary.NativeEndian.Uint64(set[:]))
}

// Describe returns the process, or nil if it is gone.
func (p FS) Describe(pid int) *probes.Process {
	s := p.Status(pid)
	if s == "" {
		return nil
	}
	return &probes.Process{
		PID:     pid,
		Parent:  s.ID("PPid"),
		Group:   s.ID("NSpgid"),
		Name:    s.Field("Name"),
		Command: p.Command(pid),
		Cwd:     p.Link(pid, "cwd"),
		Handled: s.Handled(),
		Ignored: s.signals("SigIgn"),
		Blocked: s.signals("SigBlk") | p.awaited(pid),
		Pending: s.signals("ShdPnd"),
	}
}

// IsKeptWaiting reports whether a thread sleeps only until a file has been read for it through
// FUSE, as the images of some engines are, or until the interceptor has let its call pass.
func (p FS) IsKeptWaiting(thread int) bool {
	function, _, _ := strings.Cut(p.read(thread, "wchan"), ".") // a compiler may add a suffix
	return function == "request_wait_answer" || function == "seccomp_do_user_notification"
}
