package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// This file says where in the program a trial's signal came.

const (
	linesAround = 3   // on each side of a place
	longestLine = 400 // in characters, as generated code can have a whole program on one
)

// Whereabouts is where a thread stood at a point. What is not known of it is left empty.
type Whereabouts struct {
	At     *Place         `json:"at,omitempty"`
	Stack  []probes.Frame `json:"stack,omitempty"`  // the innermost first
	Source *Excerpt       `json:"source,omitempty"` // the lines around At, if its file was stored
	// Caller is set if At is in a dependency. It is the nearest frame of the program's own, and
	// has only At and Source.
	Caller *Whereabouts `json:"caller,omitempty"`
}

// Place is the line of a point or, for a system call, that of the innermost frame which is the
// program's own. With no such frame, it is a dependency's.
type Place struct {
	probes.Location
	Origin probes.Origin `json:"origin,omitempty"`
	// Path is that of the file from the root of the repository, if it was found there.
	Path string `json:"path,omitempty"`
	// Module and Offset are the binary and the address in it, of code that has no known line.
	Module string `json:"module,omitempty"`
	Offset uint64 `json:"offset,omitempty"`
}

func (p Place) String() string {
	return probes.Frame{Location: p.Location, Module: p.Module, Offset: p.Offset}.String()
}

// Excerpt is some lines of a source file, as it was at the time of the run.
type Excerpt struct {
	First int      `json:"first_line"`
	Lines []string `json:"lines"` // each cut to 400 characters
}

func (x *side) whereabouts(t *probes.Trial) Whereabouts {
	if t.Trace().Hit == nil {
		return Whereabouts{}
	}
	stack := t.Trace().Stack
	at, known := analysis.At(t)
	if !known {
		return Whereabouts{Stack: stack}
	}
	if at.Origin == "" { // a line's stack may not have been read
		at.Origin = x.listed(t.Aim.Point).Origin
	}
	w := x.locate(at)
	w.Stack = stack
	if own := innermost(stack, probes.Own); at.Origin == probes.Dependency && own >= 0 {
		w.Caller = new(x.locate(stack[own]))
	}
	return w
}

func (x *side) locate(frame probes.Frame) Whereabouts {
	at := &Place{
		Location: frame.Location,
		Origin:   frame.Origin,
		Path:     x.Sources[frame.File].Path,
		Module:   frame.Module,
		Offset:   frame.Offset,
	}
	return Whereabouts{At: at, Source: x.excerpt(frame.Location, linesAround)}
}

// own returns the nearest place that is not a dependency's, or nil.
func (w Whereabouts) own() *Place {
	switch {
	case w.Caller != nil:
		return w.Caller.At
	case w.At != nil && w.At.Origin != probes.Dependency:
		return w.At
	default:
		return nil
	}
}

// excerpt returns nil unless a stored file has the line.
func (x *side) excerpt(at probes.Location, around int) *Excerpt {
	lines := x.Sources[at.File].Lines
	if at.Line < 1 || at.Line > len(lines) {
		return nil
	}
	e := &Excerpt{First: max(1, at.Line-around)}
	for _, line := range lines[e.First-1 : min(len(lines), at.Line+around)] {
		e.Lines = append(e.Lines, words.Clip(line, longestLine))
	}
	return e
}

func (w Whereabouts) listings() (all []listing) {
	const framesShown = 10
	if w.Source != nil {
		all = append(all, w.sourceListing("source"))
	}
	if w.Caller != nil && w.Caller.Source != nil {
		all = append(all, w.Caller.sourceListing("the program's own call"))
	}
	saysNoMore := len(w.Stack) == 1 && w.At != nil && w.Stack[0].Location == w.At.Location
	if len(w.Stack) > 0 && !saysNoMore {
		lines := stackLines(w.Stack, probes.Frame.String)
		all = append(all, listing{Title: "stack", Lines: lines, Brief: framesShown, Minor: true})
	}
	return all
}

func (w Whereabouts) sourceListing(title string) listing {
	return listing{
		Title:  title,
		Lines:  w.Source.numbered(w.At.Line),
		Marked: w.At.Line - w.Source.First + 1,
	}
}

// numbered draws the lines less their common indentation, and points at one.
func (e Excerpt) numbered(marked int) (lines []string) {
	var texts []string
	indent := longestLine
	for _, line := range e.Lines {
		text := expandTabs(line)
		texts = append(texts, text)
		if code := strings.TrimLeft(text, " "); code != "" {
			indent = min(indent, len(text)-len(code))
		}
	}
	digits := len(fmt.Sprint(e.First + len(texts) - 1))
	for i, text := range texts {
		number := e.First + i
		pointer := when(number == marked, ">")
		code := text[min(indent, len(text)):]
		lines = append(lines, fmt.Sprintf("%1s %*d │ %s", pointer, digits, number, code))
	}
	return lines
}

func expandTabs(line string) string { return strings.ReplaceAll(line, "\t", "    ") }

func isProgram(f probes.Frame) bool { return f.Origin != probes.Standard }

// stackLines folds each run of the language's own frames into its outermost, which is the
// one that the program called. A stack that has no others is left whole.
func stackLines(stack []probes.Frame, describe func(probes.Frame) string) (lines []string) {
	folds := slices.ContainsFunc(stack, isProgram)
	within := 0
	for i, frame := range stack {
		runGoesOn := !isProgram(frame) && i+1 < len(stack) && !isProgram(stack[i+1])
		if folds && runGoesOn {
			within++
			continue
		}
		hidden := when(within > 0, fmt.Sprintf(" (and %d within it)", within))
		lines = append(lines, describe(frame)+hidden)
		within = 0
	}
	return lines
}
