package probes

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Phase is a part of the target's life. Occurrences count from its beginning.
type Phase string

// The phases in which a sweep finds points.
const (
	Running  Phase = "running"  // from ready to the signal
	Shutdown Phase = "shutdown" // from the signal on
)

// Edge is a side of a system call.
type Edge string

// The edges of a call. A signal at Entry is handled before the call is made.
const (
	Entry Edge = "entry"
	Exit  Edge = "exit"
)

// Call names a system call by what the program is doing, so that it can be
// found again in another trial. With no Name, it is a thread's coming to the line at Site.
type Call struct {
	Process string `json:"process"` // the programs from the target down, as in "bash>sleep"
	Name    string `json:"call"`
	Detail  string `json:"detail,omitempty"` // path, command or signal, with * for what varies; of a line, where within it
	N       int    `json:"n"`                // which occurrence: in the phase, or since Since
	Since   string `json:"since,omitempty"`  // the process's last notable call, for a minor one

	// Where these are set, only the calls that agree in them are counted.
	Peer string   `json:"peer,omitempty"` // the other end of its socket
	Sent string   `json:"sent,omitempty"` // the first words of what it sends there
	Site Location `json:"site,omitzero"`  // where a threaded program makes it
	// Within is the function with which the work of that thread or goroutine begins. It tells
	// apart those that share the code at Site. A runtime may name the thread, or the caller, in its place.
	Within string `json:"within,omitempty"`
}

// IsLine reports whether it names a source line, and no system call.
func (c Call) IsLine() bool { return c.Name == "" && c.Site.Line > 0 }

// Words says what is done, whichever time it is.
func (c Call) Words() string {
	if c.IsLine() {
		return strings.TrimSuffix(c.Site.String()+", "+c.Detail, ", ")
	}
	text := strings.TrimSpace(c.Name + " " + cmp.Or(c.Peer, c.Detail))
	if c.Sent != "" {
		text += fmt.Sprintf(" %q", c.Sent)
	}
	return text
}

func (c Call) String() string {
	text := fmt.Sprintf("%s #%d", c.Words(), c.N)
	if c.Since != "" {
		text += " since " + c.Since
	}
	if !c.IsLine() && c.Site != (Location{}) {
		text += " from " + c.Site.String()
	}
	if c.Within != "" && c.Within != c.Site.Function {
		text += ", within " + c.Within
	}
	return text
}

// Point is a place at which a sweep can act.
type Point struct {
	Phase Phase `json:"phase"`
	Call
	Edge Edge `json:"edge"`
}

func (p Point) String() string {
	if p == OwnEnd {
		return "its own end"
	}
	if p.IsLine() {
		return fmt.Sprintf("%s: %s", p.Process, p.Call)
	}
	return fmt.Sprintf("%s: %s of %s", p.Process, p.Edge, p.Call)
}

// Aim is what to do at a point. While Running, the stop signal is sent there.
// In the Shutdown, a second signal is sent if Again is set.
type Aim struct {
	Point
	Again bool          `json:"again,omitempty"`
	Hold  time.Duration `json:"hold_ns,omitempty"` // keep the thread there this long
	Wait  time.Duration `json:"wait_ns,omitempty"` // give up if the point has not come by then
	// Far is set if the point lies behind so many calls that it cannot be Stepped to.
	Far bool `json:"far,omitempty"`
	// Stepped has the program stop on the way as in a profile, and so at its pace. Otherwise
	// it stops only at the point's line, or at the calls of its kind.
	Stepped bool `json:"stepped,omitempty"`
	// Anchor is that of a line's function, in the version that was swept.
	Anchor Anchor `json:"anchor,omitzero"`
	// Pinned has a hold run out only while all other threads are blocked, so that a slow machine
	// does not cut it short.
	Pinned bool `json:"pinned,omitempty"`
	// LateExit gives the hold once more, to another thread that is then about to end the process.
	LateExit bool `json:"late_exit,omitempty"`
	// Then makes it a pair.
	Then Partner `json:"then,omitzero"`
	// Disk, if set, has a fault of the disk come at the point, in either phase, and says how that turns out.
	Disk DiskState `json:"disk,omitempty"`
}

// IsPair reports whether it holds two threads.
func (a Aim) IsPair() bool { return a.Then.N > 0 }

func (a Aim) String() string {
	if a.IsPair() {
		return fmt.Sprintf("%v, paired with %v", a.Point, a.Then.Site)
	}
	return a.Point.String()
}

// Partner is a line at which a second thread of the point's process is held, in the shutdown.
// Whichever of the two comes first waits for the other. Then the one at the point goes on, and
// this one has the hold.
type Partner struct {
	Site   Location      `json:"site"`
	N      int           `json:"n"` // which pass, since the signal
	Anchor Anchor        `json:"anchor"`
	Wait   time.Duration `json:"wait_ns"` // the longest that one waits for the other
}

