package scenarios

import (
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
)

const (
	slowStop      = 500 * time.Millisecond // worth a diagnosis even if no rule forbids it
	diagnosisTime = 3 * time.Second        // the longest that a diagnostic trial waits for anything
)

// Diagnosis explains misleading evidence, or a stop that went wrong.
type Diagnosis struct {
	Code    string `json:"code"`
	Message string `json:"message"` // what was seen, and the likely cause
	Next    string `json:"next"`    // the change to make
}

// Survey gathers, over the trials of one side, what no single trial can show.
// Its memory does not grow with their number.
type Survey struct {
	scenario *Scenario

	trials     int
	troubled   *probes.Trial // the first with a symptom
	killed     *probes.Trial
	diagnostic *probes.Trial
	late       bool // a start came after the sentinel
	slow       bool // a stop took too long for a rule
	sluggish   bool // so did its first step: the sentinel, or the end of dispatch
	stale      map[probes.Name]string
	sightings  map[probes.Name]*sightings

	buffered []probes.Name
	decided  bool
}

// sightings is how one piece of evidence showed over the trials.
type sightings struct {
	seen, missed int
	blocks       bool
	inLastWrite  int           // trials in which it came only in its stream's last write, not before the signal
	inBurst      int           // those in which other lines came with it
	beforeExit   time.Duration // the longest from it to the exit, in those
}

// Survey begins a survey.
func (s *Scenario) Survey() *Survey {
	v := &Survey{scenario: s.WithDefaults(Defaults{}), stale: map[probes.Name]string{}, sightings: map[probes.Name]*sightings{}}
	for _, e := range s.evidence() {
		v.sightings[e.name] = &sightings{}
	}
	return v
}

// Add takes in a measured or a diagnostic trial.
func (v *Survey) Add(t *probes.Trial) {
	v.decided = false
	if t.Purpose == probes.Diagnose {
		v.diagnostic = t
		return
	}
	if t.Ending == probes.Unreached || t.Ending == probes.Failed {
		return
	}
	v.trials++
	j := judge(v.scenario, t, nil)
	signal, stopped := t.First(probes.Stopped)
	end, _ := t.First(probes.Exited)
	v.late = v.late || j.AfterSentinel > 0
	if t.AtKill != nil && v.killed == nil {
		v.killed = t
	}
	overran := func(rules ...Rule) bool {
		return slices.ContainsFunc(j.Violations(), func(r Ruling) bool { return slices.Contains(rules, r.Rule) && r.Subject != "missing" })
	}
	v.slow = v.slow || overran("exit_within", "within")
	v.sluggish = v.sluggish || overran(WindowRule, "last_start")
	symptom := j.Verdict != Held || j.AfterSentinel > 0 || stopped && end.At-signal.At > slowStop
	for _, e := range v.scenario.evidence() {
		events, s := t.Named(e.name), v.sightings[e.name]
		switch {
		case len(events) > 0:
			s.seen++
			symptom = e.Line != "" && s.noteLines(t, events, signal, end) || symptom
		case stopped || e.name == probes.Ready:
			s.missed++
		}
		if file := t.Stale[e.name]; file != "" && len(events) == 0 && (e.name == probes.Ready || e.name == probes.Sentinel) {
			v.stale[e.name] = file
		}
	}
	if file := t.Stale[probes.Stopped]; file != "" {
		v.stale[probes.Stopped] = file
	}
	if symptom && v.troubled == nil {
		v.troubled = t
	}
}

// noteLines reports whether the lines look as if they had been buffered.
func (s *sightings) noteLines(t *probes.Trial, lines []probes.Event, signal, end probes.Event) bool {
	first := lines[0]
	stream := t.Streams[first.Stream]
	s.blocks = s.blocks || stream.Blocks > 0
	if first.Line > stream.Lines-stream.Last && signal.Name != "" && !first.Before(signal.Place) {
		s.inLastWrite++
		s.beforeExit = max(s.beforeExit, end.At-first.At)
		if stream.Last > 1 {
			s.inBurst++
		}
		return true
	}
	return stream.Last > 1 && first.Stream != "stdout" && first.Stream != "stderr"
}

// Diagnostic turns the plan into that of the one extra trial, traced and
// counted nowhere, that would explain the symptoms so far. It reports false if
// there are none.
func (v *Survey) Diagnostic(plan probes.Plan) (probes.Plan, bool) {
	unseen := false
	for _, s := range v.sightings {
		unseen = unseen || s.seen == 0 && s.missed > 0
	}
	if v.troubled == nil && !unseen {
		return plan, false
	}
	plan.Shot = probes.Shot{Purpose: probes.Diagnose, Delay: min(time.Duration(v.scenario.Stop.Delay.Max), defaultDelay)}
	if t := v.troubled; t != nil && t.Aim == nil {
		plan.Delay = max(plan.Delay, t.Delay)
	}
	plan.ReadyAtExec, plan.FollowForks, plan.Check = false, true, ""
	if v.sightings[probes.Ready] == nil || v.sightings[probes.Ready].seen == 0 {
		plan.ReadyTimeout = min(plan.ReadyTimeout, diagnosisTime)
	}
	plan.Stop.Grace = min(plan.Stop.Grace, diagnosisTime)
	// On a terminal a program does not buffer its lines, which shows whether it did before.
	plan.TTY = plan.TTY || slices.ContainsFunc(v.scenario.evidence(), func(e named) bool { return e.Line != "" && e.In == "" })
	return plan, true
}

// Judge judges a trial in the light of all that were added.
func (v *Survey) Judge(t *probes.Trial) Judgement {
	if !v.decided {
		v.decided, v.buffered = true, nil
		for _, e := range v.scenario.evidence() {
			if v.buffering(e) != "" {
				v.buffered = append(v.buffered, e.name)
			}
		}
	}
	return judge(v.scenario, t, v.buffered)
}

// Diagnoses returns what the survey can explain.
func (v *Survey) Diagnoses() []Diagnosis {
	found := []Diagnosis{}
	for _, diagnose := range []func(*Survey) []Diagnosis{
		staleEvidence, misplacedEvidence, stopFileElsewhere, outputBuffered, markerLags, noHandler, signalStuck,
	} {
		found = append(found, diagnose(v)...)
	}
	return found
}

// activity is what the diagnostic trial saw; without one, nothing.
func (v *Survey) activity() probes.Activity {
	if v.diagnostic == nil || v.diagnostic.Activity == nil {
		return probes.Activity{}
	}
	return *v.diagnostic.Activity
}
