package topology

import (
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

// Stopper is what a stopper does, unless the scenario says otherwise. A new stopper is
// an entry in [Stoppers]: the probe knows only the actions that come of it.
type Stopper struct {
	Signal    probes.Signal // if empty, the image's STOPSIGNAL, or TERM
	To        probes.Scope
	Grace     time.Duration
	PID1      bool
	HasInit   bool          // PID 1 is an init, which ends when the target does
	KillsRest bool          // the target's exit kills what is left at once
	RunsSteps bool          // it starts and signals a shell, which runs the target
	Least     time.Duration // the grace that a slow pre_stop cannot use up
	Then      []wire.Signal // later signals, soonest first, which go where the first went

	// What a hook's time comes out of: the grace, unless one of these is set.
	HookHasOwnGrace bool
	HookHasNoLimit  bool
	AbortsOnHook    bool // one that fails leaves the program running
	// Survivors, if set, follow the stop signal once more to all that outlive the first process,
	// which then have a grace of their own.
	Survivors []probes.Signal

	// Order returns the programs whose exit that one's signal waits for. It is nil for a stopper
	// of one program.
	Order func(*Topology, Program) []string
	// SharesGrace is set if all hooks start at once, and to wait for others uses up the grace.
	SharesGrace bool

	// Disk is set for a fault of that. The rest then describes only a plain stop, and several programs
	// keep the stopper of their file for it.
	Disk probes.DiskFault
}

// Stoppers has each by the name that stop.as gives it.
var Stoppers = map[string]Stopper{
	"docker":      {PID1: true},
	"docker-init": {KillsRest: true, HasInit: true},
	"compose":     {PID1: true, HookHasNoLimit: true, AbortsOnHook: true, Order: dependentsFirst},
	"kubernetes": {
		PID1:        true,
		Grace:       30 * time.Second,
		Least:       2 * time.Second,
		Order:       sidecarsLast,
		SharesGrace: true,
	},
	"systemd": {
		Signal: "TERM",
		To:     probes.ToAll,
		Grace:  90 * time.Second,
		Then:   []wire.Signal{{Signal: "CONT"}},

		HookHasOwnGrace: true,
		Survivors:       []probes.Signal{"CONT"},
		Order:           dependentsFirst,
	},
	"systemd-mixed": {
		Signal:    "TERM",
		Grace:     90 * time.Second,
		KillsRest: true,
		Then:      []wire.Signal{{Signal: "CONT"}},

		HookHasOwnGrace: true,
		Order:           dependentsFirst,
	},
	"ctrl-c": {Signal: "INT", To: probes.ToGroup},
	"github-actions": {
		RunsSteps: true,
		Signal:    "INT",
		Then:      []wire.Signal{{Signal: "TERM", After: 7500 * time.Millisecond}},
	},
	"supervisord":           {Signal: "TERM"},
	string(probes.PowerCut): {Disk: probes.PowerCut},
	string(probes.FullDisk): {Disk: probes.FullDisk},
}

// dependentsFirst is the order of Compose and of systemd: a program stops after all that need it.
func dependentsFirst(whole *Topology, p Program) (after []string) {
	for _, other := range whole.Programs {
		if slices.Contains(other.Needs, p.Name) {
			after = append(after, other.Name)
		}
	}
	return after
}

// sidecarsLast is that of Kubernetes: a sidecar stops after the next one, and the last of them
// after the ordinary containers.
func sidecarsLast(whole *Topology, p Program) (after []string) {
	if !p.Sidecar {
		return nil
	}
	names := whole.Names()
	for i, other := range whole.Programs {
		switch {
		case other.Finishes, !other.Replica.IsWith(p.Replica):
		case other.Sidecar && i > slices.Index(names, p.Name):
			return []string{other.Name}
		case !other.Sidecar:
			after = append(after, other.Name)
		}
	}
	return after
}

// WaitsForSurvivors reports whether it does so when its signal has that scope.
func (s Stopper) WaitsForSurvivors(to probes.Scope) bool {
	return len(s.Survivors) > 0 && to == probes.ToAll
}
