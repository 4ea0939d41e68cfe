//go:build linux

package clients

import (
	"cmp"
	"context"
	"net"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/link"
	"github.com/racewindow/racewindow/probes/internal/clients/pace"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/wire/httpget"
)

// Backend is where a client's connections lead.
type Backend struct {
	Program   string
	IsService bool             // and no program
	Network   *isolate.Network // from which they are made
	Address   string           // in place of that of the client's URL, if it is set
	// Replicas, if set, are dialled in turn in place of Network, each at its own address.
	Replicas *Pool
	// Gone reports, to any goroutine, whether the program can run no more code of its own.
	Gone func() bool
	// Activity tells any goroutine what the program is doing. Without it, all time is the program's own.
	Activity func() proc.Activity
	// Ready, if set, is asked from the stop on, until it fails.
	Ready httpget.Check
}

// Group is the clients that racewindow plays against one program. Their operations are placed
// against that one's signal. It belongs to the thread that takes the program's actions, but that
// any may call Hooking.
type Group struct {
	all     *All
	backend Backend
	kernel  *link.Kernel
	monitor *monitor
	clients []*pace.Client
	stopped bool
}

// Of returns a group with no client if none leads to that program.
func (all *All) Of(program string) *Group { return all.find(Backend{Program: program}) }

func (all *All) find(backend Backend) *Group {
	for _, g := range all.groups {
		if g.backend.Program == backend.Program && g.backend.IsService == backend.IsService {
			return g
		}
	}
	return &Group{all: all, stopped: true}
}

func (all *All) groupOf(backend Backend) (*Group, error) {
	group := all.find(backend)
	if group.monitor != nil {
		return group, nil
	}
	group = &Group{all: all, backend: backend, monitor: newMonitor(all.plan.Drain, all.sandbox, all.trial, backend.Ready)}
	err := all.sandbox.InNetwork(backend.Network, func() error {
		group.kernel = link.OpenKernel()
		return nil
	})
	if err == nil {
		all.groups = append(all.groups, group)
	}
	return group, err
}

func (all *All) settingFor(group *Group, backend Backend) pace.Setting {
	return pace.Setting{
		Dialer:  way{all, backend},
		Kernel:  group.kernel,
		Trial:   groupsTrial{all.trial, group},
		Drain:   all.plan.Drain,
		Program: backend.Program,
		Proxied: len(all.plan.Services) > 0,
	}
}

// way leads to a backend for as long as traffic does.
type way struct {
	all     *All
	backend Backend
}

func (w way) Dial(ctx context.Context, address string) (net.Conn, error) {
	if from := time.Duration(w.all.diverted.Load()); from != 0 && w.all.trial.Now() >= from {
		return nil, link.ErrDiverted
	}
	if pool := w.backend.Replicas; pool != nil {
		return pool.Dial(ctx, cmp.Or(w.backend.Address, address))
	}
	return w.all.sandbox.From(w.backend.Network).Dial(ctx, cmp.Or(w.backend.Address, address))
}

// groupsTrial is the trial as a group's clients see it.
type groupsTrial struct {
	Trial
	group *Group
}

func (t groupsTrial) TargetGone() bool                  { return t.group.backend.Gone() }
func (t groupsTrial) NextID() int                       { return int(t.group.all.lastID.Add(1)) }
func (t groupsTrial) Saw(name probes.Name, text string) { t.group.monitor.saw(name, text) }

func (t groupsTrial) Activity() proc.Activity {
	if look := t.group.backend.Activity; look != nil {
		return look()
	}
	return proc.Activity{}
}

// beginLag is called when the stop begins, and again later to no effect.
func (g *Group) beginLag() {
	if lag := g.all.plan.Drain.Lag; lag != nil {
		g.all.diverted.CompareAndSwap(0, int64(g.all.trial.Now()+*lag))
	}
}

// Hooking tells every client that a hook is about to run.
func (g *Group) Hooking() {
	g.beginLag()
	for _, client := range g.clients {
		client.Hooking()
	}
}

// Stopping tells every client of the first request to stop.
func (g *Group) Stopping() {
	if g.stopped {
		return
	}
	g.monitor.stopping()
	for _, client := range g.clients {
		client.Stopping()
	}
}

// Stopped tells them within which span that went out.
func (g *Group) Stopped(stop probes.Span) {
	if g.stopped {
		return
	}
	g.stopped = true
	g.beginLag()
	for _, client := range g.clients {
		client.Stopped(stop)
	}
	g.monitor.stopped(stop.From)
}
