package wire

import (
	"time"

	"github.com/racewindow/racewindow/probes"
)

// Phase is actions of which each life takes its own in turn, side by side with the other lives.
// Only an [Await] orders one life against another. The phase is over when all are taken.
type Phase []Action

// Action is one thing done to one life of a program. Exactly one field besides those two is set.
//
// The plainest stop is two actions: an [Ask], and a [Kill] when the grace is over. A life that no
// Kill has ended runs on into the next phase.
type Action struct {
	Program string
	Life    int `json:",omitempty"` // how often the program has been launched before

	Launch     *Launch     `json:",omitempty"`
	Await      *Await      `json:",omitempty"`
	Wait       *Wait       `json:",omitempty"`
	Point      *Point      `json:",omitempty"`
	Hook       *Hook       `json:",omitempty"`
	Ask        *Ask        `json:",omitempty"`
	Signal     *Signal     `json:",omitempty"`
	Kill       *Kill       `json:",omitempty"`
	Finish     *Finish     `json:",omitempty"`
	Recover    *Recover    `json:",omitempty"`
	WatchStart *WatchStart `json:",omitempty"`
	Settle     *Settle     `json:",omitempty"`
	Reload     *Reload     `json:",omitempty"`
	Follow     *Follow     `json:",omitempty"`
	Route      *Route      `json:",omitempty"`
	Serve      *Serve      `json:",omitempty"`
	Complete   *Complete   `json:",omitempty"`
}

// Launch begins the life, waits until it is ready and, unless it is a new replica, watches it until
// all that the phase launches are. The life before it must have ended.
type Launch struct {
	// It is ready at its exec if ReadyAtExec is set; else when its watch named "ready" first fires.
	// With none, that is by its probes, or when it listens on its ports, is as Up says, and is idle.
	ReadyAtExec  bool `json:",omitempty"`
	ReadyTimeout time.Duration
	Up           Up    `json:",omitzero"`
	Trace        Trace `json:",omitzero"`
	// FirstProbe is how long after the launch its probes begin.
	FirstProbe time.Duration `json:",omitempty"`
}

// Await holds the life's next action back until other programs have got far enough in this phase.
// One that has no action in it is not waited for.
type Await struct {
	Programs []string
	Until    Milestone
	Limit    time.Duration `json:",omitempty"` // 0 for none
	Then     time.Duration `json:",omitempty"` // a further wait
	// InGrace has the time come out of its grace, and the wait end when that does. Limit is
	// then the whole grace.
	InGrace bool          `json:",omitempty"`
	Unit    time.Duration `json:",omitempty"` // as in a [Hook]
}

// Milestone is how far a life has got in a phase.
type Milestone string

// The milestones.
const (
	// Started is past its PostStart hooks and any [AwaitedProbe]. One that finishes must have done so.
	Started Milestone = "started"
	Ready   Milestone = "ready"  // or has finished
	Routed  Milestone = "routed" // past its [Route]
	Asked   Milestone = "asked"  // to stop
	Done    Milestone = "done"   // with all its actions
)

// Recover lets all lives of its number run until they have recovered: until a watch named
// [probes.Until] fires, if there is one. If the time runs out first, the action's own life is stuck.
// It must be alone in its phase.
type Recover struct {
	Within time.Duration // from that one's launch
	// Finishes has its exit waited for, unless there is such a watch.
	Finishes bool
	// Quiet is how long they must go on with no new evidence, if neither is waited for.
	Quiet time.Duration
	// Watch is the least time for which they then run, unless one ends or too many ids are doubled.
	Watch time.Duration `json:",omitempty"`
	// MostLost, if set, has them run for all of Within while more of the Work's ids are missing.
	MostLost    *int `json:",omitempty"`
	MostDoubled *int `json:",omitempty"`
}

// The scenario keys of commands beside the target, under which they are blamed and recorded.
const (
	HookKey        = "stop.pre_stop"
	StopCommandKey = "stop.command"
	CheckKey       = "expect.check"
	ReloadKey      = "reload.command"
)

// Wait lets the programs run.
type Wait struct {
	Delay time.Duration // from ready, or from the end of a Hook or an Await before it
	// Own is a further wait, in the own time of a traced program. It is a short one, for
	// the program to have work under way even on a busy machine.
	Own time.Duration `json:",omitempty"`
}

// Point lets the program run until its tracer holds it at the aim's point,
// where it stays until it has been asked to stop. If the point does not come,
// the trial ends as unreached; a profile, which has no aim, always does.
type Point struct {
	Within time.Duration // counted as the Delay of a Wait is
	// Own is a further wait, in the program's own time. That leaves out what it loses to
	// the tracer and to a busy machine.
	Own time.Duration
	// Limit, if not 0, is the longest that the further wait may really take.
	Limit time.Duration `json:",omitempty"`
	// ToEnd has the further wait last until the program ends, whatever Own is.
	ToEnd bool `json:",omitempty"`
	// Loaded has a profile end once it only repeats itself, as a server's does under load.
	Loaded bool `json:",omitempty"`
}

// Hook runs a script beside a lone target, or one of the handlers of a container.
type Hook struct {
	Script  string
	Handler *Handler `json:",omitempty"`
	// Free is set if the time that it takes does not come out of the grace.
	Free bool `json:",omitempty"`
	// Unit, if not 0, is what that time is rounded down to.
	Unit  time.Duration `json:",omitempty"`
	Limit time.Duration // how long it is waited for
	// MustEnd has a Handler fail if the program's end cuts it short.
	MustEnd bool `json:",omitempty"`
}

// Ask is the first request to stop, and starts the grace. It is the event that
// windows are measured from. One of Signal, File and Command is set, unless it only fills the disk.
type Ask struct {
	FillsDisk bool          `json:",omitempty"`
	Signal    probes.Signal `json:",omitempty"`
	To        probes.Scope
	File      string // to make
	Command   string // to run by sh, where it can signal the program

	// AgainSignal is the second signal, in a trial that sends one.
	AgainSignal probes.Signal `json:",omitempty"`
	AgainTo     probes.Scope  `json:",omitempty"` // likewise

	Grace time.Duration // counts from the start of a Hook, if there was one
	Least time.Duration // the grace that is left however long that took
	// IfDiscarded, if not 0, takes the place of the grace if the kernel throws the signal away.
	IfDiscarded time.Duration `json:",omitempty"`
}

// Signal starts no grace, and need not end the life. It is not sent if the life has ended, or if
// the grace of an earlier [Ask] runs out first.
type Signal struct {
	Signal probes.Signal
	To     probes.Scope
	After  time.Duration // from that Ask; with none, as the Delay of a Wait
}

// Kill waits for the program to end, and sends KILL when its grace is over. If
// it ended by itself, the processes that outlive it by Settle are its orphans.
type Kill struct {
	Settle time.Duration
	// Survivors is the signals that those get as soon as it has ended.
	Survivors []probes.Signal `json:",omitempty"`
	Look      bool            `json:",omitempty"` // record where it stands, if it has to be killed
}

// Finish leaves the program alone, and so is its only action. The trial ends as finished if the
// program ends in time, and else as unreached.
type Finish struct {
	Within time.Duration // from ready
	// Asleep, if not 0, gives up sooner on what looks like a service: when it has slept for so
	// long in all, or listens on a port.
	Asleep time.Duration `json:",omitempty"`
	Settle time.Duration // as in a [Kill]
}
