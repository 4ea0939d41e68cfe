//go:build linux

package trace

import (
	"encoding/binary"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/trace/disk"
)

// call is one system call of one thread.
type call struct {
	signature
	thread  *thread
	info    syscallInfo
	name    string
	detail  string // its subject, as the program gave it
	target  string // the absolute path, where that is needed
	result  int64
	changes []change
	disk    disk.Effect

	began   time.Duration
	timeout *timeout // set if an ignored signal can interrupt it

	peer    string // set once a call on a socket has been read
	message []byte

	isOurs      bool         // only an agent has caused it; see [runtimes.Ours]
	intent      bool         // the observer was told of it, and must be told of its end
	retried     bool         // an ignored signal has interrupted it
	beforeReady bool         // a change made before the phases began
	counted     bool         // it was offered to the namer, within a phase
	aimedAt     bool         // one of its edges is the aim's point
	step        *probes.Step // set if it is in the profile
	unlisted    *probes.Step // or if it is left out of that, as a later turn of a loop
}

// everyday are the signals whose set-up is a notable step.
var everyday = []string{"TERM", "INT", "HUP", "QUIT", "CHLD", "USR1", "USR2", "ALRM"}

// newCall returns a call as far as its registers tell it.
func newCall(th *thread, name string, info syscallInfo, now time.Duration) *call {
	c := &call{signature: signatureOf(name), thread: th, info: info, name: name, timeout: interruptible[name], began: now}
	if name == "" {
		c.name = "syscall_" + strconv.FormatUint(info.value, 10)
	}
	if c.flags != 0 && info.args[c.flags]&unix.O_CREAT != 0 {
		c.class = probes.ChangeCall
		c.action = probes.Created
	}
	return c
}

// readSubject reads a call's subject from the stopped thread, and settles its class.
func (c *call) readSubject() {
	switch arg := c.info.args[c.arg]; c.subject {
	case aPath, aPathAt:
		c.detail = proc.PeekString(c.thread.id, arg)
	case aFile:
		c.target = c.thread.file(arg)
		c.detail = describeFile(arg, c.target)
	case aSignal:
		c.detail = string(probes.SignalOf(int(arg)))
	case anAddress:
		if port := proc.PeekPort(c.thread.id, arg); port >= 0 {
			c.detail = strconv.Itoa(port)
		}
	case nothing:
	}
	switch {
	case c.class == probes.LookupCall && c.detail == "": // fstat, in effect
		c.class = probes.MinorCall
	case c.name == "rt_sigaction" && !slices.Contains(everyday, c.detail): // runtimes set all 64
		c.class = probes.MinorCall
	case c.cloneFlags()&unix.CLONE_THREAD != 0,
		c.name == "tgkill" && c.detail == "URG",   // Go's preemption
		strings.HasPrefix(c.detail, "anon_inode"): // an event loop waking itself
		c.class = probes.MinorCall
		c.noise = true
	}
}

// isQuiet reports whether the call only looks at a file, or at the process itself.
func (c *call) isQuiet() bool {
	readsFile := c.class == probes.WaitCall && path.IsAbs(c.target) && !strings.HasPrefix(c.target, "/dev/")
	asksOnly := c.name == "rt_sigaction" && c.info.args[1] == 0
	return c.class == probes.LookupCall || c.class == probes.MinorCall || readsFile || asksOnly
}

func (c *call) onPath() bool { return c.subject == aPath || c.subject == aPathAt }

// sendsSignal reports whether the call sends a real signal to a process.
func (c *call) sendsSignal() bool {
	if c.name == "rt_sigaction" || c.name == "tgkill" {
		return false
	}
	return c.class == probes.SignalCall && c.detail != "0"
}

// cloneFlags returns 0 for any other call.
func (c *call) cloneFlags() uint64 {
	switch c.name {
	case "clone":
		return c.info.args[0]
	case "clone3":
		return peekWord(c.thread.id, c.info.args[0])
	}
	return 0
}

// peekWord returns 0 if there is none at the address.
func peekWord(tid int, address uint64) uint64 {
	var word [8]byte
	proc.Peek(tid, address, word[:])
	return binary.NativeEndian.Uint64(word[:])
}

// describeFile names a descriptor by what it is, since its number may vary.
func describeFile(fd uint64, link string) string {
	kind, _, _ := strings.Cut(link, ":[")
	shown := kind == "pipe" || strings.HasPrefix(kind, "/dev/pts/")
	switch {
	case shown && fd == 1:
		return "stdout"
	case shown && fd == 2:
		return "stderr"
	default:
		return kind
	}
}

// resolve returns the absolute path of the call's subject.
func (c *call) resolve() string {
	switch {
	case c.target != "" || !c.onPath():
	case path.IsAbs(c.detail):
		c.target = path.Clean(c.detail)
	case c.subject == aPathAt && int32(c.info.args[c.arg-1]) != unix.AT_FDCWD:
		c.target = path.Join(c.thread.file(c.info.args[c.arg-1]), c.detail)
	default:
		c.target = path.Join(c.thread.process.procs.Link(c.thread.id, "cwd"), c.detail)
	}
	return c.target
}

// written returns the beginning of what a write call writes.
func (c *call) written(most uint64) []byte {
	tid := c.thread.id
	address := c.info.args[1]
	length := c.info.args[2]
	if !strings.Contains(c.name, "writev") {
		return proc.Peek(tid, address, make([]byte, min(length, most)))
	}
	return gathered(tid, address, length, most)
}

// gathered returns the beginnings of the pieces in an array of struct iovec.
func gathered(tid int, address, pieces, most uint64) (data []byte) {
	const vectorSize, mostVectors = 16, 16
	vectors := proc.Peek(tid, address, make([]byte, min(pieces, mostVectors)*vectorSize))
	for ; len(vectors) >= vectorSize; vectors = vectors[vectorSize:] {
		base := binary.NativeEndian.Uint64(vectors)
		size := binary.NativeEndian.Uint64(vectors[8:])
		data = append(data, proc.Peek(tid, base, make([]byte, min(size, most)))...)
	}
	return data
}
