//go:build linux

package trace

import (
	"encoding/binary"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/observe"
)

// The kernel's private errnos for a call that it may restart.
const firstRestart, lastRestart = 512, 516

// everyday are the signals whose set-up is a notable step.
var everyday = []string{"TERM", "INT", "HUP", "QUIT", "CHLD", "USR1", "USR2", "ALRM"}

// call is one system call of one thread.
type call struct {
	shape
	info   syscallInfo
	name   string
	detail string // its subject, as the program gave it
	target string // the absolute path, where that is needed
	result int64
	intent bool // the observer was told of it, and must be told of its end

	beforeReady bool          // a change made before the phases began
	point       *probes.Point // set if it is a step of the current phase
	step        int           // its index in the profile, plus one
}

func (t *Tracer) atCall(th *thread) {
	info, ok := callAt(th.id)
	switch {
	case !ok:
	case info.op == unix.PTRACE_SYSCALL_INFO_EXIT:
		if th.call != nil {
			t.leave(th, int64(info.value))
		}
	case th.call == nil && info.arch == uint32(native.ID): // a seccomp stop can follow an entry stop
		t.enter(th, info)
	}
}

func (t *Tracer) enter(th *thread, info syscallInfo) {
	name := native.SyscallNumbers[int(info.value)]
	if c := th.interrupted; c != nil && (name == "restart_syscall" || name == c.name && info.sp == c.info.sp) {
		th.call, th.interrupted = c, nil // a restart is not a new step
	} else {
		th.call = t.decode(th, name, info)
		if t.stepping() && name != "rt_sigreturn" && name != "restart_syscall" {
			t.nameStep(th, th.call)
			if t.aimsAt(th.call, probes.Entry) {
				t.strikeAtEntry(th)
				if t.rewind != nil {
					return // the call will not be made now
				}
			}
		}
	}
	c := th.call
	// Until ready, every change is taken at once, so that steps count from exactly there.
	c.beforeReady = t.stepping() && t.phase.Load() == nil && c.class == probes.ChangeCall
	if c.intent = c.folder && t.Folders || t.attributes(c.action) || c.beforeReady; c.intent {
		intent := observe.Intent{Actor: th.process.Actor, Path: t.resolve(th, c)}
		if c.action == probes.Wrote && t.attributes(c.action) {
			intent.Data = written(th.id, c)
		}
		t.observer.Enter(th.id, intent)
	}
}

func (t *Tracer) leave(th *thread, result int64) {
	c := th.call
	th.call, c.result = nil, result
	if t.rewind != nil && th == t.struck {
		t.strikeRewound(th)
		return
	}
	if c.intent {
		t.observer.Leave(th.id)
		select {
		case <-t.observer.Seen(probes.Ready):
			t.Ready()
			if c.beforeReady && c.point == nil { // it made the target ready, so its exit is the first point
				if t.nameStep(th, c); c.step > 0 {
					t.steps[c.step-1].ExitOnly = true
				}
			}
		default:
		}
	}
	if -result >= firstRestart && -result <= lastRestart {
		th.interrupted = c
		return
	}
	if c.step > 0 {
		t.steps[c.step-1].Returned = true
	}
	t.noteCall(th, c)
	if c.name != "rt_sigreturn" && (!c.noise || !th.process.threaded) { // these say nothing of the program
		th.last = c
	}
	if t.aimsAt(c, probes.Exit) {
		t.strike(th)
	}
}

func (t *Tracer) decode(th *thread, name string, info syscallInfo) *call {
	c := &call{shape: shapeOf(name), info: info, name: name}
	if name == "" {
		c.name = "syscall_" + strconv.FormatUint(info.value, 10)
	}
	switch arg := info.args[c.arg]; c.subject {
	case aPath, aPathAt:
		c.detail = peekString(th.id, arg)
	case aFile:
		c.target = t.procs.Link(th.id, "fd/"+strconv.Itoa(int(int32(arg))))
		c.detail = describeFile(arg, c.target)
	case aSignal:
		c.detail = string(probes.SignalOf(int(arg)))
	case anAddress:
		if head := peek(th.id, arg, make([]byte, 4)); len(head) == 4 && (head[0] == unix.AF_INET || head[0] == unix.AF_INET6) {
			c.detail = strconv.Itoa(int(binary.BigEndian.Uint16(head[2:])))
		}
	case nothing:
	}
	switch {
	case c.flags != 0 && info.args[c.flags]&unix.O_CREAT != 0:
		c.class, c.action = probes.ChangeCall, probes.Created
	case c.class == probes.LookupCall && c.detail == "": // fstat, in effect
		c.class = probes.MinorCall
	case name == "rt_sigaction" && !slices.Contains(everyday, c.detail): // runtimes set all 64
		c.class = probes.MinorCall
	case startsThread(th.id, c), c.detail == "URG" && name == "tgkill", strings.HasPrefix(c.detail, "anon_inode"):
		c.class, c.noise = probes.MinorCall, true
	}
	return c
}

func startsThread(tid int, c *call) bool {
	flags := c.info.args[0]
	if c.name == "clone3" {
		if head := peek(tid, flags, make([]byte, 8)); len(head) == 8 {
			flags = binary.NativeEndian.Uint64(head)
		}
	}
	return strings.HasPrefix(c.name, "clone") && flags&unix.CLONE_THREAD != 0
}

// describeFile names a descriptor by what it is, since its number may vary.
func describeFile(fd uint64, link string) string {
	kind, _, _ := strings.Cut(link, ":[")
	if shown := kind == "pipe" || strings.HasPrefix(kind, "/dev/pts/"); shown && (fd == 1 || fd == 2) {
		return [...]string{1: "stdout", 2: "stderr"}[fd]
	}
	return kind
}

// resolve returns the absolute path of the call's subject.
func (t *Tracer) resolve(th *thread, c *call) string {
	if c.target == "" && (c.subject == aPath || c.subject == aPathAt) {
		from := "cwd"
		if c.subject == aPathAt && int32(c.info.args[c.arg-1]) != unix.AT_FDCWD {
			from = "fd/" + strconv.Itoa(int(int32(c.info.args[c.arg-1])))
		}
		if c.target = path.Clean(c.detail); !path.IsAbs(c.detail) {
			c.target = path.Join(t.procs.Link(th.id, from), c.detail)
		}
	}
	return c.target
}

// written returns the beginning of what a write call writes.
func written(tid int, c *call) []byte {
	const most, vectorSize, mostVectors = 8192, 16, 16
	address, length := c.info.args[1], c.info.args[2]
	if !strings.Contains(c.name, "writev") {
		return peek(tid, address, make([]byte, min(length, most)))
	}
	var data []byte
	for v := peek(tid, address, make([]byte, min(length, mostVectors)*vectorSize)); len(v) >= vectorSize; v = v[vectorSize:] {
		data = append(data, peek(tid, binary.NativeEndian.Uint64(v), make([]byte, min(binary.NativeEndian.Uint64(v[8:]), most)))...)
	}
	return data
}

// outcome words a finished call for a person.
func (c *call) outcome(dir string) string {
	text := "`" + strings.TrimSpace(c.name+" "+relative(c.detail, dir)) + "`"
	switch {
	case c.result < 0:
		return fmt.Sprintf("%s failed with %s", text, unix.ErrnoName(unix.Errno(-c.result)))
	case c.result > 0 && (c.name == "wait4" || c.class == probes.ForkCall):
		return fmt.Sprintf("%s returned pid %d", text, c.result)
	default:
		return text + " returned"
	}
}
