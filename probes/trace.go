package probes

import (
	"time"
)

// Tracing is how much of a life ran under ptrace, which slows the target.
type Tracing string

// The levels of tracing, lightest first.
const (
	Untraced     Tracing = ""
	TraceFolders Tracing = "folders" // paused while a new folder gets its watch
	TraceForks   Tracing = "forks"   // and forks, execs and markers are followed
	TraceCalls   Tracing = "calls"   // stopped at every system call
)

// Trace is what ptrace saw of one life.
type Trace struct {
	Level Tracing `json:"level,omitempty"`
	// Slowed is about what tracing cost the program in each stretch after its signal: up to
	// 1 ms, from there to 2 ms, to 4 ms, and so on.
	Slowed   []time.Duration `json:"slowed_ns,omitempty"`
	Activity *Activity       `json:"activity,omitempty"`

	// Storm is set if its first process took one signal over and over in the shutdown.
	Storm Storm `json:"storm,omitzero"`

	Hit *Hit `json:"hit,omitempty"`
	// Stack is that of the thread which came to the point of Hit, the innermost frame first.
	Stack []Frame `json:"stack,omitempty"`
	// StackProblem says why Stack lacks frames, if that is known.
	StackProblem string `json:"stack_problem,omitempty"`
	// Moved is set if the function of the aim's line is not as its anchor says.
	Moved *Moved `json:"moved,omitempty"`

	Steps []Step `json:"steps,omitempty"`
	// FoldedSteps counts the later turns of loops, which Steps leaves out.
	FoldedSteps int `json:"folded_steps,omitempty"`
	// StepsCut says why Steps ends before the phase does, if it does.
	StepsCut string `json:"steps_cut,omitempty"`
	// SpanTook is the time, on the clock of Steps, by which a profile of the running phase
	// had covered its span. It is 0 if the program ended first.
	SpanTook time.Duration `json:"span_took_ns,omitempty"`
	// NoLines says, for each process of a profile whose lines are no steps, why.
	NoLines map[string]string `json:"no_lines,omitempty"`
	// Unseen is those of them whose runtime has lines, and kept racewindow from seeing them.
	Unseen []string `json:"unseen,omitempty"`
	// Signalled is the processes of a profile that got a signal which could mean stop.
	Signalled []string `json:"signalled,omitempty"`
	// UsesRing is set if a profile saw it ask io_uring for more than to read and to wait.
	UsesRing bool `json:"uses_ring,omitempty"`
	// BuildRoots is the folders in which the programs with lines were built.
	BuildRoots []string `json:"build_roots,omitempty"`
}

// Storm is a signal that came so many times in a row.
type Storm struct {
	Signal Signal `json:"signal"`
	Count  int    `json:"count"`
}

// Activity is what a diagnostic trial saw the target do.
type Activity struct {
	Touches  []Touch       `json:"touches,omitempty"`
	Ends     []ProcessEnd  `json:"ends,omitempty"`
	AtSignal []Process     `json:"at_signal,omitempty"`
	Reacted  time.Duration `json:"reacted_ns,omitempty"` // the target's first notable call after the signal
	// Inert is set if the shutdown changed nothing, wrote nothing and signalled nobody.
	Inert    bool             `json:"inert,omitempty"`
	Carriers map[Name]Carrier `json:"carriers,omitempty"`
}

// Carrier is the write that carried the first line of some evidence: the first after the
// signal, if there was one.
type Carrier struct {
	Lines int  `json:"lines"`
	Block bool `json:"block,omitempty"` // it was a whole buffer, and ended within a line
	// Before and After count the calls by which its process waited, forked or changed something.
	Before map[string]int `json:"before,omitempty"`
	After  map[string]int `json:"after,omitempty"`
}

// Action is what was done to a path.
type Action string

// The actions in an Activity.
const (
	Created   Action = "create"
	MadeDir   Action = "mkdir"
	Wrote     Action = "write"
	Removed   Action = "remove"
	LookedFor Action = "lookup" // recorded only for the stop file's name
	Bound     Action = "bind"   // Path is a port number
)

// Touch is all the times that one action was done to one path.
type Touch struct {
	Action Action        `json:"action"`
	Path   string        `json:"path"`
	First  time.Duration `json:"first_ns"`
	Last   time.Duration `json:"last_ns"`
	Count  int           `json:"count"`
	Bytes  int64         `json:"bytes,omitempty"`
}

// ProcessEnd is what became of one process.
type ProcessEnd struct {
	PID       int           `json:"pid"`
	Ended     time.Duration `json:"ended_ns"`
	Killed    bool          `json:"killed,omitempty"`    // it died of KILL
	Signalled bool          `json:"signalled,omitempty"` // it got a signal that could mean stop
	Forwarded bool          `json:"forwarded,omitempty"` // it signalled another process after the stop
	Raised    bool          `json:"raised,omitempty"`    // it signalled itself after the stop
	Told      bool          `json:"told,omitempty"`      // it then read from a pipe or socket, and its parent wrote to one
}
