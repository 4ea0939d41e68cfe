package rules

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// spanEnd is how near to the end of its span a served request shows that the target kept
// serving to there.
const spanEnd = 2 * time.Millisecond

var droppedRequests = rule{
	name: "dropped_requests",
	set:  func(e scenarios.Expect) bool { return e.DroppedRequests != nil },
	implied: func(s *scenarios.Scenario) bool {
		return s.RunsOn() && s.HasCalls() && (s.Rollout != nil || s.Expect.Downtime != nil)
	},
	traits: judge.Traits{JudgesRequests: true},
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		clients := clientsThat(h, false)
		if s.RunsOn() {
			return droppedInDeploy(s, h, clients)
		}
		if len(clients) == 0 && len(h.Clients) > 0 {
			return noSuchClient(s.Expect.CutStreams != nil, "the gRPC method is a stream, which cut_streams judges")
		}
		count := lossesOf(h, clients)
		if count.exposed+count.lost == 0 && trafficHadStopped(s, h, clients) {
			return judge.NotApplicable.Because("traffic had stopped before the signal, and keeps_serving judges what came until then")
		}
		lost := fmt.Sprintf("%s in flight at the signal %s not served", words.Of(count.lost, count.exposed, "request"), words.Were(count.lost))
		if count.later > 0 {
			lost = fmt.Sprintf("%s that the server took on %s not served, %d of them sent after the signal",
				words.Count(count.lost, "request"), words.Were(count.lost), count.later)
		} else if s.HasPrograms() { // some may have failed before that signal, by the stop of another program
			lost = fmt.Sprintf("%s dropped %s that it had received before its signal", cmp.Or(count.program, "a service"), words.Count(count.lost, "request"))
		}
		return count.ruling(*s.Expect.DroppedRequests, "no request was in flight at the signal", lost)
	},
}

var cutStreams = rule{
	name:   "cut_streams",
	set:    func(e scenarios.Expect) bool { return e.CutStreams != nil },
	traits: judge.Traits{JudgesRequests: true, JudgesStreams: true},
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		clients := clientsThat(h, true)
		if len(clients) == 0 && len(h.Clients) > 0 {
			return noSuchClient(s.Expect.DroppedRequests != nil, "the gRPC method is unary, or has no schema "+
				"that says otherwise; dropped_requests judges it")
		}
		if s.RunsOn() {
			return cutInDeploy(s, h, clients)
		}
		count := lossesOf(h, clients)
		return count.ruling(*s.Expect.CutStreams, "no stream was open at the signal",
			fmt.Sprintf("%d of %s ended with no goodbye", count.lost, words.Count(count.exposed, "stream")))
	},
}

func clientsThat(h *judge.History, stream bool) []probes.Client {
	return slices.DeleteFunc(slices.Clone(h.Clients), func(c probes.Client) bool { return c.Streams != stream })
}

// noSuchClient is for a gRPC method that turned out to be of the other kind. That is no gap
// only if the other rule judges it.
func noSuchClient(judgedOtherwise bool, reason string) judge.Ruling {
	if judgedOtherwise {
		return judge.NotApplicable.Because(reason)
	}
	return judge.Idle.Because(reason)
}

// losses counts the operations that a stop could have harmed, and those that it did.
type losses struct {
	exposed  int
	turned   int // of those, the ones that were refused or raced
	lost     int
	later    int    // of those, the ones that were not in flight
	program  string // that the first of the lost was sent to
	remarks  []string
	how      map[string]int // the lost, by their description
	doubtful int
	doubts   []judge.Ruling
	unfit    []judge.Ruling // for clients whose failures are not the stop's doing
}

func lossesOf(h *judge.History, clients []probes.Client) (l losses) {
	for _, client := range clients {
		control := h.ControlOf(client)
		for _, tally := range client.Tallies {
			switch {
			case client.Streams:
				l.addStreams(h, control, tally)
			case h.Model.Format1:
				l.addRequestsOfFormat1(h, client, tally)
			default:
				l.addRequests(h, control, tally)
			}
		}
	}
	return l
}

