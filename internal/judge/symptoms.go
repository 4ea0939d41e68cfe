package judge

import (
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// ClientSymptoms is what the survey keeps of the clients.
type ClientSymptoms struct {
	Blocked      *probes.Trial // the first whose stop overran while connections stayed open
	ClosedEarly  *probes.Trial // the first that broke a rule, and refused before it had said that it would
	Raced        int
	Queued       int  // requests that broke a rule, on a connection that was reset unread
	LostRead     bool // one that broke a rule had been read
	InFlight     int
	SlowestServe time.Duration
}

func (v *Survey) noteClients(t *probes.Trial, j Judgement) {
	if len(t.Clients) == 0 || !isWhole(t) {
		return
	}
	if v.known.answers = v.known.answers.With(t); v.Model.RunsOn { // its rules name their own causes
		return
	}
	broke := func(trait func(Rule) bool) bool {
		return slices.ContainsFunc(j.Violations(), func(r Ruling) bool { return trait(v.Model.Rule(r.Rule)) })
	}
	s := &v.Clients
	overran := t.Main().AtKill != nil || broke(func(r Rule) bool { return r.Overrun == WholeStop })
	if s.Blocked == nil && overran && len(Lingering(t)) > 0 {
		s.Blocked = t
	}
	neededListener := broke(func(r Rule) bool { return r.NeedsListener })
	refusedAfter, _ := FirstRefusal(t)
	refusedTooSoon := neededListener && refusedAfter <= v.Model.ServesFor || slices.ContainsFunc(j.Violations(), isAboutRefusal)
	if s.ClosedEarly == nil && refusedTooSoon && closedUnannounced(t) {
		s.ClosedEarly = t
	}
	lostRequests := broke(func(r Rule) bool { return JudgesInFlight(r.Traits) })
	for _, client := range t.Clients {
		for _, tally := range client.Tallies {
			s.addTally(tally, lostRequests, neededListener, v.Model.Format1)
			// What racewindow's own KILL closed is not the server's doing.
			if tally.Answer == probes.Raced && tally.Reused && tally.Timing != probes.Earlier && t.Main().AtKill == nil {
				s.Raced += tally.Count
			}
		}
		for microseconds := range client.Before {
			s.SlowestServe = max(s.SlowestServe, time.Duration(microseconds)*time.Microsecond)
		}
	}
}

func (s *ClientSymptoms) addTally(t probes.Tally, lostRequests, neededListener, format1 bool) {
	if t.Timing == probes.InFlight {
		s.InFlight += t.Count
	}
	s.LostRead = s.LostRead || lostRequests && t.Stage == probes.Read && !t.JustRead && Dropped(t.Fate)
	resetUnread := t.Cause == probes.ByReset && t.Status == 0 && !t.Reused
	wasLost := lostRequests && t.Answer == probes.Reset && (t.Stage == probes.Queued || t.Timing == probes.Later && !format1)
	if resetUnread && (wasLost || t.Timing == probes.Later && neededListener) {
		s.Queued += t.Count
	}
}

func isAboutRefusal(r Ruling) bool {
	return slices.Contains(strings.Fields(r.Subject), string(probes.FirstRefused))
}

// closedUnannounced reports whether a connection was refused, and no look at readiness had
// been answered with a failure before that.
func closedUnannounced(t *probes.Trial) bool {
	_, refused := FirstRefusal(t)
	return refused && (t.Readiness == nil || t.Readiness.Status == 0)
}

// FirstRefusal returns how long after the signal a connection was first refused.
func FirstRefusal(t *probes.Trial) (after time.Duration, refused bool) {
	signal, _ := t.First(probes.Stopped)
	for _, client := range t.Clients {
		for _, tally := range client.Tallies {
			isRefusal := tally.Cause == probes.ByConnect && tally.Timing != probes.Earlier
			if isRefusal && (!refused || tally.First-signal.At < after) {
				after = max(0, tally.First-signal.At)
				refused = true
			}
		}
	}
	return after, refused
}

// ServedUntilKill returns how many requests that came after the signal were served, if that went on until late in the grace.
func ServedUntilKill(t *probes.Trial) (served int) {
	var last time.Duration
	for _, client := range t.Clients {
		for _, tally := range client.Tallies {
			if tally.Timing == probes.Later && tally.Answer == probes.Served {
				served, last = served+tally.Count, max(last, tally.Last)
			}
		}
	}
	if served == 0 || last <= lateInStop(t) {
		return 0
	}
	return served
}

// lateInStop returns a time by which a stop should be well under way. Of one that came to its end, the second half may be clean-up.
func lateInStop(t *probes.Trial) time.Duration {
	signal, _ := t.First(probes.Stopped)
	if kill, killed := t.First(probes.Killed); killed {
		return signal.At + (kill.At-signal.At)*4/5
	}
	return signal.At + StopTook(t)/2
}

// Lingerer is a way in which a connection can keep a server from ending.
type Lingerer int

// The ways.
const (
	ByIdling  Lingerer = iota
	ByStaying          // after GOAWAY
	ByStreaming
	ByAsking
)

// Lingering counts the connections that were still open late in the stop, but for those that
// only waited for an answer.
func Lingering(t *probes.Trial) map[Lingerer]int {
	late := lateInStop(t)
	counts := map[Lingerer]int{}
	for _, client := range t.Clients {
		underWay := map[int]int{}
		for _, op := range client.Operations {
			if op.Began < late && op.Ended > late {
				underWay[op.Connection]++
			}
		}
		for _, c := range client.Connections {
			switch {
			case c.Opened > late || c.Ended < late:
			case client.Streams && underWay[c.Number] > 0:
				counts[ByStreaming] += underWay[c.Number]
			case c.LastUsed > late:
				counts[ByAsking]++
			case underWay[c.Number] > 0:
			case slices.ContainsFunc(c.Notices, func(n probes.Notice) bool { return n.Kind == probes.GoAwayFrame }):
				counts[ByStaying]++
			default:
				counts[ByIdling]++
			}
		}
	}
	return counts
}
