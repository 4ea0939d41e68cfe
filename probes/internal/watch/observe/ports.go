//go:build linux

package observe

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/evidence"
)

// A poll tells that a port has opened or closed, and only roughly when. The call behind
// that has an exact place: the interceptor brings listen and shutdown here, and a socket's last
// close is an event in the queue like any file's.

// ports are those that a program has listened on.
type ports struct {
	byNumber map[int]*port
	bySocket map[int32]*port // by inotify's id
}

// port is what is known of the listeners on one port.
type port struct {
	listeners map[int32]bool                       // by inotify's id
	turns     map[evidence.PortChange]probes.Place // the latest of each
}

// Listen calls listen, which makes a socket listen on a port, and watches that socket.
func (o *Observer) Listen(number, socket int, listen func() error) error {
	return o.changePort(number, socket, listen, func(p *port, id int32, place probes.Place) {
		if len(p.listeners) == 0 {
			p.turns[evidence.PortOpens] = place
		}
		p.listeners[id] = true
	})
}

// Unlisten calls shutdown, which ends a socket's listening.
func (o *Observer) Unlisten(number, socket int, shutdown func() error) error {
	return o.changePort(number, socket, shutdown, (*port).lose)
}

func (o *Observer) changePort(
	number, socket int, act func() error, note func(*port, int32, probes.Place),
) (err error) {
	var id int32
	outsideSandbox(func() { id, err = o.queue.add(fmt.Sprintf("/proc/self/fd/%d", socket), unix.IN_CLOSE) })
	if err != nil {
		return err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	p := o.ports.add(number, id)
	before := o.mark()
	if err := act(); err != nil {
		return err
	}
	note(p, id, between(before, o.mark()))
	return nil
}

func (all ports) add(number int, socket int32) *port {
	if all.byNumber[number] == nil {
		all.byNumber[number] = &port{listeners: map[int32]bool{}, turns: map[evidence.PortChange]probes.Place{}}
	}
	all.bySocket[socket] = all.byNumber[number]
	return all.byNumber[number]
}

func (p *port) lose(id int32, place probes.Place) {
	if !p.listeners[id] {
		return
	}
	delete(p.listeners, id)
	if len(p.listeners) == 0 {
		p.turns[evidence.PortCloses] = place
	}
}

// PortTurn returns the place of the latest call that changed a port in this way, if one
// is known.
func (o *Observer) PortTurn(number int, change evidence.PortChange) (place probes.Place, known bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.drain()
	if p := o.ports.byNumber[number]; p != nil {
		place, known = p.turns[change]
	}
	return place, known
}
