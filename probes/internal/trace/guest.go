//go:build linux

package trace

import (
	"strings"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes"
)

// guest is the runtime of one process, and is the [runtimes.Tracer] of that.
type guest struct {
	runtimes.Runtime
	guests  *guests
	process *process
	lineage string

	roles    map[uint64]role // of the strands that have been told to stop
	calling  *thread         // the one whose call the runtime is being told of
	standing []*thread       // those that only the runtime knows
	hung     chan []probes.Blocked
}

// role is what a thread stops as.
type role struct {
	point     runtimes.Point
	isPartner bool
}

func (g *guest) describe() runtimes.Process {
	p, o := g.process, g.guests.options
	return runtimes.Process{
		Tracer: g, ID: p.id, Procs: p.procs, Executable: p.procs.Link(p.id, "exe"), Dir: o.Dir, Listen: o.Listen,
		Sought: o.soughtIn(g.lineage),
	}
}

// soughtIn returns what is sought in a process, or in those that it may fork.
func (o Options) soughtIn(lineage string) runtimes.Sought {
	sought := runtimes.Sought{Stacks: o.keepsChildren(), Profile: o.Profile != "" && o.Lines, Every: o.EveryLine}
	if o.Aim == nil || !strings.HasPrefix(o.Aim.Process+">", lineage+">") {
		return sought
	}
	if o.Aim.IsLine() {
		sought.Lines = append(sought.Lines, runtimes.Line{Location: o.Aim.Site, Anchor: o.Aim.Anchor})
	}
	if o.Aim.IsPair() {
		sought.Lines = append(sought.Lines, runtimes.Line{Location: o.Aim.Then.Site, Anchor: o.Aim.Then.Anchor})
	}
	return sought
}

func (g *guest) Insert(arguments ...string) error { return editArguments(g.process.id, arguments, "") }

func (g *guest) Withdraw(prefix string) error { return editArguments(g.process.id, nil, prefix) }

// Fail keeps no failure of a lineage in which a runtime has worked. That process has only ended too soon.
func (g *guest) Fail(why error) {
	if earlier, known := g.guests.outcomes[g.lineage]; !known || earlier != nil {
		g.guests.outcomes[g.lineage] = why
	}
}

func (g *guest) Lacks(part, why string) {
	const mostNamed = 5
	if len(g.guests.lacks) < mostNamed {
		g.guests.lacks[g.lineage+" ("+part+")"] = why
	}
}

func (g *guest) Hung(all []probes.Blocked) {
	select {
	case g.hung <- all:
	default: // it was not we who asked
	}
}

func (g *guest) Post(do func()) {
	all := g.guests
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.all[g.process.id] != g {
		return
	}
	all.posted = append(all.posted, func() {
		if g.process.guest == g {
			do()
		}
	})
	g.process.wakes.Store(true)
	_ = unix.Tgkill(g.process.id, g.process.id, wakeSignal) // it may be ending
}

func (g *guest) Pass(point runtimes.Point) runtimes.Answer {
	search, in := g.guests.search, g.guests.injection
	th := g.calling
	if th == nil {
		th = &thread{process: g.process}
	}
	g.noteMove(point)
	name, again := search.passLine(th, point)
	isPartners, isPartnersPass := in.passLine(th, &point.Line, search.phases.shuttingDown())
	switch {
	case search.aim != nil && name == search.aim.Call:
		search.active = false
		g.roles[point.Strand] = role{point: point}
	case isPartnersPass:
		g.roles[point.Strand] = role{point: point, isPartner: true}
	case again || isPartners:
		return runtimes.GoOn
	default:
		return runtimes.Forget
	}
	return runtimes.Stop
}

// noteMove notes where the aim's line is now, if its function has only moved.
func (g *guest) noteMove(point runtimes.Point) {
	aim := g.guests.search.aim
	if aim == nil || point.Detail != aim.Detail || point.Location == aim.Site {
		return
	}
	if (probes.Partner{Site: aim.Site, Anchor: aim.Anchor, N: 1}).Is(point.Location, point.Anchor) {
		g.guests.moved = &probes.Moved{Anchor: point.Anchor, Lines: []probes.Location{point.Location}}
	}
}

func (g *guest) Stand(stand runtimes.Stand) {
	th, in := g.calling, g.guests.injection
	if stand.Release != nil {
		th = &thread{process: g.process}
		g.standing = append(g.standing, th)
	}
	role, wasTold := g.roles[stand.Strand]
	delete(g.roles, stand.Strand)
	th.stand, th.last = &stand, nil
	switch {
	case !wasTold:
	case !role.isPartner:
		in.act(th)
	case in.awaitsPartner():
		in.atPartner(th, &role.point.Line)
	}
	if !in.holds(th) && stand.Release != nil {
		stand.Release()
	}
}

// enter asks the runtime whose a call is, and reports whether it is the program's.
func (g *guest) enter(c *call) (isPrograms bool) {
	switch g.Enter(guestCall{c}) {
	case runtimes.Ours:
		c.isOurs = true
	case runtimes.OurThreads:
		c.thread.isOurs = true
	case runtimes.Programs:
		return true
	}
	return false
}

func (g *guest) leave(c *call) {
	g.calling = c.thread
	g.Leave(guestCall{c})
	g.calling = nil
}

// guestCall is a [runtimes.Call]. What it changes of a thread that has died does not matter.
type guestCall struct{ *call }

func (c guestCall) Thread() int                     { return c.thread.id }
func (c guestCall) Name() string                    { return c.name }
func (c guestCall) Argument(i int) uint64           { return c.info.args[i] }
func (c guestCall) SetArgument(i int, value uint64) { _ = setArgument(c.thread.id, i, value) }
func (c guestCall) SetResult(result int64)          { _ = setResult(c.thread.id, result) }

func (c guestCall) Divert(function uint64, text string) error {
	return c.thread.divert(function, text)
}
