package analysis

import (
	"fmt"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
)

// Findings is the violations of a sweep, grouped, in the order of their first trials.
type Findings []*Finding

// Way is one way to break a rule. Violations that agree in it are one finding.
type Way struct {
	Rule    judge.RuleName
	Subject string
	Again   bool // it was a second signal that came at the point
}

// Finding is all violations of one way.
type Finding struct {
	Way
	Points map[probes.Point]bool
	// Shots are those of the trials that broke it at their point, from which a case is picked.
	Shots []probes.Shot
	// StopTook is how long the stop took in the first of them.
	StopTook time.Duration
}

// Case is a finding's saved case, and how its replays went.
type Case struct {
	store.SavedCase
	Finding    *Finding
	Replays    int
	Reproduced int
	Example    Judged // a trial at its point that broke the rule
}

// add returns the findings that the trial is the first to show at its point.
func (all *Findings) add(t Judged) (first []*Finding) {
	for _, violation := range t.Violations() {
		way := Way{Rule: violation.Rule, Subject: violation.Subject, Again: t.Aim.Again}
		f := all.find(way)
		if f == nil {
			f = &Finding{Way: way, Points: map[probes.Point]bool{}}
			*all = append(*all, f)
		}
		f.Points[t.Aim.Point] = true
		if t.Hit == nil { // it broke on the way there, as a rule on the launch can
			continue
		}
		if len(f.Shots) == 0 {
			f.StopTook = judge.StopTook(t.Trial)
			first = append(first, f)
		}
		f.Shots = append(f.Shots, t.Shot)
	}
	return first
}

func (all Findings) find(way Way) *Finding {
	if i := slices.IndexFunc(all, func(f *Finding) bool { return f.Way == way }); i >= 0 {
		return all[i]
	}
	return nil
}

// ReproducedBy reports whether a replay broke the rule again, and in this way.
func (w Way) ReproducedBy(replay Judged) bool {
	violation, broken := replay.Violation(w.Rule)
	return broken && violation.Shows(w.Subject)
}

// SameWay is [judge.SameWay].
func SameWay(saved, now string) bool { return judge.SameWay(saved, now) }

// readCases reads the saved cases, and the trials at their points.
func (s *Side) readCases() error {
	for _, folder := range s.Run.Folders {
		cases := s.casesIn(folder)
		if len(cases) == 0 {
			continue
		}
		match := func(t *probes.Trial) {
			for _, c := range cases {
				if t.Side == s.Name && sameAim(t.Aim, c.Shot.Aim) {
					c.add(s.Judge(t))
				}
			}
		}
		if err := folder.EachTrial(match); err != nil {
			return err
		}
		if err := folder.EachExtra(match); err != nil {
			return err
		}
		for _, c := range cases {
			s.Sweep.keepCase(c)
		}
	}
	if unsaved := len(s.Sweep.Findings) - len(s.Sweep.Cases); unsaved > 0 {
		s.note("no-case", fmt.Sprintf("%d of %d findings have no saved case", unsaved, len(s.Sweep.Findings)))
	}
	return nil
}

// casesIn leaves out a case that has no finding, as under other rules it may not.
func (s *Side) casesIn(folder *store.Folder) (cases []*Case) {
	for _, saved := range folder.Cases() {
		way := Way{Rule: judge.RuleName(saved.Rule), Subject: saved.Subject, Again: saved.Shot.Aim.Again}
		if finding := s.Sweep.Findings.find(way); finding != nil && saved.Shot.Side == s.Name {
			cases = append(cases, &Case{SavedCase: saved, Finding: finding})
		}
	}
	return cases
}

// keepCase keeps, of the cases that several shards saved for one finding, the one that
// replays best.
func (w *Sweep) keepCase(c *Case) {
	i := slices.IndexFunc(w.Cases, func(known *Case) bool { return known.Finding == c.Finding })
	switch {
	case c.Example.Trial == nil: // no stored trial bears it out
	case i < 0:
		w.Cases = append(w.Cases, c)
	case c.Reproduced > w.Cases[i].Reproduced:
		w.Cases[i] = c
	}
}

// sameAim leaves out how long the point is waited for, which grows when it is missed.
func sameAim(a, b *probes.Aim) bool {
	return a != nil && a.Point == b.Point && a.Hold == b.Hold && a.Again == b.Again
}

// add takes in a trial at the case's point.
func (c *Case) add(t Judged) {
	reproduced := c.Finding.ReproducedBy(t)
	if t.Purpose == probes.Replay {
		c.Replays++
		if reproduced {
			c.Reproduced++
		}
	}
	if reproduced && t.Hit != nil && c.Example.Trial == nil {
		c.Example = t
	}
}
