package judge

import (
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

// This file sets the answers that a client had in the stop against those that it had before.

const (
	// leastAlike is how many bodies must have been like the first for the body to count as constant.
	leastAlike = 5
	// A failure that also came before the stop is laid to it only if it came so often there that, at
	// excessFactor times its earlier rate, the chance of that would be under excessChance.
	excessFactor = 2
	excessChance = 1e-4
)

// Answers counts those of some trials, by the key of their client. Its zero value has none.
type Answers map[string]*answers

// answers is those of one client.
type answers struct {
	before, inFlight, inStop mix
	servedBefore             int
	compared                 int // those of them whose body was set against another's
}

// mix counts operations by their kind.
type mix struct {
	kinds map[probes.Fate]amount
	all   amount
}

type amount struct {
	count int
	spent time.Duration
}

func (a amount) plus(t probes.Tally) amount { return amount{a.count + t.Count, a.spent + t.Spent} }

func (m *mix) add(t probes.Tally) {
	if m.kinds == nil {
		m.kinds = map[probes.Fate]amount{}
	}
	m.kinds[kindOf(t.Fate)] = m.kinds[kindOf(t.Fate)].plus(t)
	m.all = m.all.plus(t)
}

// kindOf leaves out of a fate all that depends on when it came.
func kindOf(fate probes.Fate) probes.Fate {
	kind := probes.Fate{Answer: fate.Answer, Status: fate.Status, Code: fate.Code, Body: fate.Body}
	if fate.Answer == probes.Refused && fate.Status != 0 {
		kind.Answer = probes.Errored
	}
	if fate.Cause == probes.TimedOut {
		kind.Cause = fate.Cause
	}
	return kind
}

// With returns them with those of a trial added. It may change the receiver.
func (all Answers) With(t *probes.Trial) Answers {
	if all == nil {
		all = Answers{}
	}
	for _, client := range t.Clients {
		if all[client.Key] == nil {
			all[client.Key] = &answers{}
		}
		all[client.Key].add(client)
	}
	return all
}

func (a *answers) add(client probes.Client) {
	for _, t := range client.Tallies {
		switch {
		case t.WarmUp, TurnedAway(kindOf(t.Fate)), t.Answer == probes.Unsure:
		case t.Timing == probes.Earlier:
			a.addEarlier(t)
		case t.Timing == probes.InFlight:
			a.inFlight.add(t)
			a.inStop.add(t)
			if client.Streams && Admitted(client, t.Fate) { // until the signal, it had come to no harm
				a.before.all = a.before.all.plus(t)
			}
		default:
			a.inStop.add(t)
		}
	}
}

func (a *answers) addEarlier(t probes.Tally) {
	a.before.add(t)
	if t.Answer != probes.Served {
		return
	}
	a.servedBefore += t.Count
	if t.Body == "" {
		a.compared += t.Count - 1
	}
}

// isUsual reports whether a failure came with no stop too, and the stop brought no clear excess of it.
func (a *answers) isUsual(fate probes.Fate) bool {
	kind := kindOf(fate)
	earlier, all := a.before.kinds[kind], a.before.all
	isQuota := kind.Status == http.StatusTooManyRequests || kind.Code == "RESOURCE_EXHAUSTED"
	if earlier.count == 0 || isQuota { // which may run out at any time, and then for all requests
		return earlier.count > 0
	}
	// Slow operations are more often in flight than their number says.
	rate := max(float64(earlier.count)/float64(all.count), float64(earlier.spent)/float64(max(1, all.spent)))
	rate = excessFactor * (rate + 2*math.Sqrt(rate*(1-rate)/float64(all.count)))
	return !slices.ContainsFunc([]mix{a.inFlight, a.inStop}, func(m mix) bool {
		return chanceOfAtLeast(m.kinds[kind].count, m.all.count, rate) < excessChance
	})
}

// chanceOfAtLeast bounds the upper tail of the binomial distribution, as Chernoff does.
func chanceOfAtLeast(k, n int, p float64) float64 {
	share := float64(k) / float64(max(1, n))
	if share <= p {
		return 1
	}
	divergence := share * math.Log(share/p)
	if k < n {
		divergence += (1 - share) * math.Log((1-share)/(1-p))
	}
	return math.Exp(-float64(n) * divergence)
}

// isNew reports whether only the stop has brought an answer like this one, which has a status that is accepted.
func (a *answers) isNew(fate probes.Fate, calls wire.Calls) bool {
	switch {
	case a.servedBefore == 0, calls.AnswersVary, a.before.kinds[kindOf(fate)].count > 0:
		return false
	case fate.Body == probes.ReshapedBody:
		return a.servedBefore > leastAlike
	case fate.Body == probes.ChangedBody:
		return a.compared >= leastAlike
	}
	return fate.Body != "" || len(calls.Serves) == 0
}

// Control says what the stop of one trial did to one client, in the light of the time before it.
type Control struct {
	probes.Client
	calls     wire.Calls
	answers   *answers
	format1   bool
	wasKilled bool // by racewindow
	// outlivedHold is set if the trial was aimed at a point, and the program then came to its own end.
	outlivedHold bool
	deploy       *deploy // nil unless the programs ran on
}

// ControlOf sets a client of the trial against all that is known of it.
func (h *History) ControlOf(client probes.Client) Control {
	return h.Model.controlOf(h.Trial, client, h.known.answers)
}

// ControlOf sets a client of a trial against all that were added.
func (v *Survey) ControlOf(t *probes.Trial, client probes.Client) Control {
	return v.Model.controlOf(t, client, v.known.answers)
}

// controlOf sets a client against the answers of a run or, if those have none of its own, of its trial.
func (m Model) controlOf(t *probes.Trial, client probes.Client, ofRun Answers) Control {
	c := Control{Client: client, answers: ofRun[client.Key], format1: m.Format1}
	if c.answers == nil {
		c.answers = &answers{}
		c.answers.add(client)
	}
	for _, planned := range m.Clients {
		if planned.Key == client.Key && planned.Calls != nil {
			c.calls = *planned.Calls
		}
	}
	if m.RunsOn && t.Deploy != "" {
		c.deploy = m.deployOf(t)
	}
	life := (&History{Trial: t, Model: m}).LifeOf(client.Program)
	c.wasKilled = life.AtKill != nil || life.KilledAsAsked()
	if t.Aim != nil {
		holds := life.Paused
		if t.Aim.IsPair() { // the first ends when the second begins
			holds = holds[max(0, len(holds)-1):]
		} else if t.Aim.LateExit { // the program may well end during the second
			holds = holds[:min(1, len(holds))]
		}
		endedInHold := slices.ContainsFunc(holds, func(hold probes.Span) bool { return hold.To-hold.From < t.Aim.Hold })
		c.outlivedHold = !endedInHold && !life.diedOfSignal()
	}
	return c
}

// IsUsual reports whether an operation failed as others do with no stop.
func (c Control) IsUsual(fate probes.Fate) bool { return !c.format1 && c.answers.isUsual(fate) }

// IsHollow reports whether a request in the stop was served in name only: with a status or a body
// that none had before.
func (c Control) IsHollow(fate probes.Fate) bool {
	isServed := fate.Answer == probes.Served && fate.Timing != probes.Earlier
	// The answers of another process may name it, and those of another version may be anything.
	if d := c.deploy; d != nil && (fate.Body == probes.ChangedBody || d.changesVersion && fate.Body != probes.EmptyBody) {
		return false
	}
	return isServed && !c.format1 && !c.Streams && c.answers.isNew(fate, c.calls)
}

// Lost reports whether the stop dropped a request, or cut a stream.
func (c Control) Lost(fate probes.Fate) bool {
	switch {
	case c.format1:
		return Lost(c.Client, fate)
	case fate.Timing == probes.Earlier:
		return false
	case c.deploy != nil:
		return c.Failed(fate) && (!c.deploy.allowsGap || c.WasTakenOn(fate))
	case !Dropped(fate):
		return c.IsHollow(fate)
	case c.Streams && fate.Answer == probes.Errored && fate.Code != "": // trailers are a goodbye
		return false
	case fate.JustRead && c.outlivedHold: // the tracer kept its reader, so it counts as unread
		return false
	case c.wasKilled && fate.Timing != probes.InFlight && fate.Answer == probes.Reset && fate.Cause != probes.TimedOut:
		return false // it was taken on in good faith, and the KILL is judged by other rules
	}
	return !c.IsUsual(fate)
}
