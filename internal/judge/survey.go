package judge

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

const (
	// SlowStop is a stop that is worth a diagnosis even if no rule forbids it.
	SlowStop = 500 * time.Millisecond
	// diagnosisDelay is how long a diagnostic trial lets the target run, unless the
	// trouble came later.
	diagnosisDelay = 20 * time.Millisecond
	// diagnosisWait is the longest that a diagnostic trial waits for anything.
	diagnosisWait = 3 * time.Second
)

// Survey gathers, over the trials of one side, what no single trial can show. Its
// memory does not grow with their number. Only [Survey.Add] changes it; package diagnose
// reads the fields.
type Survey struct {
	Model Model

	Troubled   *probes.Trial // the first with a symptom
	Killed     *probes.Trial // the first that needed KILL
	Diagnostic *probes.Trial
	Settled    *probes.Trial
	watched    *probes.Trial // stopped long after it was up
	onPipe     *probes.Trial // the first of the latest pair
	pairs      int

	// The programs that used another after its exit, in a declared order, and how long such a trial took.
	lateUsers   []string
	lateUseTook time.Duration

	stops    int               // trials that ran to their end
	deaths   map[string]deaths // by program
	violated bool
	Crashed  bool
	Clients  ClientSymptoms

	StartedAfterSentinel bool
	Overran              map[Overrun]bool
	Stale                map[probes.Name]string
	sightings            map[probes.Name]*sightings
	known                known

	failedAlone     *probes.Trial // an undisturbed one that did not go well
	unlikeReference bool
	documents       []string      // that a service has written
	latestQuit      time.Duration // from ready, of a second life that did not recover
}

// sightings is how one piece of evidence showed over the trials.
type sightings struct {
	seen   int
	missed int

	// For lines.
	pairs       []pair
	onPipeAlone bool          // in some pair, which is not among those
	mostLines   lineCounts    // in any measured trial
	inBlocks    bool          // they came in writes of a whole buffer
	inLastWrite int           // trials in which they came after the signal, in their stream's last write
	inBurst     int           // those of them in which other lines came along
	beforeExit  time.Duration // the longest from there to the exit
}

// NewSurvey begins a survey.
func NewSurvey(model Model) *Survey {
	v := &Survey{
		Model:     model,
		deaths:    map[string]deaths{},
		Overran:   map[Overrun]bool{},
		Stale:     map[probes.Name]string{},
		sightings: map[probes.Name]*sightings{},
		known: known{usualFaults: map[string]bool{},
			periods: map[pairOfPrograms]time.Duration{}, addsInStop: map[pairOfPrograms]bool{},
			files: map[string]*reference{}},
	}
	for _, e := range model.Evidence {
		v.sightings[e.Name] = &sightings{}
	}
	return v
}

// Judge judges a trial in the light of all that were added.
func (v *Survey) Judge(t *probes.Trial) Judgement { return v.Model.judge(t, v.known) }

// Sightings counts the trials that had some evidence, and those in which it was due and did not come.
func (v *Survey) Sightings(name probes.Name) (seen, missed int) {
	if s := v.sightings[name]; s != nil {
		return s.seen, s.missed
	}
	return 0, 0
}

// Activity is what the diagnostic trial saw all programs do to files; without one, nothing.
func (v *Survey) Activity() probes.Activity {
	all, _ := activityOf(cmp.Or(v.Diagnostic, &probes.Trial{}))
	return all
}

func activityOf(t *probes.Trial) (all probes.Activity, wasTraced bool) {
	all.Carriers = map[probes.Name]probes.Carrier{}
	for _, life := range t.Lives(firstLife) {
		if activity := life.Trace.Activity; activity != nil {
			all.Touches = append(all.Touches, activity.Touches...)
			maps.Copy(all.Carriers, activity.Carriers)
			wasTraced = true
		}
	}
	return all, wasTraced
}

// Add takes in a measured trial, or one of those that are made to find something out.
func (v *Survey) Add(t *probes.Trial) {
	v.noteUsualFaults(t)
	switch {
	case t.Purpose == probes.Watched:
		v.watched = t
	case t.Purpose == probes.Diagnose:
		v.Diagnostic = t
	case t.Purpose == probes.Undisturbed:
		v.addUndisturbed(t)
	case t.Purpose == probes.Settled:
		v.Settled = t
		v.notePolls(t)
	case t.Purpose == probes.OnPipe:
		v.onPipe = t
	case t.Purpose == probes.OnTerminal:
		v.addPair(t)
	case t.Ending != probes.Unreached && t.Ending != probes.Failed:
		v.addMeasured(t)
	}
	v.known.buffered = nil
	for _, e := range v.Model.Evidence {
		if v.Buffering(e) != "" {
			v.known.buffered = append(v.known.buffered, e.Name)
		}
	}
}

