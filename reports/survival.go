package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/stats"
)

// This file shows what the stops cost: the restarts, the work and the files.

// Restarts is what became of the second lives.
type Restarts struct {
	Trials    int `json:"trials"` // that had one
	Recovered int `json:"recovered"`
	// The times from its launch until it had recovered, in milliseconds.
	Median *float64 `json:"median_ms,omitempty"`
	Max    *float64 `json:"max_ms,omitempty"`
}

// Work adds up the ids of all trials in which those that were kept could be read.
type Work struct {
	Trials   int   `json:"trials"`
	Accepted int   `json:"accepted"`
	Kept     int   `json:"kept"`
	Lost     Count `json:"lost"`
	Doubled  Count `json:"doubled"`
}

func (x *side) restarts() *Restarts {
	if x.Survival.Restarts == 0 {
		return nil
	}
	r := &Restarts{Trials: x.Survival.Restarts, Recovered: len(x.Survival.Recoveries)}
	var times []float64
	for _, took := range x.Survival.Recoveries {
		times = append(times, words.Milliseconds(took))
	}
	if len(times) > 0 {
		slices.Sort(times)
		median, _, _ := stats.Median(times)
		r.Median = figure(median)
		r.Max = figure(times[len(times)-1])
	}
	return r
}

func (x *side) work() *Work {
	all := x.Survival
	if all.Accounts == 0 {
		return nil
	}
	return &Work{
		Trials:   all.Accounts,
		Accepted: all.Accepted,
		Kept:     all.Kept,
		Lost:     Count(all.Lost),
		Doubled:  Count(all.Doubled),
	}
}

func survivalRows() []figureRow {
	ofWork := func(cell func(Work) string) func(*Summary) string {
		return func(x *Summary) string {
			if x.Work == nil {
				return ""
			}
			return cell(*x.Work)
		}
	}
	return []figureRow{
		{"run time, undisturbed", func(x *Summary) string {
			return when(x.side != nil && x.side.RunTime > 0, x.runTime())
		}},
		{"second life recovered", func(x *Summary) string { return x.Restarts.describe() }},
		{"ids accepted", ofWork(func(w Work) string { return unlessZero(w.Accepted) })},
		{"ids lost", ofWork(func(w Work) string { return when(w.Accepted > 0, w.Lost.String()) })},
		{"ids doubled", ofWork(func(w Work) string { return when(w.Kept > 0, w.Doubled.String()) })},
	}
}

func (s *Summary) runTime() string {
	if s.side == nil {
		return ""
	}
	return words.Figure(words.Milliseconds(s.side.RunTime))
}

func (r *Restarts) describe() string {
	if r == nil {
		return ""
	}
	text := fmt.Sprintf("%d of %d", r.Recovered, r.Trials)
	if r.Median != nil {
		text += ", median " + words.Figure(*r.Median)
	}
	return text
}

// restartWords completes the sentence on what was tested.
func (x *side) restartWords(quote quoter) []string {
	restart := x.Scenario.Restart
	switch {
	case restart == nil:
		return nil
	case restart.Until != nil:
		return []string{"then started again until " + quote(restart.Until.String())}
	case x.Model.Finishes:
		return []string{"then run again to its end"}
	default:
		return []string{"then started again"}
	}
}

// filesWords names the files of the rule that keeps them intact, with those that were found.
func (x *side) filesWords() string {
	var names []string
	for _, intact := range x.Scenario.Expect.Intact {
		if !intact.Replaced {
			names = append(names, intact.String())
		}
	}
	if found := x.FoundFiles(); len(found) > 0 {
		names = append(names, words.Some(found))
	}
	return strings.Join(names, ", ")
}

// historyListings shows what was seen of the ids that a violation names.
func historyListings(violation judge.Ruling) []listing {
	const linesShown = 16
	if len(violation.Histories) == 0 {
		return nil
	}
	return []listing{{Title: string(violation.Rule) + ", id by id", Lines: violation.Histories, Brief: linesShown}}
}
