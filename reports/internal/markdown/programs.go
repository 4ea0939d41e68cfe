package markdown

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/reports/internal/summary"
)

// This file draws several programs in Mermaid. Nodes go by their rows, and all the user's text
// goes through [mermaidText].

const (
	// chartsBudget is where these charts stop. They stand ahead of the findings, and leave
	// those room for their listings.
	chartsBudget = listingsBudget / 2

	// A flowchart of more programs than mostLabelled has labels only on the uses at risk.
	mostLabelled = 6
	// A gantt chart of more than mostCharted would take up a screen.
	mostCharted = 12

	longestNode    = 40
	longestSection = 20
	longestTask    = 60
)

func (m *markdown) programCharts(s *summary.Summary) {
	for _, x := range summary.Sides(s) {
		pictures := x.Exhibits.Pictures
		if pictures == nil {
			continue
		}
		on := layout.If(x.Exhibits.Side != "", " ("+codeSpan(x.Exhibits.Side)+")")
		if len(pictures.Graph.Names) > 0 {
			m.addWithin(chartsBudget, "**Declared order and observed use**"+on+
				". Solid: stops before. Dotted: uses. Thick: uses, and is at risk.\n\n"+flowchart(pictures.Graph))
		}
		if stop := pictures.Stop; stop != nil && len(stop.Lanes) <= mostCharted {
			m.addWithin(chartsBudget, "**The "+string(cmp.Or(stop.Deploy, "stop"))+"**"+on+" in "+pictures.Trial+
				", in ms from its beginning.\n\n"+gantt(stop))
		}
	}
}

// mermaidText writes all but ASCII letters, digits and inner hyphens as Mermaid's entity codes.
// Even a space can be syntax: "direction LR" is obeyed wherever it stands in a line.
func mermaidText(text string, longest int) string {
	var b strings.Builder
	for i, r := range clipMiddle(text, longest) {
		isPlain := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		if isPlain || r == '-' && i > 0 {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}

// clipMiddle keeps the end of a text too. Names often differ only there, and Mermaid takes
// Sections of one name for one.
func clipMiddle(text string, longest int) string {
	runes := []rune(text)
	if len(runes) <= longest {
		return text
	}
	return string(runes[:longest/2]) + "…" + string(runes[len(runes)-(longest-1)/2:])
}

func mermaidBlock(lines []string) string {
	return "```mermaid\n" + strings.Join(lines, "\n") + "\n```\n\n"
}

func flowchart(graph summary.Graph) string {
	lines := []string{"flowchart LR"}
	for row, name := range graph.Names {
		lines = append(lines, fmt.Sprintf(`  p%d["%s"]`, row, mermaidText(name, longestNode)))
	}
	link := func(edge summary.Edge, arrow, label string) {
		from := fmt.Sprintf("p%d", edge.From)
		if edge.From == summary.Unknown {
			from = `unknown(["some program"])`
		}
		label = layout.If(label != "", `|"`+label+`"|`)
		lines = append(lines, fmt.Sprintf("  %s %s%s p%d", from, arrow, label, edge.To))
	}
	labelled := len(graph.Names) <= mostLabelled
	for _, edge := range graph.Declared {
		link(edge, "-->", layout.If(labelled, "stops before"))
	}
	// These can be seen on both of GitHub's backgrounds.
	strokes := map[summary.Risk]string{summary.Unordered: "#bf8700", summary.Late: "#e5484d"}
	for i, use := range graph.Uses {
		if use.Risk == summary.Ordered {
			link(use.Edge, "-.->", layout.If(labelled, "uses"))
			continue
		}
		link(use.Edge, "==>", "uses, "+use.Remark)
		lines = append(lines, fmt.Sprintf("  linkStyle %d stroke:%s", len(graph.Declared)+i, strokes[use.Risk]))
	}
	return mermaidBlock(lines)
}

// gantt gives its times as milliseconds since 1970, the finest that Mermaid has.
func gantt(stop *summary.Stop) string {
	lines := []string{
		`%%{init: {"gantt": {"leftPadding": 140, "useWidth": 900}}}%%`,
		"gantt", "  dateFormat x", "  axisFormat %Q", "  todayMarker off",
	}
	// A label begins with a word of ours, since the first word of a line may be a keyword.
	task := func(label, tags string, from, to int) {
		lines = append(lines, fmt.Sprintf("  %s :%s%d, %d", label, tags, from, to))
	}
	ms := func(microseconds int) int { return (microseconds + 500) / 1000 }
	bar := func(label, tags string, span *summary.Span) {
		task(label, tags, ms(span.From), max(ms(span.To), ms(span.From)+1))
	}
	for row, lane := range stop.Lanes {
		lines = append(lines, "  section "+mermaidText(lane.Name, longestSection))
		if lane.Start != nil {
			bar(taskText(lane.Start.Text), "done, "+layout.If(lane.Start.Failed, "crit, "), lane.Start)
		}
		if lane.Traffic != nil {
			bar("traffic", "", lane.Traffic)
		}
		for _, failure := range lane.Failures {
			bar("requests, "+taskText(failure.Text), "crit, "+layout.If(!failure.Failed, "done, "), &failure)
		}
		if lane.Hook != nil {
			bar(lane.Hook.Text, "done, "+layout.If(lane.Hook.Failed, "crit, "), lane.Hook)
		}
		ending := taskText(lane.Ending)
		look := "active, "
		if lane.End == summary.Killed {
			look = "crit, "
		}
		switch {
		case lane.Drain != nil:
			// A longer label would fit neither in a bar of middling length nor beside it.
			bar(cmp.Or(layout.If(lane.Unsignalled, "by "), "signal ")+taskText(lane.Drain.Text)+", "+ending, look, lane.Drain)
		case lane.Runs != nil:
			bar("runs, "+ending, cmp.Or(layout.If(lane.End == summary.Unclean, "crit, "), look), lane.Runs)
		case lane.Traffic != nil && lane.Exit == nil:
		case lane.Exit != nil:
			task("no signal, "+ending, "milestone, "+look, ms(*lane.Exit), ms(*lane.Exit))
		default:
			task("no signal, "+ending, "milestone, done, ", 0, 0)
		}
		if lane.Again != nil {
			task("second signal", "milestone, done, ", ms(*lane.Again), ms(*lane.Again))
		}
		if lane.Restart != nil {
			bar(lane.Restart.Text, "done, "+layout.If(lane.Restart.Failed, "crit, "), lane.Restart)
		}
		for _, late := range stop.Late {
			if late.To != row {
				continue
			}
			user := "some program"
			if late.From != summary.Unknown {
				user = mermaidText(stop.Lanes[late.From].Name, longestSection)
			}
			task("used after its exit by "+user, "milestone, crit, ", ms(late.At), ms(late.At))
		}
	}
	return mermaidBlock(lines)
}

// taskText is [mermaidText] with the spaces and stops that mean nothing within a task's label,
// so that it can be read where it is not drawn.
func taskText(text string) string {
	return strings.NewReplacer("#32;", " ", "#44;", ",", "#46;", ".").Replace(mermaidText(text, longestTask))
}
