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
	Finished    Ending = "finished"  // it was left alone, and ended by itself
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

// Trial is one launch and stop of the target: its params, and what was seen.
// Times count from Epoch, the probe's monotonic clock just before the launch.
type Trial struct {
	Format int `json:"format"`
	Params
	Epoch   time.Duration `json:"epoch_ns"`
	Tracing Tracing       `json:"tracing,omitempty"`
	Ending  Ending        `json:"ending"`
	Problem string        `json:"problem,omitempty"`
	// CutShort is set if it Failed only after all that is recorded had really happened.
	CutShort bool `json:"cut_short,omitempty"`

	Events  []Event         `json:"events"`
	Blind   map[Name]string `json:"blind,omitempty"` // why some of this evidence may have been missed
	Stale   map[Name]string `json:"stale,omitempty"` // a path that was there before the launch
	Watched map[Name]string `json:"watched,omitempty"`
	Poll    *Poll           `json:"poll,omitempty"`
	Held    []Span          `json:"held,omitempty"` // when the probe itself had paused the target
	// Slowed is about what tracing cost the target in each stretch after the signal: up to
	// 1 ms, from there to 2 ms, to 4 ms, and so on.
	Slowed  []time.Duration   `json:"slowed_ns,omitempty"`
	Panic   string            `json:"panic,omitempty"` // the first line of output that began one
	Output  []OutputLine      `json:"output,omitempty"`
	Omitted int               `json:"omitted_lines,omitempty"`
	Streams map[string]Stream `json:"streams,omitempty"`
	// PanicTrace is that line and the first that followed it.
	PanicTrace []string `json:"panic_trace,omitempty"`
	// StderrUnseen is set if the target had sent its stderr where a panic could not be read.
	StderrUnseen bool `json:"stderr_unseen,omitempty"`
	// Unheld is set when a watched folder was made while nothing could hold its maker.
	Unheld bool `json:"unheld,omitempty"`

	Target    *Process            `json:"target,omitempty"`  // just before the signal
	AtKill    *Process            `json:"at_kill,omitempty"` // when its grace ran out
	Exit      *Status             `json:"exit,omitempty"`
	Orphans   []Process           `json:"orphans,omitempty"`
	Requests  []Requests          `json:"requests,omitempty"`
	Leftovers map[string][]string `json:"leftovers,omitempty"` // by glob
	Check     *Check              `json:"check,omitempty"`
	Helpers   []Helper            `json:"helpers,omitempty"`
	// Only the first few orphans and leftovers are listed. Where there are more, these count them.
	OrphanCount   int            `json:"orphan_count,omitempty"`
	LeftoverCount map[string]int `json:"leftover_count,omitempty"`
	// Earlier counts the answers that the clients got before the signal, by their HTTP status.
	Earlier   map[int]int `json:"earlier_answers,omitzero"`
	Clients   []Client    `json:"clients,omitempty"` // but for commands, which are helpers
	Readiness *Readiness  `json:"readiness,omitempty"`

	// Programs is set if there were several. Target, AtKill and Exit are then those of the one
	// that the scenario is about or, with none, of one that had to be killed or ended last.
	Programs []Program `json:"programs,omitempty"`
	Uses     []Use     `json:"uses,omitempty"`
	// UsesUnseen says why some may have been missed.
	UsesUnseen string `json:"uses_unseen,omitempty"`

	Restart *Restart `json:"restart,omitempty"`
	Work    *Work    `json:"work,omitempty"`
	Files   *Files   `json:"files,omitempty"`

	// Hang is where it stood when its grace ran out, unless the scenario allows a KILL.
	Hang *Hang `json:"hang,omitempty"`

	Hit      *Hit      `json:"hit,omitempty"`
	Steps    []Step    `json:"steps,omitempty"`
	Activity *Activity `json:"activity,omitempty"`
	// Stack is that of the thread which came to the point of Hit, the innermost frame first.
	Stack []Frame `json:"stack,omitempty"`
	// FoldedSteps counts the later turns of loops, which Steps leaves out.
	FoldedSteps int `json:"folded_steps,omitempty"`
	// StepsCut says why Steps ends before the phase does, if it does.
	StepsCut string `json:"steps_cut,omitempty"`
	// SpanTook is the time, on the clock of Steps, by which a profile of the running phase
	// had covered its span. It is 0 if the program ended first.
	SpanTook time.Duration `json:"span_took_ns,omitempty"`
	// NoLines says, for each process of a profile whose lines are no steps, why.
	NoLines map[string]string `json:"no_lines,omitempty"`
	// Signalled is the processes of a profile that got a signal which could mean stop.
	Signalled []string `json:"signalled,omitempty"`
	// BuildRoots is the folders in which the programs with lines were built.
	BuildRoots []string `json:"build_roots,omitempty"`
	// Moved is set if the function of the aim's line is not as its anchor says.
	Moved *Moved `json:"moved,omitempty"`
}

// Named returns the first life's events of one name, in order.
func (t *Trial) Named(name Name) []Event { return t.NamedIn(0, name) }

// NamedIn is [Trial.Named] for any life. They count from 0.
func (t *Trial) NamedIn(life int, name Name) []Event {
	var events []Event
	for _, e := range t.Events {
		if e.Name == name && e.Life == life {
			events = append(events, e)
		}
	}
	return events
}

// First returns the first life's first event of one name.
func (t *Trial) First(name Name) (Event, bool) {
	for _, e := range t.Events {
		if e.Name == name && e.Life == 0 {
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
	Last   int `json:"last"`             // how many of them came in the last read
	Blocks int `json:"blocks,omitempty"` // in older trials, writes of a whole buffer; see [Carrier]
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
	// NoIDs is set if it read the list of accepted ids, and that was empty.
	NoIDs bool `json:"no_ids,omitempty"`
}

// Helper is what became of a command beside the target: a service that ended, the load,
// or a hook.
type Helper struct {
	Key    string        `json:"key"` // in the scenario, as in "load.command"
	Ended  time.Duration `json:"ended_ns"`
	Status Status        `json:"status"`
	Sent   Signal        `json:"sent,omitempty"` // the last signal that it took to end it
	// Died is set for a service that was gone when it should have been there.
	Died   bool         `json:"died,omitempty"`
	Output []OutputLine `json:"output,omitempty"` // its last lines
}

// SetupError is a fault in what the user asked for, as opposed to one of the
// target or of the harness.
type SetupError struct {
	Key     string // the scenario key at fault, if one is
	Message string
}

func (e *SetupError) Error() string { return e.Message }
