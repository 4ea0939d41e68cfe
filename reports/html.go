package reports

import (
	"io"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/page"
	"github.com/racewindow/racewindow/scenarios"
)

// pageBudget is for all trials together, compressed. In base64, and with the rest of
// the page, that is under 5 MB.
const pageBudget = 3_300_000

func writeHTML(s *Summary, w io.Writer) error {
	p := page.Page{Format: summaryFormat, Title: words.OneLine(s.Name)}
	if s.Kind == KindSuite {
		p.Title = "suite"
		head := s.pageHead()
		head.Tested += " Ended by: " + commonestFirst(s.Endings) + "."
		for _, section := range s.gapSections() {
			head.Sections = append(head.Sections, pageSection(section))
		}
		p.Runs = append(p.Runs, head)
	}
	for _, run := range s.parts() {
		part := run.pageHead()
		part.Name = words.OneLine(run.Name)
		part.Requests = run.requestLines()
		part.Outcomes = page.Table(run.outcomes())
		part.Comparison = run.comparison()
		for _, section := range run.sections() {
			part.Sections = append(part.Sections, pageSection(section))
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
	tone := s.Verdict
	if s.ExitCode() == 1 {
		tone = scenarios.Violated
	} else if s.Change == Unproven || s.Change == Regressed {
		tone = scenarios.Inconclusive
	}
	word, rest := s.headlineParts()
	return page.Run{Word: word, Rest: rest, Tone: string(tone), Tested: s.Tested, Figures: page.Table(s.figures())}
}

func pageSection(part section) page.Section {
	shown := page.Section{
		Title:  part.Title,
		Fixed:  strings.Join(section{Fixed: part.Fixed}.text(), "\n"),
		Replay: words.OneLine(part.Replay),
		Open:   part.Urgent,
	}
	for _, line := range part.Lines {
		shown.Lines = append(shown.Lines, words.Plain(line))
	}
	for _, l := range part.Listings {
		block := page.Listing{Title: l.Title}
		for i, line := range l.whole() {
			block.Lines = append(block.Lines, page.Line{Text: line, Marked: i+1 == l.Marked})
		}
		shown.Listings = append(shown.Listings, block)
	}
	return shown
}

// pageData packs a row for every trial, and then timelines while they fit, bad trials first.
func (s *Summary) pageData(budget int) (string, error) {
	const bins = 40
	var plot page.Plot
	if h := s.histogram(bins); h != nil {
		plot = page.Plot{Edges: h.edges, Counts: h.counts, Log: h.logarithmic}
	}
	anyBad := false
	// Source is counted before it is compressed, and so leaves most of the budget to timelines.
	room := sourceRoom(budget / len(s.sides()))
	for _, x := range s.sides() {
		plot.Sides = append(plot.Sides, x.pageSide(room))
		anyBad = anyBad || x.side.Worst != nil
	}
	pack := page.NewPack(budget)
	pack.Plot(plot)
	if anyBad {
		if err := s.packTimelines(pack, func(v scenarios.Verdict) bool { return v != scenarios.Held }); err != nil {
			return "", err
		}
	}
	if err := s.packTimelines(pack, func(v scenarios.Verdict) bool { return v == scenarios.Held }); err != nil {
		return "", err
	}
	return pack.Close()
}

// packTimelines reads the stored trials again, and packs those whose verdict is wanted.
func (s *Summary) packTimelines(pack *page.Pack, wanted func(scenarios.Verdict) bool) error {
	if pack.Full() {
		return nil
	}
	sides := s.sides()
	read := make([]int, len(sides)) // how many of each side's trials have been
	return sides[0].side.Run.EachTrial(func(t *probes.Trial) {
		i := slices.IndexFunc(sides, func(x *Summary) bool { return x.side.Name == t.Side })
		if i < 0 || read[i] >= len(sides[i].side.Rows) { // a live run has gone on
			return
		}
		x := sides[i].side
		row := read[i]
		read[i]++
		if !pack.Full() && wanted(x.Rows[row].Verdict) {
			timeline := pageTimeline(i, row, x.Judge(t))
			timeline.Stop = x.stopOf(t)
			pack.Timeline(timeline)
		}
	})
}

func pageTimeline(side, row int, trial analysis.Judged) page.Timeline {
	timeline := page.Timeline{Side: side, Row: row, Clients: pageClients(trial.Trial)}
	for _, v := range trial.Violations() {
		timeline.Reasons = append(timeline.Reasons, words.OneLine(string(v.Rule)+": "+v.Reason))
	}
	for _, m := range excerpt(momentsOf(trial), pageExcerpt) {
		if m.omitted > 0 {
			timeline.Omitted += m.omitted
		} else {
			timeline.Add(int(m.at.Microseconds()), words.OneLine(m.lane), words.OneLine(m.text), m.bad)
		}
	}
	return timeline
}

func (s *Summary) pageSide(room sourceRoom) page.Side {
	side := page.Side{
		Name:     s.side.Name,
		Min:      s.Window.Min,
		Max:      s.Window.Max,
		Files:    s.side.pageFiles(room),
		Unplaced: s.side.unplaced(),
		Stack:    s.pictures(),
	}
	for _, row := range s.side.Rows {
		note := detail(row)
		if row.Aim != nil {
			note = strings.TrimSpace(note + " at " + row.Aim.String())
		}
		side.Index = append(side.Index, row.Index)
		side.Verdict = append(side.Verdict, string(row.Verdict))
		side.Note = append(side.Note, words.OneLine(note))
		side.Delay = append(side.Delay, microseconds(row.Delay))
		side.Window = append(side.Window, microseconds(row.Window))
		side.Exit = append(side.Exit, microseconds(row.Exit))
	}
	for _, row := range s.side.mapRows() {
		line := page.MapRow{Label: words.OneLine(row.label), Marks: marksOf(row.points)}
		for _, point := range row.points {
			line.Points = append(line.Points, words.OneLine(point.String()))
		}
		side.Map = append(side.Map, line)
	}
	return side
}

func microseconds(d *time.Duration) *int {
	if d == nil {
		return nil
	}
	return new(int(d.Round(time.Microsecond).Microseconds()))
}
