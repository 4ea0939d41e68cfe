package probes

import (
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"
)

// Ending is how far a trial got.
type Ending string

// The endings of a trial.
const (
	Complete    Ending = "complete" // the programs were stopped
	ExitedEarly Ending = "exited-early"
	NeverReady  Ending = "never-ready"
	Unreached   Ending = "unreached" // the aim's point never came
	Finished    Ending = "finished"  // it was left alone, and ended by itself
	Failed      Ending = "failed"    // the harness could not go on; see Trial.Problem
)

// Trial is one start and stop of the programs under test: its params, and what was seen. A lone
// target is a trial of one program. Times count from Epoch, the probe's monotonic clock just before
// the first launch.
type Trial struct {
	Format int `json:"format"`
	Params
	Epoch time.Duration `json:"epoch_ns"`
	// DelayFrom is the moment that its delay counted from: ready or, under load, when the last
	// client was first served. Format 1 has none.
	DelayFrom time.Duration `json:"delay_from_ns,omitempty"`
	Ending    Ending        `json:"ending"`
	Problem   string        `json:"problem,omitempty"`
	// CutShort is set if it Failed only after all that is recorded had really happened.
	CutShort bool `json:"cut_short,omitempty"`

	Programs []Program `json:"programs,omitempty"`
	// Focus names the one of several that the scenario is about, if it is about one.
	Focus       string  `json:"focus,omitempty"`
	Deploy      Deploy  `json:"deploy,omitempty"`
	Events      []Event `json:"events"`
	Observation `json:"observation,omitzero"`

	Clients   []Client   `json:"clients,omitempty"` // but for commands, which are helpers
	Readiness *Readiness `json:"readiness,omitempty"`
	Helpers   []Helper   `json:"helpers,omitempty"`
	Uses      []Use      `json:"uses,omitempty"`
	// UsesUnseen says why some may have been missed.
	UsesUnseen string `json:"uses_unseen,omitempty"`
	// UnixSeen is set if they include every attempt to connect to a Unix socket.
	UnixSeen bool `json:"unix_seen,omitempty"`

	Aftermath `json:"aftermath,omitzero"`
}

// Observation is how well the evidence could be seen.
type Observation struct {
	Watched map[Name]string   `json:"watched,omitempty"`
	Blind   map[Name]string   `json:"blind,omitempty"` // why some of this evidence may have been missed
	Stale   map[Name]string   `json:"stale,omitempty"` // a path that was there before the launch
	Streams map[string]Stream `json:"streams,omitempty"`
	Poll    *Poll             `json:"poll,omitempty"`
	// WatchedLate is set when a watched folder was made while nothing could pause its maker.
	WatchedLate bool `json:"watched_late,omitempty"`
}

// Aftermath is what the programs have left.
type Aftermath struct {
	Disk      *Disk               `json:"disk,omitempty"`
	Files     *Files              `json:"files,omitempty"`
	Leftovers map[string][]string `json:"leftovers,omitempty"` // by glob
	// Only the first few leftovers are listed. Where there are more, this counts them.
	LeftoverCount map[string]int `json:"leftover_count,omitempty"`
	Work          *Work          `json:"work,omitempty"`
	Check         *Check         `json:"check,omitempty"`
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
	// Late is set if the first process of its life started it after the signal, as a command of its own.
	Late bool `json:"late,omitempty"`
}

// interpreter matches the programs whose first argument, options aside, is a script.
var interpreter = regexp.MustCompile(`^((ba|da|a|z|k)?sh|python[\d.]*|node(js)?|ruby|perl|php|bun)$`)

// Script returns the file that it interprets, as a source file is named, or "" if it has none.
func (p Process) Script() string {
	program, arguments, _ := strings.Cut(p.Command, " ")
	if !interpreter.MatchString(path.Base(program)) {
		return ""
	}
	arguments = strings.ReplaceAll(arguments, p.Cwd+"/", strings.ReplaceAll(p.Cwd, " ", "_")+"/") // which may have spaces
	for word := range strings.FieldsSeq(arguments) {
		switch isOption := strings.HasPrefix(word, "-"); {
		case word == "-m", isOption && !strings.HasPrefix(word, "--") && strings.HasSuffix(word, "c"):
			return ""
		case isOption:
		case path.IsAbs(word): // an image may have it anywhere
			return path.Base(word)
		default:
			return path.Clean(word)
		}
	}
	return ""
}

// IsGo reports whether it is a Go program, whose runtime has a handler for nearly every signal.
func (p Process) IsGo() bool {
	return p.Handled.Has("URG") && p.Handled.Has("PROF") && p.Handled.Has("PWR")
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
