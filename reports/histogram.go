package reports

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/stats"
)

// histogram is the windows of all sides on one axis.
type histogram struct {
	edges       []float64 // one more than there are bins
	counts      [][]int   // by side
	logarithmic bool
}

// histogram returns nil if there is no window to show.
func (s *Summary) histogram(bins int) *histogram {
	const (
		shortest  = 0.001 // ms
		wideRatio = 30    // at which a linear axis would squash one side flat
	)
	low := math.Inf(1)
	high := 0.0
	for _, x := range s.sides() {
		if w := stats.Finite(x.side.windows); len(w) > 0 {
			low = min(low, max(w[0], shortest))
			high = max(high, w[len(w)-1])
		}
	}
	if high <= low || s.Points != nil {
		return nil
	}
	h := &histogram{logarithmic: high/low > wideRatio}
	for i := range bins + 1 {
		share := float64(i) / float64(bins)
		if h.logarithmic {
			h.edges = append(h.edges, low*math.Pow(high/low, share))
		} else {
			h.edges = append(h.edges, low+(high-low)*share)
		}
	}
	for _, x := range s.sides() {
		counts := make([]int, bins)
		for _, w := range stats.Finite(x.side.windows) {
			edge, _ := slices.BinarySearch(h.edges, w)
			counts[min(max(edge-1, 0), bins-1)]++
		}
		h.counts = append(h.counts, counts)
	}
	return h
}

func (h *histogram) tallest() int { return slices.Max(slices.Concat(h.counts...)) }

func (s *Summary) histogramLines() (lines []string) {
	const bins = 56
	h := s.histogram(bins)
	if h == nil {
		return nil
	}
	bars := []rune(" ▁▂▃▄▅▆▇█")
	for i, x := range s.sides() {
		var bar strings.Builder
		for _, n := range h.counts[i] {
			bar.WriteRune(bars[(n*(len(bars)-1)+h.tallest()-1)/h.tallest()])
		}
		label := x.side.Name
		if label == "" {
			label = "window"
		}
		lines = append(lines, fmt.Sprintf("%-7s│%s│", label, bar.String()))
	}
	middle := words.Figure(h.edges[bins/2])
	if h.logarithmic {
		middle += " (log scale)"
	}
	axis := fmt.Sprintf("%7s%-*s%-*s%9s", "",
		bins/2-3, words.Figure(h.edges[0]), bins/2-4, middle, words.Figure(h.edges[bins]))
	return append(lines, axis)
}
