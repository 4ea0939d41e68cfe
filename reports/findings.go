package reports

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// Finding is one way in which a sweep broke a rule, and its best case.
type Finding struct {
	Rule        scenarios.Rule `json:"rule"`
	Case        string         `json:"case"` // from the run's folder
	Replays     int            `json:"replays"`
	Reproduced  int            `json:"reproduced"`
	Points      int            `json:"points"` // how many break it in this way
	Aim         probes.Aim     `json:"aim"`
	Explanation []string       `json:"explanation"`
	Replay      string         `json:"replay"` // the command

	example analysis.Judged
}

// reliable reports whether the finding replays at least every other time.
func (f Finding) reliable() bool { return f.Replays > 0 && 2*f.Reproduced >= f.Replays }

func (x *side) findings() []Finding {
	findings := []Finding{}
	for _, c := range x.Sweep.Cases {
		name := c.Name
		if len(x.Run.Folders) > 1 {
			name = c.Path
		}
		findings = append(findings, Finding{
			Rule:        c.Rule,
			Case:        name,
			Replays:     c.Replays,
			Reproduced:  c.Reproduced,
			Points:      len(c.Finding.Points),
			Aim:         *c.Shot.Aim,
			Explanation: x.explain(c),
			Replay:      scenarios.Command{"racewindow", "replay", c.Path}.String(),
			example:     c.Example,
		})
	}
	return findings
}

// explain says where the signal came, and what came of it.
func (x *side) explain(c *analysis.Case) (lines []string) {
	aim := c.Example.Aim
	stop := cmp.Or(string(x.Model.Signal), "The stop")
	where := x.where(c.Example.Trial)
	switch {
	case aim.Phase == probes.Running:
		lines = append(lines, stop+" came "+where)
	case aim.Again:
		lines = append(lines, "A second "+stop+" came "+where)
	default:
		lines = append(lines, "The shutdown was at a step "+where)
	}
	if aim.Hold > 0 {
		lines = append(lines, fmt.Sprintf("That thread was held there for %v while the others ran.", aim.Hold))
	}
	violation, _ := c.Example.Violation(c.Finding.Rule)
	return append(lines, "Then "+violation.Reason+".")
}

// where names the two calls that a trial's point lies between.
func (x *side) where(t *probes.Trial) string {
	var between []string
	if t.Hit.Last != "" {
		between = append(between, "after "+t.Hit.Last)
	}
	if next := x.nextCall(t.Aim.Point); next != "" {
		between = append(between, "before `"+next+"`")
	}
	place := cmp.Or(strings.Join(between, ", "), "at its start")
	return fmt.Sprintf("%s, in pid %d (%s).", place, t.Hit.PID, t.Aim.Process)
}

func (x *side) nextCall(point probes.Point) string {
	if point.Edge == probes.Entry {
		return strings.TrimSpace(point.Name + " " + point.Detail)
	}
	for _, listed := range x.Sweep.Points {
		if listed.Point == point {
			return listed.Next
		}
	}
	return ""
}
