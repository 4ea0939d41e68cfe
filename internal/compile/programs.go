package compile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file says how a stack is stopped. Its methods need a scenario with its defaults.

const (
	// longestFreeHook bounds a hook that its stopper would wait for without end.
	longestFreeHook = 30 * time.Second
	// The kubelet counts in whole seconds, and gives a hook at least one.
	kubeletUnit = time.Second
)

// stackSteps returns the steps of all programs, those of the outline's first before the others.
func (s source) stackSteps(whole *topology.Topology, o *topology.Outline) (steps []wire.Step) {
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

func (s source) lane(o *topology.Outline, m topology.Member, actions []wire.Handler) []wire.Step {
	stop := scenarios.StopOfMember(o, m)
	stopper := stop.Stopper()
	var hooks, waits []wire.Step
	for _, action := range actions {
		hook := hookOf(stopper, m.Grace)
		hook.Action = &action
		if stopper.SharesGrace {
			hook.Limit = max(hook.Limit, kubeletUnit)
			hook.Unit = kubeletUnit
		}
		hooks = append(hooks, wire.Step{Hook: hook})
	}
	// Not only the next before it: that one may have ended long ago, or be frozen.
	if before := o.Before(m.Name); len(before) > 0 {
		waits = []wire.Step{{Await: &wire.Await{Programs: before}}}
	}
	rest := steps(stop, !s.Expect.AllowsKill())
	if !stopper.SharesGrace {
		return slices.Concat(waits, hooks, rest)
	}
	rest[0].Ask.Least = stopper.Least
	for _, wait := range waits {
		wait.Await.InGrace = true
		wait.Await.Limit = m.Grace
		wait.Await.Unit = kubeletUnit
	}
	return slices.Concat(hooks, waits, rest)
}

// readyWatches are those of the programs that say how they show it.
func (s source) readyWatches() (all []wire.Watch) {
	for _, p := range s.Programs {
		if p.Ready != nil {
			all = append(all, wire.Watch{Name: probes.Ready, Program: p.Name, Evidence: p.Ready.Spec()})
		}
	}
	return all
}

// sharedPaths returns those that the programs take from the working tree, from target.dir.
func (s source) sharedPaths() []string {
	shared := slices.Clone(s.Target.Shared)
	for _, p := range s.Programs {
		for _, name := range p.Shared {
			inner, _ := filepath.Rel(s.Target.Dir, filepath.Join(cmp.Or(p.Dir, s.Target.Dir), name)) // both are absolute
			shared = append(shared, inner)
		}
	}
	return shared
}

// rootfsOf returns the name of the rootfs for helpers on these files, or "" for the target's.
func rootfsOf(f scenarios.Files) string {
	switch {
	case f.Host:
		return HostRootFS
	case f.Image != "":
		return fmt.Sprintf("@%.6x", sha256.Sum256([]byte(f.Image)))
	}
	return ""
}

// helperRoots lists the roots that the check, the load and the services ask for.
func (s source) helperRoots() (roots []HelperRootFS) {
	add := func(key string, files scenarios.Files) {
		isKnown := slices.ContainsFunc(roots, func(r HelperRootFS) bool { return r.Name == rootfsOf(files) })
		if rootfsOf(files) != "" && !isKnown {
			roots = append(roots, HelperRootFS{Name: rootfsOf(files), Image: files.Image, Key: key + ".image"})
		}
	}
	add("expect.check_on", s.Expect.CheckOn)
	s.Load.Each(func(key string, t *scenarios.Traffic) { add(key, t.Files()) })
	for i, service := range s.Services {
		add(wire.ServiceKey(i), service.Files())
	}
	return roots
}