func (l *losses) addRequests(h *judge.History, c judge.Control, t probes.Tally) {
	// With quick handlers, all that a stop meets may be requests that race with its close.
	if t.Timing == probes.InFlight || t.Timing != probes.Earlier && t.Answer == probes.Raced {
		l.exposed += t.Count
	}
	switch {
	case t.Timing == probes.Earlier, t.Answer == probes.Unsure && t.Timing == probes.Later:
	case t.Answer != probes.Served && !judge.TurnedAway(t.Fate) && isWrongRequest(c.Client, t):
		l.unfit = append(l.unfit, wrongRequest(c.Client, t))
	case t.Answer == probes.Unsure:
		l.doubt(t, whyUnsure(t))
	case !c.Lost(t.Fate):
	case timedOutUnderPause(h, t):
		l.doubt(t, onlyOurTimeout)
	default:
		l.lose(c.Client, t)
	}
}

// addRequestsOfFormat1 judges only those in flight, and sets none against the time before the signal.
func (l *losses) addRequestsOfFormat1(h *judge.History, client probes.Client, t probes.Tally) {
	if t.Timing == probes.InFlight {
		l.exposed += t.Count
	}
	// A request that waited to be read may have waited only for racewindow.
	unread := t.Answer == probes.Reset && t.Reused && t.Stage == probes.Unread
	switch {
	case t.Timing == probes.Earlier, t.Timing == probes.Later, t.Answer == probes.Served:
	case judge.TurnedAway(t.Fate):
		if t.Timing == probes.InFlight {
			l.turned += t.Count
		}
	case isWrongRequest(client, t):
		l.unfit = append(l.unfit, wrongRequest(client, t))
	case t.Answer == probes.Unsure:
		l.doubt(t, whyUnsure(t))
	case t.Timing == probes.AtSignal:
		l.doubt(t, judge.Tied.Because("a request that was not served was sent too close to the signal to tell which was first"))
	case unread && h.Slowed():
		l.doubt(t, judge.Paused.Because("a request on a kept connection lay unread while racewindow slowed the target"))
	default:
		l.lose(client, t)
	}
}

func (l *losses) addStreams(h *judge.History, c judge.Control, t probes.Tally) {
	begun := judge.Admitted(c.Client, t.Fate) && t.Timing != probes.Earlier
	if t.Timing != probes.InFlight && !begun && !c.Lost(t.Fate) {
		return
	}
	l.exposed += t.Count
	switch {
	case t.Answer != probes.Reset && isWrongRequest(c.Client, t):
		l.unfit = append(l.unfit, wrongRequest(c.Client, t))
	case c.Lost(t.Fate) && timedOutUnderPause(h, t):
		l.doubt(t, onlyOurTimeout)
	case c.Lost(t.Fate):
		l.lose(c.Client, t)
	case t.Answer == probes.Unsure:
		l.doubt(t, whyUnsure(t))
	case t.Timing != probes.InFlight, !judge.WasOpen(c.Client, t.Fate):
		l.turned += t.Count // it shows nothing of a stream that was open at the signal
	}
}

var onlyOurTimeout = judge.Paused.Because("a request timed out while racewindow had paused the target")

// timedOutUnderPause reports whether racewindow's own pauses made up much of the wait of those that timed out.
func timedOutUnderPause(h *judge.History, t probes.Tally) bool {
	wait := t.Spent / time.Duration(max(1, t.Count))
	return t.Cause == probes.TimedOut && 4*h.Between(t.First, t.Last+wait).Ours > wait
}

