//go:build linux

package capture

import (
	"cmp"
	"maps"
	"net/netip"
	"path"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

// Peer is a program, as far as it takes to tell its packets.
type Peer struct {
	Name    string
	Address netip.Addr // zero for the sandbox's loopback
	Hops    int
	Tagged  bool // every socket that it connected has that hop limit
	// Where it was seen to listen.
	TCP, UDP []int
	Unix     []string
	// Dialled has the times at which it tried to connect to each Unix socket.
	Dialled map[string][]time.Duration
	// Stopping is when its signal came or, with none, its exit, and Exited when it was found gone. Each is 0
	// if it never was.
	Stopping, Exited time.Duration
}

func (p Peer) isThere(at time.Duration) bool { return p.Exited == 0 || at < p.Exited }

// Network is all who can send.
type Network struct {
	Peers []Peer
	// Strangers is set if a helper may have made connections from the programs' own addresses.
	Strangers bool
}

// Close ends the reading, and records the uses. No program may be left.
func (t *Tap) Close(network Network, trial *probes.Trial) {
	t.over.Set()
	t.drained.Wait()
	trial.UsesUnseen = t.problem
	type pair struct {
		from, to string
		port     int
		udp      bool
	}
	uses := map[pair]probes.Use{}
	for e, c := range t.channels {
		to, isProgram := network.receiver(e)
		from, isOther := network.sender(e, to, c.last)
		if !isProgram || !isOther {
			continue
		}
		key := pair{from.Name, to.Name, int(e.to.Port()), e.udp}
		use := cmp.Or(uses[key], probes.Use{From: key.from, To: key.to, Port: key.port, UDP: key.udp, First: c.first})
		c.addTo(&use, from, to)
		uses[key] = use
	}
	trial.Uses = slices.SortedFunc(maps.Values(uses), func(a, b probes.Use) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To), a.Port-b.Port)
	})
	trial.Uses = append(trial.Uses, network.unixUses()...)
}

// unixUses knows a socket by the last part of its path, as each program may have it at another place.
func (n Network) unixUses() (uses []probes.Use) {
	for _, from := range n.Peers {
		for _, dialled := range slices.Sorted(maps.Keys(from.Dialled)) {
			isIt := func(socket string) bool { return path.Base(socket) == path.Base(dialled) }
			i := slices.IndexFunc(n.Peers, func(to Peer) bool { return slices.ContainsFunc(to.Unix, isIt) })
			if i < 0 || slices.ContainsFunc(from.Unix, isIt) {
				continue
			}
			to := n.Peers[i]
			var c channel
			for _, at := range from.Dialled[dialled] {
				c.add(contact{at: at, connect: true}, to.Stopping != 0 && at >= to.Stopping)
			}
			use := probes.Use{From: from.Name, To: to.Name, Socket: dialled, First: c.first}
			c.addTo(&use, from, to)
			uses = append(uses, use)
		}
	}
	return uses
}

// at returns the programs that have an address.
func (n Network) at(address netip.Addr) []Peer {
	return slices.DeleteFunc(slices.Clone(n.Peers), func(p Peer) bool {
		return p.Address != address && (p.Address.IsValid() || !address.IsLoopback() && address != wire.PodAddress)
	})
}

func (n Network) receiver(e ends) (to Peer, found bool) {
	there := n.at(e.to.Addr())
	for _, p := range there {
		ports := p.TCP
		if e.udp {
			ports = p.UDP
		}
		if len(there) == 1 && p.Address.IsValid() || slices.Contains(ports, int(e.to.Port())) {
			return p, true
		}
	}
	return Peer{}, false
}

// sender returns a Peer with no name if it was some program, and it cannot be told which. It
// reports false if it was none but the receiver itself.
func (n Network) sender(e ends, to Peer, last time.Duration) (from Peer, isOther bool) {
	there := n.at(e.from)
	if i := slices.IndexFunc(there, func(p Peer) bool { return p.Hops == e.hops }); i >= 0 {
		return there[i], there[i].Name != to.Name
	}
	if len(there) == 1 && there[0].Address.IsValid() {
		return there[0], there[0].Name != to.Name
	}
	// A datagram can be sent with no connect, and so has no tag.
	there = slices.DeleteFunc(there, func(p Peer) bool { return p.Tagged && !e.udp || !p.isThere(last) })
	others := slices.DeleteFunc(slices.Clone(there), func(p Peer) bool { return p.Name == to.Name })
	isSure := len(others) == 1 && (e.udp || len(there) == 1 && !n.Strangers)
	if isSure {
		return others[0], true
	}
	return Peer{}, len(others) > 0
}

func (c *channel) addTo(use *probes.Use, from, to Peer) {
	use.Count += c.count
	use.First = min(use.First, c.first)
	use.Last = max(use.Last, c.last)
	use.Novel = use.Novel || c.isNovel
	if c.pauses > 0 {
		use.Period = max(use.Period, c.paused/time.Duration(c.pauses))
	}
	// What the kernel still sends for a program that has gone is not that one's doing.
	for _, made := range c.contacts {
		if !to.isThere(made.at) && from.isThere(made.at) {
			use.Late++
			use.FirstLate = earlier(use.FirstLate, made)
			if made.pause > probes.Burst {
				use.LatePause = min(cmp.Or(use.LatePause, made.pause), made.pause)
			}
		}
	}
	for _, refusal := range c.refusals {
		if to.Stopping != 0 && refusal.at >= to.Stopping && from.isThere(refusal.at) {
			use.Refused = earlier(use.Refused, refusal)
		}
	}
}

func earlier(known *probes.Contact, another contact) *probes.Contact {
	if known != nil && known.At <= another.at {
		return known
	}
	return &probes.Contact{At: another.at, Connect: another.connect}
}
