package reports

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// Points counts a sweep's points. They are enumerated, not sampled, so no rate is estimated.
type Points struct {
	Total     int `json:"total"`
	Reached   int `json:"reached"`
	Violated  int `json:"violated"`
	Unreached int `json:"unreached"` // tried, and the program never came there
	Left      int `json:"left"`      // not tried, or not in every way
	Folded    int `json:"folded"`    // further calls that only repeat a loop
	Inert     int `json:"inert"`     // further calls of children, which no other process can see
	Unstable  int `json:"unstable"`  // further calls that did not recur between profiles
}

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

	key     findingKey
	example *judged
}

// replays reports whether the finding is to be relied on.
func (f Finding) replays() bool { return f.Replays > 0 && 2*f.Reproduced >= f.Replays }

type findingKey struct {
	rule    scenarios.Rule
	subject string
	again   bool
}

// mark is a point's result, as the map shows it.
type mark rune

const (
	markHeld      mark = '·'
	markViolated  mark = 'X'
	markUnjudged  mark = '?'
	markUnreached mark = 'o'
	markLeft      mark = '_'
)

const mapLegend = "· held   X violated   ? inconclusive   o unreached   _ left"

type pointTally struct {
	tries, hits int
	verdict     scenarios.Verdict
}

type markedPoint struct {
	ChartPoint
	mark mark
}

type sweepTally struct {
	points map[probes.Point]*pointTally
	groups map[findingKey]map[probes.Point]bool
	chart  []markedPoint
}

func (w *sweepTally) add(t *probes.Trial, j scenarios.Judgement) {
	p := cmp.Or(w.points[t.Aim.Point], &pointTally{})
	w.points[t.Aim.Point] = p
	p.tries, p.verdict = p.tries+1, scenarios.Worst(p.verdict, j.Verdict)
	if t.Hit != nil {
		p.hits++
	}
	for _, v := range j.Violations() {
		key := findingKey{v.Rule, v.Subject, t.Aim.Again}
		if w.groups[key] == nil {
			w.groups[key] = map[probes.Point]bool{}
		}
		w.groups[key][t.Aim.Point] = true
	}
}

func (s *side) describeSweep() error {
	s.Points, s.Findings = &Points{}, []Finding{}
	listed := map[probes.Point]bool{}
	for _, f := range s.run.folders {
		err := eachLine(f, chartsFile, func(c *Chart) {
			if c.Side != s.Name {
				return
			}
			s.Points.Folded, s.Points.Unstable = max(s.Points.Folded, c.Folded), max(s.Points.Unstable, c.Unstable)
			s.Points.Inert = max(s.Points.Inert, c.Inert)
			if c.Problem != "" {
				s.Doubts = []string{"the target could not be profiled"}
				s.Causes[c.Problem]++
			}
			for _, p := range c.Points {
				if !listed[p.Point] && s.run.has(func(shard Shard) bool { return shard.HasPoint(p.Point) }) {
					listed[p.Point] = true
					s.countPoint(p)
				}
			}
		})
		if err != nil {
			return err
		}
	}
	// A point that only another shard's profile met was nobody's to try.
	done := s.Points.Total - s.Points.Left
	if uneven := len(s.run.folders) > 1 && s.Points.Left*inconclusiveOneIn <= s.Points.Total; uneven &&
		!slices.ContainsFunc(s.run.folders, func(f *folder) bool { return f.manifest.Cut != "" }) {
		done = s.Points.Total
	}
	s.Doubts = append(s.Doubts, s.run.shortfall("points", done, s.Points.Total)...)
	if s.Points.Total == 0 {
		s.Doubts = append(s.Doubts, "there was no point to sweep")
	}
	return s.readFindings()
}

func (s *side) countPoint(p ChartPoint) {
	tally, m := cmp.Or(s.sweep.points[p.Point], &pointTally{}), markHeld
	s.Points.Total++
	switch {
	case tally.verdict == scenarios.Violated:
		m = markViolated
		s.Points.Violated++
		s.Points.Reached++
	case tally.tries < p.Tries:
		m = markLeft
		s.Points.Left++
	case tally.hits < tally.tries:
		m = markUnreached
		s.Points.Unreached++
	default:
		if s.Points.Reached++; tally.verdict == scenarios.Inconclusive {
			m = markUnjudged
		}
	}
	s.sweep.chart = append(s.sweep.chart, markedPoint{p, m})
}

