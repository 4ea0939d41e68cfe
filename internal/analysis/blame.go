package analysis

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/racewindow/racewindow/probes"
)

// This file finds the place at which a user would begin to mend a fault.

// Dockerfile is the name under which the lines of one that start a program are stored.
const Dockerfile = "Dockerfile"

// PlaceOf returns that of a fault, as far as its own trial tells. It may be only a file, and is empty if not even that is known.
func (s *Side) PlaceOf(f *Fault) Whereabouts {
	life := f.Example.Life(f.Program, f.Life)
	first := cmp.Or(life.AtSignal, &probes.Process{})
	script := first.Script()
	var at probes.Location
	switch {
	case f.Diagnosis != nil && f.Diagnosis.Child != "":
		at = s.lineThatStarts(f.Diagnosis.Child, cmp.Or(script, Dockerfile))
	case f.Diagnosis != nil && !strings.HasSuffix(f.Diagnosis.Code, "blocks-exit"), f.Used != "":
	case f.At.Line > 0:
		at = f.At.Location
	case life.AtKill != nil && s.Model.Rule(f.Rule).BrokenByWaiting:
		at = WaitOf(life).At.Location
	case len(f.Trace) > 0:
		at = placeInTrace(f.Trace)
	case s.Model.Rule(f.Rule).Supplied:
		at, _ = PanicPlace(f.Example)
	}
	member := s.Model.Outline.Member(f.Program)
	declared := member.Place
	switch _, isOwn := s.Sources[script]; {
	case at.Line > 0:
	case isOwn && f.Used == "" && member.To != probes.ToChildren: // or the script is only a wrapper
		at = probes.Location{File: script}
	default:
		at = probes.Location{File: declared.File, Line: declared.Line}
	}
	if at.File == "" {
		return Whereabouts{}
	}
	return s.locate(probes.Frame{Location: at})
}

// Wait is where a life that had to be killed was waiting.
type Wait struct {
	probes.Blocked
	At     probes.Frame // the innermost of its own code or, failing that, of a dependency
	Callee string       // the function that this has called, if that is known
}

// WaitOf takes, of goroutines, the one that would end the program. A JVM waits only for its hooks.
func WaitOf(life *probes.Life) Wait {
	return waitAmong(slices.Clone(cmp.Or(life.Hang, &probes.Hang{}).Blocked))
}

// OtherWaitOf is likewise for the next of its processes that was in the program's own code. A parent may only be waiting for that.
func OtherWaitOf(life *probes.Life) Wait {
	first := WaitOf(life)
	return waitAmong(slices.DeleteFunc(slices.Clone(cmp.Or(life.Hang, &probes.Hang{}).Blocked), func(b probes.Blocked) bool {
		own := Innermost(b.Stack, probes.Own)
		return b.PID == first.PID || own < 0 || b.Stack[own].Line == 0 || b.Stack[own] == first.At
	}))
}

func waitAmong(blocked []probes.Blocked) Wait {
	isMain := func(b probes.Blocked) bool {
		return slices.ContainsFunc(b.Stack, func(f probes.Frame) bool { return f.Function == "main.main" })
	}
	isJavasMain := func(b probes.Blocked) bool {
		return slices.ContainsFunc(b.Stack, func(f probes.Frame) bool { return strings.HasSuffix(f.Function, ".main") }) && !isMain(b)
	}
	slices.SortStableFunc(blocked, func(a, b probes.Blocked) int {
		return cmp.Or(compareBools(isMain(b), isMain(a)), compareBools(isJavasMain(a), isJavasMain(b)))
	})
	for _, origin := range []probes.Origin{probes.Own, probes.Dependency} {
		for _, b := range blocked {
			if i := Innermost(b.Stack, origin); i > 0 {
				return Wait{b, b.Stack[i], b.Stack[i-1].Function}
			} else if i == 0 {
				return Wait{Blocked: b, At: b.Stack[0]}
			}
		}
	}
	return Wait{}
}

// lineThatStarts returns the last line of a script that has the most words of a command.
func (s *Side) lineThatStarts(command, file string) (at probes.Location) {
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t/\"'[],;", r) }
	wanted, most := strings.FieldsFunc(command, isSeparator), 1
	for i, line := range s.Sources[file].Lines {
		found := slices.DeleteFunc(strings.FieldsFunc(line, isSeparator), func(word string) bool {
			return word != "$@" && (!slices.Contains(wanted, word) || slices.Contains([]string{"usr", "bin", "local"}, word))
		})
		if len(found) >= most && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			at, most = probes.Location{File: file, Line: i + 1}, len(found)
		}
	}
	return at
}

var (
	pythonFrame = regexp.MustCompile(`File "([^"<]+)", line (\d+)`)
	otherFrame  = regexp.MustCompile(`([^\s(]+\.(?:[cm]?js|ts|java|kt|scala|rs)):(\d+)`)
	libraryCode = regexp.MustCompile(`/lib(64)?/python|-packages/|node_modules/|node:|at (java|jdk|sun)\.|/rustc/`)
)

// placeInTrace returns the innermost line of the program's own in the trace of an exception.
func placeInTrace(trace []string) (at probes.Location) {
	for _, line := range trace {
		match, isOutermostFirst := pythonFrame.FindStringSubmatch(line), true
		if match == nil {
			match, isOutermostFirst = otherFrame.FindStringSubmatch(line), false
		}
		if match != nil && !libraryCode.MatchString(line) && (isOutermostFirst || at.Line == 0) {
			at.File = path.Base(match[1])
			at.Line, _ = strconv.Atoi(match[2]) // it is digits
		}
	}
	return at
}

// FilesToBlame returns the source files that [Side.PlaceOf] may look into, for a trial that broke a rule.
func FilesToBlame(t Judged) (files []string) {
	for _, life := range t.Lives(0) {
		if p := life.AtSignal; p != nil {
			files = append(files, cmp.Or(p.Script(), when(strings.Contains(p.Command, "sh -c "), Dockerfile)))
		}
	}
	for _, violation := range t.Violations() {
		for _, part := range violation.Parts() {
			files = append(files, placeInTrace(part.Trace).File, part.At.File)
		}
	}
	panicked, _ := PanicPlace(t)
	return append(files, panicked.File)
}
