package sweep

import (
	"sync"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
)

const (
	// A limit that is tighter than this could be missed for sharing a core.
	roomyLimit = 500 * time.Millisecond
	// A stop has time to spare if it could take so many times as long, and still need no KILL.
	ampleSlowdown = 4
)

// Company is what a trial can run beside, and break no time limit for it.
type Company int

// From the most careful to the least.
const (
	Alone    Company = iota
	Sleepers         // trials that only wait
	Anyone           // a trial on each core
)

// Slack follows how much time a side's trials have to spare. It is safe for concurrent use.
type Slack struct {
	grace time.Duration

	mu      sync.Mutex
	most    Company // that the limits, and the stops so far, allow
	sawStop bool
}

// NewSlack takes the model of a scenario as it was written: with its defaults, each has a limit.
func NewSlack(written judge.Model, grace time.Duration) *Slack {
	s := &Slack{grace: grace, most: Anyone}
	tightest := grace
	for _, rule := range written.Rules {
		if rule.Timed {
			limit, _ := time.ParseDuration(rule.Limit) // one that is no plain time counts as the tightest
			tightest = min(tightest, limit)
			s.most = Sleepers
		}
	}
	if tightest < roomyLimit {
		s.most = Alone
	}
	return s
}

// Add takes in an aimed trial. One that hung does not show how long a stop takes.
func (s *Slack) Add(trial *probes.Trial) {
	took := judge.StopTook(trial)
	if trial.Main().AtKill != nil || took <= 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sawStop = true
	if (took-trial.Aim.Hold)*ampleSlowdown > s.grace {
		s.most = min(s.most, Sleepers)
	}
}

// Company returns that for the next trial.
func (s *Slack) Company() Company {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.sawStop {
		return min(s.most, Sleepers)
	}
	return s.most
}
