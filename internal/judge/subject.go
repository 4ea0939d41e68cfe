package judge

import (
	"regexp"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/evidence"
)

// This file tells one way to break a rule from another. A subject must be the same whenever
// the same fault shows, or a case would not seem to replay.

const (
	afterPanic     = " after " // between a crash's ending and its panic
	longestMessage = 120       // in characters
)

var (
	number    = regexp.MustCompile(`0x[0-9a-fA-F]+|\b[0-9a-f]*\d[0-9a-f]*\b|\d+`)
	rustPlace = regexp.MustCompile(`thread '.*'( \(\d+\))? (panicked at .*)`)
)

// Gist is a text without its numbers, which differ from trial to trial.
func Gist(text string) string { return number.ReplaceAllString(text, "*") }

// CrashSubject is how a life ended that crashed, and in which panic, if that is known.
func CrashSubject(end probes.End) string {
	if message := panicMessage(end.PanicTrace); message != "" {
		return end.Exit.String() + afterPanic + clipped(message)
	}
	return end.Exit.String()
}

// clipped is the gist of a message's beginning.
func clipped(message string) string {
	gist := []rune(Gist(message))
	return string(gist[:min(len(gist), longestMessage)])
}

func panicMessage(trace []string) string {
	if len(trace) == 0 || strings.HasPrefix(trace[0], "goroutine ") { // its first line was not seen
		return ""
	}
	rust := rustPlace.FindStringSubmatch(trace[0]) // less the thread, which can be any of a pool
	switch {
	case rust == nil:
		return evidence.WithoutRecovery(strings.TrimSpace(trace[0]))
	case strings.HasSuffix(rust[2], ":") && len(trace) > 1:
		return rust[2] + " " + strings.TrimSpace(trace[1])
	default:
		return rust[2]
	}
}

// SameWay reports whether a subject of now is the one that was saved. An older case of a
// crash names no panic, and stands for any.
func SameWay(saved, now string) bool {
	return saved == now || saved != "" && strings.HasPrefix(now, saved+afterPanic)
}

// Shows reports whether a violation is of the way that was saved.
func (r Ruling) Shows(saved string) bool {
	return SameWay(saved, r.Subject) || slices.Contains(r.Aliases, saved)
}
