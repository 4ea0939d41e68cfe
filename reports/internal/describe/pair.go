package describe

import (
	"fmt"
	"path"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/summary"
)

// pairListings draws the two threads of a pair side by side, in the order that breaks.
func (x side) pairListings(t *probes.Trial, w analysis.Whereabouts) []summary.Listing {
	const width, partnerFrames = 46, 4
	if w.Partner == nil || w.At == nil {
		return nil
	}
	var lines []string
	row := func(number, left, right string) {
		left, right = words.Clip(words.OneLine(left), width), words.Clip(words.OneLine(right), width)
		lines = append(lines, strings.TrimRight(fmt.Sprintf("%-2s %-*s │ %s", number, width, left, right), " "))
	}
	step := 0
	add := func(isFirst bool, texts ...string) {
		step++
		number := fmt.Sprint(step)
		for _, text := range texts {
			if isFirst {
				row(number, text, "")
			} else {
				row(number, "", text)
			}
			number = ""
		}
	}
	row("", shortName(w.At.Function), shortName(w.Partner.At.Function))
	early := t.Trace().Hit.Partner.Early
	if early {
		add(false, stopsBefore(*w.Partner)...)
	}
	add(true, stopsBefore(w)...)
	if t.Aim.Phase == probes.Running {
		add(false, x.request()+" comes")
	}
	if !early {
		add(false, stopsBefore(*w.Partner)...)
	}
	add(true, "goes on")
	add(false, "goes on, once the first is done or blocked")
	stack := summary.Listing{Title: "the second thread's stack", Lines: stackLines(w.Partner.Stack, probes.Frame.String), Brief: partnerFrames, Minor: true}
	return []summary.Listing{{Title: "the two threads, in the order that breaks", Lines: lines}, stack}[:min(2, 1+len(stack.Lines))]
}

// stopsBefore has the line before it too, which the thread has mostly just run.
func stopsBefore(w analysis.Whereabouts) []string {
	lines := []string{fmt.Sprintf("stops before %s:%d", path.Base(w.At.File), w.At.Line)}
	if e := w.Source; e != nil {
		at := w.At.Line - e.First
		from := max(0, at-1)
		lines = append(lines, numbered(&analysis.Excerpt{First: e.First + from, Lines: e.Lines[from : at+1]}, w.At.Line)...)
	}
	return lines
}

// shortName leaves out the folders of a Go function's package.
func shortName(function string) string { return function[strings.LastIndexByte(function, '/')+1:] }
