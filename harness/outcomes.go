package harness

import (
	"sync"
	"time"

	"github.com/racewindow/racewindow/harness/internal/sweep"
	"github.com/racewindow/racewindow/probes"
)

// try is what is asked of a trial, without the times that each profile gives anew.
type try struct {
	probes.Point
	again    bool
	hold     time.Duration
	partner  probes.Location
	pass     int
	lateExit bool
	disk     probes.DiskState
}

func tryOf(aim probes.Aim) try {
	return try{aim.Point, aim.Again, aim.Hold, aim.Then.Site, aim.Then.N, aim.LateExit, aim.Disk}
}

// outcome is what came of one.
type outcome struct {
	isMade        bool
	longerMatters bool // a longer hold could show more
	metPartner    bool
	outlasting    time.Duration // see [outlastingHold]
}

// outlastingHold returns a hold that outlasts a trial's stop, or 0 if the long one does. A version that only sleeps
// before its race shows that under no shorter one.
func outlastingHold(t *probes.Trial) time.Duration {
	const longestStop = 5 * time.Second
	signal, _ := t.First(probes.Stopped)
	end, _ := t.First(probes.Exited)
	took := end.At - signal.At
	if t.Trace().Hit == nil || t.Aim.Hold == 0 || took < max(sweep.LongHold, 2*t.Aim.Hold) || took > longestStop {
		return 0
	}
	return (took + sweep.LongHold).Round(sweep.LongHold / 2)
}

// outcomes is those of a side's tries so far. It is safe for concurrent use.
type outcomes struct {
	mu       sync.Mutex
	tries    map[try]outcome
	reached  map[probes.Point]bool
	violated map[probes.Point]bool
	next     int // the first index that no trial has
}

func newOutcomes() *outcomes {
	return &outcomes{tries: map[try]outcome{}, reached: map[probes.Point]bool{}, violated: map[probes.Point]bool{}}
}

func (o *outcomes) add(trial *probes.Trial, violated, longerMatters bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	hit, point := trial.Trace().Hit, trial.Aim.Point
	o.tries[tryOf(*trial.Aim)] = outcome{
		isMade: true, longerMatters: longerMatters, metPartner: hit != nil && hit.Partner != nil, outlasting: outlastingHold(trial),
	}
	o.reached[point] = o.reached[point] || hit != nil
	o.violated[point] = o.violated[point] || violated
	o.next = max(o.next, trial.Index+1)
}

func (o *outcomes) of(aim probes.Aim) outcome {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.tries[tryOf(aim)]
}

// isOpen reports whether a point has been reached, and has shown nothing.
func (o *outcomes) isOpen(point probes.Point) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.reached[point] && !o.violated[point]
}

// takeIndexes returns the first of so many, which are then no other trials'.
func (o *outcomes) takeIndexes(n int) int {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.next += n
	return o.next - n
}
