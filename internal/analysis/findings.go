package analysis

import (
	"maps"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// Findings is the violations of a sweep, grouped, in the order of their first trials.
type Findings []*Finding

// Way is one way to break a rule. Violations that agree in it are one finding.
type Way struct {
	Rule    scenarios.Rule
	Subject string
	Again   bool // it was a second signal that came at the point
}

// Finding is all violations of one way.
type Finding struct {
	Way
	Points map[probes.Point]bool
	// Draw are those of the trials that broke it at their point, from which a case is picked.
	Draw []probes.Params
	// Panic is where the first of them that panicked did so.
	Panic probes.Location
	// Wordings is the first few different things that the user's own check said.
	Wordings []Wording
	// StopTook is how long the stop, and any restart, took in the first of them.
	StopTook time.Duration
	// AtEveryPoint is set if it showed at every point that was reached. Controls is the plain
	// stops, at no point; see [Side.MayFailEverywhere].
	AtEveryPoint bool
	Controls     Repeats
	// Everywhere is set if it is no narrow race, so that no point is to blame.
	Everywhere bool
	// ByChance is set if that is because plain stops show it about as often as its case does.
	ByChance bool
	// Unrepeated is set if none of many replays showed it. Its point is then only where a trial happened to be.
	Unrepeated bool

	// needsNoLoss is set once it has shown with nothing lost to a disk. Only such trials are then drawn from.
	needsNoLoss bool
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
		f.noteWording(violation, t)
		if t.Trace().Hit == nil { // it broke on the way there, as a rule on the launch can
			continue
		}
		if len(f.Draw) == 0 {
			f.StopTook = judge.StopTook(t.Trial) + judge.RestartTook(t.Trial)
			first = append(first, f)
		}
		if t.Disk != nil && !t.Disk.HasLosses() && !f.needsNoLoss {
			f.Draw, f.needsNoLoss = nil, true
		}
		if !f.needsNoLoss || !t.Disk.HasLosses() {
			f.Draw = append(f.Draw, t.Params)
		}
		if f.Panic.Line == 0 {
			f.Panic, _ = PanicPlace(t)
		}
	}
	return first
}

// Wording is a reason for a violation, and the first point at which it was given.
type Wording struct {
	Reason string
	Aim    probes.Aim
}

func (f *Finding) noteWording(violation judge.Ruling, t Judged) {
	const mostWordings = 5
	isAlike := func(w Wording) bool { return judge.Gist(w.Reason) == judge.Gist(violation.Reason) }
	if violation.InOwnWords && len(f.Wordings) < mostWordings && !slices.ContainsFunc(f.Wordings, isAlike) {
		f.Wordings = append(f.Wordings, Wording{Reason: violation.Reason, Aim: *t.Aim})
	}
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

// decidedBy reports whether a trial could tell if the rule was broken. One that could not
// is no evidence against a finding.
func (w Way) decidedBy(t Judged) bool {
	decisive := []judge.Outcome{judge.Kept, judge.Idle, judge.Broken}
	return slices.ContainsFunc(t.Rulings, func(r judge.Ruling) bool {
		return r.Rule == w.Rule && slices.Contains(decisive, r.Outcome)
	})
}

// PointsBroken counts the points of a sweep at which a rule was broken, in any way.
func (s *Side) PointsBroken(rule scenarios.Rule) int {
	points := map[probes.Point]bool{}
	for _, f := range s.Sweep.Findings {
		if f.Rule == rule {
			maps.Copy(points, f.Points)
		}
	}
	return len(points)
}

// IsOfStartUp reports whether a fault of a sweep showed only at points before the program was up.
func (s *Side) IsOfStartUp(fault *Fault) bool {
	if s.Sweep == nil {
		return false
	}
	for _, f := range s.Sweep.Findings {
		for point := range f.Points {
			if f.Rule == fault.Rule && f.Subject == fault.Subject && !s.Listed(point).StartUp {
				return false
			}
		}
	}
	return s.Listed(fault.Example.Aim.Point).StartUp
}
