package scenarios

import (
	"fmt"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/words"
	"github.com/racewindow/racewindow/probes"
)

var needsRequests = requirement{"load.http", func(s *Scenario) bool { return s.Load.HTTP != "" }}

var droppedRequests = rule{
	name:  "dropped_requests",
	set:   func(e Expect) bool { return e.DroppedRequests != nil },
	needs: needsRequests,
	judge: func(s *Scenario, h *judge.History) judge.Ruling {
		var inFlight, dropped int
		for _, requests := range h.Requests {
			if requests.InFlight {
				inFlight += requests.Count
			}
			if requests.InFlight && requests.Answer == probes.Reset {
				dropped += requests.Count
			}
		}
		switch limit := *s.Expect.DroppedRequests; {
		case dropped > limit:
			return judge.Broken.Because(fmt.Sprintf(
				"%d of %s in flight at the signal were never fully answered; the limit is %d",
				dropped, words.Count(inFlight, "request"), limit))
		case inFlight == 0:
			return judge.Idle.Because("no request was in flight at the signal")
		}
		return kept
	},
}

var keepsServing = rule{
	name:  "keeps_serving",
	set:   func(e Expect) bool { return e.KeepsServing != nil },
	needs: needsRequests,
	judge: func(s *Scenario, h *judge.History) judge.Ruling {
		limit := time.Duration(*s.Expect.KeepsServing)
		ruling := judge.Idle.Because("no request was served after the signal")
		for _, requests := range h.Requests {
			switch after := max(0, requests.First-h.Signal.At); {
			case requests.InFlight:
			case requests.Answer == probes.Served:
				ruling = kept
			case after <= limit:
				return judge.Broken.Because(fmt.Sprintf(
					"a request sent %s after the signal was not served (%s); it must serve for %v",
					words.Duration(after), requests.Answer, limit))
			}
		}
		return ruling
	},
}
