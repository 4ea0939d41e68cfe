package analysis

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/judge/rules"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// mostFaults bounds those that a side tells apart.
const mostFaults = 30

// Fault is all violations of one rule, by one program, in one way.
type Fault struct {
	judge.Ruling // the worst
	Example      Judged
	Trials       int
	// Total adds up what the rule counts, such as requests.
	Total int
	// Follows is set if each of its trials had another violation, of which it may be the mere result.
	Follows bool
	// Latest is the longest delay of a timed trial that showed it.
	Latest time.Duration
	// Cold is set if each of its trials was aimed at a system call, which came before the server's first answer.
	Cold bool
	// Diagnosis names its cause, if one does.
	Diagnosis *scenarios.Diagnosis
}

func (s *Side) addFaults(t Judged) {
	if t.Verdict != scenarios.Violated {
		return
	}
	h := s.Model.Read(t.Trial)
	var parts []judge.Ruling
	for _, violation := range t.Violations() {
		for _, part := range violation.Parts() {
			part.Rule = violation.Rule
			parts = append(parts, part)
		}
	}
	for _, part := range parts {
		follows := slices.ContainsFunc(parts, func(other judge.Ruling) bool { return mayFollow(h, part, other) })
		i := slices.IndexFunc(s.Faults, func(f *Fault) bool {
			return f.Rule == part.Rule && s.Model.Outline.Declared(f.Program) == s.Model.Outline.Declared(part.Program) && f.Subject == part.Subject
		})
		switch {
		case i >= 0:
			s.Faults[i].add(t, part, follows)
		case len(s.Faults) < mostFaults || !slices.ContainsFunc(s.Faults, func(f *Fault) bool { return f.Rule == part.Rule }):
			f := &Fault{Ruling: part, Example: t, Follows: true, Cold: true}
			f.add(t, part, follows)
			s.Faults = append(s.Faults, f)
		}
	}
}

// add prefers, for its example, a trial that nothing else explains.
func (f *Fault) add(t Judged, violation judge.Ruling, follows bool) {
	f.Trials++
	f.Cold = f.Cold && isCold(t)
	if t.Aim == nil {
		f.Latest = max(f.Latest, t.Delay)
	}
	if !math.IsInf(violation.Size, 0) {
		f.Total += int(violation.Size)
	}
	isBetter := violation.Size > f.Size
	if t.Disk != nil { // the plainest cause is the one to mend first
		isBetter = slices.Compare(intricacy(t), intricacy(f.Example)) < 0
	}
	if f.Follows && !follows || f.Follows == follows && tellsHangBetter(&t, &f.Example, isBetter) {
		f.Ruling, f.Example = violation, t
	}
	f.Follows = f.Follows && follows
}

// isCold leaves out a line, since that is aimed at in its first passes, which concurrent clients all make before any answer.
func isCold(t Judged) bool {
	signal, _ := t.First(cmp.Or(t.Deploy.Event(), probes.Stopped))
	wasServed := func(c probes.Client) bool { return c.FirstServed != 0 && c.FirstServed < signal.At }
	return t.Aim != nil && !t.Aim.IsLine() && len(t.Clients) > 0 && !slices.ContainsFunc(t.Clients, wasServed)
}

// mayFollow reports whether a violation may be no more than the result of another in its trial.
func mayFollow(h *judge.History, result, cause judge.Ruling) bool {
	of, _ := rules.HarmOf(result.Rule)
	by, _ := rules.HarmOf(cause.Rule)
	isOwn := result.Program == cause.Program || result.Program == ""
	if cause.Rule == "intact" && result.Rule == "recovers" { // a program must start from whatever KILL has left
		return !h.LifeOf(result.Program).StoppedByKill()
	}
	switch by.Role {
	case rules.Upsets:
		return of.Role == rules.Suffers || isOwn && of.Role != rules.Upsets && !h.LifeOf(result.Program).NeverGotSignal()
	case rules.Breaks:
		if h.Deploy != "" { // its failures have causes of their own, unless nothing was left to serve
			ended := h.LifeOf(cause.Program)
			return of.Role == rules.Suffers && (ended.Reason == probes.QuitInDeploy || isOwn && ended.Reason == probes.ByStopper)
		}
		return of.Role == rules.Suffers && isOwn && cause.Life == 0
	default:
		return false
	}
}

// concludeFaults gives each its diagnosis, and puts the worst first. One that only follows from another comes last.
func (s *Side) concludeFaults() {
	for _, f := range s.Faults {
		harm, _ := rules.HarmOf(f.Rule)
		for _, code := range harm.ExplainedBy {
			fits := func(d scenarios.Diagnosis) bool {
				return d.Code == code && d.Cause != "" && (s.Model.Outline.Declared(d.Program) == s.Model.Outline.Declared(f.Program) || d.Program == "" || f.Program == "")
			}
			if i := slices.IndexFunc(s.Diagnoses, fits); i >= 0 && f.Diagnosis == nil && f.Life == 0 && f.Subject != rules.LostInReload {
				f.Diagnosis = &s.Diagnoses[i]
			}
		}
	}
	slices.SortStableFunc(s.Faults, func(a, b *Fault) int {
		_, first := rules.HarmOf(a.Rule)
		_, second := rules.HarmOf(b.Rule)
		return cmp.Or(compareBools(a.Follows, b.Follows), first-second, b.Trials-a.Trials)
	})
	// What one diagnosis explains is one fault.
	for i, f := range s.Faults {
		isSame := func(earlier *Fault) bool { return f.Diagnosis != nil && earlier.Diagnosis == f.Diagnosis }
		f.Follows = f.Follows || slices.ContainsFunc(s.Faults[:i], isSame)
	}
}

func compareBools(a, b bool) int {
	rank := map[bool]int{true: 1}
	return rank[a] - rank[b]
}
