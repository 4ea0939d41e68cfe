package judge

import (
	"fmt"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// Histories words what was seen of the first few ids, a line for each thing.
func (h *History) Histories(items []probes.Item) (lines []string) {
	const mostTold = 4
	for _, item := range items[:min(len(items), mostTold)] {
		lines = append(lines, "id "+item.ID+":")
		for _, note := range item.History {
			when := ""
			if note.At != nil {
				when = fmt.Sprintf("%+.3f ms", words.Milliseconds(*note.At-h.Signal.At))
			}
			text := note.Text
			if note.Life > 0 {
				text += " (second life)"
			}
			lines = append(lines, fmt.Sprintf("%14s  %s", when, text))
		}
	}
	return lines
}
