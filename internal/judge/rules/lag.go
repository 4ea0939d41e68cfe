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

// With stop.lag, traffic comes for so long after the stop has begun, and then no more. The
// clients open no connection after that, so whatever they were refused came within it.

func trafficHadStopped(s *scenarios.Scenario, h *judge.History, clients []probes.Client) bool {
	if s.Stop.Lag == nil {
		return false
	}
	began, _ := judge.StopBegan(h.Trial)
	return !slices.ContainsFunc(clients, func(c probes.Client) bool {
		return h.SignalOf(c).At < began+time.Duration(*s.Stop.Lag)
	})
}

func servedThroughLag(h *judge.History, client probes.Client, lag time.Duration) judge.Ruling {
	began, _ := judge.StopBegan(h.Trial)
	control := h.ControlOf(client)
	var rulings []judge.Ruling
	served := judge.Idle.Because("no request was served while the stop was under way")
	if lag == 0 {
		served = judge.NotApplicable.Because("with no lag, no request comes once the stop has begun")
	}
	soonestFirst := func(a, b probes.Tally) int { return cmp.Compare(a.First, b.First) }
	for _, t := range slices.SortedStableFunc(slices.Values(client.Tallies), soonestFirst) {
		switch after := t.First - began; {
		case servesAsBefore(control, t):
			if t.Last >= began || t.Timing != probes.Earlier {
				served = kept
			}
		case t.Timing == probes.Earlier, after > lag:
		case t.Answer == probes.Unsure:
			rulings = append(rulings, whyUnsure(t))
		case isWrongRequest(client, t):
			rulings = append(rulings, wrongRequest(client, t))
		case timedOutUnderPause(h, t):
			rulings = append(rulings, onlyOurTimeout)
		default:
			broken := judge.Broken.Because(fmt.Sprintf(
				"a request %s into the stop was not served (%s); traffic goes on for %v",
				words.Duration(max(0, after)), judge.Describe(t.Fate), lag))
			broken.Remarks = allowance(client, t.Fate)
			rulings = append(rulings, broken.Of(float64(lag-after)))
		}
	}
	return judge.Gravest(append(rulings, served))
}
