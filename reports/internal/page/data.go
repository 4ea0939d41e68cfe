package page

import (
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/pack"
	"github.com/racewindow/racewindow/reports/internal/summary"
)

// plot is the histogram, and a row for every trial.
type plot struct {
	Edges  []float64 `json:"edges"`
	Counts [][]int   `json:"counts"`
	Log    bool      `json:"log"`
	Sides  []side    `json:"sides"`
}

// side holds its trials by column, which packs tighter. Their times are in µs.
type side struct {
	Name    string   `json:"name"`
	Min     *float64 `json:"min"`
	Max     *float64 `json:"max"`
	Index   []int    `json:"index"`
	Verdict []string `json:"verdict"`
	Note    []string `json:"note"`
	Delay   []*int   `json:"delay"`
	Window  []*int   `json:"window"`
	Exit    []*int   `json:"exit"`

	summary.SweepMap
	Pictures *summary.Pictures `json:"pictures,omitempty"`
}

// dataOf packs a row for every trial, and then timelines while they fit, bad trials first. The
// result is in the URL-safe base64 that needs no escaping in HTML.
func dataOf(s *summary.Summary, budget int) (string, error) {
	const bins = 40
	var first plot
	if h := s.Exhibits.Histogram; h != nil {
		first.Edges, first.Log = h.Edges(bins), h.Log
		first.Counts, _ = h.Merged(bins)
	}
	sides := summary.Sides(s)
	for _, x := range sides {
		// Source is counted before it is compressed, and so leaves most of the budget to timelines.
		first.Sides = append(first.Sides, sideOf(x, budget/len(sides)))
	}
	var data pack.Pack
	err := data.Add(first)
	for kind := range s.Exhibits.Timelines {
		for i, x := range sides {
			for timeline := range x.Exhibits.Timelines[kind].Lines() {
				if data.Len() >= budget {
					break
				}
				data.AddLine(fmt.Appendf(nil, "[%d,%s]", i, timeline))
			}
		}
	}
	return base64.RawURLEncoding.EncodeToString(data.Close()), err
}

func sideOf(s *summary.Summary, sourceRoom int) side {
	e := s.Exhibits
	x := side{Name: e.Side, Min: s.Window.Min, Max: s.Window.Max, SweepMap: e.Sweep, Pictures: e.Pictures}
	x.Text, x.Files = nil, summary.WithinRoom(x.Files, sourceRoom)
	for _, row := range e.Rows {
		note := row.Detail()
		if row.Aim != nil {
			note = strings.TrimSpace(note + " at " + row.Aim.String())
		}
		x.Index = append(x.Index, row.Index)
		x.Verdict = append(x.Verdict, string(row.Verdict))
		x.Note = append(x.Note, words.OneLine(note))
		x.Delay = append(x.Delay, microseconds(row.Delay))
		x.Window = append(x.Window, microseconds(row.Window))
		x.Exit = append(x.Exit, microseconds(row.Exit))
	}
	return x
}

func microseconds(d *time.Duration) *int {
	if d == nil {
		return nil
	}
	return new(int(d.Round(time.Microsecond).Microseconds()))
}
