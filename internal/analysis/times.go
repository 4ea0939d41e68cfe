package analysis

import (
	"maps"
	"math"
	"slices"

	"github.com/racewindow/racewindow/internal/analysis/stats"
)

// This file estimates from the times that were measured.

const (
	// starvedGap is the 99th-percentile gap between polls, in ms, at which timings deserve doubt.
	starvedGap = 3.0
	// They also do if the sentinel was read late in more than one trial in this many.
	lateEventOneIn = 20
)

// Window is the distribution of windows, in milliseconds. Missing sentinels
// rank above every measured window. A figure is nil where there is none: with
// too few trials, or where it falls among the missing.
type Window struct {
	N          int      `json:"n"`
	Missing    int      `json:"missing"`
	Min        *float64 `json:"min_ms"`
	Median     *float64 `json:"median_ms"`
	Max        *float64 `json:"max_ms"` // the longest measured
	MedianLow  *float64 `json:"median_low_ms,omitempty"`
	MedianHigh *float64 `json:"median_high_ms,omitempty"`
	P95        *float64 `json:"p95_ms,omitempty"`
	P99        *float64 `json:"p99_ms,omitempty"`
	Traced     bool     `json:"traced,omitempty"`
	Polled     int      `json:"polled,omitempty"` // windows known only to the millisecond
}

// PollGaps is the interval that the poll really achieved, in milliseconds.
type PollGaps struct {
	N       int     `json:"n"`
	Median  float64 `json:"median_ms"`
	P99     float64 `json:"p99_ms"`
	Max     float64 `json:"max_ms"`
	Starved bool    `json:"starved"`
}

func (s *Side) sumUpWindows() {
	slices.Sort(s.Windows)
	w, measured := &s.Window, stats.Finite(s.Windows)
	w.N, w.Missing = len(measured), len(s.Windows)-len(measured)
	if w.N == 0 {
		return
	}
	median, low, high := stats.Median(s.Windows)
	w.Min, w.Median, w.Max = figure(measured[0]), figure(median), figure(measured[w.N-1])
	if s.Sweep == nil {
		w.MedianLow, w.MedianHigh = figure(low), figure(high)
		w.P95, w.P99 = s.quantile(0.95), s.quantile(0.99)
	}
}

func (s *Side) quantile(q float64) *float64 {
	if value, enoughTrials := stats.Quantile(s.Windows, q); enoughTrials {
		return figure(value)
	}
	return nil
}

// figure returns nil for a time that falls among the missing.
func figure(ms float64) *float64 {
	if !stats.Measured(ms) {
		return nil
	}
	return new(rounded(ms))
}

// rounded keeps a time to a tenth of a microsecond.
func rounded(ms float64) float64 { return math.Round(ms*1e4) / 1e4 }

// medianAndMax returns nil for both if there is no time.
func medianAndMax(ms []float64) (median, longest *float64) {
	if len(ms) == 0 {
		return nil, nil
	}
	middle, _, _ := stats.Median(ms)
	return figure(middle), figure(slices.Max(ms))
}

// percentiles takes how often each time was measured, in µs, and returns ms.
func percentiles(counts map[int]int) (n int, median, p99, longest float64) {
	for _, count := range counts {
		n += count
	}
	shorter := 0
	for _, microseconds := range slices.Sorted(maps.Keys(counts)) {
		longest = float64(microseconds) / 1000
		if 2*shorter < n {
			median = longest
		}
		if 100*shorter < 99*n {
			p99 = longest
		}
		shorter += counts[microseconds]
	}
	return n, median, p99, longest
}

func (s *Side) sumUpPolls() {
	if n, median, p99, longest := percentiles(s.pollGaps); n > 0 {
		starved := p99 > starvedGap || s.LateEvents*lateEventOneIn > s.Trials
		s.Poll = &PollGaps{N: n, Median: median, P99: p99, Max: longest, Starved: starved}
	}
}
