package diagnose

import (
	"fmt"
	"slices"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// This file explains evidence that comes later than what it stands for.

func outputBuffered(v *judge.Survey) (found []scenarios.Diagnosis) {
	for _, e := range v.Model.Evidence {
		how := v.Buffering(e)
		if how == "" {
			continue
		}
		next := "Have the target flush each line, as with python -u or stdbuf -oL. " +
			"Or set target.tty: true, under which an orphan can go unseen."
		if e.InLog() {
			next = "Have the target flush each line of that file, or watch other evidence."
		}
		conclusion := "The target buffers its output, so the " +
			"line's time is that of the flush, and gives no window and no late starts."
		if v.BufferingMayBeChance(e) {
			conclusion = "That may be chance, as too few of the trials that tested it had the line. " +
				"Its time may be that of a flush, so it gives no window and no late starts."
			next += " If it does flush, give stop.delay a range in which the line always comes."
		}
		found = append(found, scenarios.Diagnosis{
			Code:    "output-buffered",
			Message: fmt.Sprintf("The line that %s watches %s. %s", e.Key, how, conclusion),
			Next:    next,
		})
	}
	return found
}

func markerLags(v *judge.Survey) []scenarios.Diagnosis {
	if !v.StartedAfterSentinel || v.Diagnostic == nil || v.Model.DatedByFork {
		return nil
	}
	byFork := v.Model
	byFork.DatedByFork = true
	h := byFork.Read(v.Diagnostic)
	notItsOwn := func(start probes.Event) bool { return start.Fork == nil || start.Place != *start.Fork }
	ownMarkers := len(h.DatedStarts) > 0 && !slices.ContainsFunc(h.DatedStarts, notItsOwn)
	if !ownMarkers || h.Sentinel == nil || len(h.AfterSentinel.Sure) > 0 {
		return nil
	}
	return []scenarios.Diagnosis{{
		Code: "marker-lags",
		Message: "Start markers came after the sentinel, but each worker writes its own marker, some " +
			"time after its fork. In a traced trial every worker was forked before the sentinel, and " +
			"waited for nothing on its way to the marker. The markers may only be lagging.",
		Next: "Set workers.dated_by: fork, which dates each start by its fork " +
			"and so tells a lag from a race.",
	}}
}
