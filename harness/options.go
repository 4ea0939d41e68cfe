package harness

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/harness/internal/session"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/reports"
)

const (
	resultsDir = ".racewindow"
	maxJobs    = 32
)

// Runtime is where trials run.
type Runtime string

// The runtimes.
const (
	Auto   Runtime = session.Auto   // Docker if an engine answers, else Local
	Docker Runtime = session.Docker // in a container
	Local  Runtime = session.Local  // on this Linux machine, in a user namespace
)

// The defaults of a sweep.
const (
	DefaultHold   = 20 * time.Millisecond
	DefaultBudget = 5 * time.Minute
)

// DefaultRunBudget is the time for an audit, and for each side of a timed run that is given no number of trials.
const DefaultRunBudget = 2 * time.Minute

// PointKind is a kind of place at which a sweep sends the signal.
type PointKind string

// The kinds of point.
const (
	Calls PointKind = "calls" // the entries and exits of system calls
	Lines PointKind = "lines" // source lines, of a program that has a line table
	// All adds to either kind the points that the default leaves out, as they can seldom show more than others.
	All PointKind = "all"
)

// Options are the settings of a run. The zero value is the command's defaults.
type Options struct {
	Runtime Runtime
	Trials  int     // instead of the scenario's
	Out     string  // the run's folder; by default a new one under .racewindow
	Seed    *uint64 // by default a random one; with Shard, 1
	Shard   reports.Shard

	// Jobs is how many trials run at once, which disturbs timings. By default it is 1, and in
	// a sweep as many as the machine has room for.
	Jobs int

	// Hold and Holds are how long a sweep holds a thread, each at every point; 0 holds nothing.
	// With neither it is DefaultHold and, where that can matter, 200 ms.
	Hold   *time.Duration
	Holds  []time.Duration
	Budget time.Duration // for each side of a run or a sweep, or for all of an audit
	Points []PointKind   // of a sweep; by default both kinds
	// Only leaves a sweep the points whose process, call, path, function or file has one of
	// these in it. A * stands for any characters.
	Only []string

	// Strict has an audit's advice count as a violation. Found is told of its faults as they come.
	Strict bool
	Found  func(reports.Check)

	Command  string               // stored as the way to repeat the run
	Log      func(message string) // told of slow work, warnings and first findings
	Progress func(Progress)       // told of each finished trial
}

func (o Options) validate() error {
	isShard := o.Shard != reports.Shard{}
	for _, kind := range o.Points {
		if kind != Calls && kind != Lines && kind != All {
			return fmt.Errorf("%q is no kind of point; the choices are calls, lines and all", kind)
		}
	}
	switch holds := o.holds(); {
	case o.Trials < 0 || o.Budget < 0 || len(holds) > 0 && holds[0] < 0:
		return errors.New("the number of trials, the budget and the hold cannot be negative")
	case o.Jobs < 0 || o.Jobs > maxJobs:
		return fmt.Errorf("jobs must be from 1 to %d", maxJobs)
	case isShard && (o.Shard.Index < 1 || o.Shard.Index > o.Shard.Count):
		return fmt.Errorf("there is no shard %v", o.Shard)
	}
	return nil
}

// holds returns those that are tried at every point, the shortest first.
func (o Options) holds() []time.Duration {
	holds := slices.Clone(o.Holds)
	if o.Hold != nil {
		holds = append(holds, *o.Hold)
	} else if o.Holds == nil {
		holds = append(holds, DefaultHold)
	}
	slices.Sort(holds)
	return slices.DeleteFunc(slices.Compact(holds), func(hold time.Duration) bool { return hold == 0 })
}

func (o Options) sweeps(kind PointKind) bool {
	return !slices.Contains(o.Points, Calls) && !slices.Contains(o.Points, Lines) || slices.Contains(o.Points, kind)
}

func (o Options) withDefaults() (Options, error) {
	if err := o.validate(); err != nil {
		return o, err
	}
	seed := uint64(mathrand.Uint32())
	if o.Shard.Count > 0 { // the shards must agree
		seed = 1
	}
	o.Seed = cmp.Or(o.Seed, &seed)
	o = o.withListeners()
	if o.Out == "" {
		name := time.Now().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4])
		o.Out = filepath.Join(resultsDir, name)
	}
	return o, store.Vacant(o.Out)
}

func (o Options) withListeners() Options {
	if o.Log == nil {
		o.Log = func(string) {}
	}
	if o.Found == nil {
		o.Found = func(reports.Check) {}
	}
	if o.Progress == nil {
		o.Progress = func(Progress) {}
	}
	return o
}
