package analysis

import (
	"cmp"
	"sync"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// Live follows one side of a run while its trials come in, to show progress and to
// steer by. It is safe for concurrent use.
//
// It judges each trial as [Analyse] would if the run ended there. A later trial can
// still show that an earlier one's lines were buffered, so nothing that is saved or
// reported is taken from it.
type Live struct {
	mu       sync.Mutex
	survey   *judge.Survey
	findings Findings
	endings  Endings
	opaque   *probes.Params // see [Live.OpaqueHang]
}

// Endings counts the trials by their verdicts, and those that spent their time waiting in vain.
type Endings struct {
	Trials         int
	Held, Violated int
	NeverReady     int
	Killed         int
	Outlived       int // by an orphan
	Stuck          int // in their second life
	SlowAndBroken  int // deploys that broke a rule, and took seconds
	CutShort       int // for what they took of the machine
}

// NewLive begins to follow a side.
func NewLive(model judge.Model) *Live { return &Live{survey: judge.NewSurvey(model)} }

// Add takes in a trial. It returns its verdict, and the ways to break a rule that it
// is the first to show.
func (l *Live) Add(t *probes.Trial) (verdict scenarios.Verdict, first []Way) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.survey.Add(t)
	l.endings.Trials++
	if t.Ending == probes.NeverReady {
		l.endings.NeverReady++
	}
	if findLife(t, func(l Life) bool { return l.Number == 0 && l.AtKill != nil }) != nil {
		l.endings.Killed++
	}
	if findLife(t, func(l Life) bool { return len(l.Orphans) > 0 }) != nil {
		l.endings.Outlived++
	}
	if t.CutShort {
		l.endings.CutShort++
	}
	if judge.WasStuck(t) {
		l.endings.Stuck++
	}
	judged := Judged{t, l.survey.Judge(t)}
	switch judged.Verdict {
	case scenarios.Held:
		l.endings.Held++
	case scenarios.Violated:
		l.endings.Violated++
		if l.opaque == nil && t.Aim == nil && hangsOpaquely(t) {
			l.opaque = &t.Params
		}
		if began, _ := judge.StopBegan(t); t.Deploy != "" && t.Events[len(t.Events)-1].At-began >= time.Second {
			l.endings.SlowAndBroken++
		}
	default:
	}
	if t.Aim != nil {
		for _, finding := range l.findings.add(judged) {
			first = append(first, finding.Way)
		}
	}
	return judged.Verdict, first
}

// OpaqueHang returns the params of the first violated trial whose hang an agent could tell more of.
func (l *Live) OpaqueHang() (params probes.Params, found bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return *cmp.Or(l.opaque, &params), l.opaque != nil
}

// Endings returns the counts so far.
func (l *Live) Endings() Endings {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.endings
}

// Judge judges a trial in the light of those so far, and does not take it in.
func (l *Live) Judge(t *probes.Trial) judge.Judgement {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.survey.Judge(t)
}

// AddExtra takes in a trial that was made to find something out.
func (l *Live) AddExtra(t *probes.Trial) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if t.Purpose != probes.Inspect {
		l.survey.Add(t)
	}
}

// NextPair is [judge.Survey.NextPair].
func (l *Live) NextPair() (d plan.Diagnosis, wanted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.survey.NextPair()
}

// SettledTrial is [judge.Survey.SettledTrial].
func (l *Live) SettledTrial() (d plan.Diagnosis, wanted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.survey.SettledTrial()
}

// PollTrial is [judge.Survey.PollTrial].
func (l *Live) PollTrial() (d plan.Diagnosis, wanted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.survey.PollTrial()
}

// DoubtsReference is [judge.Survey.DoubtsReference].
func (l *Live) DoubtsReference() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.survey.DoubtsReference()
}

// DoubtsQuit is [judge.Survey.DoubtsQuit].
func (l *Live) DoubtsQuit() (within time.Duration, wanted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.survey.DoubtsQuit()
}

// Diagnosis describes the trial that would explain the symptoms so far, if there are any.
func (l *Live) Diagnosis() (d plan.Diagnosis, wanted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.survey.Diagnosis()
}
