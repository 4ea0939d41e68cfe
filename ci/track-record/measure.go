package main

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/racewindow/racewindow/ci/internal/drive"
	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

// measurement is one release of a subject, stopped at random times and then swept.
type measurement struct {
	subject
	release
	title  string
	random drive.Result
	swept  *drive.Result
	whole  *drive.Result // the sweep with --points all, if that was asked for
	blind  *blindAudit

	atRandom int // see countAtRandom
}

func (s subject) measure(b *drive.Bench) (all []measurement) {
	for _, r := range s.releases() {
		for _, way := range s.settings() {
			title := strings.TrimSuffix(s.Program+" "+r.version+", "+way.Title, ", ")
			all = append(all, s.measureOnce(b, release{r.version, r.fixed || way.Fixes, r.flags}, title, way.Flags...))
		}
	}
	return all
}

// settings has each tool meet both faults of a disk too.
func (s subject) settings() []setting {
	all := slices.Clone(s.Settings)
	if len(all) == 0 {
		all = []setting{{}}
	}
	for _, fault := range []probes.DiskFault{probes.PowerCut, probes.FullDisk} {
		if s.group == tools {
			all = append(all, setting{Title: string(fault), Flags: []string{"--as", string(fault)}})
		}
	}
	if only := os.Getenv("SETTING"); only != "" {
		return slices.DeleteFunc(all, func(way setting) bool { return !strings.Contains(way.Title, only) })
	}
	return all
}

func (s subject) measureOnce(b *drive.Bench, r release, title string, flags ...string) measurement {
	args := slices.Concat([]string{s.scenario()}, r.flags, flags)
	m := measurement{subject: s, release: r, title: title}
	m.random = b.Run("run", append(args, "-n", strconv.Itoa(s.Trials))...)
	m.atRandom = m.countAtRandom()
	if s.Budget > 0 {
		m.swept = new(b.Run("sweep", append(args, "--budget", s.Budget.String())...))
	}
	if s.Budget > 0 && os.Getenv("ALL") == "yes" && !r.fixed {
		m.whole = new(b.Run("sweep", append(args, "--points", "all", "--budget", "10m")...))
	}
	if s.group == bugs && !r.fixed {
		m.blind = s.auditBlind(b)
	}
	return m
}

// findings returns those of the sweep; of a reported bug, only those that show it.
func (m measurement) findings() []reports.Finding {
	if m.swept == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(m.swept.Findings), func(f reports.Finding) bool {
		return m.Report != "" && (f.Rule != m.Rule || !m.isShownBy(m.evidenceOf(f)))
	})
}

// evidenceOf returns a finding, what the target printed at its point, and the other points that break its rule.
func (m measurement) evidenceOf(f reports.Finding) []byte {
	evidence := drive.Must(json.Marshal(f))
	side := analysed(*m.swept)
	m.swept.Each(func(t *probes.Trial) {
		if _, isBroken := side.Judge(t).Violation(f.Rule); isBroken && !m.fixed {
			evidence = append(evidence, t.Aim.String()+"\n"...)
		}
		if t.Aim != nil && t.Aim.Point == f.Aim.Point {
			evidence = append(evidence, drive.Must(json.Marshal(t.Main().Output))...)
		}
	})
	return evidence
}

func analysed(run drive.Result) *analysis.Side {
	return drive.Must(analysis.Analyse(drive.Must(store.Open(run.Dir)).Runs[0]))[0]
}

func (m measurement) isShownBy(evidence []byte) bool {
	return regexp.MustCompile(m.Shows).Match(evidence)
}

// countAtRandom counts the violated trials. Of a reported bug it counts those that show it: in how
// they broke its rule, in their own record and output, or in the run's diagnoses.
func (m measurement) countAtRandom() (shown int) {
	if m.Report == "" {
		return m.random.Violated
	}
	isDiagnosed := m.isShownBy(drive.Must(json.Marshal(m.random.Diagnoses)))
	side := analysed(m.random)
	m.random.Each(func(t *probes.Trial) {
		violation, isBroken := side.Judge(t).Violation(m.Rule)
		if isBroken && (isDiagnosed || m.isShownBy(append([]byte(violation.Reason), drive.Must(json.Marshal(t))...))) {
			shown++
		}
	})
	return shown
}

