package scenarios

import (
	"cmp"
	"math/rand/v2"
	"time"

	"github.com/racewindow/racewindow/probes"
)

const (
	defaultTrials      = 100
	defaultConcurrency = 8
	defaultDelay       = 20 * time.Millisecond
	sweepSpan          = time.Second
	readyTimeout       = 30 * time.Second
)

// Defaults is what a scenario's defaults depend on, besides itself.
type Defaults struct {
	Sweep       bool          // the scenario is to be swept
	ImageSignal probes.Signal // the image's STOPSIGNAL
}

// WithDefaults returns a copy with its defaults filled in. A scenario with
// several stoppers must first be split by [Scenario.Variants].
func (s *Scenario) WithDefaults(d Defaults) *Scenario {
	f := *s
	f.Version, f.Trials = 1, cmp.Or(f.Trials, defaultTrials)
	f.Stop = f.Stop.withDefaults(d.ImageSignal)
	if d.Sweep {
		f.Stop.Delay = cmp.Or(f.Stop.Delay, &Range{Max: Duration(sweepSpan)})
	}
	f.Stop.Delay = cmp.Or(f.Stop.Delay, &Range{Max: Duration(defaultDelay)})
	if f.Load.HTTP != "" {
		f.Load.Concurrency = cmp.Or(f.Load.Concurrency, defaultConcurrency)
	}
	if f.Workers.Start != nil {
		f.Workers.DatedBy = cmp.Or(f.Workers.DatedBy, ByMarker)
	}
	f.Expect.Orphans = cmp.Or(f.Expect.Orphans, new(0))
	f.Expect.ExitWithin = cmp.Or(f.Expect.ExitWithin, f.Stop.Grace)
	return &f
}

// Plan returns what all the scenario's trials have in common. The harness adds
// what depends on the machine: the environment, the working folder, an image's command.
func (s *Scenario) Plan() probes.Plan {
	s = s.WithDefaults(Defaults{})
	stop, h := s.Stop, s.Stop.habits()
	plan := probes.Plan{
		Command: s.Target.Command, TTY: s.Target.TTY, Network: s.Target.Network, Setup: s.Target.Setup,
		ReadyTimeout: time.Duration(*cmp.Or(s.Expect.ReadyWithin, new(Duration(readyTimeout)))),
		Load:         probes.Load{Command: s.Load.Command, URL: s.Load.HTTP, Concurrency: s.Load.Concurrency},
		Stop: probes.Stop{
			Signal: stop.Signal, File: stop.File, Command: stop.Command, To: stop.To, PID1: *stop.PID1, PreStop: stop.PreStop,
			Then: h.then, Grace: time.Duration(*stop.Grace), Settle: time.Duration(*stop.Settle),
		},
		Chaos:     probes.Chaos{Neighbours: s.Chaos.CPU, CPUs: s.Chaos.CPUs},
		Leftovers: s.Expect.Leftovers, Check: s.Expect.Check, FollowForks: s.Workers.DatedBy == ByFork,
	}
	if stop.PreStop != "" {
		plan.Stop.Least = h.least
	}
	if pause := s.Chaos.Pause; pause != nil {
		plan.Chaos.PauseMin, plan.Chaos.PauseMax = time.Duration(pause.Min), time.Duration(pause.Max)
	}
	for _, service := range s.Services {
		planned := probes.Service{Command: service.Command}
		if service.Ready != nil {
			planned.Ready = new(service.Ready.watch())
		}
		plan.Services = append(plan.Services, planned)
	}
	for _, e := range s.evidence() {
		w := e.watch()
		w.Name = e.name
		plan.Watches = append(plan.Watches, w)
	}
	return plan
}

// Shots returns the seeded part of each timed trial. The delays cover their
// range evenly: each of its n equal slices gets one, in shuffled order.
func (s *Scenario) Shots(seed uint64) []probes.Shot {
	s = s.WithDefaults(Defaults{})
	random := rand.New(rand.NewPCG(seed, 0))
	shots := make([]probes.Shot, s.Trials)
	spread := func(r Range, set func(*probes.Shot, time.Duration)) {
		for i, slice := range random.Perm(len(shots)) {
			share := (float64(slice) + random.Float64()) / float64(len(shots))
			set(&shots[i], time.Duration(r.Min)+time.Duration(share*float64(r.Max-r.Min)))
		}
	}
	spread(*s.Stop.Delay, func(shot *probes.Shot, d time.Duration) { shot.Delay = d })
	if s.Stop.Again != nil {
		spread(*s.Stop.Again, func(shot *probes.Shot, d time.Duration) { shot.Again = &d })
	}
	for i := range shots {
		shots[i].Index, shots[i].Seed = i, random.Uint32()
	}
	return shots
}
