package scenarios

import (
	"cmp"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
)

const (
	defaultTrials      = 100
	defaultConcurrency = 8
	defaultDelay       = 20 * time.Millisecond
	defaultSweptDelay  = time.Second
	defaultAgain       = 20 * time.Millisecond
	defaultGrace       = 10 * time.Second
	defaultSettle      = 100 * time.Millisecond
	defaultSkew        = 250 * time.Millisecond
	defaultRestartWait = 10 * time.Second
)

// Defaults is what a scenario's defaults depend on, besides itself.
type Defaults struct {
	Sweep       bool          // the scenario is to be swept
	ImageSignal probes.Signal // the image's STOPSIGNAL
	// RunTime is how long the target takes from ready to its own exit, if it was seen to finish.
	RunTime time.Duration
}

// WithDefaults returns a copy with its defaults filled in. A scenario with
// several stoppers must first be split by [Scenario.Variants].
func (s *Scenario) WithDefaults(d Defaults) *Scenario {
	filled := *s
	filled.Version = 1
	filled.Trials = cmp.Or(s.Trials, defaultTrials)
	// KILL is for all of the target, as at the end of a grace, unless its survivors are asked about.
	if s.Stop.Signal == probes.Kill && s.Expect.Orphans == nil {
		filled.Stop.To = cmp.Or(s.Stop.To, s.Stop.Stopper().To, probes.ToAll)
	}
	delay := defaultDelay
	if d.Sweep {
		delay = defaultSweptDelay
	}
	filled.fillLoad(d)
	filled.fillDeploy(d)
	filled.Stop.Delay = cmp.Or(filled.Stop.Delay, &Range{Max: Duration(cmp.Or(d.RunTime, delay))})
	if s.Stop.AgainSignal != "" {
		filled.Stop.Again = cmp.Or(s.Stop.Again, &Range{Max: Duration(defaultAgain)})
	}
	switch {
	case !s.HasPrograms(): // of several, each has the rest from its file, its image or the stopper
		filled.Stop = filled.Stop.withDefaults(d)
	case s.DiskFault() != "":
		filled.Stop.Skew = new(Duration(0))
	default:
		filled.Stop.Skew = cmp.Or(s.Stop.Skew, new(Duration(defaultSkew)))
	}
	if d.RunTime > 0 {
		filled.Target.Finishes = cmp.Or(s.Target.Finishes, new(true))
	}
	filled.fillSurvival()
	if s.Workers.Start != nil {
		filled.Workers.DatedBy = cmp.Or(s.Workers.DatedBy, ByMarker)
	}
	if s.Sentinel != nil && s.Workers.Start != nil && !s.Expect.limitsLateStarts() && !s.IsFormat1() {
		filled.Expect.StartsAfterSentinel = new(0) // which is what one asks by naming both
	}
	filled.Expect.Orphans = cmp.Or(s.Expect.Orphans, new(0))
	filled.Expect.Crashes = cmp.Or(s.Expect.Crashes, new(0))
	if !s.Expect.AllowsKill() && !s.HasPrograms() { // of several, each has its own grace
		filled.Expect.ExitWithin = cmp.Or(s.Expect.ExitWithin, filled.Stop.Grace)
	}
	return &filled
}

// IsFormat1 reports whether it is the scenario of a run that was stored in format 1. Such a run keeps
// the verdict of the rules of its time, so no default that has come since applies to it.
func (s *Scenario) IsFormat1() bool { return s.Format == 1 }

func (e Expect) limitsLateStarts() bool {
	return e.StartsAfterSentinel != nil || e.LateStarts != nil || e.LastStart != nil || e.Starts != nil || e.Names(probes.Start)
}

// AllowsKill reports whether a death by KILL is an ending that is allowed.
func (e Expect) AllowsKill() bool { return slices.Contains(e.Exit, Ending{Signal: probes.Kill}) }

// withDefaults takes each unset key from the stopper or, failing that, from racewindow.
func (s Stop) withDefaults(d Defaults) Stop {
	stopper := s.Stopper()
	if s.File == "" && s.Command == "" {
		s.Signal = cmp.Or(s.Signal, stopper.Signal, d.ImageSignal, "TERM")
	}
	s.To = cmp.Or(s.To, stopper.To, probes.ToProcess)
	s.Grace = cmp.Or(s.Grace, new(Duration(cmp.Or(stopper.Grace, defaultGrace))))
	s.PID1 = cmp.Or(s.PID1, &stopper.PID1)

	settle := defaultSettle
	if stopper.KillsRest {
		settle = 0
	} else if s.Stopper().WaitsForSurvivors(s.To) {
		settle = time.Duration(*s.Grace)
	}
	s.Settle = cmp.Or(s.Settle, new(Duration(settle)))
	return s
}
