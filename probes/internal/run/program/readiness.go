//go:build linux

package program

import (
	"context"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/evidence"
	"github.com/racewindow/racewindow/probes/wire/httpget"
)

// ReadinessCheck returns how to ask over HTTP whether the program is still ready: by its evidence
// of that, or else by its probe. It is nil if neither has a URL. A probe that is a command is not
// run in the stop, where its processes would be among the program's.
func (p *Program) ReadinessCheck() httpget.Check {
	for _, w := range p.setting.Plan.Watches {
		if w.Program == p.Name && w.Name == probes.Ready && w.Evidence.Kind == evidence.HTTP {
			return func(ctx context.Context) (httpget.Reply, bool) {
				reply := httpget.Get(ctx, p.scene(), w.Evidence.Address)
				return reply, reply.Status == w.Evidence.Status
			}
		}
	}
	for _, probe := range p.Probes {
		if probe.Role == wire.ReadinessProbe && probe.URL != "" {
			return func(ctx context.Context) (httpget.Reply, bool) {
				reply, failed := p.askAsKubelet(ctx, probe)
				return reply, failed == ""
			}
		}
	}
	return nil
}
