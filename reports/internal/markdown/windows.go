package markdown

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/reports/internal/summary"
)

// windowChart plots the windows; GitHub renders neither inline SVG nor data: images.
func windowChart(s *summary.Summary) string {
	const bins = 12
	h := s.Exhibits.Histogram
	if h == nil {
		return ""
	}
	title, palette := "Windows", "#2f7ed8"
	if len(h.Counts) == 2 {
		title, palette = "Windows: before (orange bars) and after (blue line)", "#e8833a, #2f7ed8"
	}
	counts, tallest := h.Merged(bins)
	lines := []string{
		`%%{init: {"xyChart": {"height": 280}, "themeVariables": {"xyChart": {"plotColorPalette": "` + palette + `"}}}}%%`,
		"xychart-beta",
		fmt.Sprintf("  title %q", title),
		fmt.Sprintf(`  x-axis "window, up to (ms)" [%s]`, strings.Join(distinctLabels(h.Edges(bins)[1:]), ", ")),
		fmt.Sprintf(`  y-axis "trials" 0 --> %d`, tallest),
	}
	for i, shape := range []string{"bar", "line"}[:len(counts)] {
		lines = append(lines, "  "+shape+" "+strings.ReplaceAll(fmt.Sprint(counts[i]), " ", ", "))
	}
	return mermaidBlock(lines)
}

// distinctLabels gives rising values the digits that tell them apart, since Mermaid
// takes equal labels for one category.
func distinctLabels(values []float64) (labels []string) {
	const mostDigits = 9
	for digits := 1; digits <= mostDigits; digits++ {
		labels = nil
		for _, value := range values {
			labels = append(labels, fmt.Sprintf(`"%.*f"`, digits, value))
		}
		if len(slices.Compact(slices.Clone(labels))) == len(labels) {
			break
		}
	}
	return labels
}
