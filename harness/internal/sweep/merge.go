package sweep

import (
	"strings"

	"github.com/racewindow/racewindow/probes"
)

// turnsKept is how many turns of a loop get points: the first often differs from the rest.
const turnsKept = 2

// call is what the profiles together saw of one call.
type call struct {
	probes.Step
	next       string // its thread's next call
	repeat     bool   // it is in a later turn of a loop
	far        bool   // see [probes.Aim]
	seenIn     int    // so many profiles
	returnedIn int
}

// trail is the last two calls of a thread.
type trail struct {
	last       string
	beforeLast string
}

// turn is a call in its context. A loop is a call that the same two have led to before.
type turn struct {
	process string
	call    string
	trail
}

// merge returns the calls of all profiles, in the order in which they were first met.
func merge(profiles [][]probes.Step) (all []*call) {
	known := map[probes.Call]*call{}
	turns := map[turn]int{}
	for _, steps := range profiles {
		trails := map[int]trail{}   // by thread
		previous := map[int]*call{} // likewise
		for _, step := range steps {
			words := strings.TrimSpace(step.Name + " " + step.Detail)
			c := known[step.Call]
			if c == nil {
				here := turn{process: step.Process, call: words, trail: trails[step.Thread]}
				turns[here]++
				c = &call{Step: step, repeat: turns[here] > turnsKept}
				known[step.Call] = c
				all = append(all, c)
			}
			c.add(step)
			if before := previous[step.Thread]; before != nil && before.next == "" {
				before.next = words
			}
			previous[step.Thread] = c
			trails[step.Thread] = trail{last: words, beforeLast: trails[step.Thread].last}
		}
	}
	return all
}

// add takes in what one profile saw of the call.
func (c *call) add(step probes.Step) {
	c.seenIn++
	if step.Returned {
		c.returnedIn++
	}
	c.At = max(c.At, step.At)
	c.Alone = c.Alone && step.Alone
	c.ExitOnly = c.ExitOnly || step.ExitOnly
}
