package scenarios

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/compiled"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file says how a stack is stopped. Its methods need a scenario with its defaults.

const (
	// longestFreeHook bounds a hook that its stopper would wait for without end.
	longestFreeHook = 30 * time.Second
	// The kubelet counts in whole seconds, and gives a hook at least one.
	kubeletUnit = time.Second
)

// outline fills in each program's stop: from the scenario, its file or its stopper, in that order.
func (s *Scenario) outline(whole *topology.Topology) *topology.Outline {
	stopper := Stopper(topology.Compose)
	if len(s.Stop.As) > 0 {
		stopper = s.Stop.As[0]
	} else if whole.Origin != topology.Scenario {
		stopper = Stopper(whole.Origin)
	}
	o := &topology.Outline{Origin: whole.Origin, Stopper: string(stopper), Focus: s.focus(), Gaps: slices.Clone(whole.Gaps)}
	habits := stoppers[stopper]
	for _, p := range whole.Programs {
		stop := s.stopOf(p, stopper)
		o.Members = append(o.Members, topology.Member{
			Name:     p.Name,
			Place:    p.Place,
			ImageID:  p.ImageID,
			After:    habits.order(whole, p),
			Sidecar:  p.Sidecar,
			Finishes: p.Finishes,
			Hooks:    len(p.PreStop),
			Signal:   stop.Signal,
			To:       stop.To,
			Grace:    time.Duration(*stop.Grace),
			Settle:   time.Duration(*stop.Settle),
			PID1:     *stop.PID1,
		})
	}
	for _, p := range whole.Programs {
		if unheeded := unheeded(o, p); unheeded != "" {
			o.Gaps = append(o.Gaps, topology.Gap{Code: "order-unheeded", Message: unheeded})
		}
	}
	if stopped := o.Stopped(); len(stopped) == 1 {
		o.Focus = stopped[0]
	} else if !slices.Contains(stopped, o.Focus) {
		o.Focus = ""
	}
	return o
}

// unheeded says which order a program declares that the stopper knows nothing of.
func unheeded(o *topology.Outline, p topology.Program) string {
	if p.Sidecar && o.Stopper != string(topology.Kubernetes) {
		return fmt.Sprintf("%s is a sidecar, which orders only its start under %s", p.Name, o.Stopper)
	}
	for _, needed := range p.Needs {
		if !p.Finishes && !o.Member(needed).Finishes && !o.Precedes(p.Name, needed) {
			return fmt.Sprintf("%s needs %s, which orders only their start under %s", p.Name, needed, o.Stopper)
		}
	}
	return ""
}

func (s *Scenario) stopOf(p topology.Program, stopper Stopper) Stop {
	own := s.Programs.named(p.Name).Stop
	if p.Init && stoppers[stopper].pid1 {
		own.PID1 = cmp.Or(own.PID1, s.Stop.PID1, new(false))
		own.Settle = cmp.Or(own.Settle, s.Stop.Settle, new(Duration(0))) // the init's exit kills what is left
	}
	return Stop{
		As:     Stoppers{stopper},
		Signal: cmp.Or(own.Signal, s.Stop.Signal, p.Signal),
		To:     cmp.Or(own.To, s.Stop.To),
		Grace:  cmp.Or(own.Grace, s.Stop.Grace, (*Duration)(p.Grace)),
		Settle: cmp.Or(own.Settle, s.Stop.Settle),
		PID1:   cmp.Or(own.PID1, s.Stop.PID1),
	}.withDefaults(Defaults{})
}

// stopOfMember is the way back from an outline.
func stopOfMember(o *topology.Outline, m topology.Member) Stop {
	return Stop{
		As:     Stoppers{Stopper(o.Stopper)},
		Signal: m.Signal,
		To:     m.To,
		Grace:  new(Duration(m.Grace)),
		Settle: new(Duration(m.Settle)),
		PID1:   &m.PID1,
	}
}

// dependentsFirst is the order of Compose and of systemd: a program stops after all that need it.
func dependentsFirst(whole *topology.Topology, p topology.Program) (after []string) {
	for _, other := range whole.Programs {
		if slices.Contains(other.Needs, p.Name) {
			after = append(after, other.Name)
		}
	}
	return after
}

