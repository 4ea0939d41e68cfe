package wire

import (
	"time"

	"github.com/racewindow/racewindow/probes"
)

// Step is one thing done to a program's current life. Exactly one field besides
// Program is set. Steps are taken in turn, each when the one before has ended.
//
// The plainest stop is two steps: an [Ask], and a [Kill] when the grace is over.
type Step struct {
	Program string

	Wait   *Wait   `json:",omitempty"`
	Point  *Point  `json:",omitempty"`
	Hook   *Hook   `json:",omitempty"`
	Ask    *Ask    `json:",omitempty"`
	Signal *Signal `json:",omitempty"`
	Kill   *Kill   `json:",omitempty"`
	Finish *Finish `json:",omitempty"`
	Await  *Await  `json:",omitempty"`
}

// The scenario keys of commands beside the target, under which they are blamed and recorded.
const (
	HookKey        = "stop.pre_stop"
	StopCommandKey = "stop.command"
	CheckKey       = "expect.check"
)

// Wait lets the program run. If it ends meanwhile, so does the trial.
type Wait struct {
	Delay time.Duration // from ready or, after a Hook, from the hook's end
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
}

// Hook runs a script beside the program or, in a stack, takes an action.
type Hook struct {
	Script string
	Action *Handler `json:",omitempty"`
	// Free is set if the time that it takes does not come out of the grace.
	Free bool `json:",omitempty"`
	// Unit, if not 0, is what that time is rounded down to.
	Unit  time.Duration `json:",omitempty"`
	Limit time.Duration // how long it is waited for
}

// Ask is the first request to stop, and starts the grace. It is the event that
// windows are measured from. One of Signal, File and Command is set.
type Ask struct {
	Signal  probes.Signal `json:",omitempty"`
	To      probes.Scope
	File    string // to make
	Command string // to run by sh, where it can signal the program

	// AgainSignal is the second signal, in a trial that sends one. A scenario always gives it
	// with Signal; a plan that leaves it out has Signal repeated.
	AgainSignal probes.Signal `json:",omitempty"`
	AgainTo     probes.Scope  `json:",omitempty"` // likewise

	Grace time.Duration // counts from the start of a Hook, if there was one
	Least time.Duration // the grace that is left however long that took
}

// Signal is a later signal. It is not sent if the program has ended, or if its
// grace runs out first.
type Signal struct {
	Signal probes.Signal
	To     probes.Scope
	After  time.Duration // from the Ask
}

// Kill waits for the program to end, and sends KILL when its grace is over. If
// it ended by itself, the processes that outlive it by Settle are its orphans.
type Kill struct {
	Settle time.Duration
	// Survivors is the signals that those get as soon as it has ended.
	Survivors []probes.Signal `json:",omitempty"`
	Look      bool            `json:",omitempty"` // record where it stands, if it has to be killed
}

// Finish leaves the program alone, and so is the only step. The trial ends as finished if the
// program ends in time, and else as unreached.
type Finish struct {
	Within time.Duration // from ready
	// Asleep, if not 0, gives up sooner on what looks like a service: when it has slept for so
	// long in all, or listens on a port.
	Asleep time.Duration `json:",omitempty"`
	Settle time.Duration // as in a [Kill]
}