// Is reports whether a line is the partner's, also in a version in which its function has only moved.
func (p Partner) Is(line Location, anchor Anchor) bool {
	isAlike := line.Function == p.Site.Function && line.File == p.Site.File && anchor.Shape == p.Anchor.Shape
	return p.N > 0 && isAlike && line.Line-anchor.First == p.Site.Line-p.Anchor.First
}

// Class groups calls by how likely a race lies next to them.
type Class string

// The classes of calls.
const (
	ForkCall   Class = "fork"
	ChangeCall Class = "change"
	SignalCall Class = "signal"
	WaitCall   Class = "wait"
	LookupCall Class = "lookup"
	MinorCall  Class = "minor"
	SourceLine Class = "line"
)

// Step is one call or line that a profile saw.
type Step struct {
	Call
	Class    Class         `json:"class"`
	At       time.Duration `json:"at_ns"` // from the beginning of the phase
	Thread   int           `json:"thread"`
	Returned bool          `json:"returned"`
	ExitOnly bool          `json:"exit_only,omitempty"` // it was entered before the phase
	Alone    bool          `json:"alone"`               // no other thread or process of the target existed

	// Plain is which occurrence it is if Peer, Sent and Site are left out of its name. It is 0
	// if it has none of those, or no name without them.
	Plain int `json:"plain,omitempty"`
	// Brief is set for a short wait on a futex, as for a lock that another thread has.
	Brief bool `json:"brief,omitempty"`
	// Unordered is set if its thread runs goroutines, so that the steps before it may be another's.
	Unordered bool `json:"unordered,omitempty"`
	// Quiet is set for a call that only looks at files or at the process itself.
	Quiet bool `json:"quiet,omitempty"`
	// OnDisk is set for a call that changes what a power cut leaves or, if the disk is to fill, for one that needs room.
	OnDisk bool `json:"on_disk,omitempty"`
	// Strand tells its goroutine, or else its thread, from the others of the profile.
	Strand uint64 `json:"strand,omitempty"`
	// From has, if they were asked for, the innermost frame of a call that is the program's own,
	// and that of a dependency.
	From []Location `json:"from,omitempty"`
	// Meets is set for a line at which threads may meet: it uses a channel, lock, atomic or wait group, or starts one.
	Meets bool `json:"meets,omitempty"`
	// Managed is set for a line that the runtime of a language has told of. Sole is set if its process had
	// no other thread, and TakesSignals if its thread is the one on which that runtime runs signal handlers.
	Managed      bool `json:"managed,omitempty"`
	Sole         bool `json:"sole,omitempty"`
	TakesSignals bool `json:"takes_signals,omitempty"`
	// Waits is set for a line that begins to wait. Its runtime tells of no others, so what code the shutdown runs is not known.
	Waits bool `json:"waits,omitempty"`
	// Origin and Anchor are those of a line.
	Origin Origin `json:"origin,omitempty"`
	Anchor Anchor `json:"anchor,omitzero"`
}

// IsSharedWait reports whether it is a wait of a threaded program, of a kind that runtimes
// make too. Such a call has a name only by its Site.
func (s Step) IsSharedWait() bool { return s.Class == WaitCall && s.Site != Location{} && s.Plain == 0 }

// Hit tells where an aimed trial acted, in the words of that trial.
type Hit struct {
	PID  int    `json:"pid"`
	Last string `json:"last,omitempty"` // the last call the thread completed, with its result
	Next string `json:"next,omitempty"` // the call that it was about to make

	// Frozen is set if a Go program could not take the signal while the thread was paused.
	Frozen bool `json:"frozen,omitempty"`
	// Settled is set if, when the hold ended, nothing else could have run on by itself.
	Settled bool `json:"settled,omitempty"`
	// ExitHeld is set if a thread was held for [Aim.LateExit].
	ExitHeld bool `json:"exit_held,omitempty"`
	// Partner is set if the second thread of a pair came to its line in time.
	Partner *PartnerHit `json:"partner,omitempty"`

	// The rest is what the runtime of a language has told.

	// Waits is set if the thread ran on, and the hold only made its I/O late.
	Waits bool `json:"waits,omitempty"`
	// Handler is that of the signal which then came to the process.
	Handler *Frame `json:"handler,omitempty"`
	// Others is where its other threads stood.
	Others []Blocked `json:"others,omitempty"`
}

// PartnerHit is where that thread stood.
type PartnerHit struct {
	Site  Location `json:"site"`
	Stack []Frame  `json:"stack,omitempty"`
	Early bool     `json:"early,omitempty"` // it came first, and waited for the one at the point
}
