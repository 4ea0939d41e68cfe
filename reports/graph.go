package reports

import (
	"slices"

	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/page"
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

// edgeBetween reports false if the edge leads to no program. It may come from [page.Unknown].
func edgeBetween(rows []string, from, to string) (page.Edge, bool) {
	edge := page.Edge{From: slices.Index(rows, from), To: slices.Index(rows, to)}
	return edge, edge.To != page.Unknown
}

// graph is for a side with several programs.
func (s *Summary) graph() page.Graph {
	var graph page.Graph
	rows := stopOrder(s.side.Stack.Outline)
	for _, name := range rows {
		graph.Names = append(graph.Names, words.OneLine(name))
		for _, earlier := range s.side.Stack.Member(name).After {
			if edge, _ := edgeBetween(rows, earlier, name); edge.From != page.Unknown {
				graph.Declared = append(graph.Declared, edge)
			}
		}
	}
	for _, use := range s.Uses {
		if edge, known := edgeBetween(rows, use.From, use.To); known {
			drawn := page.Use{Edge: edge, Text: words.OneLine(use.describe())}
			drawn.Risk, drawn.Remark = use.risk()
			graph.Uses = append(graph.Uses, drawn)
		}
	}
	return graph
}

func (use Use) risk() (risk page.Risk, remark string) {
	switch {
	case use.From == "":
		remark = "order not known"
	case use.Order == OpenOrder:
		remark = "nothing orders them"
	case use.Order == UsedFirst:
		remark = "against the declared order"
	}
	switch {
	case use.Late.Trials > 0:
		late := "after its exit in " + words.Count(use.Late.Trials, "trial")
		return page.Late, late + when(remark != "", ", "+remark)
	case remark != "":
		return page.Unordered, remark
	}
	return page.Ordered, ""
}
