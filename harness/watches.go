package harness

import (
	"sync"
	"time"

	"github.com/racewindow/racewindow/harness/internal/sweep"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/probes"
)

// A second life can fail, or do a job again, seconds after it is ready. To wait for that in every
// trial would make a correct program slow to test. So only some second lives are watched for long,
// and all that follow one which failed late are watched for longer than that took.

const (
	// So many trials of a side are watched for long if they can wait side by side, and so many
	// for each job if they cannot.
	overlappingWatches = mostSweepJobs
	serialWatches      = 3
	// The shares of a sweep's budget, as divisors: within which long watches begin, and the longest of them.
	watchesShare = 4
	watchShare   = 6
)

// watches says for how long the second lives of each side are watched. It is safe for concurrent use.
type watches struct {
	mu     sync.Mutex
	long   time.Duration // 0 if the scenario has no such watch
	most   int           // that each side gets, or 0 if a time bounds them
	within time.Duration // of a side's first, they begin
	least  time.Duration // as the failures so far call for
	usual  time.Duration // the longest that a trial has taken besides its watch
	begun  map[*liveSide]longWatches
}

// longWatches is those that a side has had.
type longWatches struct {
	count int
	first time.Time
}

// shareWatches gives the sides one record, so that what one has shown is looked for in the other.
func (j *job) shareWatches(w *watches) {
	w.begun = map[*liveSide]longWatches{}
	for _, s := range j.sides {
		s.watches = w
	}
}

// watchTimed returns the crowding of timed trials: the next begins once the last is only watched.
func (j *job) watchTimed() crowding {
	side := j.sides[0]
	w := &watches{long: side.Model.LongWatch, most: serialWatches * max(j.Jobs, 1)}
	j.shareWatches(w)
	if j.Jobs > 0 || w.long == 0 || side.slack.Company() == sweep.Alone {
		return crowding{jobs: j.Jobs}
	}
	w.most = overlappingWatches
	return crowding{spacing: func() time.Duration { return w.spacing() * time.Duration(len(j.sides)) }}
}

func (j *job) watchSwept(budget time.Duration) {
	j.shareWatches(&watches{long: min(j.sides[0].Model.LongWatch, budget/watchShare), within: budget / watchesShare})
}

func (j *job) watchReplays() {
	j.shareWatches(&watches{long: j.sides[0].Model.LongWatch, most: j.Trials})
}

// apply gives a trial of a side its watch.
func (w *watches) apply(s *liveSide, planned plan.Trial) plan.Trial {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.long == 0 || !planned.Restarts() {
		return planned
	}
	had := w.begun[s]
	if had.count == 0 {
		had.first = time.Now()
	}
	if had.count >= w.most && time.Since(had.first) >= w.within {
		return planned.WatchedFor(w.least)
	}
	had.count++
	w.begun[s] = had
	return planned.WatchedFor(w.long)
}

// add takes in a trial, which took so long.
func (w *watches) add(trial *probes.Trial, took time.Duration) {
	const margin = 2
	w.mu.Lock()
	defer w.mu.Unlock()
	w.usual = max(w.usual, took-judge.Watched(trial))
	if judge.FailedWhileWatched(trial) {
		w.least = max(w.least, min(margin*judge.Watched(trial), w.long))
	}
}

// spacing returns the time after which a trial is surely over, or only watched. It is 0 before the first.
func (w *watches) spacing() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.usual * 3 / 2
}
