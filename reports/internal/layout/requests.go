package layout

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports/internal/summary"
)

// RequestLines returns the one line of each side that has clients, and that of its deploy.
func RequestLines(s *summary.Summary) (lines []string) {
	for _, x := range summary.Sides(s) {
		if x.Requests != nil {
			lines = append(lines, Prefix(x.Exhibits.Side)+x.Requests.Line)
		}
		for _, line := range DeployLines(x.Deploy) {
			lines = append(lines, Prefix(x.Exhibits.Side)+line)
		}
	}
	return lines
}

// DeployLines words what a deploy measured, if it did.
func DeployLines(d *analysis.Deploy) (lines []string) {
	if d == nil {
		return nil
	}
	var times []string
	if d.TookMedian != nil {
		times = append(times, fmt.Sprintf("the %s took %s", d.Kind, Optional(d.TookMedian)))
	}
	if d.DowntimeMax != nil && *d.DowntimeMax > 0 {
		times = append(times, "downtime: "+medianAndMax(d.DowntimeMedian, d.DowntimeMax))
	}
	if len(times) > 0 {
		lines = append(lines, strings.Join(times, "; "))
	}
	if d.StandsLag != nil {
		lines = append(lines, "a replica serves on for "+Optional(d.StandsLag)+" once its stop begins, and so stands a lag of up to that")
	}
	return lines
}

// Outcomes is the table of what became of each client's operations, or nil. It has none of
// the user's text.
func Outcomes(s *summary.Summary) Table {
	table := Table{{"client", "outcome", "before the " + If(s.Deploy == nil, "signal") + If(s.Deploy != nil, "deploy"), "in flight", "later"}}
	for _, x := range summary.Sides(s) {
		for _, client := range cmp.Or(x.Requests, &analysis.Requests{}).Clients {
			name := Prefix(x.Exhibits.Side) + client.Key + "." + string(client.Protocol)
			for _, row := range outcomeRows(client) {
				table = append(table, append([]string{name}, row...))
				name = ""
			}
		}
	}
	if len(table) == 1 {
		return nil
	}
	return table
}

// outcomeRows counts among the later ones those that were sent as the signal was.
func outcomeRows(c analysis.ClientResult) (rows [][]string) {
	const mostRows = 12
	var names []string
	counts := map[string]map[probes.Timing]int{}
	for _, outcome := range c.Outcomes {
		name := outcome.Name()
		if counts[name] == nil && len(names) >= mostRows {
			name = "others"
		}
		if counts[name] == nil {
			counts[name] = map[probes.Timing]int{}
			names = append(names, name)
		}
		counts[name][outcome.Timing] += outcome.Count
	}
	for _, name := range names {
		row := []string{name}
		n := counts[name]
		for _, count := range []int{n[probes.Earlier], n[probes.InFlight], n[probes.AtSignal] + n[probes.Later]} {
			row = append(row, cmp.Or(unlessZero(count), none))
		}
		rows = append(rows, row)
	}
	return rows
}

// latencyRows are those of the main table, two for each client.
func latencyRows(s *summary.Summary) (rows []figureRow) {
	if s.Requests == nil {
		return nil
	}
	for i, client := range s.Requests.Clients {
		label := "latency" + If(len(s.Requests.Clients) > 1, " of "+client.Key)
		before, during := " before signal", " in drain"
		if s.Deploy != nil {
			before, during = " before", " in "+string(s.Deploy.Kind)
		}
		rows = append(rows,
			figureRow{label + before, func(x *summary.Summary) string { return latency(x.Requests.Clients[i].Before) }},
			figureRow{label + during, func(x *summary.Summary) string { return latency(x.Requests.Clients[i].During) }})
	}
	return rows
}

func latency(l *analysis.Latency) string {
	switch {
	case l == nil:
		return ""
	case l.P99 == nil:
		return fmt.Sprintf("median %g ms, max %g", l.Median, l.Max)
	default:
		return fmt.Sprintf("median %g ms, p99 %g", l.Median, *l.P99)
	}
}
