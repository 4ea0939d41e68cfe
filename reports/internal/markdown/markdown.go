// Package markdown renders a summary for a pull request.
package markdown

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/scenarios"
)

// markdownBudget leaves room, under GitHub's 65,536 characters for a comment, for the
// Action's own lines.
const markdownBudget = 60_000

// listingsBudget is where listings stop, so that they do not crowd out later findings and
// what was not covered.
const listingsBudget = markdownBudget / 3

// markdown builds a report in which the user's text stands only in code spans
// and fences. There GitHub reads no markup, link or @-mention.
type markdown struct {
	strings.Builder
	full bool
}

var backticks = regexp.MustCompile("`+")

// fenceFor returns more backticks than the text has in a row.
func fenceFor(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

func codeSpan(text string) string {
	text = words.Clip(words.OneLine(text), 200)
	fence := fenceFor(text, 1)
	return fence + " " + text + " " + fence
}

func codeBlock(lines []string) string {
	text := words.Plain(strings.Join(lines, "\n"))
	fence := fenceFor(text, 3)
	return fence + "text\n" + text + "\n" + fence + "\n\n"
}

func folded(title, body string) string {
	return "<details><summary>" + title + "</summary>\n\n" + body + "</details>\n\n"
}

// add takes a whole part or none of it, so that no fence is left open.
func (m *markdown) add(part string) { m.addWithin(markdownBudget, part) }

func (m *markdown) addWithin(budget int, part string) {
	if m.Len()+len(part) > budget {
		m.full = true
		return
	}
	m.WriteString(part)
}

// Write writes the report.
func Write(w io.Writer, s *summary.Summary) error {
	m := &markdown{}
	m.add(fmt.Sprintf("<!-- racewindow format: %d -->\n", summary.Version))
	m.add(headline(s) + "\n\n")
	if s.Kind == store.AuditOfRuns {
		m.audit(s)
	} else {
		m.runs(s)
	}
	if m.full {
		m.WriteString("\nSome details were left out to fit GitHub's limit; report.html has them all.\n")
	}
	_, err := io.WriteString(w, m.String())
	return err
}

func (m *markdown) runs(s *summary.Summary) {
	m.entries(layout.Entries(s))
	m.requestLines(s)
	if s.Kind == store.SuiteOfRuns {
		m.add(s.Tested + " Ended by: " + layout.CommonestFirst(s.Endings) + ".\n\n")
	} else {
		m.add(codeSpan(s.Name) + ", " + tested(s) + "\n\n")
	}
	m.table(s)
	if s.Kind == store.SuiteOfRuns {
		m.sections(layout.SuiteSections(s))
		for _, run := range layout.Detailed(s) {
			m.add(headline(run) + " in " + codeSpan(run.Name) + ", " + tested(run) + "\n\n")
			m.entries(layout.Entries(run))
			m.requestLines(run)
			m.details(run)
		}
	} else {
		for _, line := range layout.Comparison(s) {
			m.add("- " + line + "\n")
		}
		m.add("\n" + windowChart(s))
		m.details(s)
	}
}

func (m *markdown) audit(s *summary.Summary) {
	var findings, others []layout.Entry
	for _, c := range s.Checks {
		if c.IsFinding() {
			findings = append(findings, layout.CheckEntry(c))
		} else {
			others = append(others, layout.CheckEntry(c))
		}
	}
	m.entries(findings)
	var lines []string
	for _, entry := range others {
		lines = append(lines, layout.Wrap(fmt.Sprintf("%s %s: %s", entry.Mark(), entry.Label, entry.Text), textWidth, "    ")...)
	}
	m.add("**The other checks**\n\n" + codeBlock(append(lines, "", words.OneLine(s.Tested))))
	m.sections(append(layout.GapSections(s), summary.Section{Title: "to repeat it", Fixed: s.Exhibits.Repeat}))
}

// textWidth is what a comment shows of a block of code without scrolling.
const textWidth = 100

func (m *markdown) entries(all []layout.Entry) {
	for _, entry := range all {
		lines := layout.Wrap(words.Clip(entry.Text, 700), textWidth, "")
		for _, fact := range entry.Facts {
			line := fact.Name + ": " + fact.Value
			if fact.Name == layout.PlaceFact || fact.Name == layout.RepeatFact {
				lines = append(lines, words.OneLine(line))
			} else {
				lines = append(lines, layout.Wrap(words.Clip(line, 700), textWidth, "  ")...)
			}
		}
		m.addWithin(listingsBudget, fmt.Sprintf("**%s %s**\n\n", entry.Mark(), entry.Label)+codeBlock(lines))
	}
}

func headline(s *summary.Summary) string {
	icon := map[scenarios.Verdict]string{scenarios.Held: "✅", scenarios.Violated: "❌"}[layout.Tone(s)]
	word, rest := layout.Headline(s)
	return fmt.Sprintf("%s **%s**:%s", cmp.Or(icon, "⚠️"), word, rest)
}

func tested(s *summary.Summary) (text string) {
	for i, piece := range s.Exhibits.Tested {
		if i%2 == 1 {
			piece = codeSpan(piece)
		}
		text += piece
	}
	return cmp.Or(text, codeSpan(s.Tested))
}

func (m *markdown) table(s *summary.Summary) {
	for i, row := range layout.Figures(s) {
		if i > 0 && s.Kind == store.SuiteOfRuns {
			// A table is split at its pipes before its code spans are read.
			row[0] = strings.ReplaceAll(codeSpan(strings.ReplaceAll(row[0], `\|`, `\ |`)), "|", `\|`)
		}
		m.add(markdownRow(row, i == 0))
	}
	m.add("\n")
}

func markdownTable(table layout.Table) (text string) {
	for i, row := range table {
		text += markdownRow(row, i == 0)
	}
	return text + "\n"
}

func markdownRow(cells []string, isHeader bool) string {
	return "| " + strings.Join(cells, " | ") + " |\n" + layout.If(isHeader, strings.Repeat("|---", len(cells))+"|\n")
}

func (m *markdown) sections(all []summary.Section) {
	for _, part := range all {
		if !part.Urgent {
			m.add(folded(part.Title, codeBlock(layout.Body(part))))
			continue
		}
		heading := "**" + part.Title + "**\n\n"
		if len(part.Lines) > 0 {
			heading += codeBlock(layout.Body(summary.Section{Lines: part.Lines}))
		}
		m.add(heading)
		for i, l := range part.Listings {
			block := codeBlock(layout.Brief(l))
			if i == 0 || !l.Minor {
				m.addWithin(listingsBudget, l.Title+":\n\n"+block)
			} else {
				m.addWithin(listingsBudget, folded(l.Title, block))
			}
		}
		if len(part.Fixed) > 0 {
			rest := summary.Section{Fixed: part.Fixed, Replay: part.Replay}
			title := "timeline" + layout.If(part.Replay != "", ", and how to see it again")
			m.add(folded(title, codeBlock(layout.Body(rest))))
		}
	}
}

func (m *markdown) requestLines(s *summary.Summary) {
	for _, line := range layout.RequestLines(s) {
		m.add(line + "\n\n")
	}
}

func (m *markdown) details(s *summary.Summary) {
	m.programCharts(s)
	if outcomes := layout.Outcomes(s); outcomes != nil {
		m.add(folded("outcomes by client and status", markdownTable(outcomes)))
	}
	m.sections(layout.Sections(s))
	for _, x := range summary.Sides(s) {
		if len(x.Exhibits.Sweep.Text) > 0 {
			m.add(folded("points swept"+layout.On(x.Exhibits.Side), codeBlock(x.Exhibits.Sweep.Text)))
		}
	}
}
