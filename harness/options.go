package harness

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"path/filepath"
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

// Options are the settings of a run. The zero value is the command's defaults.
type Options struct {
	Runtime Runtime
	Trials  int     // instead of the scenario's
	Out     string  // the run's folder; by default a new one under .racewindow
	Seed    *uint64 // by default a random one; with Shard, 1
	Shard   reports.Shard

	// Jobs is how many trials run at once, which disturbs timings. By default it is 1, or
	// up to 4 in a sweep with no time limit among its rules.
	Jobs int

	Hold   *time.Duration // in a sweep; 0 holds nothing
	Budget time.Duration  // for the points of each side of a sweep

	Command  string               // stored as the way to repeat the run
	Log      func(message string) // told of slow steps, warnings and first findings
	Progress func(Progress)       // told of each finished trial
}

func (o Options) validate() error {
	isShard := o.Shard != reports.Shard{}
	switch {
	case o.Trials < 0 || o.Budget < 0 || o.Hold != nil && *o.Hold < 0:
		return errors.New("the number of trials, the budget and the hold cannot be negative")
	case o.Jobs < 0 || o.Jobs > maxJobs:
		return fmt.Errorf("jobs must be from 1 to %d", maxJobs)
	case isShard && (o.Shard.Index < 1 || o.Shard.Index > o.Shard.Count):
		return fmt.Errorf("there is no shard %v", o.Shard)
	}
	return nil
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
	o.Hold = cmp.Or(o.Hold, new(DefaultHold))
	if o.Log == nil {
		o.Log = func(string) {}
	}
	if o.Progress == nil {
		o.Progress = func(Progress) {}
	}
	if o.Out == "" {
		name := time.Now().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4])
		o.Out = filepath.Join(resultsDir, name)
	}
	return o, store.Vacant(o.Out)
}
