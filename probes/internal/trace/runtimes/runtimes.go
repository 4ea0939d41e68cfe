//go:build linux

// Package runtimes is the seam between the tracer and the runtime of a language, whose lines are in
// no line table. Each runtime is a package below this one. It puts something into the process that
// can see those lines, tells the tracer of each point that a thread passes, and reads stacks.
// Counting, signalling and timing stay with the tracer.
package runtimes

import (
	"net"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
)

// Open is called at the end of an exec. It returns no runtime and no error for a program that is
// not its own. An error says, for the user, why a program of its own cannot be seen into.
type Open func(Process) (Runtime, error)

// Process is one traced process, from one exec to the next.
type Process struct {
	Tracer
	ID         int // as Procs numbers it
	Procs      proc.FS
	Executable string
	Dir        string // its own files are named from there
	Sought     Sought
	// Listen returns a listener on the loopback of its network.
	Listen func() (net.Listener, error)
}

// Sought is what the tracer wants to hear of, besides where the process stands in a hang.
type Sought struct {
	Stacks  bool // those at a point, which may be a system call
	Profile bool
	Every   bool   // in a profile, also those of dependencies that can seldom matter
	Lines   []Line // those of an aim, and of its partner
}

// Line is where an aim has a point, in the version that was swept.
type Line struct {
	probes.Location
	Anchor probes.Anchor
}

// Any reports whether any point is sought.
func (s Sought) Any() bool { return s.Profile || len(s.Lines) > 0 }

// Tracer is what a runtime can ask of it. All but Post are for the tracer's own thread.
type Tracer interface {
	// Insert puts arguments in front of those that the process was given. It is for [Open].
	// They are in no /proc file and no variable, so no child inherits them.
	Insert(arguments ...string) error
	// Withdraw takes out those that begin so. It is for [Open] too.
	Withdraw(prefix string) error
	// Fail says why the process's points are not seen, or with nil that they are after all.
	Fail(why error)
	// Lacks says why a part of it has none.
	Lacks(part, why string)
	// Pass is told of a thread that has come to a point, and waits there for the answer.
	Pass(Point) Answer
	// Stand is told of one that got the answer [Stop], once its stacks have been read.
	Stand(Stand)
	// Hung takes the answer to [HangSignal].
	Hung([]probes.Blocked)
	// Post has a function called on the tracer's thread, unless the process ends first.
	Post(func())
}

// Point is a thread's coming to a place at which it can take a signal, or give way to another.
type Point struct {
	symbols.Line
	Detail string // which of the line's points it is; see [probes.Call]
	// Within, if set, is the caller whose passes alone are counted. Work, if set, names the kind of
	// work that the thread does, of which the first pass counts too.
	Within string
	Work   func() string
	Strand uint64
	// These are as in a [probes.Step].
	TakesSignals, Waits bool
}

// Answer is what is to become of a thread at a point.
type Answer int

// The answers. An agent gets their numbers.
const (
	Forget Answer = iota // it goes on, and no later pass there matters
	GoOn
	Stop
)

// Stand is a thread that stands at a point.
type Stand struct {
	Strand   uint64
	Stack    []probes.Frame
	Others   []probes.Blocked // where the other threads stand, if that is known
	Handlers map[probes.Signal]probes.Frame
	// Release ends its hold. If that is nil, the tracer keeps the thread whose call it is taking.
	Release func()
	// Waits is set if the thread runs on, and only what the line waits for is held back.
	Waits bool
	// IsCold is set if the runtime is slow to begin a shutdown, as it has yet to load that code.
	IsCold bool
}

// Call is a system call of a stopped thread.
type Call interface {
	Thread() int
	Name() string
	Argument(i int) uint64
	// SetArgument is for its entry, and for putting that back at its exit. The rest are for its exit.
	SetArgument(i int, value uint64)
	SetResult(int64)
	// Divert has the thread call a C function with a string, unseen, and then go on as it was.
	Divert(function uint64, text string) error
}

// Use is whose a call is.
type Use int

// The uses of a call.
const (
	Programs Use = iota
	// Ours is one that only we have caused, or that we alter. It is no step, and the runtime is told of its exit.
	Ours
	// OurThreads is one of a thread that only we have caused, whose calls are then no longer stopped at.
	OurThreads
)

// Runtime is one of a process. Its methods are called on the tracer's thread, unless they say otherwise.
type Runtime interface {
	// Begin is told that the phase is about to begin in which points count. It may be called from any
	// thread, and may wait for the process only if it is told so.
	Begin(mayWait bool)
	// End is told that no more points are sought. A thread that stands stays so until its release.
	End()
	// Close is told that the process has ended, or runs another program.
	Close()

	Enter(Call) Use
	Leave(Call)
	// Steps reports whether it must see every call of a thread for now.
	Steps(thread int) bool
	// Fork returns that of a child, or nil if that cannot run the language.
	Fork(child Process) Runtime
	// StackAt reads the stacks for a thread that is stopped in a system call, and posts them to the
	// tracer. It returns false if it cannot.
	StackAt(thread int, take func(Stand)) bool
	// AnswersHang reports whether [HangSignal] makes it tell where it stands. Any thread may call it.
	AnswersHang() bool
}

// Passive has the methods of a [Runtime] that not every one needs.
type Passive struct{}

// Begin does nothing.
func (Passive) Begin(bool) {}

// Close does nothing.
func (Passive) Close() {}

// Leave does nothing.
func (Passive) Leave(Call) {}

// Steps is false.
func (Passive) Steps(int) bool { return false }

// Fork gives none.
func (Passive) Fork(Process) Runtime { return nil }

// StackAt reads none.
func (Passive) StackAt(int, func(Stand)) bool { return false }

// AnswersHang is false.
func (Passive) AnswersHang() bool { return false }
