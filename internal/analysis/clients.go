package analysis

import (
	"cmp"
	"maps"
	"slices"

	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// client is what one client of the load saw, over all trials.
type client struct {
	probes.Client // with one tally for each fate, and no operation or connection
	Calls         wire.Calls
	format1       bool

	stopped   bool                // some trial was, and tells of all its operations
	losses    map[probes.Fate]int // the requests that the stops dropped, or the streams that they cut
	downtime  int                 // the requests that failed in a gap that a deploy may make
	idleEarly int                 // idle connections that had their answer before the signal
	idleOpen  int                 // those of them that were still open at it
}

func newClients(model judge.Model) (clients []*client) {
	for _, planned := range model.Clients {
		if calls := planned.Calls; calls != nil {
			clients = append(clients, &client{Calls: *calls, format1: model.Format1, losses: map[probes.Fate]int{}, Client: probes.Client{
				Key:      planned.Key,
				Protocol: calls.Protocol,
				Streams:  calls.AlwaysStreams(),
				Before:   map[int]int{},
				During:   map[int]int{},
			}})
		}
	}
	return clients
}

func (s *Side) addClients(t *probes.Trial) {
	for _, seen := range t.Clients {
		if i := slices.IndexFunc(s.clients, func(c *client) bool { return c.Key == seen.Key }); i >= 0 {
			s.clients[i].add(t, s.survey.ControlOf(t, seen))
		}
	}
}

func (c *client) add(t *probes.Trial, seen judge.Control) {
	c.stopped = c.stopped || !seen.Partial && t.Ending == probes.Complete
	c.Streams = c.Streams || seen.Streams
	c.Opened += seen.Opened
	for _, tally := range seen.Tallies {
		tally.WarmUp, tally.Replica, tally.Afterwards = false, "", false // reports do not tell those apart
		i := slices.IndexFunc(c.Tallies, func(known probes.Tally) bool { return known.Fate == tally.Fate })
		if i < 0 {
			i = len(c.Tallies)
			c.Tallies = append(c.Tallies, probes.Tally{Fate: tally.Fate})
		}
		c.Tallies[i].Count += tally.Count
	}
	for _, tally := range seen.Losses() {
		c.losses[tally.Fate] += tally.Count
	}
	c.downtime += seen.InDowntime()
	for latency, n := range seen.Before {
		c.Before[latency] += n
	}
	for latency, n := range seen.During {
		c.During[latency] += n
	}
	signal, stopped := t.First(cmp.Or(t.Deploy.Event(), probes.Stopped))
	for _, op := range seen.Operations {
		if stopped && op.Role == probes.Idler && op.Timing == probes.Earlier && op.Status != 0 {
			c.idleEarly++
			wasOpen := func(k probes.Connection) bool { return k.Number == op.Connection && k.Ended > signal.At }
			if slices.ContainsFunc(seen.Connections, wasOpen) {
				c.idleOpen++
			}
		}
	}
}

// count counts the operations whose fate is of a sort.
func (c *client) count(sort func(probes.Fate) bool) (n int) {
	for _, tally := range c.Tallies {
		if sort(tally.Fate) {
			n += tally.Count
		}
	}
	return n
}

// lost counts the requests that were dropped, or the streams that were cut.
func (c *client) lost() (n int) {
	for _, count := range c.losses {
		n += count
	}
	return n
}

// lostLater counts those of them that were not in flight.
func (c *client) lostLater() (n int) {
	for fate, count := range c.losses {
		if fate.Timing != probes.InFlight {
			n += count
		}
	}
	return n
}

// failedLater and unopened count what the rules of format 1 left unjudged. The first is the requests that
// were sent after the signal, got a connection, and were dropped.
func (c *client) failedLater() int {
	return c.count(func(f probes.Fate) bool {
		return c.format1 && !c.Streams && f.Timing == probes.Later && judge.Dropped(f)
	})
}

// unopened counts the streams that were asked for before the signal, and answered with an error after it.
func (c *client) unopened() int {
	return c.count(func(f probes.Fate) bool {
		return c.format1 && c.Streams && f.Timing == probes.InFlight && f.Answer == probes.Errored && !judge.WasOpen(c.Client, f)
	})
}

// checkLoad notes what the clients were meant to put the target through, and did not.
func (s *Side) checkLoad() {
	for _, c := range s.clients {
		if !c.stopped {
			continue
		}
		whose := ""
		if len(s.clients) > 1 {
			whose = " of " + c.Key
		}
		s.checkExposure(c, whose)
		switch {
		case c.count(func(f probes.Fate) bool { return judge.Admitted(c.Client, f) }) == 0:
			s.note(gap.NoneServed, "no request%s was served in any trial%s", whose, c.answers())
		case c.Calls.Idle == 0:
		case c.idleEarly == 0:
			s.noteWith("each was still waiting for its one answer; lengthen stop.delay",
				gap.NoneIdle, "no connection%s was idle at the signal in any trial", whose)
		case c.idleOpen == 0:
			s.note(gap.NoneKept, "the server had closed every idle connection%s before the signal", whose)
		}
	}
}

// checkExposure keeps a rule for requests from holding on little evidence, or on another client's.
func (s *Side) checkExposure(c *client, whose string) {
	if !s.Model.HasRule(judge.JudgesInFlight) || s.Model.RunsOn {
		return
	}
	inFlight := c.count(func(f probes.Fate) bool { return f.Timing == probes.InFlight })
	raced := c.count(func(f probes.Fate) bool { return f.Timing == probes.InFlight && f.Answer == probes.Raced })
	switch sends := c.Calls.Workers > 0 || c.Calls.Interval > 0; {
	case inFlight == 0 && sends && whose != "":
		s.note(gap.NoneInFlight, "nothing%s was in flight at the signal in any trial", whose)
	case 2*raced > inFlight && c.format1: // since then, a race is told from a wait
		const cure = "the server closed their connections with them unread, which it may do to idle ones; " +
			"aim at a slower handler, or judge them by keeps_serving"
		s.noteWith(cure, gap.MostlyRaced,
			"%s%s in flight %s raced", words.Of(raced, inFlight, "request"), whose, words.Were(raced))
	}
}

// answers ends a sentence with what came in place of service.
func (c *client) answers() string {
	distinct := map[string]bool{}
	for _, tally := range c.Tallies {
		switch {
		case tally.Answer == probes.Errored:
			distinct[judge.StatusOf(tally.Fate)] = true
		case tally.Answer == probes.Garbled, tally.Cause == probes.Endless:
			distinct[judge.Describe(tally.Fate)] = true
		}
	}
	if len(distinct) == 0 {
		return ""
	}
	return "; the answers were " + words.Some(slices.Sorted(maps.Keys(distinct)))
}

// listUnjudgedLosses keeps a run that holds from hiding harm which no rule was asked to judge.
func (s *Side) listUnjudgedLosses() {
	if s.Model.RunsOn || s.Model.Disk != "" { // keeps_serving has all that no other rule has, and a disk excuses all
		return
	}
	var dropped, cut, later, unopened int
	for _, c := range s.clients {
		if c.Streams {
			cut += c.lost()
		} else {
			dropped += c.lost()
		}
		later += c.failedLater()
		unopened += c.unopened()
	}
	if dropped > 0 && !s.Model.HasRule(func(t judge.Traits) bool { return judge.JudgesInFlight(t) && !t.JudgesStreams }) {
		s.note(gap.DropsUnjudged, "%s in flight at the signal went unserved, which no rule judges; "+
			"see dropped_requests", words.Count(dropped, "request"))
	}
	if later > 0 && !s.Model.HasRule(func(t judge.Traits) bool { return t.NeedsListener }) {
		s.note(gap.LaterUnjudged, "%s sent after the signal got a connection and went unserved, which no "+
			"rule judges; see keeps_serving", words.Count(later, "request"))
	}
	if unopened > 0 {
		s.note(gap.ErrorsUnjudged, "%s asked for before the signal got an error after it, which no rule judges",
			words.Count(unopened, "stream"))
	}
	if cut > 0 && !s.Model.HasRule(func(t judge.Traits) bool { return t.JudgesStreams }) {
		s.note(gap.CutsUnjudged, "%s ended with no goodbye, which no rule judges; see cut_streams",
			words.Count(cut, "stream"))
	}
}

// ControlsOf sets each client of a trial against all that is known of it.
func (s *Side) ControlsOf(t *probes.Trial) (all []judge.Control) {
	for _, client := range t.Clients {
		all = append(all, s.survey.ControlOf(t, client))
	}
	return all
}
