//go:build linux

package program

import (
	"slices"

	"github.com/racewindow/racewindow/probes/internal/gate"
	"github.com/racewindow/racewindow/probes/internal/helper"
	"github.com/racewindow/racewindow/probes/internal/isolate"
	"github.com/racewindow/racewindow/probes/internal/latch"
)

// Where programs share an address, the gate gives each one's connections a hop limit of its own.
// That is how package talk tells whose they are.

// Hops returns the hop limit that marks its connections.
func (p *Program) Hops() int { return isolate.OutsideHops + 1 + p.number() }

// IsTagged reports whether all its connections had that mark, and those of its hooks.
func (l *Life) IsTagged() bool {
	missedOne := func(g *gate.Gate) bool { return g == nil || !g.TaggedAll() }
	return !missedOne(l.gate) && !slices.ContainsFunc(l.hookGates, missedOne)
}

// startTagged starts a hook, whose connections are its program's. A filter stays on the thread that
// installs it, so each hook is started from one of its own.
func (l *Life) startTagged(command helper.Command) (started *helper.Helper, err error) {
	options := gate.Options{Hops: l.launch.gate.Hops}
	if !options.Needed() {
		return l.startWithin(command)
	}
	tried := latch.New()
	l.beside(func() {
		own, _ := gate.Install(options, l.events.Observer, l.setting.Box.Proc) // with none, it is not tagged
		l.hookGates = append(l.hookGates, own)
		if own != nil {
			l.beside(own.Serve)
			defer own.Close()
		}
		started, err = l.startWithin(command)
		tried.Set()
		l.over.Wait()
	})
	tried.Wait()
	return started, err
}
