package reports

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// markdownBudget leaves room, under GitHub's 65,536 characters for a comment, for the Action's own lines.
const markdownBudget = 60_000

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
	text = clip(oneLine(text), 200)
	fence := fenceFor(text, 1)
	return fence + " " + text + " " + fence
}

func codeBlock(lines []string) string {
	text := Plain(strings.Join(lines, "\n"))
	fence := fenceFor(text, 3)
	return fence + "text\n" + text + "\n" + fence + "\n\n"
}

func folded(title, body string) string {
	return "<details><summary>" + title + "</summary>\n\n" + body + "</details>\n\n"
}

// add takes a whole part or none of it, so that no fence is left open.
func (m *markdown) add(part string) {
	if m.Len()+len(part) > markdownBudget {
		m.full = true
		return
	}
	m.WriteString(part)
}

func writeMarkdown(s *Summary, w io.Writer) error {
	m := &markdown{}
	m.add(fmt.Sprintf("<!-- racewindow format: %d -->\n", probes.Format))
	m.add(headlineMarkdown(s) + "\n\n")
	if s.Kind != KindSuite {
		m.add(codeSpan(s.Name) + "\n\n")
	}
	m.table(s)
	if s.Kind == KindSuite {
		for _, run := range s.Runs {
			if run.ExitCode() != 0 {
				m.add(headlineMarkdown(run) + " in " + codeSpan(run.Name) + "\n\n")
				m.details(run)
			}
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
	word, rest, _ := strings.Cut(s.Headline, ":")
	return fmt.Sprintf("%s **%s**:%s", icon, word, rest)
}

func (m *markdown) table(s *Summary) {
	for i, row := range s.figures() {
		if i > 0 && s.Kind == KindSuite {
			// A table is split at its pipes before its code spans are read.
			row[0] = strings.ReplaceAll(codeSpan(strings.ReplaceAll(row[0], `\|`, `\ |`)), "|", `\|`)
		}
		m.add("| " + strings.Join(row, " | ") + " |\n")
		if i == 0 {
			m.add(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	m.add("\n")
}

func (m *markdown) details(s *Summary) {
	for _, part := range s.sections() {
		if !part.Urgent {
			m.add(folded(part.Title, codeBlock(part.text())))
			continue
		}
		m.add("**" + part.Title + "**\n\n" + codeBlock(section{Lines: part.Lines}.text()))
		if len(part.Fixed) > 0 {
			m.add(folded("timeline", codeBlock(section{Fixed: part.Fixed}.text())))
		}
	}
	for _, x := range s.sides() {
		if x.Points != nil && x.Points.Total > 0 {
			m.add(folded("points swept"+x.side.on(), codeBlock(x.side.sweep.mapLines())))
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
	// Equal labels would be taken for one category, so they get the digits that tell them apart.
	labels := make([]string, bins)
	for digits, distinct := 1, false; !distinct && digits < 10; digits++ {
		distinct = true
		for i := range labels {
			labels[i] = fmt.Sprintf(`"%.*f"`, digits, h.edges[i+1])
			distinct = distinct && (i == 0 || labels[i] != labels[i-1])
		}
	}
	title, palette, shapes := "Windows", "#2f7ed8", []string{"bar"}
	if len(h.counts) == 2 {
		title, palette, shapes = "Windows: before (orange bars) and after (blue line)", "#e8833a, #2f7ed8", []string{"bar", "line"}
	}
	var b strings.Builder
	fmt.Fprintf(&b, "```mermaid\n%%%%{init: {\"xyChart\": {\"height\": 280}, \"themeVariables\": {\"xyChart\": {\"plotColorPalette\": %q}}}}%%%%\n", palette)
	fmt.Fprintf(&b, "xychart-beta\n  title %q\n  x-axis \"window, up to (ms)\" [%s]\n  y-axis \"trials\" 0 --> %d\n", title, strings.Join(labels, ", "), h.tallest())
	for i, counts := range h.counts {
		fmt.Fprintf(&b, "  %s %s\n", shapes[i], strings.ReplaceAll(fmt.Sprint(counts), " ", ", "))
	}
	return b.String() + "```\n\n"
}
