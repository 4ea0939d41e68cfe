package session

import (
	"slices"

	"github.com/racewindow/racewindow/scenarios/topology"
)

// hasDockersSeccomp reports whether the side's programs really run under Docker's seccomp profile.
// Since Docker 25 that refuses io_uring, without which a program fails, or stops by other code. So
// this decides whether a trial has io_uring, and not the runtime or the engine's version.
func (w *workspace) hasDockersSeccomp() bool {
	whole := w.source.topology
	if whole.DefaultSeccomp {
		return true
	}
	if as := w.run.Scenario.Stop.As; len(as) > 0 {
		switch as[0] {
		case "docker", "docker-init", "compose":
			return true
		case "kubernetes", "systemd", "systemd-mixed":
			return false
		}
	}
	inImage := w.source.hasImage() || slices.ContainsFunc(whole.Programs, func(p topology.Program) bool { return !p.OnHost() })
	return inImage && whole.Origin != topology.Kubernetes
}
