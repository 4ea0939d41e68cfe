package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// moment is one entry of a trial's timeline.
type moment struct {
	at   time.Duration // from the signal or, with none, from the launch
	lane string
	text string
	bad  bool
}

// moments lists what happened, with the output among the events.
func (t judged) moments() []moment {
	signal, signalled := t.First(probes.Stopped)
	events := slices.Clone(t.Events)
	if t.Starts != nil { // as the judge dated them
		events = append(slices.DeleteFunc(events, func(e probes.Event) bool { return e.Name == probes.Start }), t.Starts...)
		slices.SortStableFunc(events, func(a, b probes.Event) int { return cmp.Or(a.Seq-b.Seq, a.Line-b.Line) })
	}
	// Where the order is open, as it is for polled evidence, the clock decides.
	for i := len(events) - 2; i >= 0; i-- {
		for k := i; k+1 < len(events) && events[k].At > events[k+1].At && !events[k].Before(events[k+1].Place); k++ {
			events[k], events[k+1] = events[k+1], events[k]
		}
	}
	var all []moment
	// A line that is evidence is shown once, as the event that it is.
	evidence := map[probes.OutputLine]bool{}
	for _, e := range t.Events {
		evidence[probes.OutputLine{At: e.At, Stream: e.Stream, Text: e.Text}] = true
	}
	output := slices.DeleteFunc(slices.Clone(t.Output), func(line probes.OutputLine) bool { return evidence[line] })
	flushOutput := func(until time.Duration) {
		for ; len(output) > 0 && output[0].At <= until; output = output[1:] {
			all = append(all, moment{at: output[0].At - signal.At, lane: output[0].Stream, text: output[0].Text})
		}
	}
	cwd := ""
	if t.Target != nil {
		cwd = t.Target.Cwd + "/"
	}
	for _, e := range events {
		flushOutput(e.At)
		m := moment{at: e.At - signal.At, lane: string(e.Name), text: strings.TrimPrefix(e.Text, cwd)}
		switch {
		case e.Name == probes.Exited && t.Exit == nil:
			m.text = "ended by racewindow"
		case e.Name == probes.Killed:
			m.bad = true
		case e.Name != probes.Start || !signalled:
		case t.Sentinel != nil && t.Sentinel.Before(e.Place):
			m.text, m.bad = m.text+"  ← after the sentinel", true
		case signal.Before(e.Place):
			m.text, m.bad = m.text+"  ← late", true
		case !e.Before(signal.Place):
			m.text += "  (tie)"
		}
		all = append(all, m)
	}
	flushOutput(1<<63 - 1)
	end, _ := t.First(probes.Exited)
	for _, p := range t.Orphans {
		all = append(all, moment{end.At - signal.At, "orphan", fmt.Sprintf("pid %d %s", p.PID, p.Command), true})
	}
	return all
}

// excerpt keeps a few moments before the signal, and the first and last after it.
// It calls gap for each stretch left out.
func excerpt(all []moment, before, after int, keep func(moment), gap func(int)) {
	signal := slices.IndexFunc(all, func(m moment) bool { return m.lane == string(probes.Stopped) })
	from := max(0, signal-before)
	if from > 0 {
		gap(from)
	}
	head, tail := max(0, signal)+after*2/3, len(all)-after/3
	for i := from; i < len(all); i++ {
		if i == head && head < tail {
			gap(tail - head)
			i = tail
		}
		keep(all[i])
	}
}

func (t judged) timeline() (lines []string) {
	const before, after, widest = 3, 18, 110
	excerpt(t.moments(), before, after, func(m moment) {
		lines = append(lines, fmt.Sprintf("%+10.3f ms  %-9s %s", ms(m.at), clip(m.lane, 16), clip(m.text, widest)))
	}, func(n int) { lines = append(lines, fmt.Sprintf("%13s  %d more", "⋮", n)) })
	return lines
}
