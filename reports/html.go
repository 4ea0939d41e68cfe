package reports

import (
	"io"
	"math"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports/internal/page"
	"github.com/racewindow/racewindow/scenarios"
)

// pageBudget is for all trials together, compressed; in base64 and with the rest of the page, under 5 MB.
const pageBudget = 3_300_000

func writeHTML(s *Summary, w io.Writer) error {
	p := page.Page{Format: probes.Format, Title: oneLine(s.Name)}
	if s.Kind == KindSuite {
		p.Title = "suite"
		p.Runs = append(p.Runs, s.pageHead())
	}
	for _, run := range s.parts() {
		part := run.pageHead()
		part.Name, part.Comparison = oneLine(run.Name), run.comparison()
		for _, sec := range run.sections() {
			lines := make([]string, len(sec.Lines))
			for i, line := range sec.Lines {
				lines[i] = Plain(line)
			}
			part.Sections = append(part.Sections, page.Section{
				Title: sec.Title, Lines: lines, Fixed: strings.Join(section{Fixed: sec.Fixed}.text(), "\n"), Open: sec.Urgent,
			})
		}
		var err error
		if part.Data, err = run.pageData(pageBudget / len(s.parts())); err != nil {
			return err
		}
		p.Runs = append(p.Runs, part)
	}
	return p.Write(w)
}

func (s *Summary) pageHead() page.Run {
	word, rest, _ := strings.Cut(s.Headline, ":")
	tone := s.Verdict
	if s.ExitCode() == 1 {
		tone = scenarios.Violated
	} else if s.Change == Unproven || s.Change == Regressed {
		tone = scenarios.Inconclusive
	}
	table := s.figures()
	return page.Run{Word: word, Rest: rest, Tone: string(tone), Header: table[0], Rows: table[1:]}
}

func microseconds(ms float64) *int {
	if math.IsNaN(ms) {
		return nil
	}
	return new(int(math.Round(ms * 1000)))
}

// pageData packs a row for every trial, and then timelines while they fit, bad trials first.
func (s *Summary) pageData(budget int) (string, error) {
	const bins, before, after = 40, 60, 240
	pack := page.NewPack(budget)
	plot := page.Plot{}
	if h := s.histogram(bins); h != nil {
		plot.Edges, plot.Counts, plot.Log = h.edges, h.counts, h.logarithmic
	}
	sides := s.sides()
	for _, x := range sides {
		plot.Sides = append(plot.Sides, x.side.pageSide(x.Window))
	}
	pack.Plot(plot)
	for _, bad := range []bool{true, false} {
		if pack.Full() || bad && !slices.ContainsFunc(sides, func(x *Summary) bool { return x.side.worst != nil }) {
			continue
		}
		positions := make([]int, len(sides))
		err := sides[0].side.run.each(trialsFile, func(t *probes.Trial) {
			side := slices.IndexFunc(sides, func(x *Summary) bool { return x.side.Name == t.Side })
			if side < 0 || positions[side] >= len(sides[side].side.rows) { // a live run has gone on
				return
			}
			position := positions[side]
			positions[side]++
			if pack.Full() || (sides[side].side.rows[position].verdict != scenarios.Held) != bad {
				return
			}
			trial := judged{t, sides[side].side.survey.Judge(t)}
			timeline := page.Timeline{Side: side, Row: position}
			for _, v := range trial.Violations() {
				timeline.Reasons = append(timeline.Reasons, oneLine(string(v.Rule)+": "+v.Reason))
			}
			excerpt(trial.moments(), before, after, func(m moment) {
				timeline.Add(int(m.at.Microseconds()), oneLine(m.lane), oneLine(m.text), m.bad)
			}, func(n int) { timeline.Omitted += n })
			pack.Timeline(timeline)
		})
		if err != nil {
			return "", err
		}
	}
	return pack.Close()
}

func (s *side) pageSide(w Window) page.Side {
	side := page.Side{Name: s.Name, Min: w.Min, Max: w.Max}
	for _, r := range s.rows {
		note := r.note
		if r.aim != nil {
			note = strings.TrimSpace(note + " at " + r.aim.String())
		}
		side.Index, side.Verdict, side.Note = append(side.Index, r.index), append(side.Verdict, string(r.verdict)), append(side.Note, oneLine(note))
		side.Delay, side.Window = append(side.Delay, microseconds(r.delay)), append(side.Window, microseconds(r.window))
		side.Exit = append(side.Exit, microseconds(r.exit))
	}
	if s.sweep != nil {
		for _, row := range s.sweep.mapRows() {
			line := page.MapRow{Label: oneLine(row.label)}
			for _, p := range row.points {
				line.Marks, line.Points = line.Marks+string(p.mark), append(line.Points, oneLine(p.String()))
			}
			side.Map = append(side.Map, line)
		}
	}
	return side
}
