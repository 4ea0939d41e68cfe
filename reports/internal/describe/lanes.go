package describe

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file turns a trial of several programs into a lane for each, for HTML and Markdown to draw.

// pictures returns nil for the stop of a lone target.
func (x side) pictures(findings []finding) *summary.Pictures {
	pictures := &summary.Pictures{}
	switch outline := x.Model.Outline; {
	case outline.Deploy != "":
	case outline.IsLone():
		return nil
	default:
		pictures.Graph = x.graph()
	}
	offer := func(t *analysis.Judged, why string) {
		if pictures.Stop != nil || t == nil || t.Trial == nil {
			return
		}
		if pictures.Stop = x.lanesOf(t.Trial); pictures.Stop != nil {
			pictures.Trial = fmt.Sprintf("trial %d, %s", t.Index, why)
		}
	}
	if len(findings) > 0 {
		offer(&findings[0].example, "that of finding 1")
	}
	offer(x.Worst, "the worst")
	offer(x.Typical, "a typical one")
	return pictures
}

// lanesOf returns nil for the stop of a lone target, and for a trial in which no stop began.
func (x side) lanesOf(t *probes.Trial) *summary.Stop {
	zero, began := judge.StopBegan(t)
	if !began || x.Model.Outline.IsLone() && t.Deploy == "" {
		return nil
	}
	trial := stoppedTrial{Trial: t, zero: zero, stop: x.Scenario.Stop}
	if t.Deploy == probes.Reload || t.Deploy == probes.Rollout {
		return deployedTrial{trial, x.Model.Read(t), x.ControlsOf(t)}.lanes()
	}
	rows := stopOrder(x.Model.Outline)
	stop := &summary.Stop{Deploy: t.Deploy}
	for _, name := range rows {
		stop.Lanes = append(stop.Lanes, trial.lane(x.Model.Outline.Member(name)))
	}
	for _, use := range t.Uses {
		if edge, known := edgeBetween(rows, use.From, use.To); known && use.FirstLate != nil {
			stop.Late = append(stop.Late, trial.lateUse(edge, use))
		}
	}
	return stop
}

// stoppedTrial is a trial whose stop began at zero.
type stoppedTrial struct {
	*probes.Trial
	zero time.Duration
	stop scenarios.Stop
}

// since is in µs. Chaos acts just ahead of the first signal, and is drawn with it.
func (t stoppedTrial) since(at time.Duration) int {
	return int(max(0, at-t.zero).Microseconds())
}

func (t stoppedTrial) span(what string, from, to time.Duration) *summary.Span {
	to = max(from, to)
	text := words.OneLine(what) + " " + words.Figure(words.Milliseconds(to-from))
	return &summary.Span{From: t.since(from), To: t.since(to), Text: text}
}

func (t stoppedTrial) lane(m topology.Member) summary.ProgramLane {
	name := m.Name
	p := t.Life(name, 0)
	lane := summary.ProgramLane{
		Name:   words.OneLine(name),
		End:    endOf(p),
		Ending: words.OneLine(analysis.EndingOf(t.Trial, name)),
	}
	if frozen, wasFrozen := t.First(probes.Name(probes.FrozenByChaos).Of(name)); wasFrozen {
		lane.Frozen = new(t.since(frozen.At))
	}
	// The exit of a frozen program is only the end of its trial.
	exit, exited := t.FirstOf(name, 0, probes.Exited)
	if exited && lane.End != summary.Unstopped {
		lane.Exit = new(t.since(exit.At))
	}
	if !exited {
		exit.At = t.lastEvent()
	}
	if hook, hooked := t.FirstOf(name, 0, probes.PreStop); hooked {
		what := "hook" + layout.If(p.HookFault != "", " failed after")
		lane.Hook = t.span(what, hook.At, cmp.Or(p.HookEnded, exit.At))
		lane.Hook.Failed = p.HookFault != ""
	}
	if signal, signalled := t.FirstOf(name, 0, probes.Stopped); signalled {
		asked := signal.Text
		if lane.Unsignalled = m.Signal == ""; lane.Unsignalled {
			asked = stopOf(m)
		}
		for _, e := range t.NamedOf(name, 0, probes.Again) { // a stopper may send others of its own
			if t.stop.Again != nil && e.Text == string(cmp.Or(t.stop.AgainSignal, m.Signal)) && lane.Again == nil {
				lane.Again = new(t.since(e.At))
				asked += " and " + e.Text
			}
		}
		lane.Drain = t.span(asked+", drain", signal.At, exit.At)
		if allowed := p.Deadline - signal.At; allowed > 0 {
			lane.Grace = graceOf(exit.At-signal.At, allowed)
			lane.Grace.Ends = t.since(p.Deadline)
		}
	}
	if second := t.Life(name, 1); second.Recovery != nil {
		lane.Restart = t.span("second life "+string(second.Recovery.Outcome)+" after", second.Launched, second.Recovery.Decided)
		endedWell := second.Recovery.Outcome == probes.Quit && second.Exit != nil && *second.Exit == probes.Status{}
		lane.Restart.Failed = second.Recovery.Outcome != probes.Recovered && !endedWell
	}
	return lane
}

func (t stoppedTrial) lastEvent() (at time.Duration) {
	for _, e := range t.Events {
		at = max(at, e.At)
	}
	return at
}

func endOf(p *probes.Life) summary.End {
	switch {
	case p.Exit == nil, p.Reason == probes.RanToEnd, p.Reason == probes.FrozenByChaos, p.Reason == probes.LeftRunning, p.Reason == probes.NeverFinished:
		return summary.Unstopped
	case p.Exit.Signal == "KILL":
		return summary.Killed
	case p.Reason == probes.QuitUnasked, p.Reason == probes.QuitInDeploy, *p.Exit != probes.Status{}:
		return summary.Unclean
	}
	return summary.Clean
}

// graceOf takes what was left of a grace at the signal, since a hook may have spent some of it.
func graceOf(took, allowed time.Duration) *summary.Grace {
	share := min(max(float64(took)/float64(allowed), 0), 1)
	var used string
	switch {
	case share < 0.001:
		used = "<0.1%"
	case share < 0.1:
		used = fmt.Sprintf("%.1f%%", 100*share)
	default: // rounded down, so that only a grace that ran out reads as 100%
		used = fmt.Sprintf("%d%%", 100*min(took, allowed)/allowed)
	}
	whole := allowed.Round(time.Millisecond).String()
	if allowed >= 10*time.Second {
		whole = fmt.Sprintf("%.0fs", allowed.Seconds())
	}
	return &summary.Grace{
		Share: math.Round(1000*share) / 1000, // more digits would only fill the page's budget
		Text:  used + " of " + whole,
	}
}

func (t stoppedTrial) lateUse(edge summary.Edge, use probes.Use) summary.LateUse {
	act := "wrote to"
	if use.FirstLate.Connect {
		act = "tried to connect to"
	}
	exit, _ := t.FirstOf(use.To, 0, probes.Exited)
	text := fmt.Sprintf("%s %s %s:%d %s after its exit",
		cmp.Or(use.From, "some program"), act, use.To, use.Port, words.Duration(use.FirstLate.At-exit.At))
	return summary.LateUse{Edge: edge, At: t.since(use.FirstLate.At), Count: use.Late, Text: words.OneLine(text)}
}
