//go:build linux

// Package python sees into CPython 3.9 and later.
//
// As the interpreter sets up its signals, it has run no code of the program's. There its thread is
// made to call PyRun_SimpleString with our agent. That needs no variable, file or option, and so
// works under -S and -I, and beside any sitecustomize.
package python

import (
	_ "embed"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/sandbox/seccomp"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes"
)

var (
	//go:embed hooks.py
	hooks string
	//go:embed stacks.py
	stackReader string

	// agent runs in __main__, and leaves that as it found it.
	agent = fmt.Sprintf("exec(%s, dict(DESCRIPTOR=%d, HANG_SIGNAL=%d, STACKS=%s)); del __builtins__",
		strconv.QuoteToASCII(hooks), runtimes.AgentDescriptor, runtimes.HangSignal.Number(), strconv.QuoteToASCII(stackReader))

	executable = regexp.MustCompile(`^(platform-)?python[\d.]*[a-z]?$`)
)

// SetUpPick is the call after which the agent is run. It is the last before Python has a handler for INT.
var SetUpPick = seccomp.Pick{Call: "rt_sigaction", If: &seccomp.Test{Argument: 0, Is: bpf.JumpEqual, Value: uint32(unix.SIGXFSZ)}}

// state is what the agent is to do. It is written to the agent's memory.
type state = uint32

const (
	waiting state = iota
	seeking
	ended
)

type interpreter struct {
	runtimes.Passive
	process runtimes.Process
	isSetUp bool
	state   atomic.Uint32
	address atomic.Uint64 // of the agent's copy of that, once it runs
}

// Open is a [runtimes.Open].
func Open(p runtimes.Process) (runtimes.Runtime, error) {
	if !executable.MatchString(path.Base(p.Executable)) {
		return nil, nil
	}
	py := &interpreter{process: p}
	if !p.Sought.Any() {
		py.state.Store(ended)
	}
	return py, nil
}

func (py *interpreter) Fork(child runtimes.Process) runtimes.Runtime {
	forked := &interpreter{process: child, isSetUp: py.isSetUp}
	forked.address.Store(py.address.Load())
	forked.state.Store(py.state.Load())
	forked.tell() // it may have changed since the fork
	return forked
}

func (py *interpreter) Begin(bool) {
	py.state.CompareAndSwap(waiting, seeking)
	py.tell()
}

func (py *interpreter) End() {
	py.state.Store(ended)
	py.tell()
}

func (py *interpreter) tell() {
	if address := py.address.Load(); address != 0 {
		_ = proc.Poke(py.process.ID, address, []byte{byte(py.state.Load())}) // it may have ended
	}
}

func (py *interpreter) AnswersHang() bool { return py.address.Load() != 0 }

func (py *interpreter) Enter(c runtimes.Call) runtimes.Use {
	setsUp := !py.isSetUp && c.Name() == SetUpPick.Call && c.Argument(0) == uint64(unix.SIGXFSZ) && c.Argument(1) != 0
	if setsUp || runtimes.IsMessage(c) {
		return runtimes.Ours
	}
	return runtimes.Programs
}

func (py *interpreter) Leave(c runtimes.Call) {
	switch {
	case c.Name() == runtimes.MailboxCall:
		c.SetResult(int64(py.answer(c, runtimes.ReadMailbox(c, py.address.Load()+1))))
	case runtimes.IsMessage(c):
		c.SetResult(int64(py.answer(c, runtimes.ReadMessage(c))))
	default:
		py.isSetUp = true
		if err := py.runAgent(c); err != nil {
			py.process.Fail(err)
		}
	}
}

func (py *interpreter) runAgent(c runtimes.Call) error {
	for _, module := range stacks.Open(py.process.Procs, py.process.ID, "").Modules() {
		run, isInterpreter := module.Symbol("PyRun_SimpleStringFlags")
		if _, lacksGIL := module.Symbol("_Py_MergeZeroLocalRefcount"); lacksGIL {
			return errors.New("it is a build of CPython without the GIL")
		}
		if _, isRecent := module.Symbol("PyFrame_GetBack"); isRecent && isInterpreter { // that came with 3.9
			py.process.Fail(errors.New("the agent did not start in it")) // until it says hello
			return c.Divert(module.Bias+run, agent)
		}
	}
	return errors.New("it is no CPython of 3.9 or later, or does not export its functions")
}

func (py *interpreter) answer(c runtimes.Call, m runtimes.Message) int {
	switch m.Head[0] {
	case "file":
		return py.kindOf(m.Head.Text(1))
	case "pass":
		if point := py.pointOf(m, c.Thread()); point.Line.Line > 0 { // the compiler makes some code that has none
			return int(py.process.Pass(point))
		}
	case "stand":
		stand := m.Stand(py.frames)
		stand.Strand = uint64(c.Thread())
		py.process.Stand(stand)
	case "hang":
		py.process.Hung(m.Blocked(py.frames))
	default: // its first message lies where it keeps its state
		py.process.Fail(nil)
		py.address.Store(c.Argument(1))
		py.tell()
	}
	return 0
}

// kindOf says whose a file is, and whether it has points that are sought.
func (py *interpreter) kindOf(file string) int {
	const isSought = 4
	name, origin := stacks.PythonFile(file, py.process.Dir)
	kind := slices.Index([]probes.Origin{probes.Standard, probes.Dependency, probes.Own}, origin)
	isAimedAt := slices.ContainsFunc(py.process.Sought.Lines, func(l runtimes.Line) bool { return l.File == name })
	if hasSource := name[0] != '<'; isAimedAt || py.process.Sought.Profile && hasSource {
		kind |= isSought
	}
	return kind
}
