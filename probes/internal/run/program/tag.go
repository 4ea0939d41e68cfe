//go:build linux

package program

import (
	"slices"

	"github.com/racewindow/racewindow/probes/internal/sandbox/helper"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/internal/watch/intercept"
)

// Where programs share an address, the interceptor gives each one's connections a hop limit of its own.
// That is how package capture tells whose they are.

// Hops returns the hop limit that marks its connections.
func (p *Program) Hops() int { return isolate.OutsideHops + 1 + p.number() }

// IsTagged reports whether all its connections had that mark, and those of its hooks.
func (l *Life) IsTagged() bool {
	missedOne := func(g *intercept.Interceptor) bool { return g == nil || !g.TaggedAll() }
	return !missedOne(l.interceptor) && !slices.ContainsFunc(l.hookInterceptors, missedOne)
}

// startTagged starts a hook, whose connections are its program's. A filter stays on the thread that
// installs it, so each hook is started from one of its own.
func (l *Life) startTagged(command helper.Command) (started *helper.Helper, err error) {
	options := intercept.Options{Hops: l.launch.interceptor.Hops}
	if !options.Needed() {
		return l.startWithin(command)
	}
	tried := latch.New()
	l.beside(func() {
		own, _ := intercept.Install(options, l.events.Observer, l.setting.Sandbox.Proc) // with none, it is not tagged
		l.hookInterceptors = append(l.hookInterceptors, own)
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
