package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// This file explains evidence that comes later than what it stands for.

// The ways in which a buffer shows, as they complete "The line that is watched …".
const (
	cameInBurst  = "came only in one burst at exit"
	cameInBlocks = "came in blocks of 4 or 8 KiB"
	cameAtExit   = "came only at exit, and on a terminal comes long before"
	diedInBuffer = "died in the buffer: it shows only on a terminal"
)

// buffering says how line evidence was kept in a buffer, if it was.
func (v *Survey) buffering(e Evidence) string {
	s := v.sightings[e.Name]
	switch {
	case !e.Traits().Lines, e.InOutput() && v.model.OnTerminal:
		return ""
	case s.inBlocks:
		return cameInBlocks
	case v.diagnostic == nil && e.InOutput() && s.alwaysLast() && s.inBurst > 0:
		return cameInBurst
	case v.diagnostic == nil:
		return ""
	}
	line, seen := v.diagnostic.First(e.Name)
	switch {
	case !seen:
		return ""
	case e.InLog():
		return v.bufferingOfLog(s, line)
	default:
		return v.bufferingOfOutput(s, line)
	}
}

// alwaysLast reports whether the line, whenever it came, was in its stream's last write.
func (s *sightings) alwaysLast() bool { return s.seen > 0 && s.inLastWrite == s.seen }

// bufferingOfLog goes by the writes that the diagnostic trial saw.
func (v *Survey) bufferingOfLog(s *sightings, line probes.Event) string {
	const halfABuffer = 2000
	lines := v.diagnostic.Streams[line.Stream].Lines
	writes, size := v.writesTo(func(path string) bool { return path == line.Stream })
	switch {
	case writes > 0 && size/int64(writes) >= halfABuffer && lines > 4*writes:
		return cameInBlocks
	case s.alwaysLast() && writes == 1 && lines > 1:
		return cameInBurst
	}
	return ""
}

// bufferingOfOutput sets the trials beside the diagnostic one, which had a terminal.
func (v *Survey) bufferingOfOutput(s *sightings, line probes.Event) string {
	const muchEarlier = 20 * time.Millisecond
	lines := v.diagnostic.Streams[line.Stream].Lines
	writes, _ := v.writesTo(func(path string) bool { return path == line.Stream || isStandardStream(path) })
	end, _ := v.diagnostic.First(probes.Exited)
	switch {
	case s.seen == 0 && s.missed > 0:
		return diedInBuffer
	case !s.alwaysLast():
		return ""
	case s.inBurst > 0 && writes >= lines: // on a terminal it writes line by line
		return cameInBurst
	case end.At-line.At > muchEarlier+10*s.beforeExit:
		return cameAtExit
	}
	return ""
}

func (v *Survey) writesTo(isStream func(path string) bool) (writes int, size int64) {
	for _, touch := range v.activity().Touches {
		if touch.Action == probes.Wrote && isStream(touch.Path) {
			writes += touch.Count
			size += touch.Bytes
		}
	}
	return writes, size
}

func outputBuffered(v *Survey) (found []Diagnosis) {
	for _, e := range v.model.Evidence {
		how := v.buffering(e)
		if how == "" {
			continue
		}
		next := "Set target.tty: true, or have the target flush each line."
		if e.InLog() {
			next = "Have the target flush each line of that file, or watch other evidence."
		}
		found = append(found, Diagnosis{
			Code: "output-buffered",
			Message: fmt.Sprintf("The line that %s watches %s. The target buffers its output, so the "+
				"line's time is that of the flush, and gives no window and no late starts.", e.Key, how),
			Next: next,
		})
	}
	return found
}

func markerLags(v *Survey) []Diagnosis {
	if !v.startedAfterSentinel || v.diagnostic == nil || v.model.DatedByFork {
		return nil
	}
	byFork := v.model
	byFork.DatedByFork = true
	h := byFork.read(v.diagnostic, nil)
	notItsOwn := func(start probes.Event) bool { return start.Fork == nil || start.Place != *start.Fork }
	ownMarkers := len(h.Starts) > 0 && !slices.ContainsFunc(h.Starts, notItsOwn)
	if !ownMarkers || h.Sentinel == nil || len(h.AfterSentinel) > 0 {
		return nil
	}
	return []Diagnosis{{
		Code: "marker-lags",
		Message: "Start markers came after the sentinel, but each worker writes its own marker, some " +
			"time after its fork, and in a traced trial every worker was forked before the sentinel. " +
			"The markers may only be lagging.",
		Next: "Set workers.dated_by: fork, which dates each start by its fork " +
			"and so tells a lag from a race.",
	}}
}
