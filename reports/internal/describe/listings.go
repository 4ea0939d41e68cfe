package describe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/reports/internal/summary"
)

// This file lists source, stacks and traces.

func (x side) placeListings(w analysis.Whereabouts) (all []summary.Listing) {
	const framesShown = 10
	if w.Source != nil {
		all = append(all, sourceListing(w, "source"))
	}
	if w.Caller != nil && w.Caller.Source != nil {
		all = append(all, sourceListing(*w.Caller, "the program's own call"))
	}
	if w.Handler != nil && w.Handler.Source != nil {
		all = append(all, sourceListing(*w.Handler, "the handler"))
	}
	saysNoMore := len(w.Stack) == 1 && w.At != nil && w.Stack[0].Location == w.At.Location
	if lacks := w.StackProblem != ""; lacks || len(w.Stack) > 0 && !saysNoMore {
		lines := append(unseenLines(w.StackProblem), stackLines(w.Stack, probes.Frame.String)...)
		all = append(all, summary.Listing{Title: "stack", Lines: lines, Brief: framesShown, Minor: !lacks})
	}
	if len(w.Others) > 0 {
		all = append(all, summary.Listing{Title: "the other threads, just then", Lines: x.blockedLines(w.Others), Brief: framesShown, Minor: true})
	}
	return all
}

// unseenLines gives each reason why stacks are missing a line, since long ones are cut.
func unseenLines(problems string) (lines []string) {
	for problem := range strings.SplitSeq(problems, "; ") {
		if problem != "" {
			lines = append(lines, "Not all was seen: "+problem+".")
		}
	}
	return lines
}

func sourceListing(w analysis.Whereabouts, title string) summary.Listing {
	return summary.Listing{
		Title:  title,
		Lines:  numbered(w.Source, w.At.Line),
		Marked: w.At.Line - w.Source.First + 1,
	}
}

// numbered draws the lines less their common indentation, and points at one.
func numbered(e *analysis.Excerpt, marked int) (lines []string) {
	var texts []string
	indent := analysis.LongestLine
	for _, line := range e.Lines {
		text := layout.ExpandTabs(line)
		texts = append(texts, text)
		if code := strings.TrimLeft(text, " "); code != "" {
			indent = min(indent, len(text)-len(code))
		}
	}
	digits := len(fmt.Sprint(e.First + len(texts) - 1))
	for i, text := range texts {
		number := e.First + i
		pointer := layout.If(number == marked, ">")
		code := text[min(indent, len(text)):]
		lines = append(lines, fmt.Sprintf("%1s %*d │ %s", pointer, digits, number, code))
	}
	return lines
}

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
		hidden := layout.If(within > 0, fmt.Sprintf(" (and %d within it)", within))
		lines = append(lines, describe(frame)+hidden)
		within = 0
	}
	return lines
}

// under heads some lines with the name of their program, which as the user's text no title may have.
func under(whose *analysis.Whose, lines []string) []string {
	if whose.Program == "" {
		return lines
	}
	return append([]string{layout.If(whose.Life > 0, "the second life of ") + whose.Program + ":"}, lines...)
}

func (x side) hangListings(p analysis.Postmortem) (all []summary.Listing) {
	add := func(title string, lines []string, brief int, minor bool) {
		if len(lines) > 0 {
			all = append(all, summary.Listing{Title: title, Lines: under(p.Hung, lines), Brief: brief, Minor: minor})
		}
	}
	const (
		linesShown = 30
		dumpShown  = 20
	)
	stood := append(unseenLines(p.BlockedProblem), x.blockedLines(p.Blocked)...)
	if p.BlockedOmitted > 0 {
		stood = append(stood, fmt.Sprintf("%d more %s not recorded.", p.BlockedOmitted, words.Were(p.BlockedOmitted)))
	}
	add("where it stood just before the KILL", stood, linesShown, false)
	// A JVM names a deadlock after all its threads, where a brief listing would lose it.
	threads := p.ThreadDump
	isDeadlock := func(line string) bool { return strings.HasPrefix(line, "Found one Java-level deadlock") }
	if i := slices.IndexFunc(threads, isDeadlock); i >= 0 {
		add("the deadlock that the JVM found", threads[i:], linesShown, false)
		threads = threads[:i]
	}
	add("the JVM's thread dump", threads, dumpShown, true)
	return all
}

