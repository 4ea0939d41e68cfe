package describe

import (
	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/pack"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/scenarios"
)

// This file has the timeline of each trial, as the script of the HTML report reads it.

// pageTimeline is the moments of one trial, by column.
type pageTimeline struct {
	Row     int           `json:"row"`
	Reasons []string      `json:"reasons"`
	Omitted int           `json:"omitted"`
	Lane    []string      `json:"lane"`
	Text    []string      `json:"text"`
	Bad     []int         `json:"bad"`
	Since   []int         `json:"since"` // µs from the moment before
	Clients []pageClient  `json:"clients,omitempty"`
	Stop    *summary.Stop `json:"stop,omitempty"` // of several programs
}

// timelines packs those of one side while they fit in a page.
type timelines struct{ bad, good pack.Pack }

// add takes a trial that its side has not counted yet.
func (all *timelines) add(x side, t analysis.Judged) {
	into, spent := &all.bad, all.bad.Len()
	if t.Verdict == scenarios.Held {
		into, spent = &all.good, spent+all.good.Len()
	}
	if spent >= summary.PageBudget {
		return
	}
	drawn := pageTimeline{Row: x.Trials, Clients: pageClients(t.Trial), Stop: x.lanesOf(t.Trial)}
	for _, v := range t.Violations() {
		drawn.Reasons = append(drawn.Reasons, words.OneLine(string(v.Rule)+": "+v.Reason))
	}
	last := 0
	for _, m := range excerpt(momentsOf(t), pageExcerpt) {
		if drawn.Omitted += m.omitted; m.omitted > 0 {
			continue
		}
		if m.bad {
			drawn.Bad = append(drawn.Bad, len(drawn.Since))
		}
		drawn.Since = append(drawn.Since, int(m.at.Microseconds())-last)
		drawn.Lane, drawn.Text = append(drawn.Lane, words.OneLine(m.lane)), append(drawn.Text, words.OneLine(m.text))
		last = int(m.at.Microseconds())
	}
	_ = into.Add(drawn) // it has nothing that JSON cannot hold
}

func (all *timelines) close() [2]pack.Packed {
	return [2]pack.Packed{all.bad.Close(), all.good.Close()}
}
