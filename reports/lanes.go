package reports

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/page"
)

// This file turns a trial of several programs into a lane for each, for HTML and Markdown to draw.

// pictures returns nil for a lone target.
func (s *Summary) pictures() *page.Stack {
	x := s.side
	if x.Stack == nil {
		return nil
	}
	pictures := &page.Stack{Graph: s.graph()}
	offer := func(t *analysis.Judged, why string) {
		if pictures.Stop != nil || t == nil || t.Trial == nil {
			return
		}
		if pictures.Stop = x.stopOf(t.Trial); pictures.Stop != nil {
			pictures.Trial = fmt.Sprintf("trial %d, %s", t.Index, why)
		}
	}
	if len(s.Findings) > 0 {
		offer(&s.Findings[0].example, "that of finding 1")
	}
	offer(x.Worst, "the worst")
	offer(x.Stack.Typical, "a typical one")
	return pictures
}

// stopOf returns nil for a lone target, and for a trial in which no stop began.
func (x *side) stopOf(t *probes.Trial) *page.Stop {
	if x.Stack == nil {
		return nil
	}
	zero, began := judge.StopBegan(t)
	if !began {
		return nil
	}
	trial := stoppedTrial{Trial: t, zero: zero}
	rows := stopOrder(x.Stack.Outline)
	stop := &page.Stop{}
	for _, name := range rows {
		stop.Lanes = append(stop.Lanes, trial.lane(name))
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
}

// since is in µs. Chaos acts just ahead of the first signal, and is drawn with it.
func (t stoppedTrial) since(at time.Duration) int {
	return int(max(0, at-t.zero).Microseconds())
}

func (t stoppedTrial) span(what string, from, to time.Duration) *page.Span {
	to = max(from, to)
	text := words.OneLine(what) + " " + words.Figure(words.Milliseconds(to-from))
	return &page.Span{From: t.since(from), To: t.since(to), Text: text}
}

func (t stoppedTrial) lane(name string) page.ProgramLane {
	p := t.Life(name, 0)
	lane := page.ProgramLane{
		Name:   words.OneLine(name),
		End:    endOf(p),
		Ending: words.OneLine(analysis.EndingOf(t.Trial, name)),
	}
	if frozen, wasFrozen := t.First(probes.Name(probes.FrozenByChaos).Of(name)); wasFrozen {
		lane.Frozen = new(t.since(frozen.At))
	}
	// The exit of a frozen program is only the end of its trial.
	exit, exited := t.FirstOf(name, 0, probes.Exited)
	if exited && lane.End != page.Unstopped {
		lane.Exit = new(t.since(exit.At))
	}
	if !exited {
		exit.At = t.lastEvent()
	}
	if hook, hooked := t.FirstOf(name, 0, probes.PreStop); hooked {
		what := "hook" + when(p.HookFault != "", " failed after")
		lane.Hook = t.span(what, hook.At, cmp.Or(p.HookEnded, exit.At))
		lane.Hook.Failed = p.HookFault != ""
	}
	if signal, signalled := t.FirstOf(name, 0, probes.Stopped); signalled {
		lane.Drain = t.span(signal.Text+", drain", signal.At, exit.At)
		if allowed := p.Deadline - signal.At; allowed > 0 {
			lane.Grace = graceOf(exit.At-signal.At, allowed)
			lane.Grace.Ends = t.since(p.Deadline)
		}
	}
	return lane
}

func (t stoppedTrial) lastEvent() (at time.Duration) {
	for _, e := range t.Events {
		at = max(at, e.At)
	}
	return at
}

func endOf(p *probes.Life) page.End {
	switch {
	case p.Exit == nil, p.Reason == probes.RanToEnd, p.Reason == probes.FrozenByChaos:
		return page.Unstopped
	case p.Exit.Signal == "KILL":
		return page.Killed
	case p.Reason == probes.QuitUnasked, *p.Exit != probes.Status{}:
		return page.Unclean
	}
	return page.Clean
}

// graceOf takes what was left of a grace at the signal, since a hook may have spent some of it.
func graceOf(took, allowed time.Duration) *page.Grace {
	share := min(max(float64(took)/float64(allowed), 0), 1)
	var percent string
	switch {
	case share < 0.001:
		percent = "<0.1%"
	case share < 0.1:
		percent = fmt.Sprintf("%.1f%%", 100*share)
	default: // rounded down, so that only a grace that ran out reads as 100%
		percent = fmt.Sprintf("%d%%", 100*min(took, allowed)/allowed)
	}
	whole := allowed.Round(time.Millisecond).String()
	if allowed >= 10*time.Second {
		whole = fmt.Sprintf("%.0fs", allowed.Seconds())
	}
	return &page.Grace{
		Share: math.Round(1000*share) / 1000, // more digits would only fill the page's budget
		Text:  percent + " of " + whole,
	}
}

func (t stoppedTrial) lateUse(edge page.Edge, use probes.Use) page.LateUse {
	act := "wrote to"
	if use.FirstLate.Connect {
		act = "tried to connect to"
	}
	exit, _ := t.FirstOf(use.To, 0, probes.Exited)
	text := fmt.Sprintf("%s %s %s:%d %s after its exit",
		cmp.Or(use.From, "some program"), act, use.To, use.Port, words.Duration(use.FirstLate.At-exit.At))
	return page.LateUse{Edge: edge, At: t.since(use.FirstLate.At), Count: use.Late, Text: words.OneLine(text)}
}
