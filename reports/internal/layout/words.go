// Package layout arranges a summary into the tables and sections that several formats share.
package layout

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/scenarios"
)

// none stands in a cell that has no figure.
const none = "–"

// If returns a text that is only sometimes said, or else nothing.
func If(shown bool, text string) string {
	if shown {
		return text
	}
	return ""
}

func unlessZero(n int) string { return If(n > 0, fmt.Sprint(n)) }

// Optional words a time that there may be no figure for.
func Optional(ms *float64) string {
	if ms == nil {
		return none
	}
	return words.Figure(*ms)
}

// Median words that of some windows.
func Median(w analysis.Window) string {
	if w.Median == nil && w.Missing > 0 {
		return "missing"
	}
	return Optional(w.Median)
}

// Percent words a share.
func Percent(share float64) string {
	if share > 0 && share < 0.001 {
		return fmt.Sprintf("%.2g%%", 100*share)
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

// CommonestFirst words counts, as in "exit status 0 ×97, death by TERM ×3".
func CommonestFirst[K cmp.Ordered](counts map[K]int) string {
	var parts []string
	for _, key := range ByCount(counts) {
		parts = append(parts, fmt.Sprintf("%v ×%d", key, counts[key]))
	}
	return words.Some(parts)
}

// ByCount returns the keys, that of the highest count first.
func ByCount[K cmp.Ordered](counts map[K]int) []K {
	return slices.SortedFunc(maps.Keys(counts), func(a, b K) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b))
	})
}

// On completes a sentence with the side that it is about, if there are two.
func On(side string) string { return If(side != "", " on the "+side+" side") }

// Prefix begins a line with the side that it is about, if there are two.
func Prefix(side string) string { return If(side != "", side+": ") }

// Headline splits off the first word of a summary's, for a report to stress it.
func Headline(s *summary.Summary) (word, rest string) {
	word, rest, _ = strings.Cut(s.Headline, ":")
	return word, rest
}

// Tone returns the verdict whose colour the headline has.
func Tone(s *summary.Summary) scenarios.Verdict {
	switch {
	case s.ExitCode() == 1:
		return scenarios.Violated
	case s.Change == store.Unproven || s.Change == store.Regressed:
		return scenarios.Inconclusive
	}
	return s.Verdict
}

// Fact is a named line of text.
type Fact struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

// Scope says what was proved, for the formats that have no room for sections.
func Scope(s *summary.Summary) []Fact {
	return []Fact{
		{"tested", words.OneLine(s.Tested)},
		{"endings", CommonestFirst(s.Endings)},
		{"not_covered", words.OneLine(strings.Join(gapLines(s), " | "))},
	}
}

// commonWord matches the words with which our sentences begin. Any other may be a name, which keeps its case.
var commonWord = regexp.MustCompile(`^(the|an?|it|its|no|none|not|nothing|this|there|before|after|while|with|on|if|requests|left|every|each|some|all|only|port|use|when) `)

// Sentence makes one of a clause.
func Sentence(clause string) string {
	if commonWord.MatchString(clause) {
		clause = strings.ToUpper(clause[:1]) + clause[1:]
	}
	return strings.TrimSuffix(clause, ".") + "."
}
