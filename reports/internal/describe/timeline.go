package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// shortLanes names the lanes of the events whose own names are long.
var shortLanes = map[probes.Name]string{probes.Until: "until", probes.Reloaded: "until", probes.Accepted: "accepted", probes.Kept: "kept"}

// moment is one entry of a trial's timeline.
type moment struct {
	at    time.Duration // from the signal or, with none, from the launch
	lane  string
	text  string
	bad   bool
	vital bool // an excerpt never leaves it out

	isRestart bool
	isSignal  bool
	omitted   int // if set, it only stands for so many that are left out
}

// momentsOf lists what happened, with the output among the events.
func momentsOf(t analysis.Judged) (all []moment) {
	signal, _ := zeroOf(t.Trial)
	began, _ := judge.StopBegan(t.Trial)
	others := besideEvents(t.Trial, signal.At)
	for _, e := range shownEvents(t) {
		for len(others) > 0 && others[0].at <= e.At-signal.At {
			all = append(all, others[0])
			others = others[1:]
		}
		all = append(all, momentOf(t, e, signal, began))
	}
	all = append(all, others...)
	end, _ := t.First(probes.Exited)
	var orphans []moment
	for _, p := range t.Life("", 0).Orphans {
		text := fmt.Sprintf("pid %d %s", p.PID, p.Command)
		orphans = append(orphans, moment{at: end.At - signal.At, lane: "orphan", text: text, bad: true})
	}
	if restart := slices.IndexFunc(all, func(m moment) bool { return m.isRestart }); restart >= 0 {
		return slices.Insert(all, restart, orphans...)
	}
	return append(all, orphans...)
}

// zeroOf returns the event that a trial's times are shown from: its deploy, or else its signal.
func zeroOf(t *probes.Trial) (probes.Event, bool) {
	return t.First(cmp.Or(t.Deploy.Event(), probes.Stopped))
}

// besideEvents returns the moments that have only a time: the output, and what became of helpers.
func besideEvents(t *probes.Trial, zero time.Duration) (all []moment) {
	for _, line := range otherOutput(t) {
		lane, _, _ := strings.Cut(line.Stream, " (life") // the timeline shows which that is
		all = append(all, moment{at: line.At - zero, lane: lane, text: line.Text})
	}
	all = append(all, lateUses(t, zero)...)
	all = append(all, changes(t, zero)...)
	for program, life := range t.Lives(1) {
		lane := string(probes.Name("restart").Of(program))
		all = append(all, moment{at: life.Launched - zero, lane: lane, text: "the second life", vital: true, isRestart: true})
	}
	for _, helper := range t.Helpers {
		lane := strings.TrimSuffix(strings.TrimPrefix(helper.Key, "stop."), ".command")
		for _, line := range helper.Output {
			all = append(all, moment{at: line.At - zero, lane: lane, text: line.Text})
		}
		text := "ended with " + helper.Status.String()
		if helper.Sent != "" {
			text += fmt.Sprintf(", after racewindow's %s", helper.Sent)
		}
		all = append(all, moment{at: helper.Ended - zero, lane: lane, text: text, bad: helper.Died, vital: true})
	}
	slices.SortStableFunc(all, func(a, b moment) int { return cmp.Compare(a.at, b.at) })
	return all
}

// shownEvents returns the events in the order of the timeline.
func shownEvents(t analysis.Judged) []probes.Event {
	events := slices.Clone(t.Events)
	if t.DatedStarts != nil { // as the judge dated them
		events = slices.DeleteFunc(events, func(e probes.Event) bool { return e.Name == probes.Start && e.Life == 0 })
		events = append(events, t.DatedStarts...)
		slices.SortStableFunc(events, func(a, b probes.Event) int {
			return cmp.Or(a.Seq-b.Seq, a.Line-b.Line)
		})
	}
	// Where the order is open, as it is for polled evidence, the clock decides.
	goesAfter := func(a, b probes.Event) bool { return a.At > b.At && !a.Before(b.Place) }
	for i := len(events) - 2; i >= 0; i-- {
		for k := i; k+1 < len(events) && goesAfter(events[k], events[k+1]); k++ {
			events[k], events[k+1] = events[k+1], events[k]
		}
	}
	return events
}

// otherOutput leaves out the lines that are evidence, which are shown as events.
func otherOutput(t *probes.Trial) []probes.OutputLine {
	evidence := map[probes.OutputLine]bool{}
	for _, e := range t.Events {
		evidence[probes.OutputLine{At: e.At, Stream: e.Stream, Text: e.Text}] = true
	}
	isEvidence := func(line probes.OutputLine) bool { return evidence[line] }
	first, _ := t.Output(0)
	second, _ := t.Output(1)
	return slices.DeleteFunc(append(first, second...), isEvidence)
}

