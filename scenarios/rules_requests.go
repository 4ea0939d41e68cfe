package scenarios

import (
	"fmt"
	"time"

	"github.com/racewindow/racewindow/probes"
)

func droppedRequests(h *history) Ruling {
	inFlight, dropped := 0, 0
	for _, r := range h.Requests {
		if r.InFlight {
			if inFlight += r.Count; r.Answer == probes.Reset {
				dropped += r.Count
			}
		}
	}
	switch limit := *h.expect.DroppedRequests; {
	case dropped > limit:
		return broken(fmt.Sprintf("%d of %s in flight at the signal were never fully answered; the limit is %d",
			dropped, counted(inFlight, "request"), limit))
	case inFlight == 0:
		return idle("no request was in flight at the signal")
	}
	return kept
}

func keepsServing(h *history) Ruling {
	limit := *h.expect.KeepsServing
	ruling := idle("no request was served after the signal")
	for _, r := range h.Requests {
		switch after := max(0, r.First-h.signal.At); {
		case r.InFlight:
		case r.Answer == probes.Served:
			ruling = kept
		case after <= time.Duration(limit):
			return broken(fmt.Sprintf("a request sent %s after the signal was not served (%s); it must serve for %v", millis(after), r.Answer, limit))
		}
	}
	return ruling
}