func (v *Survey) addMeasured(t *probes.Trial) {
	unbuffered := v.known
	unbuffered.buffered = nil
	j := v.Model.judge(t, unbuffered)
	if j.AfterSentinel > 0 {
		v.StartedAfterSentinel = true
	}
	if t.Main().AtKill != nil && v.Killed == nil && v.Model.Disk == "" {
		v.Killed = t
	}
	for _, violation := range j.Violations() {
		if !violation.NeverCame {
			v.Overran[v.Model.Rule(violation.Rule).Overrun] = true
		}
	}
	v.violated = v.violated || j.Verdict == scenarios.Violated
	for _, life := range t.Lives(firstLife) {
		v.Crashed = v.Crashed || ownCrash(life) != ""
	}
	h := &History{Trial: t, Model: v.Model}
	v.noteStale(t)
	v.noteFiles(t)
	v.noteQuit(h, j)
	looksBuffered := v.noteSightings(t)
	if v.Model.Disk != "" { // under which only what is left is judged, so that no stop needs explaining
		return
	}
	v.noteDeaths(h)
	v.noteUses(t)
	v.noteClients(t, j)

	failed := j.Verdict == scenarios.Violated || j.Verdict == scenarios.Inconclusive && !j.Open
	isSlow := slices.ContainsFunc(h.FirstLives(), func(l Life) bool {
		_, signalled := l.First(probes.Stopped)
		return signalled && l.StopTook().Whole > SlowStop
	})
	symptom := failed || j.AfterSentinel > 0 || looksBuffered || isSlow
	if t.Deploy != "" { // a diagnostic trial has a plain stop, and so can explain only what went wrong with one
		symptom = slices.ContainsFunc(h.FirstLives(), func(l Life) bool { return l.AtKill != nil || len(l.Orphans) > 0 || l.diedOfSignal() && failed })
	}
	if symptom && v.Troubled == nil {
		v.Troubled = t
	}
}

// StopTook returns the time from the signal to the exit, or 0 if there was no signal.
func StopTook(t *probes.Trial) time.Duration {
	signal, stopped := t.First(probes.Stopped)
	end, _ := t.First(probes.Exited)
	if !stopped {
		return 0
	}
	return end.At - signal.At
}

// noteStale keeps the old files that stood in the way of a new one.
func (v *Survey) noteStale(t *probes.Trial) {
	for _, name := range []probes.Name{probes.Ready, probes.Sentinel} {
		if _, seen := t.First(name); !seen && t.Stale[name] != "" {
			v.Stale[name] = t.Stale[name]
		}
	}
	if file := t.Stale[probes.Stopped]; file != "" {
		v.Stale[probes.Stopped] = file
	}
}

func (v *Survey) noteSightings(t *probes.Trial) (looksBuffered bool) {
	_, stopped := t.First(probes.Stopped)
	for _, e := range v.Model.Evidence {
		s := v.sightings[e.Name]
		first, seen := t.First(e.Name)
		if !seen {
			if stopped || e.Name == probes.Ready { // else the trial did not get that far
				s.missed++
			}
			continue
		}
		s.seen++
		counts := countLines(t, e.Name)
		s.mostLines.all = max(s.mostLines.all, counts.all)
		s.mostLines.fromSignal = max(s.mostLines.fromSignal, counts.fromSignal)
		if e.Traits().Lines && s.noteLine(t, first) && e.InLog() { // output has its pairs
			looksBuffered = true
		}
	}
	return looksBuffered
}

// noteLine takes in the first line of some evidence, and reports whether it looks as
// if it had been buffered.
func (s *sightings) noteLine(t *probes.Trial, line probes.Event) bool {
	signal, stopped := t.First(probes.Stopped)
	end, _ := t.First(probes.Exited)
	stream := t.Streams[line.Stream]
	burst := stream.Last > 1
	if stream.Blocks > 0 {
		s.inBlocks = true
	}
	inLastWrite := line.Line > stream.Lines-stream.Last
	if !inLastWrite || !stopped || line.Before(signal.Place) {
		return burst && !isStandardStream(line.Stream)
	}
	s.inLastWrite++
	s.beforeExit = max(s.beforeExit, end.At-line.At)
	if burst {
		s.inBurst++
	}
	return true
}

func isStandardStream(name string) bool {
	return strings.HasSuffix(" "+name, " stdout") || strings.HasSuffix(" "+name, " stderr")
}

// Diagnosis describes the one extra trial, traced and counted nowhere, that would
// explain the symptoms so far. It reports false if there are none.
func (v *Survey) Diagnosis() (d plan.Diagnosis, wanted bool) {
	if v.Troubled == nil && !v.someEvidenceNeverCame() && !v.doubtsHandler() {
		return plan.Diagnosis{}, false
	}
	d = plan.Diagnosis{
		Delay:      min(v.Model.LongestDelay, diagnosisDelay),
		GraceLimit: diagnosisWait,
		Forks:      true,
		Terminal:   slices.ContainsFunc(v.Model.Evidence, v.needsTerminal),
	}
	if v.Troubled != nil && v.Troubled.Aim == nil {
		d.Delay = max(d.Delay, v.Troubled.Delay)
	}
	if ready := v.sightings[probes.Ready]; ready == nil || ready.seen == 0 {
		d.ReadyLimit = diagnosisWait
	}
	return d, true
}

// needsTerminal reports whether a line is, or may be, kept in a buffer without one.
func (v *Survey) needsTerminal(e Evidence) bool {
	cleared := v.needsPairs(e) && v.pairs > 0 && v.Buffering(e) == ""
	return e.InOutput() && !cleared && (v.needsPairs(e) || v.sightings[e.Name].seen == 0)
}

func (v *Survey) someEvidenceNeverCame() bool {
	for _, s := range v.sightings {
		if s.seen == 0 && s.missed > 0 {
			return true
		}
	}
	return false
}
