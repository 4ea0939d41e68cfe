package reports

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes/wire/words"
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

func writeMarkdown(s *Summary, w io.Writer) error {
	m := &markdown{}
	m.add(fmt.Sprintf("<!-- racewindow format: %d -->\n", summaryFormat))
	m.add(headlineMarkdown(s) + "\n\n")
	m.requestLines(s)
	if s.Kind == KindSuite {
		m.add(s.Tested + " Ended by: " + commonestFirst(s.Endings) + ".\n\n")
	} else {
		m.add(codeSpan(s.Name) + ", " + s.tested(codeSpan) + "\n\n")
	}
	m.table(s)
	if s.Kind == KindSuite {
		m.sections(s.suiteSections())
		for _, run := range s.detailed() {
			m.add(headlineMarkdown(run) + " in " + codeSpan(run.Name) + ", " + run.tested(codeSpan) + "\n\n")
			m.requestLines(run)
			m.details(run)
		}
	} else {
		for _, line := range s.comparison() {
			m.add("- " + line + "\n")
		}
		m.add("\n" + s.mermaid())
		m.details(s)
	}
	if m.full {
		m.WriteString("\nSome details were left out to fit GitHub's limit; report.html has them all.\n")
	}
	_, err := io.WriteString(w, m.String())
	return err
}

func headlineMarkdown(s *Summary) string {
	icon := "⚠️"
	switch {
	case s.ExitCode() == 1:
		icon = "❌"
	case s.Verdict == scenarios.Held && s.Change != Unproven && s.Change != Regressed:
		icon = "✅"
	}
	word, rest := s.headlineParts()
	return fmt.Sprintf("%s **%s**:%s", icon, word, rest)
}

func (m *markdown) table(s *Summary) {
	for i, row := range s.figures() {
		if i > 0 && s.Kind == KindSuite {
			// A table is split at its pipes before its code spans are read.
			row[0] = strings.ReplaceAll(codeSpan(strings.ReplaceAll(row[0], `\|`, `\ |`)), "|", `\|`)
		}
		m.add(markdownRow(row, i == 0))
	}
	m.add("\n")
}

func markdownTable(table figures) (text string) {
	for i, row := range table {
		text += markdownRow(row, i == 0)
	}
	return text + "\n"
}

func markdownRow(cells []string, isHeader bool) string {
	return "| " + strings.Join(cells, " | ") + " |\n" + when(isHeader, strings.Repeat("|---", len(cells))+"|\n")
}

func (m *markdown) sections(all []section) {
	for _, part := range all {
		if !part.Urgent {
			m.add(folded(part.Title, codeBlock(part.text())))
			continue
		}
		heading := "**" + part.Title + "**\n\n"
		if len(part.Lines) > 0 {
			heading += codeBlock(section{Lines: part.Lines}.text())
		}
		m.add(heading)
		for i, l := range part.Listings {
			block := codeBlock(l.brief())
			if i == 0 || !l.Minor {
				m.addWithin(listingsBudget, l.Title+":\n\n"+block)
			} else {
				m.addWithin(listingsBudget, folded(l.Title, block))
			}
		}
		if len(part.Fixed) > 0 {
			rest := section{Fixed: part.Fixed, Replay: part.Replay}
			title := "timeline" + when(part.Replay != "", ", and how to see it again")
			m.add(folded(title, codeBlock(rest.text())))
		}
	}
}

func (m *markdown) requestLines(s *Summary) {
	for _, line := range s.requestLines() {
		m.add(line + "\n\n")
	}
}

func (m *markdown) details(s *Summary) {
	m.programCharts(s)
	if outcomes := s.outcomes(); outcomes != nil {
		m.add(folded("outcomes by client and status", markdownTable(outcomes)))
	}
	m.sections(s.sections())
	for _, x := range s.sides() {
		if x.Points != nil && x.Points.Total > 0 {
			m.add(folded("points swept"+x.side.on(), codeBlock(x.side.mapLines())))
		}
	}
}

// mermaid plots the windows; GitHub renders neither inline SVG nor data: images.
func (s *Summary) mermaid() string {
	const bins = 12
	h := s.histogram(bins)
	if h == nil {
		return ""
	}
	title := "Windows"
	palette := "#2f7ed8"
	if len(h.counts) == 2 {
		title = "Windows: before (orange bars) and after (blue line)"
		palette = "#e8833a, #2f7ed8"
	}
	var b strings.Builder
	fmt.Fprintln(&b, "```mermaid")
	fmt.Fprintf(&b, `%%%%{init: {"xyChart": {"height": 280}, `+
		`"themeVariables": {"xyChart": {"plotColorPalette": %q}}}}%%%%`+"\n", palette)
	fmt.Fprintln(&b, "xychart-beta")
	fmt.Fprintf(&b, "  title %q\n", title)
	fmt.Fprintf(&b, "  x-axis \"window, up to (ms)\" [%s]\n", strings.Join(distinctLabels(h.edges[1:]), ", "))
	fmt.Fprintf(&b, "  y-axis \"trials\" 0 --> %d\n", h.tallest())
	shapes := []string{"bar", "line"}
	for i, counts := range h.counts {
		fmt.Fprintf(&b, "  %s %s\n", shapes[i], strings.ReplaceAll(fmt.Sprint(counts), " ", ", "))
	}
	return b.String() + "```\n\n"
}

// distinctLabels gives rising values the digits that tell them apart, since Mermaid
// takes equal labels for one category.
func distinctLabels(values []float64) (labels []string) {
	const mostDigits = 9
	for digits := 1; digits <= mostDigits; digits++ {
		labels = nil
		for _, value := range values {
			labels = append(labels, fmt.Sprintf(`"%.*f"`, digits, value))
		}
		if len(slices.Compact(slices.Clone(labels))) == len(labels) {
			break
		}
	}
	return labels
}