func (l *losses) lose(client probes.Client, t probes.Tally) {
	l.lost += t.Count
	l.program = cmp.Or(l.program, client.Program)
	if t.Timing != probes.InFlight {
		l.later += t.Count
	}
	if l.how == nil {
		l.how = map[string]int{}
	}
	l.how[judge.Describe(t.Fate)] += t.Count
	if remark := allowance(client, t.Fate); remark != nil && !slices.Contains(l.remarks, remark[0]) {
		l.remarks = append(l.remarks, remark...)
	}
}

// allowance names the key for a program that answers so by design, or the cure for a handler that failed.
func allowance(client probes.Client, fate probes.Fate) []string {
	switch {
	case fate.Cause == probes.TimedOut:
		return []string{"If a request may take that long, set " + client.Key + ".timeout."}
	case fate.Answer == probes.Errored && fate.Status == http.StatusInternalServerError:
		return []string{judge.CurePrefix + "close what the handlers use, such as a pool or a context, only once the server has answered the requests under way."}
	case fate.Answer != probes.Served:
		return nil
	case fate.Body == "":
		return []string{"No answer before the signal had that status. If it counts as served, list it under " + client.Key + ".status."}
	}
	return []string{"No answer before the signal had such a body. If it changes by design, set " + client.Key + ".varies to true."}
}

func (l *losses) ways() (ways []string) {
	for _, how := range slices.Sorted(maps.Keys(l.how)) {
		ways = append(ways, fmt.Sprintf("%d %s", l.how[how], how))
	}
	return ways
}

func (l *losses) doubt(t probes.Tally, why judge.Ruling) {
	l.doubtful += t.Count
	l.doubts = append(l.doubts, why)
}

func (l *losses) ruling(limit int, whyIdle, whyBroken string) judge.Ruling {
	switch {
	case l.lost > limit:
		broken := judge.Broken.Because(fmt.Sprintf("%s (%s); the limit is %d", whyBroken, words.Some(l.ways()), limit))
		broken.Program, broken.Remarks = l.program, l.remarks
		return broken.Of(float64(l.lost))
	case len(l.unfit) > 0:
		return l.unfit[0]
	case l.lost+l.doubtful > limit:
		return judge.Gravest(l.doubts)
	case l.exposed == 0:
		return judge.Idle.Because(whyIdle)
	case l.exposed == l.turned:
		return judge.Idle.Because(whyIdle + ", but for those that were turned away or raced")
	}
	return kept
}

func whyUnsure(t probes.Tally) judge.Ruling {
	switch t.Cause {
	case probes.Endless:
		return judge.Unknown.Because("an answer that states no length went on beyond 256 MiB, " +
			"and was given up; for a stream of events, use load.sse")
	case probes.Overloaded:
		return judge.Unknown.Because("racewindow had no room for another request; lower the load's rate")
	case probes.ByClient:
		return judge.Tied.Because("a request was still unanswered a second after the target had gone")
	case probes.LateClose:
		return judge.Tied.Because("a request that was unread at the signal may have crossed the close of its kept connection")
	default:
		return judge.Tied.Because("an answer that states no length ended as the target did, " +
			"so it may have been cut short; have the server send Content-Length")
	}
}

var keepsServing = rule{
	name:    "keeps_serving",
	set:     func(e scenarios.Expect) bool { return e.KeepsServing != nil },
	implied: func(s *scenarios.Scenario) bool { return s.Stop.Lag != nil || s.RunsOn() && s.HasCalls() },
	traits:  judge.Traits{JudgesRequests: true, NeedsListener: true},
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		if s.RunsOn() {
			return servedThroughDeploy(s, h)
		}
		rulings := []judge.Ruling{notServedToTheEnd}
		if clients := h.Clients; len(clients) > 0 {
			rulings = nil
			for _, client := range clients {
				if s.Stop.Lag != nil {
					rulings = append(rulings, servedThroughLag(h, client, time.Duration(*s.Stop.Lag)))
				} else {
					rulings = append(rulings, keptServing(h, client, time.Duration(*s.Expect.KeepsServing)))
				}
			}
		}
		return judge.Gravest(rulings)
	},
}

