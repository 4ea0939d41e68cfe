//go:build linux

package trial

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients"
	"github.com/racewindow/racewindow/probes/internal/run/program"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/sandbox/netservices"
	"github.com/racewindow/racewindow/probes/wire/httpget"
)

// This file connects the replicas of a rollout, each of which may have a network of its own, with the
// other programs. The clients that racewindow plays need none of the relays.

// relays guards the opening of those, which any thread of the sandbox may do.
type relays struct {
	mu     sync.Mutex
	fronts map[int]string // the program to whose replicas a port of the trial's loopback leads
}

func (t *trial) makePools() error {
	t.pools, t.relays.fronts = map[string]*clients.Pool{}, map[int]string{}
	for _, p := range t.programs {
		if p.Replica == nil {
			continue
		}
		if t.pools[p.Declared()] == nil {
			t.pools[p.Declared()] = clients.NewPool(t.Sandbox, t.Now)
		}
		err := t.pools[p.Declared()].Add(p.Name, p.Network(), t.addressOf(p, 0).Addr())
		takesOver := func(old *program.Program) bool { return !old.IsNew() && old.Network() == p.Network() }
		if err == nil && p.IsNew() && p.Network() != nil && slices.ContainsFunc(t.programs, takesOver) {
			err = t.Sandbox.ForgetConnections(p.Network())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// leadOut comes before a launch. A replica that would be on the trial's loopback, were it the only one,
// finds on its own all that listens there.
func (t *trial) leadOut(p *program.Program) error {
	if p.Replica == nil || p.Front.IsValid() || p.Network() == nil {
		return nil
	}
	t.relays.mu.Lock()
	defer t.relays.mu.Unlock()
	for _, port := range t.Sandbox.Proc.TCPListeners(unix.Gettid()) {
		if t.relays.fronts[port] == p.Declared() || t.Plan.Pod && t.relays.fronts[port] != "" {
			continue
		}
		if err := t.relay(p.Network(), netip.AddrPortFrom(loopback, uint16(port)), t.Sandbox, loopback); err != nil {
			return err
		}
	}
	return nil
}

// leadIn comes when a program is ready. An old replica then gets traffic, also from the other programs and the helpers.
func (t *trial) leadIn(p *program.Program) error {
	if p.Replica == nil || p.IsNew() {
		return nil
	}
	pool := t.pools[p.Declared()]
	pool.Admit(p.Name)
	isOther := func(other *program.Program) bool {
		return other.Replica == nil || !t.Plan.Pod && other.Declared() != p.Declared()
	}
	if p.Front == p.Address || !t.Plan.RunsHelpers() && t.Plan.Check == "" && t.Plan.Work == nil && !slices.ContainsFunc(t.programs, isOther) {
		return nil
	}
	t.relays.mu.Lock()
	defer t.relays.mu.Unlock()
	for _, port := range p.Life().ListeningPorts() {
		if !p.Front.IsValid() {
			t.relays.fronts[port] = p.Declared()
		}
		at, to := netip.AddrPortFrom(cmp.Or(p.Front, loopback), uint16(port)), cmp.Or(p.Front, loopback)
		if err := t.relay(t.Sandbox.Network(p.Front), at, pool, to); err != nil {
			return err
		}
	}
	return nil
}

// relay is called under the lock. It leaves a port that is taken to its owner.
func (t *trial) relay(network *isolate.Network, at netip.AddrPort, dialer httpget.Dialer, to netip.Addr) error {
	return t.Sandbox.InNetwork(network, func() error {
		err := t.keepOpen(netservices.Publish(at, dialer, netip.AddrPortFrom(to, at.Port())))
		if errors.Is(err, syscall.EADDRINUSE) {
			return nil
		}
		return err
	})
}

func (t *trial) recordTraffic(record *probes.Trial) {
	for _, p := range t.programs {
		listens := func(like *program.Program) bool {
			return like.Declared() == p.Declared() && len(like.Life().Listeners.TCP) > 0
		}
		if p.Replica != nil && t.Plan.Deploy != "" && slices.ContainsFunc(t.programs, listens) {
			record.Life(p.Name, 0).Serving.Traffic = t.pools[p.Declared()].Traffic(p.Name)
		}
	}
}
