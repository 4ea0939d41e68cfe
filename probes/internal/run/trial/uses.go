//go:build linux

package trial

import (
	"cmp"
	"slices"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/watch/capture"
)

// This file finds out which program uses which.

func (t *trial) openTap() {
	if len(t.programs) == 1 || t.Plan.Drain.Deploy != "" {
		return
	}
	var shared []*isolate.Network
	for _, p := range t.programs {
		if p.SharesNetwork() && !slices.Contains(shared, p.Network()) {
			shared = append(shared, p.Network())
		}
	}
	t.tap = capture.Open(t.Sandbox, shared)
}

// recordUses comes once the first lives have ended, and before any other begins.
func (t *trial) recordUses(record *probes.Trial) {
	if t.tap == nil {
		return
	}
	seen := probes.Trial{Events: t.Observer.Events()}
	network := capture.Network{Strangers: t.Plan.RunsHelpers()}
	record.UnixSeen = true
	for _, p := range t.programs {
		life := p.Life()
		record.UnixSeen = record.UnixSeen && (life.IsTagged() || !p.SharesFiles && !p.SharesNetwork())
		signal, _ := seen.FirstOf(p.Name, 0, probes.Stopped)
		exit, _ := seen.FirstOf(p.Name, 0, probes.Exited)
		network.Peers = append(network.Peers, capture.Peer{
			Name:     p.Name,
			Address:  p.Address,
			Hops:     p.Hops(),
			Tagged:   life.IsTagged(),
			TCP:      life.Listeners.TCP,
			UDP:      life.Listeners.UDP,
			Unix:     life.Listeners.Unix,
			Dialled:  life.Dialled(),
			Stopping: cmp.Or(signal.At, exit.At),
			Exited:   exit.At,
		})
	}
	t.tap.Close(network, record)
}
