//go:build linux

// Package capture sees which program of a topology uses which.
//
// A packet between programs passes over the sandbox's bridge, or over a loopback that they share.
// A [Tap] reads their heads there, with the kernel's timestamps, so the programs are not
// slowed. A packet's sender is known by its address or, where programs share one, by the hop limit
// that the interceptor has given its socket. Its receiver is known by its address, or by its port.
package capture

import (
	"errors"
	"net/netip"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
)

const (
	drainInterval = 5 * time.Millisecond
	mostContacts  = 500_000 // that are kept of the stop
	mostChannels  = 10_000
	mostLengths   = 64
)

// Tap reads one trial's packets. Its methods are for the sandbox's first thread, but for Begin.
type Tap struct {
	rings   []*ring
	problem string
	begun   *latch.Latch
	over    *latch.Latch
	drained *latch.Latch
	log
}

// log belongs to the goroutine that drains the rings, until that has ended.
type log struct {
	epoch    time.Time
	flows    map[route]*flow // by the route from the side that began it
	channels map[ends]*channel
	contacts int
	flooded  bool
}

// flow is one connection, or the datagrams between two ports.
type flow struct {
	channel *channel
	opening uint32 // the sequence number of its SYN
	sent    uint32 // that of the byte after the last one
	taken   bool   // the other side has accepted it
}

// ends is all that tells who uses whom.
type ends struct {
	from netip.Addr
	hops int
	to   netip.AddrPort
	udp  bool
}

// channel is what has gone one way between two ends.
type channel struct {
	count       int
	first, last time.Duration
	// The pauses between bursts, before the stop.
	pauses  int
	paused  time.Duration
	lengths []int // of its data, before the stop
	isNovel bool  // there was another length after that
	// From the beginning of the stop on, each is kept.
	contacts []contact
	refusals []contact // by the other end
}

type contact struct {
	at      time.Duration
	connect bool
	pause   time.Duration // since the one before, or the launch
	length  int           // of its data
}

// Open must be called in the sandbox, and takes some milliseconds. If no packet can be read, the trial
// will say so. It is given those of the sandbox's further networks that several programs share.
func Open(sandbox *isolate.Sandbox, shared []*isolate.Network) *Tap {
	t := &Tap{begun: latch.New(), over: latch.New(), drained: latch.New()}
	t.log = log{flows: map[route]*flow{}, channels: map[ends]*channel{}}
	err := t.listen(netip.Addr{})
	for _, network := range shared {
		err = errors.Join(err, sandbox.InNetwork(network, func() error { return t.listen(network.Address) }))
	}
	if err != nil {
		t.problem = "racewindow could not " + err.Error()
	}
	return t
}

func (t *Tap) listen(home netip.Addr) error {
	r, err := openRing(home)
	if err == nil {
		t.rings = append(t.rings, r)
	}
	return err
}

// Start is given the date at which the trial's clock read zero. No program may have started.
func (t *Tap) Start(epoch time.Time) {
	t.epoch = epoch
	go t.run()
}

// Begin says that the stop is about to begin.
func (t *Tap) Begin() { t.begun.Set() }

func (t *Tap) run() {
	tick := time.NewTicker(drainInterval)
	defer tick.Stop()
	for last := false; !last; {
		select {
		case <-tick.C:
		case <-t.over.Done():
			last = true
		}
		for _, r := range t.rings {
			r.drain(t.take)
		}
	}
	if slices.ContainsFunc(t.rings, (*ring).hasDropped) || t.flooded {
		t.problem = "there were more packets than racewindow could read; lower the load"
	}
	t.drained.Set()
	for _, r := range t.rings {
		r.close()
	}
}

func (t *Tap) take(date time.Time, p packet) {
	if p.to.Addr().IsMulticast() {
		return
	}
	at := date.Sub(t.epoch)
	f := t.flows[p.route]
	if answered := t.flows[p.back()]; answered != nil && f == nil && !p.opens() {
		t.takeAnswer(answered, p, at)
		return
	}
	switch {
	case p.opens() && (f == nil || f.opening != p.sequence), p.udp && f == nil:
		if f = t.open(p); f != nil {
			t.add(f.channel, contact{at: at, connect: !p.udp, length: p.data})
		}
	case f == nil, p.opens():
	case p.udp:
		t.add(f.channel, contact{at: at, length: p.data})
	case p.data > 0 && int32(p.sequence+uint32(p.data)-f.sent) > 0: // else the kernel has sent it again
		f.sent = p.sequence + uint32(p.data)
		t.add(f.channel, contact{at: at, length: p.data})
	}
}

func (t *Tap) takeAnswer(f *flow, p packet, at time.Duration) {
	switch {
	case f.channel == nil:
	case p.flags&reset != 0 && t.begun.IsSet():
		f.channel.refusals = append(f.channel.refusals, contact{at: at, connect: !f.taken})
	case p.flags&syn != 0:
		f.taken = true
	}
}

// open returns nil for a flow that is not followed.
func (t *Tap) open(p packet) *flow {
	f := &flow{opening: p.sequence, sent: p.sequence + 1}
	delete(t.flows, p.back())
	t.flows[p.route] = f
	if p.hops == isolate.OutsideHops {
		return nil
	}
	key := ends{from: p.from.Addr(), hops: p.hops, to: p.to, udp: p.udp}
	if t.channels[key] == nil && len(t.channels) >= mostChannels {
		t.flooded = true
		return nil
	}
	if t.channels[key] == nil {
		t.channels[key] = &channel{}
	}
	f.channel = t.channels[key]
	return f
}

func (t *Tap) add(c *channel, made contact) {
	if c == nil {
		return
	}
	if !t.begun.IsSet() {
		c.add(made, false)
		return
	}
	if t.contacts++; t.contacts > mostContacts {
		t.flooded = true
		return
	}
	c.add(made, true)
}

func (c *channel) add(made contact, inStop bool) {
	made.pause = made.at - c.last
	c.last = made.at
	if c.count++; c.count == 1 {
		c.first = made.at
	}
	if made.length > 0 && !slices.Contains(c.lengths, made.length) {
		if inStop {
			c.isNovel = true
		} else if len(c.lengths) < mostLengths {
			c.lengths = append(c.lengths, made.length)
		}
	}
	if inStop {
		c.contacts = append(c.contacts, made)
	} else if c.count > 1 && made.pause > probes.Burst {
		c.pauses++
		c.paused += made.pause
	}
}
