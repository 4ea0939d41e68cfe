// Package words puts times, counts and lists into the words of a report, so
// that every message says them alike.
package words

import (
	"fmt"
	"strings"
	"time"
)

// Milliseconds converts a duration to the unit of all reports.
func Milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// Duration words a measured time, finely enough to stand beside its limit.
func Duration(d time.Duration) string { return fine(Milliseconds(d)) }

// Figure words a time in milliseconds for a table, where three digits tell enough.
func Figure(ms float64) string {
	if ms >= 100 && ms < 1000 {
		return fmt.Sprintf("%.0f ms", ms)
	}
	return fine(ms)
}

func fine(ms float64) string {
	if ms >= 1000 {
		return fmt.Sprintf("%.2f s", ms/1000)
	}
	return fmt.Sprintf("%.2f ms", ms)
}

// Count puts a number before a noun whose plural ends in s: "1 trial", "2 trials".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Of words a part of a count: "1 of 1 trial", "0 of 2 trials".
func Of(part, whole int, noun string) string {
	return fmt.Sprintf("%d of %s", part, Count(whole, noun))
}

// Were returns the form of that verb for so many.
func Were(n int) string {
	if n == 1 {
		return "was"
	}
	return "were"
}

// Some lists the first few of many items, and counts the rest.
func Some(items []string) string { return SomeOf(items, len(items)) }

// SomeOf is [Some] for items that are only the first of a total.
func SomeOf(items []string, total int) string {
	const mostShown = 4
	shown := items[:min(len(items), mostShown)]
	if total > len(shown) {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), total-len(shown))
	}
	return strings.Join(shown, ", ")
}

// All lists one item or more, and leaves none out.
func All(items []string) string {
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}
