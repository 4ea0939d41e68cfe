package sweep

import (
	"slices"

	"github.com/racewindow/racewindow/probes"
)

// turnsKept is how many turns of a loop get points: the first often differs from the rest.
const turnsKept = 2

// call is what the profiles together saw of one call, or of one line.
type call struct {
	probes.Step
	previous   string // its thread's call before
	next       string // and after
	repeat     bool   // it is in a later turn of a loop
	far        bool   // see [probes.Aim]
	isStartUp  bool
	mayPrecede bool // see [Try]
	seenIn     int  // so many profiles
	returnedIn int

	// These are of the first profile that saw it.
	strand    strand
	midway    bool        // in a stretch of quiet calls
	afterward probes.Step // the meeting that its strand had just been at, if any
	// followsCheck is set if its strand's last meeting was in the same function, as a check is with its act.
	followsCheck bool
}

// strand is a goroutine or a thread of one profile.
type strand struct {
	profile int
	id      uint64
}

// trail is the last two calls of a thread.
type trail struct {
	last       string
	beforeLast string
}

// turn is a call in its context. A loop is a call that the same two have led to before.
type turn struct {
	kind probes.Call
	trail
}

// merge returns the steps of all profiles, in the order in which they were first met.
func (l listing) merge() (all []*call) {
	known := map[probes.Call]*call{}
	turns := map[turn]int{}
	steady := l.steadyKinds()
	for profile, steps := range l.steps {
		trails := map[int]trail{}                                     // by thread
		previous := map[int]*call{}                                   // likewise
		met, lastMet := map[uint64]probes.Step{}, map[uint64]string{} // by strand
		midway := midwayInStretches(steps)
		for i, step := range steps {
			if step.Brief {
				continue
			}
			if step.Peer != "" && step.Plain > 0 && !steady[kindOf(step.Call)] {
				step = plainly(step)
			}
			inSequence := !step.IsLine() && !step.Unordered && !step.IsSharedWait()
			c := known[step.Call]
			if c == nil {
				here := turn{kind: kindOf(step.Call)}
				if inSequence {
					here.trail = trails[step.Thread]
				}
				turns[here]++
				c = &call{Step: step, previous: here.last, repeat: turns[here] > turnsKept}
				c.strand, c.midway, c.afterward = strand{profile, step.Strand}, midway[i], met[step.Strand]
				c.followsCheck = lastMet[step.Strand] == step.Site.Function
				known[step.Call] = c
				all = append(all, c)
			}
			c.add(step)
			if isMeeting(step) {
				met[step.Strand], lastMet[step.Strand] = step, step.Site.Function
			} else if step.IsLine() {
				delete(met, step.Strand)
			}
			if !inSequence {
				continue
			}
			if before := previous[step.Thread]; before != nil && before.next == "" {
				before.next = step.Words()
			}
			previous[step.Thread] = c
			trails[step.Thread] = trail{last: step.Words(), beforeLast: trails[step.Thread].last}
		}
	}
	return all
}

// steadyKinds returns the kinds of step that most profiles saw.
func (l listing) steadyKinds() map[probes.Call]bool {
	seenIn := map[probes.Call]int{}
	steady := map[probes.Call]bool{}
	for _, steps := range l.steps {
		seen := map[probes.Call]bool{}
		for _, step := range steps {
			if kind := kindOf(step.Call); !seen[kind] {
				seen[kind] = true
				seenIn[kind]++
				steady[kind] = l.isMost(seenIn[kind])
			}
		}
	}
	return steady
}

// plainly names a call on a socket by its count alone, as its peer or its message differs from
// trial to trial.
func plainly(step probes.Step) probes.Step {
	step.Call = probes.Call{Process: step.Process, Name: step.Name, Detail: step.Detail, N: step.Plain}
	step.Plain = 0
	return step
}

// kindOf returns the call, whichever occurrence it is.
func kindOf(name probes.Call) probes.Call {
	name.N = 0
	name.Since = ""
	return name
}

// add takes in what one profile saw of the call.
func (c *call) add(step probes.Step) {
	c.seenIn++
	if step.Returned {
		c.returnedIn++
	}
	c.At = max(c.At, step.At)
	c.From = slices.Concat(c.From, step.From)
	c.Alone = c.Alone && step.Alone
	c.OnDisk = c.OnDisk || step.OnDisk
	c.ExitOnly = c.ExitOnly || step.ExitOnly
}
