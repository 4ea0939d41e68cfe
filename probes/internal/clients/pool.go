//go:build linux

package clients

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/link"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
)

// Pool is the replicas of one program behind their one address. It leads each new connection to the
// next that has traffic, and never tries another, as a Service does not. It is safe for concurrent use.
type Pool struct {
	sandbox *isolate.Sandbox
	now     link.Clock

	mu       sync.Mutex
	replicas []*replica
	next     int
}

type replica struct {
	name    string
	network *isolate.Network
	address netip.Addr
	kernel  *link.Kernel
	traffic probes.Span
}

// NewPool returns one with no replica. The caller closes it.
func NewPool(sandbox *isolate.Sandbox, now link.Clock) *Pool {
	return &Pool{sandbox: sandbox, now: now}
}

// Add makes a replica known, before any has traffic. It is for the sandbox's first thread.
func (p *Pool) Add(name string, network *isolate.Network, address netip.Addr) error {
	return p.sandbox.InNetwork(network, func() error {
		p.replicas = append(p.replicas, &replica{name: name, network: network, address: address, kernel: link.OpenKernel()})
		return nil
	})
}

// Close frees what it has.
func (p *Pool) Close() {
	for _, r := range p.replicas {
		r.kernel.Close()
	}
}

func (p *Pool) named(name string) *replica {
	return p.replicas[slices.IndexFunc(p.replicas, func(r *replica) bool { return r.name == name })]
}

// Admit gives a replica traffic from now on.
func (p *Pool) Admit(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.named(name).traffic.From = p.now()
}

// Withdraw ends a replica's traffic after a lag.
func (p *Pool) Withdraw(name string, lag time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.named(name).traffic.To = p.now() + lag
}

// Traffic returns when a replica has had it.
func (p *Pool) Traffic(name string) probes.Span {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.named(name).traffic
}

// LagEnds returns when the last that has been withdrawn gets no more.
func (p *Pool) LagEnds() (at time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range p.replicas {
		at = max(at, r.traffic.To)
	}
	return at
}

// pick returns nil if none has traffic.
func (p *Pool) pick() *replica {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	for range p.replicas {
		r := p.replicas[p.next]
		p.next = (p.next + 1) % len(p.replicas)
		if r.traffic.From != 0 && (r.traffic.To == 0 || now < r.traffic.To) {
			return r
		}
	}
	return nil
}

// Dial connects to a port of the next replica. A host of localhost stays that, within the replica.
func (p *Pool) Dial(ctx context.Context, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	r := p.pick()
	if r == nil {
		return nil, link.ErrNoReplica
	}
	if number, err := netip.ParseAddr(host); err == nil && !number.IsLoopback() {
		address = net.JoinHostPort(r.address.String(), port)
	}
	conn, err := p.sandbox.From(r.network).Dial(ctx, address)
	if err != nil {
		return nil, &link.RouteError{Replica: r.name, Err: err}
	}
	return link.Routed{TCPConn: conn.(*net.TCPConn), Replica: r.name, Kernel: r.kernel}, nil
}