// momentOf words an event. The signal is the zero Event if the trial had none.
func momentOf(t analysis.Judged, e, signal probes.Event, stopBegan time.Duration) moment {
	m := moment{at: e.At - signal.At, lane: cmp.Or(shortLanes[e.Name], string(e.Label())), text: e.Text}
	m.isSignal = e.Name == cmp.Or(t.Deploy.Event(), probes.Stopped)
	marksRestart := e.Life > 0 && slices.Contains([]probes.Name{probes.Ready, probes.Until, probes.Stopped}, e.Name)
	ofOneAmongSeveral := e.Program != "" && strings.HasPrefix(m.lane, e.Program+".")
	m.vital = e.Name == probes.Exited || e.Name == probes.Killed || marksRestart || t.Sentinel != nil && e == *t.Sentinel
	if ofOneAmongSeveral {
		m.vital = e.At >= stopBegan
	}
	if p := t.Main().AtSignal; p != nil && p.Cwd != "" {
		m.text = strings.TrimPrefix(e.Text, p.Cwd+"/")
	}
	switch life := t.Life(e.Program, e.Life); {
	case e.Life > 0:
		failed := !t.Recovered && life.Recovery != nil && life.Recovery.Outcome != probes.Recovered
		m.bad = e.Name == probes.Killed || e.Name == probes.Exited && failed
	case e.Name == probes.Exited && (life.Exit == nil || life.Reason == probes.LeftRunning || life.Reason == probes.NeverFinished):
		m.text, m.vital = "ended by racewindow", m.vital && life.Exit == nil
	case e.Name == probes.Killed:
		m.bad = true
	case e.Name != probes.Start || signal.Name == "":
	case t.Sentinel != nil && t.Sentinel.Before(e.Place):
		m.text += "  ← after the sentinel"
		m.bad = true
	case signal.Before(e.Place):
		m.text += "  ← late"
		m.bad = true
	case !e.Before(signal.Place):
		m.text += "  (tie)"
	}
	return m
}

// extent is how many moments are shown before the signal, and from it on.
type extent struct{ before, after int }

var (
	textExcerpt = extent{before: 3, after: 18}
	pageExcerpt = extent{before: 60, after: 240}
)

// excerpt keeps a few moments before the signal, the first and last after it, and the vital ones.
func excerpt(all []moment, shown extent) (kept []moment) {
	signal := max(0, slices.IndexFunc(all, func(m moment) bool { return m.isSignal }))
	headEnd := signal + shown.after*2/3
	tailStart := len(all) - shown.after/3
	for i, m := range all {
		switch last := len(kept) - 1; {
		case m.vital, i >= signal-shown.before && (i < headEnd || i >= tailStart):
			kept = append(kept, m)
		case last >= 0 && kept[last].omitted > 0:
			kept[last].omitted++
		default:
			kept = append(kept, moment{omitted: 1})
		}
	}
	return kept
}

// timeline draws a trial as text.
func timeline(t analysis.Judged) (lines []string) {
	const (
		widestLane = 16
		widestText = 110
	)
	shown := excerpt(momentsOf(t), textExcerpt)
	width := 9
	for _, m := range shown {
		if len(t.Programs) > 0 && t.Programs[0].Name != "" {
			width = min(max(width, len(m.lane)), widestLane)
		}
	}
	for _, m := range shown {
		if m.omitted > 0 {
			lines = append(lines, fmt.Sprintf("%13s  %d more", "⋮", m.omitted))
			continue
		}
		lines = append(lines, fmt.Sprintf("%+10.3f ms  %-*s %s", words.Milliseconds(m.at), width,
			words.Clip(m.lane, widestLane), words.Clip(m.text, widestText)))
	}
	return lines
}

// lateUses returns the moments at which a program first used one that had exited.
func lateUses(t *probes.Trial, zero time.Duration) (all []moment) {
	for _, use := range t.Uses {
		if late := use.FirstLate; late != nil {
			act := "writes to"
			if late.Connect {
				act = "connects to"
			}
			text := fmt.Sprintf("%s %s:%d  ← after its exit", act, use.To, use.Port)
			all = append(all, moment{at: late.At - zero, lane: cmp.Or(use.From, "?"), text: text, bad: true, vital: true})
		}
	}
	return all
}
