package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// This file shows where a target hung, and how it panicked.

// Postmortem is what is known of a target that had to be killed, or that panicked.
type Postmortem struct {
	// Blocked is where its threads or goroutines stood just before the KILL. Those that stood
	// in the same place are one entry, and those in the program's own code come first.
	Blocked        []probes.Blocked `json:"blocked,omitempty"`
	BlockedOmitted int              `json:"blocked_omitted,omitempty"` // further ones
	BlockedProblem string           `json:"blocked_problem,omitempty"` // why any could not be read
	ThreadDump     []string         `json:"thread_dump,omitempty"`     // as a JVM printed it
	PanicTrace     []string         `json:"panic_trace,omitempty"`     // its first lines
	// Hung and Panicked say whose those are, unless that is the first life of a lone target.
	Hung     Whose `json:"hung,omitzero"`
	Panicked Whose `json:"panicked,omitzero"`
}

// Whose names one life of one program.
type Whose struct {
	Program string `json:"program,omitempty"`
	Life    int    `json:"life,omitempty"` // 0 for the first
}

// heading begins a listing. It has the user's text, which a title may not.
func (w Whose) heading() []string {
	if w.Program == "" {
		return nil
	}
	return []string{when(w.Life > 0, "the second life of ") + w.Program + ":"}
}

// postmortem takes a trial that may have hung and one that may have panicked. Either can be nil.
func postmortem(hung, panicked *analysis.Judged) (p Postmortem) {
	if life := lifeIn(hung, analysis.Hung); life != nil {
		p.Hung = Whose{life.Program, life.Number}
		p.Blocked = ownFirst(life.Hang.Blocked)
		p.BlockedOmitted = life.Hang.Omitted
		p.BlockedProblem = life.Hang.Problem
		p.ThreadDump = life.Hang.Dump
	}
	if life := lifeIn(panicked, analysis.Panicked); life != nil {
		p.Panicked = Whose{life.Program, life.Number}
		p.PanicTrace = life.PanicTrace
	}
	return p
}

func lifeIn(t *analysis.Judged, find func(*probes.Trial) *analysis.Life) *analysis.Life {
	if t == nil {
		return nil
	}
	return find(t.Trial)
}

func ownFirst(all []probes.Blocked) []probes.Blocked {
	distance := func(b probes.Blocked) int {
		origins := []probes.Origin{probes.Own, probes.Dependency}
		for i, origin := range origins {
			if innermost(b.Stack, origin) >= 0 {
				return i
			}
		}
		return len(origins)
	}
	return slices.SortedStableFunc(slices.Values(all), func(a, b probes.Blocked) int {
		return distance(a) - distance(b)
	})
}

// innermost returns the index of the first frame of an origin, or -1.
func innermost(stack []probes.Frame, origin probes.Origin) int {
	return slices.IndexFunc(stack, func(f probes.Frame) bool { return f.Origin == origin })
}

func (x *side) hangListings(p Postmortem) (all []listing) {
	const (
		blockedShown  = 30 // lines
		deadlockShown = 30
		dumpShown     = 20
	)
	if lines := x.blockedLines(p); len(lines) > 0 {
		all = append(all, listing{
			Title: "where it stood just before the KILL",
			Lines: append(p.Hung.heading(), lines...),
			Brief: blockedShown,
		})
	}
	// A JVM names a deadlock after all its threads, where a brief listing would lose it.
	isDeadlock := func(line string) bool {
		return strings.HasPrefix(line, "Found one Java-level deadlock")
	}
	threads := p.ThreadDump
	if i := slices.IndexFunc(threads, isDeadlock); i >= 0 {
		all = append(all, listing{
			Title: "the deadlock that the JVM found",
			Lines: append(p.Hung.heading(), threads[i:]...),
			Brief: deadlockShown,
		})
		threads = threads[:i]
	}
	if len(threads) > 0 {
		all = append(all, listing{
			Title: "the JVM's thread dump",
			Lines: append(p.Hung.heading(), threads...),
			Brief: dumpShown,
			Minor: true,
		})
	}
	return all
}

func (x *side) blockedLines(p Postmortem) (lines []string) {
	if p.BlockedProblem != "" {
		lines = append(lines, "Not all was seen: "+p.BlockedProblem+".")
	}
	for _, b := range p.Blocked {
		strands := words.Count(b.Count, string(b.Kind))
		heading := fmt.Sprintf("%s of pid %d (%s)", strands, b.PID, b.Process)
		lines = append(lines, heading+when(b.State != "", ": "+b.State))
		for _, frame := range x.blockedFrames(b.Stack) {
			lines = append(lines, "  "+frame)
		}
	}
	if p.BlockedOmitted > 0 {
		lines = append(lines, fmt.Sprintf("%d more %s not recorded.", p.BlockedOmitted, words.Were(p.BlockedOmitted)))
	}
	return lines
}

// blockedFrames keeps a stack short, as there are many, and quotes the program's own line in it.
func (x *side) blockedFrames(stack []probes.Frame) []string {
	const (
		framesShown = 6
		idleShown   = 2 // of a stack with none of the program's code
	)
	if len(stack) == 0 {
		return []string{"its stack could not be read"}
	}
	own := innermost(stack, probes.Own)
	lines := stackLines(stack, func(f probes.Frame) string {
		if source := x.excerpt(f.Location, 0); source != nil && own >= 0 && f == stack[own] {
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

func (p Postmortem) panicListings() []listing {
	const linesShown = 16
	if len(p.PanicTrace) == 0 {
		return nil
	}
	return []listing{{Title: "its panic", Lines: append(p.Panicked.heading(), p.PanicTrace...), Brief: linesShown}}
}

// withoutTrace returns a trial whose output has only the first line of its panic, for a timeline
// that stands below the whole trace.
func withoutTrace(t analysis.Judged) analysis.Judged {
	panicked := analysis.Panicked(t.Trial)
	if panicked == nil {
		return t
	}
	trial := *t.Trial
	trial.Programs = slices.Clone(t.Programs)
	program := trial.Program(panicked.Program)
	program.Lives = slices.Clone(program.Lives)
	life := &program.Lives[panicked.Number]
	life.Output = nil
	rest := life.PanicTrace
	for _, line := range panicked.Output {
		isNext := len(rest) > 0 && line.Text == rest[0]
		if !isNext || len(rest) == len(life.PanicTrace) {
			life.Output = append(life.Output, line)
		}
		if isNext {
			rest = rest[1:]
		}
	}
	t.Trial = &trial
	return t
}

// postmortemSections shows a hang and a panic, unless a finding does.
func (s *Summary) postmortemSections() (all []section) {
	hung := func(f Finding) bool { return analysis.Hung(f.example.Trial) != nil }
	listings := s.side.hangListings(s.Postmortem)
	if len(listings) > 0 && !slices.ContainsFunc(s.Findings, hung) {
		title := fmt.Sprintf("where trial %d hung", s.side.Hung.Index)
		all = append(all, section{Title: title, Listings: listings, Urgent: true})
	}
	panicked := func(f Finding) bool { return len(f.PanicTrace) > 0 }
	listings = s.panicListings()
	if len(listings) > 0 && !slices.ContainsFunc(s.Findings, panicked) {
		title := fmt.Sprintf("how trial %d crashed", s.side.Panicked.Index)
		all = append(all, section{Title: title, Listings: listings, Urgent: true})
	}
	return all
}