// countPoints is the same for the sweep.
func (m measurement) countPoints() (shown int) {
	if m.Report == "" {
		return m.swept.Points.Violated
	}
	for _, f := range m.findings() {
		shown += f.Points
	}
	return min(shown, m.swept.Points.Violated) // a point may be in two findings
}

func (m measurement) reproduced() bool { return len(m.findings()) > 0 || m.atRandom > 0 }

// surprise says how the result differs from what the subject records, if it does.
func (m measurement) surprise() string {
	expected := !m.fixed && !m.Missed
	switch {
	case m.Report == "" || m.reproduced() == expected || m.ByLuck && !m.fixed:
		return ""
	case expected:
		return m.title + " did not show its bug"
	default:
		return m.title + " showed its bug"
	}
}

const tableHead = "| Program | Result | Random | Points | First finding | Replays | Blind audit |\n|---|---|---|---|---|---|---|"

func (m measurement) row() string {
	random := fmt.Sprintf("%d of %d", m.atRandom, m.random.Trials-m.random.Inconclusive)
	var points, first, replays string
	if m.swept != nil {
		p := m.swept.Points
		points = fmt.Sprintf("%d of %d", m.countPoints(), p.Total)
		if p.Reached < p.Total {
			points += fmt.Sprintf(" (%d reached)", p.Reached)
		}
	}
	if found := m.findings(); len(found) > 0 {
		first, _ = m.swept.Finding(found[0].Rule)
		replays = fmt.Sprintf("%d of %d", found[0].Reproduced, found[0].Replays)
	}
	return "| " + strings.Join([]string{m.title, m.result(), random, points, first, replays, m.blind.cell()}, " | ") + " |"
}

// result names the rules that broke, or else says whether both runs held.
func (m measurement) result() string {
	runs := []drive.Result{m.random}
	if m.swept != nil {
		runs = append(runs, *m.swept)
	}
	var words []string
	for _, run := range runs {
		for rule, trials := range run.Violations {
			if trials > 0 {
				words = append(words, "`"+string(rule)+"`")
			}
		}
	}
	slices.Sort(words)
	result := strings.Join(slices.Compact(words), ", ")
	if result == "" {
		result = string(scenarios.Held)
		if slices.ContainsFunc(runs, func(r drive.Result) bool { return r.Verdict != scenarios.Held }) {
			result = string(scenarios.Inconclusive)
		}
	}
	if m.Report != "" && !m.fixed && !m.reproduced() {
		result = "missed; " + result
	}
	return result
}

// notes returns where the runs are, and every finding in words.
func (m measurement) notes() []string {
	notes := []string{fmt.Sprintf("%s: %s (%s)", m.title, m.random.Headline, m.random.Dir)}
	if m.blind != nil {
		notes = append(notes, m.blind.notes(m.title)...)
	}
	if m.swept == nil {
		return notes
	}
	notes = append(notes, fmt.Sprintf("%s: %s (%s)", m.title, m.swept.Headline, m.swept.Dir))
	if m.whole != nil {
		all := m
		all.swept = m.whole
		notes = append(notes, fmt.Sprintf("  by default, findings: %d, in %.1f s; with --points all, %d, in %.1f s: %s",
			len(m.findings()), m.swept.Took.Seconds(), len(all.findings()), m.whole.Took.Seconds(), m.whole.Headline))
	}
	for _, f := range m.swept.Findings {
		notes = append(notes, fmt.Sprintf("  %s, points: %d, replays: %d of %d. %s",
			f.Rule, f.Points, f.Reproduced, f.Replays, strings.Join(f.Explanation, " ")))
	}
	return notes
}
