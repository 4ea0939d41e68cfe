package audit

import (
	"cmp"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// shortGrace is that of a program which is known never to end.
const shortGrace = scenarios.Duration(time.Second)

// cure has later scenarios do without some faults. It reports whether that has let a signal get further.
func (p *planner) cure(check store.Check, faults []reports.Fault) (isCured bool) {
	outline := p.Session().Model.Outline
	for _, f := range faults {
		member := outline.Member(f.Program)
		switch {
		case f.Used != "" && f.Fix != nil:
			p.putInOrder(outline, f.Program, f.Used)
		case check != store.CheckStop, f.Follows, p.hung[f.Program]:
		case f.Diagnosis == "not-forwarded" && member.To == probes.ToProcess && f.Signs.Wraps:
			edit(&p.given, f.Program, func(stop *scenarios.ProgramStop) { stop.To = probes.ToChildren })
			p.wrapped[f.Program], isCured = true, true
		case f.Diagnosis == "no-handler" && member.PID1:
			underInit(&p.given, f.Program)
			isCured = true
		case f.Signs.Killed && f.Signs.Always:
			edit(&p.given, f.Program, func(stop *scenarios.ProgramStop) { stop.Grace = new(min(shortGrace, scenarios.Duration(member.Grace))) })
			p.hung[f.Program] = true
		}
	}
	return isCured
}

// putInOrder leaves two programs as they are if earlier cures have ordered them.
func (p *planner) putInOrder(outline *topology.Outline, user, used string) {
	cured := p.given
	if outline.Stopper == string(topology.Kubernetes) {
		editProgram(&cured, used, func(program *scenarios.Program) { program.Sidecar = true })
	} else {
		editProgram(&cured, user, func(program *scenarios.Program) { program.Needs = append(slices.Clip(program.Needs), used) })
	}
	if outline.Open(user, used) && !slices.Contains(p.ordered, [2]string{used, user}) && !slices.Contains(p.ordered, [2]string{user, used}) {
		p.given, p.ordered = cured, append(p.ordered, [2]string{user, used})
	}
}

// underInit has a program be the child of an init, which ends when it does.
func underInit(s *scenarios.Scenario, program string) {
	edit(s, program, func(stop *scenarios.ProgramStop) {
		stop.PID1, stop.Settle = new(false), cmp.Or(stop.Settle, new(scenarios.Duration(0)))
	})
}

// edit changes the stop of a lone target, or of one of several programs.
func edit(s *scenarios.Scenario, program string, change func(*scenarios.ProgramStop)) {
	if program != "" {
		editProgram(s, program, func(p *scenarios.Program) { change(&p.Stop) })
		return
	}
	stop := &s.Stop
	own := scenarios.ProgramStop{
		Signal: stop.Signal, File: stop.File, Command: stop.Command, To: stop.To,
		Grace: stop.Grace, Settle: stop.Settle, PID1: stop.PID1, PreStop: stop.PreStop,
	}
	change(&own)
	stop.Signal, stop.File, stop.Command, stop.To = own.Signal, own.File, own.Command, own.To
	stop.Grace, stop.Settle, stop.PID1, stop.PreStop = own.Grace, own.Settle, own.PID1, own.PreStop
}

// editProgram leaves other copies of the scenario as they were.
func editProgram(s *scenarios.Scenario, name string, change func(*scenarios.Program)) {
	s.Programs = slices.Clone(s.Programs)
	i := slices.IndexFunc(s.Programs, func(p scenarios.Program) bool { return p.Name == name })
	if i < 0 {
		i, s.Programs = len(s.Programs), append(s.Programs, scenarios.Program{Name: name})
	}
	change(&s.Programs[i])
}
