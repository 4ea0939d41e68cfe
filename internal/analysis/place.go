package analysis

import (
	"slices"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// This file says where in the program a trial's signal came.

const (
	linesAround = 3 // on each side of a place
	// LongestLine is in characters, as generated code can have a whole program on one.
	LongestLine = 400
)

// Whereabouts is where a thread stood at a point. What is not known of it is left empty.
type Whereabouts struct {
	At     *Place         `json:"at,omitempty"`
	Stack  []probes.Frame `json:"stack,omitempty"`  // the innermost first
	Source *Excerpt       `json:"source,omitempty"` // the lines around At, if its file was stored
	// StackProblem says why Stack lacks frames, if that is known.
	StackProblem string `json:"stack_problem,omitempty"`
	// Caller is set if At is in a library. It is the nearest frame of the program's own, and
	// has only At and Source.
	Caller *Whereabouts `json:"caller,omitempty"`
	// Partner is where the second thread of a pair stood.
	Partner *Whereabouts `json:"partner,omitempty"`
	// Handler is where the signal's handler is, and Others where the other threads stood, if the runtime has told.
	Handler *Whereabouts     `json:"handler,omitempty"`
	Others  []probes.Blocked `json:"others,omitempty"`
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

// At returns the place in the program that a trial's point stands for: its line, or else the
// frame of its stack that the user is most likely to know.
func At(t *probes.Trial) (at probes.Frame, known bool) {
	stack := t.Trace().Stack
	if t.Aim != nil && t.Aim.IsLine() {
		at = probes.Frame{Location: t.Aim.Site}
		if i := slices.IndexFunc(stack, func(f probes.Frame) bool { return f.Location == at.Location }); i >= 0 {
			at.Origin = stack[i].Origin
		}
		return at, true
	}
	for _, fits := range []func(probes.Frame) bool{
		func(f probes.Frame) bool { return f.Origin == probes.Own },
		func(f probes.Frame) bool { return f.Origin == probes.Dependency },
		func(f probes.Frame) bool { return f.Origin != probes.Standard },
	} {
		if i := slices.IndexFunc(stack, fits); i >= 0 {
			return stack[i], true
		}
	}
	return probes.Frame{}, false
}

// WhereaboutsOf returns those of the thread that came to a trial's point, if one did.
func (s *Side) WhereaboutsOf(t *probes.Trial) Whereabouts {
	if t.Trace().Hit == nil {
		return Whereabouts{}
	}
	stack, problem := t.Trace().Stack, t.Trace().StackProblem
	at, known := At(t)
	if !known {
		return Whereabouts{Stack: stack, StackProblem: problem}
	}
	if at.Origin == "" { // a line's stack may not have been read
		at.Origin = s.Listed(t.Aim.Point).Origin
	}
	w := s.locate(at)
	w.Stack, w.StackProblem = stack, problem
	if own := Innermost(stack, probes.Own); at.Origin != probes.Own && own >= 0 {
		w.Caller = new(s.locate(stack[own]))
	}
	if handler := t.Trace().Hit.Handler; handler != nil {
		w.Handler = new(s.locate(*handler))
	}
	w.Others = t.Trace().Hit.Others
	if partner := t.Trace().Hit.Partner; partner != nil {
		at := probes.Frame{Location: partner.Site}
		if len(partner.Stack) > 0 {
			at.Origin = partner.Stack[0].Origin
		}
		w.Partner = new(s.locate(at))
		w.Partner.Stack = partner.Stack
	}
	return w
}

func (s *Side) locate(frame probes.Frame) Whereabouts {
	at := &Place{
		Location: frame.Location,
		Origin:   frame.Origin,
		Path:     s.Sources[frame.File].Path,
		Module:   frame.Module,
		Offset:   frame.Offset,
	}
	return Whereabouts{At: at, Source: s.Excerpt(frame.Location, linesAround)}
}

// Excerpt returns nil unless a stored file has the line.
func (s *Side) Excerpt(at probes.Location, around int) *Excerpt {
	lines := s.Sources[at.File].Lines
	if at.Line < 1 || at.Line > len(lines) {
		return nil
	}
	e := &Excerpt{First: max(1, at.Line-around)}
	for _, line := range lines[e.First-1 : min(len(lines), at.Line+around)] {
		e.Lines = append(e.Lines, words.Clip(line, LongestLine))
	}
	return e
}

// Innermost returns the index of the first frame of an origin, or -1.
func Innermost(stack []probes.Frame, origin probes.Origin) int {
	return slices.IndexFunc(stack, func(f probes.Frame) bool { return f.Origin == origin })
}
