package judge

import (
	"time"

	"github.com/racewindow/racewindow/probes"
)

// A line that sat in a buffer has the time of the flush. This file says of each piece of line
// evidence whether it did.

// The ways in which a buffer shows, as they complete "The line that is watched …".
const (
	cameInBurst  = "came only in one burst at exit"
	cameInBlocks = "came in blocks of 4 or 8 KiB"
	cameAtExit   = "came only at exit, and on a terminal comes long before"
	cameTogether = "is written together with other lines, and on a terminal is not"
	cameLater    = "is written only after steps that on a terminal it comes before"
	someDied     = "comes more often on a terminal: the last ones die in the buffer"
	diedInBuffer = "died in the buffer: it shows only on a terminal"
)

// Unsettled returns the keys of the evidence of which it is not known whether it was buffered.
func (v *Survey) Unsettled() (keys []string) {
	for _, e := range v.Model.Evidence {
		s := v.sightings[e.Name]
		onTerminalOnce := v.pairs == 0 && v.Diagnostic != nil
		untried := v.needsPairs(e) && len(s.pairs) == 0 && !onTerminalOnce
		if (untried || e.InLog() && e.Name != probes.Ready) && s.seen > 0 && v.Buffering(e) == "" {
			keys = append(keys, e.Key)
		}
	}
	return keys
}

// Buffering says how line evidence was kept in a buffer, if it was.
func (v *Survey) Buffering(e Evidence) string {
	switch s := v.sightings[e.Name]; {
	case !e.Traits().Lines, e.InOutput() && v.Model.OnTerminal:
		return ""
	case e.InLog():
		return v.bufferingOfLog(e)
	case v.needsPairs(e) && v.pairs > 0:
		return s.differences()
	default:
		return v.bufferingWithoutPairs(e)
	}
}

// BufferingMayBeChance reports whether what [Survey.Buffering] says rests on too few pairs.
func (v *Survey) BufferingMayBeChance(e Evidence) bool {
	return v.needsPairs(e) && v.pairs > 0 && v.sightings[e.Name].tellingPairs() < agreeingPairs
}

// bufferingOfLog goes by the writes that the diagnostic trial saw, as a file cannot be
// tried on a terminal.
func (v *Survey) bufferingOfLog(e Evidence) string {
	const smallBuffer, largeBuffer = 4000, 8000
	if v.Diagnostic == nil {
		return ""
	}
	line, seen := v.Diagnostic.First(e.Name)
	lines := v.Diagnostic.Streams[line.Stream].Lines
	writes, size := v.writesTo(func(path string) bool { return path == line.Stream })
	full := size / int64(max(writes-1, 1)) // about, as the last write is of what was left
	inBlocks := writes > 1 && full >= largeBuffer || writes > 2 && full >= smallBuffer
	switch {
	case !seen:
		return ""
	case v.Activity().Carriers[e.Name].Block, inBlocks && lines > 4*writes:
		return cameInBlocks
	case v.sightings[e.Name].alwaysLast() && writes == 1 && lines > 1:
		return cameInBurst
	}
	return ""
}

// bufferingWithoutPairs is for a ready line, for a run that could not be traced or has not
// got to its pairs, and for one that was stored without any. Where there is a diagnostic
// trial, that had a terminal.
func (v *Survey) bufferingWithoutPairs(e Evidence) string {
	const muchEarlier = 20 * time.Millisecond
	s := v.sightings[e.Name]
	switch {
	case s.inBlocks:
		return cameInBlocks
	case v.Diagnostic == nil && s.alwaysLast() && s.inBurst > 0:
		return cameInBurst
	case v.Diagnostic == nil:
		return ""
	}
	line, seen := v.Diagnostic.First(e.Name)
	lines := v.Diagnostic.Streams[line.Stream].Lines
	writes, _ := v.writesTo(func(path string) bool { return path == line.Stream || isStandardStream(path) })
	end, _ := v.Diagnostic.First(probes.Exited)
	switch {
	case seen && s.seen == 0 && s.missed > 0:
		return diedInBuffer
	case !seen || !s.alwaysLast():
		return ""
	case s.inBurst > 0 && writes >= lines: // on a terminal it writes line by line
		return cameInBurst
	case end.At-line.At > muchEarlier+10*s.beforeExit:
		return cameAtExit
	}
	return ""
}

// alwaysLast reports whether the line, whenever it came, was in its stream's last read.
func (s *sightings) alwaysLast() bool { return s.seen > 0 && s.inLastWrite == s.seen }

func (v *Survey) writesTo(isStream func(path string) bool) (writes int, size int64) {
	for _, touch := range v.Activity().Touches {
		if touch.Action == probes.Wrote && isStream(touch.Path) {
			writes += touch.Count
			size += touch.Bytes
		}
	}
	return writes, size
}
