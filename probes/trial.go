package probes

import (
	"fmt"
	"time"
)

// Ending is how far a trial got.
type Ending string

// The endings of a trial.
const (
	Complete    Ending = "complete" // the target was stopped
	ExitedEarly Ending = "exited-early"
	NeverReady  Ending = "never-ready"
	Unreached   Ending = "unreached" // the aim's point never came
	Failed      Ending = "failed"    // the harness could not go on; see Trial.Problem
)

// Tracing is how much of a trial ran under ptrace, which slows the target.
type Tracing string

// The levels of tracing, lightest first.
const (
	Untraced     Tracing = ""
	TraceFolders Tracing = "folders" // held while a new folder gets its watch
	TraceForks   Tracing = "forks"   // and forks, execs and markers are followed
	TraceCalls   Tracing = "calls"   // stopped at every system call
)

// Trial is one launch and stop of the target: its shot, and what was seen.
// Times count from Epoch, the probe's monotonic clock just before the launch.
type Trial struct {
	Format int `json:"format"`
	Shot
	Epoch   time.Duration `json:"epoch_ns"`
	Tracing Tracing       `json:"tracing,omitempty"`
	Ending  Ending        `json:"ending"`
	Problem string        `json:"problem,omitempty"`

	Events  []Event           `json:"events"`
	Blind   map[Name]string   `json:"blind,omitempty"` // why some of this evidence may have been missed
	Stale   map[Name]string   `json:"stale,omitempty"` // a path that was there before the launch
	Watched map[Name]string   `json:"watched,omitempty"`
	Poll    *Poll             `json:"poll,omitempty"`
	Held    []Span            `json:"held,omitempty"` // when the probe itself had paused the target
	Output  []OutputLine      `json:"output,omitempty"`
	Omitted int               `json:"omitted_lines,omitempty"`
	Streams map[string]Stream `json:"streams,omitempty"`
	// Unheld is set when a watched folder was made while nothing could hold its maker.
	Unheld bool `json:"unheld,omitempty"`

	Target    *Process            `json:"target,omitempty"`  // just before the signal
	AtKill    *Process            `json:"at_kill,omitempty"` // when its grace ran out
	Exit      *Status             `json:"exit,omitempty"`
	Orphans   []Process           `json:"orphans,omitempty"`
	Requests  []Requests          `json:"requests,omitempty"`
	Leftovers map[string][]string `json:"leftovers,omitempty"` // by glob
	Check     *Check              `json:"check,omitempty"`

	Hit      *Hit      `json:"hit,omitempty"`
	Steps    []Step    `json:"steps,omitempty"`
	Activity *Activity `json:"activity,omitempty"`
}

// Named returns the events of one name, in order.
func (t *Trial) Named(name Name) []Event {
	var events []Event
	for _, e := range t.Events {
		if e.Name == name {
			events = append(events, e)
		}
	}
	return events
}

// First returns the first event of one name.
func (t *Trial) First(name Name) (Event, bool) {
	for _, e := range t.Events {
		if e.Name == name {
			return e, true
		}
	}
	return Event{}, false
}

// Poll is what looking for the sentinel every millisecond saw.
type Poll struct {
	LastMiss time.Duration `json:"last_miss_ns"`
	FirstHit time.Duration `json:"first_hit_ns,omitempty"` // zero if it never hit
	Gaps     map[int]int   `json:"gaps_us"`                // time between polls, rounded up to 10 µs → how often
}

// Span is a stretch of time.
type Span struct {
	From time.Duration `json:"from_ns"`
	To   time.Duration `json:"to_ns"`
}

// OutputLine is a line that the target wrote to stdout or stderr.
type OutputLine struct {
	At     time.Duration `json:"at_ns"`
	Stream string        `json:"stream"`
	Text   string        `json:"text"`
}

// Stream is how a stream that carried line evidence was written.
type Stream struct {
	Lines  int `json:"lines"`
	Last   int `json:"last"`             // how many of them came in the last write; for a file, in the last read
	Blocks int `json:"blocks,omitempty"` // writes of a whole buffer that held evidence
}

// Process is a process as the trial's /proc showed it.
type Process struct {
	PID     int       `json:"pid"`
	Parent  int       `json:"parent,omitempty"`
	Group   int       `json:"group,omitempty"`
	Name    string    `json:"name"`
	Command string    `json:"command"`
	Cwd     string    `json:"cwd,omitempty"`
	Handled SignalSet `json:"handled"`
	Ignored SignalSet `json:"ignored,omitempty"`
	Blocked SignalSet `json:"blocked,omitempty"`
	Pending SignalSet `json:"pending,omitempty"`
}

// Status is how a process ended: with Code, or of Signal if that is set.
type Status struct {
	Code   int    `json:"code"`
	Signal Signal `json:"signal,omitempty"`
}

func (s Status) String() string {
	if s.Signal != "" {
		return "death by " + string(s.Signal)
	}
	return fmt.Sprintf("exit status %d", s.Code)
}

// Check is the result of the scenario's check command.
type Check struct {
	Command string `json:"command"`
	Status  Status `json:"status"`
	Stderr  string `json:"stderr,omitempty"`
	Problem string `json:"problem,omitempty"` // set if it gave no verdict
}

// Answer is what became of an HTTP request.
type Answer string

// The answers to a request.
const (
	Served  Answer = "served"
	Errored Answer = "error" // answered in full, with a 5xx status
	Refused Answer = "refused"
	Reset   Answer = "reset" // connected, and never answered in full
)

// Requests counts the requests of load.http that were open at or after the
// signal and met the same answer.
type Requests struct {
	InFlight bool          `json:"in_flight,omitempty"` // fully sent before the signal
	Answer   Answer        `json:"answer"`
	Count    int           `json:"count"`
	First    time.Duration `json:"first_ns"` // when the first and the last were sent, or refused
	Last     time.Duration `json:"last_ns"`
}

// SetupError is a fault in what the user asked for, as opposed to one of the
// target or of the harness.
type SetupError struct {
	Key     string // the scenario key at fault, if one is
	Message string
}

func (e *SetupError) Error() string { return e.Message }