// sidecarsLast is that of Kubernetes: a sidecar stops after the next one, and the last of them
// after the ordinary containers.
func sidecarsLast(whole *topology.Topology, p topology.Program) (after []string) {
	if !p.Sidecar {
		return nil
	}
	names := whole.Names()
	for i, other := range whole.Programs {
		switch {
		case other.Finishes:
		case other.Sidecar && i > slices.Index(names, p.Name):
			return []string{other.Name}
		case !other.Sidecar:
			after = append(after, other.Name)
		}
	}
	return after
}

// stackSteps returns the steps of all programs, those of the outline's first before the others.
func (s *Scenario) stackSteps(whole *topology.Topology, o *topology.Outline) (steps []wire.Step) {
	for _, name := range o.FocusFirst() {
		if m := o.Member(name); !m.Finishes {
			for _, step := range s.lane(o, m, whole.Program(name).PreStop) {
				step.Program = name
				steps = append(steps, step)
			}
		}
	}
	return steps
}

func (s *Scenario) lane(o *topology.Outline, m topology.Member, actions []wire.Handler) []wire.Step {
	stop := stopOfMember(o, m)
	habits := stop.habits()
	var hooks, waits []wire.Step
	for _, action := range actions {
		hook := habits.hook(m.Grace)
		hook.Action = &action
		if habits.sharesGrace {
			hook.Limit = max(hook.Limit, kubeletUnit)
			hook.Unit = kubeletUnit
		}
		hooks = append(hooks, wire.Step{Hook: hook})
	}
	// Not only the next before it: that one may have ended long ago, or be frozen.
	if before := o.Before(m.Name); len(before) > 0 {
		waits = []wire.Step{{Await: &wire.Await{Programs: before}}}
	}
	rest := stop.steps(!s.Expect.allowsKill())
	if !habits.sharesGrace {
		return slices.Concat(waits, hooks, rest)
	}
	rest[0].Ask.Least = habits.least
	for _, wait := range waits {
		wait.Await.InGrace = true
		wait.Await.Limit = m.Grace
		wait.Await.Unit = kubeletUnit
	}
	return slices.Concat(hooks, waits, rest)
}

// readyWatches are those of the programs that say how they show it.
func (s *Scenario) readyWatches() (all []wire.Watch) {
	for _, p := range s.Programs {
		if p.Ready != nil {
			all = append(all, wire.Watch{Name: probes.Ready, Program: p.Name, Evidence: p.Ready.spec()})
		}
	}
	return all
}

// sharedPaths returns those that the programs take from the working tree, from target.dir.
func (s *Scenario) sharedPaths() []string {
	shared := slices.Clone(s.Target.Shared)
	for _, p := range s.Programs {
		for _, name := range p.Shared {
			inner, _ := filepath.Rel(s.Target.Dir, filepath.Join(cmp.Or(p.Dir, s.Target.Dir), name)) // both are absolute
			shared = append(shared, inner)
		}
	}
	return shared
}

// rootfs returns the name of the rootfs for helpers on these files, or "" for the target's.
func (f Files) rootfs() string {
	switch {
	case f.Host:
		return compiled.HostRootFS
	case f.Image != "":
		return fmt.Sprintf("@%.6x", sha256.Sum256([]byte(f.Image)))
	}
	return ""
}

// helperRoots lists the roots that the check, the load and the services ask for.
func (s *Scenario) helperRoots() (roots []compiled.HelperRootFS) {
	add := func(key string, files Files) {
		isKnown := slices.ContainsFunc(roots, func(r compiled.HelperRootFS) bool { return r.Name == files.rootfs() })
		if files.rootfs() != "" && !isKnown {
			roots = append(roots, compiled.HelperRootFS{Name: files.rootfs(), Image: files.Image, Key: key + ".image"})
		}
	}
	add("expect.check_on", s.Expect.CheckOn)
	s.Load.each(func(key string, t *Traffic) { add(key, t.files()) })
	for i, service := range s.Services {
		add(serviceKey(i), service.files())
	}
	return roots
}

func (t *Traffic) files() Files { return Files{Image: t.Image, Host: t.Host} }
func (s Service) files() Files  { return Files{Image: s.Image, Host: s.Host} }
