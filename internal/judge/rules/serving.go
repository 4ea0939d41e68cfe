package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// This file has the rules on the clients of a reload or a rollout.

// failures is those of one cause.
type failures struct {
	cause
	count int
	how   map[string]int
	first probes.Tally
	notes []string
}

// servedThroughDeploy has a violation for each cause.
func servedThroughDeploy(s *scenarios.Scenario, h *judge.History) judge.Ruling {
	if h.Model.AllowsGap(h.Trial) {
		return judge.NotApplicable.Because("a gap in the service is part of this deploy, and is measured as downtime")
	}
	all := failuresOf(h, h.Clients, func(c judge.Control, t probes.Tally) bool {
		return t.Answer != probes.Cut && (s.Expect.DroppedRequests == nil || c.Streams || !c.WasTakenOn(t.Fate))
	})
	return rulingOn(h, h.Clients, all, 0)
}

func droppedInDeploy(s *scenarios.Scenario, h *judge.History, clients []probes.Client) judge.Ruling {
	if len(clients) == 0 || s.Expect.DroppedRequests == nil && !h.Model.AllowsGap(h.Trial) {
		return judge.NotApplicable.Because("keeps_serving judges every request of this deploy")
	}
	all := failuresOf(h, clients, func(c judge.Control, t probes.Tally) bool { return c.WasTakenOn(t.Fate) })
	return rulingOn(h, clients, all, *cmp.Or(s.Expect.DroppedRequests, new(0)))
}

func cutInDeploy(s *scenarios.Scenario, h *judge.History, clients []probes.Client) judge.Ruling {
	all := failuresOf(h, clients, func(_ judge.Control, t probes.Tally) bool { return t.Answer == probes.Cut })
	return rulingOn(h, clients, all, *s.Expect.CutStreams)
}

func failuresOf(h *judge.History, clients []probes.Client, counts func(judge.Control, probes.Tally) bool) (all []*failures) {
	for _, client := range clients {
		control := h.ControlOf(client)
		for _, t := range control.Losses() {
			if !counts(control, t) || isWrongRequest(client, t) || timedOutUnderPause(h, t) {
				continue
			}
			why := causeOf(h, t)
			i := slices.IndexFunc(all, func(f *failures) bool { return f.subject == why.subject })
			if i < 0 {
				i, all = len(all), append(all, &failures{cause: why, how: map[string]int{}, first: t})
			}
			f := all[i]
			f.count += t.Count
			f.how[judge.DescribeInDeploy(t.Fate)] += t.Count
			if t.First < f.first.First {
				f.first, f.cause = t, why
			}
			if t.Answer != probes.Errored {
				f.notes = append(f.notes, allowance(client, t.Fate)...)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *failures) int { return b.count - a.count })
	return all
}

func rulingOn(h *judge.History, clients []probes.Client, all []*failures, limit int) judge.Ruling {
	began, _ := judge.StopBegan(h.Trial)
	var broken []judge.Ruling
	total := 0
	for _, f := range all {
		total += f.count
		noun := "request"
		if f.first.Answer == probes.Cut {
			noun = "stream"
		}
		since := ""
		if f.first.First > began {
			since = fmt.Sprintf(", from %s into the %s", words.Duration(f.first.First-began), h.Deploy)
		}
		ruling := brokenBy(f.subject, fmt.Sprintf("%s: %s failed (%s)%s%s", f.what, words.Count(f.count, noun),
			words.Some((&losses{how: f.how}).ways()), since, limitIfAny(limit)), f.cure)
		ruling.Remarks = append(ruling.Remarks, slices.Compact(f.notes)...)
		if f.note != "" {
			ruling.Remarks = append(ruling.Remarks, f.note)
		}
		ruling.Program, ruling.Fix = f.program, f.fix
		broken = append(broken, ruling.Of(float64(f.count)))
	}
	if total > limit {
		return judge.Together(broken)
	}
	rulings := []judge.Ruling{kept}
	for _, client := range clients {
		rulings = append(rulings, exposureOf(h, client))
	}
	return judge.Gravest(rulings)
}

// exposureOf says whether a client that has lost nothing could have.
func exposureOf(h *judge.History, client probes.Client) judge.Ruling {
	rulings := []judge.Ruling{judge.Idle.Because(fmt.Sprintf("no request was served during the %s", h.Deploy))}
	for _, t := range client.Tallies {
		switch {
		case t.Timing == probes.Earlier:
		case judge.Admitted(client, t.Fate):
			rulings[0] = kept
		case t.Answer == probes.Unsure && client.Streams: // it was opened as the client ended
		case t.Answer == probes.Unsure:
			rulings = append(rulings, whyUnsure(t))
		case isWrongRequest(client, t):
			rulings = append(rulings, wrongRequest(client, t))
		case timedOutUnderPause(h, t):
			rulings = append(rulings, onlyOurTimeout)
		}
	}
	return judge.Gravest(rulings)
}

var endedStreams = rule{
	name: "ended_streams",
	set:  func(e scenarios.Expect) bool { return e.EndedStreams != nil },
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		var open, ended int
		for _, client := range clientsThat(h, true) {
			for _, t := range client.Tallies {
				if !judge.WasOpen(client, t.Fate) {
					continue
				}
				if open += t.Count; t.Answer != probes.Unsure {
					ended += t.Count
				}
			}
		}
		switch limit := *s.Expect.EndedStreams; {
		case open == 0:
			return judge.Idle.Because(fmt.Sprintf("no stream was open when the %s began", h.Deploy))
		case ended <= limit:
			return kept
		case endsStreamsAnyway(h):
			return judge.Unknown.Because("streams ended before the " + string(h.Deploy) + " too, so it cannot be told which ones that ended")
		}
		return judge.Broken.Because(fmt.Sprintf("the %s ended %s that were open%s",
			h.Deploy, words.Of(ended, open, "stream"), limitIfAny(*s.Expect.EndedStreams))).Of(float64(ended))
	},
}

var downtime = rule{
	name:   "downtime",
	set:    func(e scenarios.Expect) bool { return e.Downtime != nil },
	traits: judge.Traits{Timed: true},
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		rulings := []judge.Ruling{kept}
		for _, client := range h.Clients {
			gap, limit := h.Between(client.Downtime.From, client.Downtime.To), time.Duration(*s.Expect.Downtime)
			rulings = append(rulings, exposureOf(h, client),
				gap.Against(limit, fmt.Sprintf("no request was served for %s; the limit is %v", words.Duration(gap.Whole), limit)))
		}
		return judge.Gravest(rulings)
	},
}

func endsStreamsAnyway(h *judge.History) bool {
	return slices.ContainsFunc(clientsThat(h, true), func(c probes.Client) bool {
		return slices.ContainsFunc(c.Tallies, func(t probes.Tally) bool { return t.Timing == probes.Earlier && t.Answer == probes.Served })
	})
}
