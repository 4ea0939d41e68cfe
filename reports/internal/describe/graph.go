package describe

import (
	"slices"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file sets the declared order of several programs beside their uses, for HTML and
// Markdown to draw.

// stopOrder lists the programs as they were declared, but each behind those that it waits for,
// so that every declared edge leads down. A program's index there is its row in every picture.
func stopOrder(o *topology.Outline) (names []string) {
	visited := map[string]bool{}
	var visit func(m topology.Member)
	visit = func(m topology.Member) {
		if visited[m.Name] {
			return
		}
		visited[m.Name] = true
		for _, earlier := range m.After {
			if awaited := o.Member(earlier); awaited.Name == earlier {
				visit(awaited)
			}
		}
		names = append(names, m.Name)
	}
	for _, m := range o.Members {
		visit(m)
	}
	return names
}

// edgeBetween reports false if the edge leads to no program. It may come from [summary.Unknown].
func edgeBetween(rows []string, from, to string) (summary.Edge, bool) {
	edge := summary.Edge{From: slices.Index(rows, from), To: slices.Index(rows, to)}
	return edge, edge.To != summary.Unknown
}

// graph is for a side with several programs.
func (x side) graph() summary.Graph {
	var graph summary.Graph
	rows := stopOrder(x.Model.Outline)
	for _, name := range rows {
		graph.Names = append(graph.Names, words.OneLine(name))
		for _, earlier := range x.Model.Outline.Member(name).After {
			if edge, _ := edgeBetween(rows, earlier, name); edge.From != summary.Unknown {
				graph.Declared = append(graph.Declared, edge)
			}
		}
	}
	for _, use := range x.Uses {
		if edge, known := edgeBetween(rows, use.From, use.To); known {
			drawn := summary.Use{Edge: edge, Text: words.OneLine(describeUse(use))}
			drawn.Risk, drawn.Remark = riskOf(use)
			graph.Uses = append(graph.Uses, drawn)
		}
	}
	return graph
}

func riskOf(use analysis.Use) (risk summary.Risk, remark string) {
	switch {
	case use.From == "":
		remark = "order not known"
	case use.Order == analysis.OpenOrder:
		remark = "nothing orders them"
	case use.Order == analysis.UsedFirst:
		remark = "against the declared order"
	}
	switch {
	case use.Late.Trials > 0:
		late := "after its exit in " + words.Count(use.Late.Trials, "trial")
		return summary.Late, late + layout.If(remark != "", ", "+remark)
	case remark != "":
		return summary.Unordered, remark
	}
	return summary.Ordered, ""
}