var notServedToTheEnd = judge.Idle.Because("no request was served at the end of its span")

func keptServing(h *judge.History, client probes.Client, limit time.Duration) judge.Ruling {
	var rulings []judge.Ruling
	signal := h.SignalOf(client).At
	atTheEnd := notServedToTheEnd
	control := h.ControlOf(client)
	soonestFirst := func(a, b probes.Tally) int { return int(a.First - b.First) }
	for _, t := range slices.SortedStableFunc(slices.Values(client.Tallies), soonestFirst) {
		switch after := max(0, t.First-signal); {
		case t.Timing == probes.Earlier, t.Timing == probes.InFlight && !judge.TurnedAway(t.Fate):
		case servesAsBefore(control, t):
			if t.Last-signal >= limit-spanEnd {
				atTheEnd = kept
			}
		case after > limit:
		case t.Answer == probes.Unsure:
			rulings = append(rulings, whyUnsure(t))
		case isWrongRequest(client, t):
			rulings = append(rulings, wrongRequest(client, t))
		case timedOutUnderPause(h, t):
			rulings = append(rulings, onlyOurTimeout)
		default:
			sent := "sent " + words.Duration(after) + " after"
			if t.First < signal && t.Timing != probes.InFlight {
				sent = "sent during pre_stop, before"
			} else if after == 0 {
				sent = "that was under way at"
			}
			broken := judge.Broken.Because(fmt.Sprintf(
				"a request %s the signal was not served (%s); it must serve for %v", sent, judge.Describe(t.Fate), limit))
			broken.Remarks = allowance(client, t.Fate)
			rulings = append(rulings, broken.Of(float64(limit-after)))
		}
	}
	return judge.Gravest(append(rulings, atTheEnd))
}

// servesAsBefore reports whether operations show a server that is as it was before the stop.
func servesAsBefore(c judge.Control, t probes.Tally) bool {
	return judge.Admitted(c.Client, t.Fate) && !c.IsHollow(t.Fate) || t.Timing != probes.Earlier && t.Answer != probes.Served && c.IsUsual(t.Fate)
}

// isWrongRequest reports whether operations failed for a reason that is not the stop: none of
// their client's was ever served, and these got a status that blames the request or that earlier
// ones had, or garbage, or found no server that any other had found.
func isWrongRequest(client probes.Client, failed probes.Tally) bool {
	var reached, answeredEarlier, sameEarlier bool
	for _, t := range client.Tallies {
		if judge.Admitted(client, t.Fate) {
			return false
		}
		reached = reached || t.Answer != probes.Refused
		if t.Timing == probes.Earlier && t.Answer != probes.Refused {
			answeredEarlier = true
			sameEarlier = sameEarlier || t.Answer == failed.Answer && judge.StatusOf(t.Fate) == judge.StatusOf(failed.Fate)
		}
	}
	switch {
	case client.Partial:
		return false
	case failed.Answer == probes.Errored:
		return blamesRequest(failed.Fate) || sameEarlier
	case failed.Answer == probes.Refused:
		return !reached || answeredEarlier
	default:
		return failed.Answer == probes.Garbled || failed.Answer == probes.Reset && sameEarlier
	}
}

func blamesRequest(fate probes.Fate) bool {
	if fate.Code == "" {
		return fate.Status < http.StatusInternalServerError
	}
	ofTheServer := []string{"CANCELLED", "UNKNOWN", "DEADLINE_EXCEEDED", "ABORTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS"}
	return !slices.Contains(ofTheServer, fate.Code)
}

func wrongRequest(client probes.Client, failed probes.Tally) judge.Ruling {
	return judge.Unknown.Because(fmt.Sprintf("no request was served, before the signal or after (%s); "+
		"check %s.%s", judge.Describe(failed.Fate), client.Key, client.Protocol))
}