func (s *side) readFindings() error {
	for _, f := range s.run.folders {
		var found []Finding
		for number := 1; ; number++ {
			name := filepath.Join(casesDir, fmt.Sprintf("%d.json", number))
			path := filepath.Join(f.dir, name)
			if !exists(path) {
				break
			}
			c, _, err := ReadCase(path)
			if err != nil {
				f.damage = append(f.damage, err.Error())
				continue
			}
			key := findingKey{c.Rule, c.Subject, c.Shot.Aim.Again}
			if len(s.run.folders) > 1 {
				name = path
			}
			if points := len(s.sweep.groups[key]); c.Shot.Side == s.Name && points > 0 { // other rules may not break it
				replay := scenarios.Command{"racewindow", "replay", path}.String()
				found = append(found, Finding{Rule: c.Rule, Case: name, Points: points, Aim: *c.Shot.Aim, Replay: replay, key: key})
			}
		}
		for _, file := range []string{trialsFile, extrasFile} {
			if err := eachLine(f, file, func(t *probes.Trial) { s.matchFindings(found, t) }); err != nil {
				return err
			}
		}
		for _, finding := range found {
			s.keepFinding(finding)
		}
	}
	return nil
}

func (s *side) matchFindings(findings []Finding, t *probes.Trial) {
	for i := range findings {
		f := &findings[i]
		if t.Side != s.Name || t.Aim == nil || t.Aim.Point != f.Aim.Point || t.Aim.Hold != f.Aim.Hold || t.Aim.Again != f.Aim.Again {
			continue
		}
		j := s.survey.Judge(t)
		same := slices.IndexFunc(j.Violations(), func(v scenarios.Ruling) bool { return v.Rule == f.Rule })
		if t.Purpose == probes.Replay {
			f.Replays++
			f.Reproduced += min(same+1, 1)
		}
		if same >= 0 && f.example == nil && t.Hit != nil {
			f.example, f.Explanation = &judged{t, j}, s.explain(t, j.Violations()[same])
		}
	}
}

// keepFinding keeps, of the findings that several shards made, the one that replays best.
func (s *side) keepFinding(f Finding) {
	switch i := slices.IndexFunc(s.Findings, func(known Finding) bool { return known.key == f.key }); {
	case f.example == nil:
	case i < 0:
		s.Findings = append(s.Findings, f)
	case f.Reproduced > s.Findings[i].Reproduced:
		s.Findings[i] = f
	}
}

// explain names the two steps that the signal fell between, and what came of it.
func (s *side) explain(t *probes.Trial, violation scenarios.Ruling) []string {
	aim, stop := t.Aim, cmp.Or(string(s.scenario.Stop.Signal), "The stop")
	next := strings.TrimSpace(aim.Name + " " + aim.Detail)
	if aim.Edge == probes.Exit {
		next = ""
		if i := slices.IndexFunc(s.sweep.chart, func(p markedPoint) bool { return p.Point == aim.Point }); i >= 0 {
			next = s.sweep.chart[i].Next
		}
	}
	var between []string
	if t.Hit.Last != "" {
		between = append(between, "after "+t.Hit.Last)
	}
	if next != "" {
		between = append(between, "before `"+next+"`")
	}
	where := fmt.Sprintf("%s, in pid %d (%s).", cmp.Or(strings.Join(between, ", "), "at its start"), t.Hit.PID, aim.Process)
	var lines []string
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
	return append(lines, "Then "+violation.Reason+".")
}

// mapRow is the points of one process in one phase, in the program's order.
type mapRow struct {
	label  string
	points []markedPoint
}

func (w *sweepTally) mapRows() (rows []mapRow) {
	for _, p := range w.chart {
		label := p.Process
		if p.Phase == probes.Shutdown {
			label += " (shutdown)"
		}
		i := slices.IndexFunc(rows, func(r mapRow) bool { return r.label == label })
		if i < 0 {
			i, rows = len(rows), append(rows, mapRow{label: label})
		}
		rows[i].points = append(rows[i].points, p)
	}
	return rows
}
