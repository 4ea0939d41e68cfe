package scenarios

import (
	"fmt"
	"net/http"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/words"
	"github.com/racewindow/racewindow/probes"
)

var needsRequests = requirement{"load.http", func(s *Scenario) bool { return s.Load.HTTP != "" }}

// spanEnd is how near to the end of its span a served request shows that the target kept
// serving to there.
const spanEnd = 2 * time.Millisecond

var droppedRequests = rule{
	name:  "dropped_requests",
	set:   func(e Expect) bool { return e.DroppedRequests != nil },
	needs: needsRequests,
	judge: func(s *Scenario, h *judge.History) judge.Ruling {
		var inFlight, dropped, unsure int
		var how []string
		for _, requests := range h.Requests {
			if !requests.InFlight {
				continue
			}
			inFlight += requests.Count
			switch {
			case isWrongRequest(h, requests):
				return wrongRequest(requests)
			case requests.Answer == probes.Unsure:
				unsure += requests.Count
			case requests.Answer != probes.Served:
				dropped += requests.Count
				how = append(how, fmt.Sprintf("%d %s", requests.Count, fate(requests)))
			}
		}
		switch limit := *s.Expect.DroppedRequests; {
		case dropped > limit:
			return judge.Broken.Because(fmt.Sprintf(
				"%d of %s in flight at the signal were not served (%s); the limit is %d",
				dropped, words.Count(inFlight, "request"), words.Some(how), limit)).Of(float64(dropped))
		case dropped+unsure > limit:
			return mayBeCut
		case inFlight == 0:
			return judge.Idle.Because("no request was in flight at the signal")
		}
		return kept
	},
}

var mayBeCut = judge.Tied.Because("an answer that states no length ended as the target did, " +
	"so it may have been cut short; have the server send Content-Length")

var keepsServing = rule{
	name:  "keeps_serving",
	set:   func(e Expect) bool { return e.KeepsServing != nil },
	needs: needsRequests,
	judge: func(s *Scenario, h *judge.History) judge.Ruling {
		limit := time.Duration(*s.Expect.KeepsServing)
		var rulings []judge.Ruling
		servedToTheEnd := false
		for _, requests := range h.Requests {
			switch after := max(0, requests.First-h.Signal.At); {
			case requests.InFlight:
			case requests.Answer == probes.Served:
				servedToTheEnd = servedToTheEnd || requests.Last-h.Signal.At >= limit-spanEnd
			case after > limit:
			case requests.Answer == probes.Unsure:
				rulings = append(rulings, mayBeCut)
			case isWrongRequest(h, requests):
				rulings = append(rulings, wrongRequest(requests))
			default:
				rulings = append(rulings, judge.Broken.Because(fmt.Sprintf(
					"a request sent %s after the signal was not served (%s); it must serve for %v",
					words.Duration(after), fate(requests), limit)).Of(float64(limit-after)))
			}
		}
		if servedToTheEnd {
			return judge.Gravest(append(rulings, kept))
		}
		return judge.Gravest(append(rulings, judge.Idle.Because("no request was served at the end of its span")))
	},
}

func fate(requests probes.Requests) string {
	if requests.Status != 0 {
		return fmt.Sprintf("answered %d", requests.Status)
	}
	return string(requests.Answer)
}

// isWrongRequest reports whether requests failed for a reason that is not the stop: none
// was ever served, and these got a status that blames the request or that earlier ones had,
// or found no server that any other had found.
func isWrongRequest(h *judge.History, failed probes.Requests) bool {
	reached := len(h.Earlier) > 0
	for _, requests := range h.Requests {
		reached = reached || requests.Answer != probes.Refused
	}
	switch {
	case judge.Served(h.Trial) > 0 || h.Earlier == nil: // an older trial does not tell
		return false
	case failed.Answer == probes.Errored:
		return failed.Status < http.StatusInternalServerError || h.Earlier[failed.Status] > 0
	default:
		return failed.Answer == probes.Refused && (!reached || len(h.Earlier) > 0)
	}
}

func wrongRequest(failed probes.Requests) judge.Ruling {
	return judge.Unknown.Because(fmt.Sprintf("no request was served, before the signal or after (%s); "+
		"check load.http", fate(failed)))
}