func (x side) blockedLines(all []probes.Blocked) (lines []string) {
	for _, b := range all {
		heading := words.Count(b.Count, string(b.Kind))
		heading += layout.If(b.Name != "", layout.If(b.Count > 1, " like")+fmt.Sprintf(" %q", b.Name))
		heading += layout.If(b.PID != 0, fmt.Sprintf(" of pid %d (%s)", b.PID, b.Process))
		lines = append(lines, heading+layout.If(b.State != "", ": "+b.State))
		if b.WaitsFor != "" {
			lines = append(lines, "  waits for "+b.WaitsFor+layout.If(b.HeldBy != "", fmt.Sprintf(", which %q holds", b.HeldBy)))
		}
		if len(b.Holds) > 0 {
			lines = append(lines, "  holds "+strings.Join(b.Holds, ", "))
		}
		if len(b.Stack) == 0 && b.Kind.IsHandle() { // no line of the program's has made it
			continue
		}
		for _, frame := range x.blockedFrames(b.Stack) {
			lines = append(lines, "  "+frame)
		}
	}
	return lines
}

// blockedFrames keeps a stack short, as there are many, and quotes the program's own line in it.
func (x side) blockedFrames(stack []probes.Frame) []string {
	const (
		framesShown = 6
		idleShown   = 2 // of a stack with none of the program's code
	)
	if len(stack) == 0 {
		return []string{"its stack could not be read"}
	}
	own := analysis.Innermost(stack, probes.Own)
	lines := stackLines(stack, func(f probes.Frame) string {
		if source := x.Excerpt(f.Location, 0); source != nil && own >= 0 && f == stack[own] {
			return fmt.Sprintf("%v │ %s", f, strings.TrimSpace(source.Lines[0]))
		}
		return f.String()
	})
	shown := framesShown
	if own >= 0 { // a dependency's frames must not crowd it out
		shown = max(shown, len(stackLines(stack[:own+1], probes.Frame.String)))
	} else if !slices.ContainsFunc(stack, isProgram) {
		shown = idleShown
	}
	if more := len(lines) - shown; more > 1 {
		return append(lines[:shown], fmt.Sprintf("… %d more", more))
	}
	return lines
}

func panicListings(p analysis.Postmortem) []summary.Listing {
	const linesShown = 16
	if len(p.PanicTrace) == 0 {
		return nil
	}
	title := "its panic"
	if p.Threw {
		title = "what it reported"
	}
	return []summary.Listing{{Title: title, Lines: under(p.Panicked, p.PanicTrace), Brief: linesShown}}
}

// withoutTrace returns a trial whose output has only the first line of its panic, for a timeline
// that stands below the whole trace.
func withoutTrace(t analysis.Judged) analysis.Judged {
	panicked := analysis.Panicked(t)
	if panicked == nil {
		return t
	}
	trial := *t.Trial
	trial.Programs = slices.Clone(t.Programs)
	program := trial.Program(panicked.Program)
	program.Lives = slices.Clone(program.Lives)
	life := &program.Lives[panicked.Number]
	life.Output = nil
	rest := panicked.PanicTrace
	for _, line := range panicked.Output {
		isNext := len(rest) > 0 && line.Text == rest[0]
		if !isNext || len(rest) == len(panicked.PanicTrace) {
			life.Output = append(life.Output, line)
		}
		if isNext {
			rest = rest[1:]
		}
	}
	t.Trial = &trial
	return t
}

// historyListings shows what was seen of the ids that a violation names.
func historyListings(violation judge.Ruling) []summary.Listing {
	const linesShown = 16
	if len(violation.Histories) == 0 {
		return nil
	}
	return []summary.Listing{{Title: string(violation.Rule) + ", id by id", Lines: violation.Histories, Brief: linesShown}}
}
