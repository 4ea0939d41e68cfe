package reports_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

// This file writes out sweeps, trial by trial.

const (
	sweepRules = "target: {command: x, dir: /app}\nstop: {grace: 1s}\n"
	sweepHold  = 20 * time.Millisecond
)

// fate is what becomes of one trial.
type fate int

const (
	holds fate = iota
	panics
	panicsOtherwise
	hangs
	dies     // of the signal, for want of a handler
	fails    // it comes to its point, and cannot be judged
	misses   // it does not come to its point
	isUnmade // the budget ends first
)

// spot is a point, and its one trial.
type spot struct {
	point  probes.Point
	origin probes.Origin
	stack  []probes.Frame
	fate   fate
	text   string // it is added to what the target prints

	stackProblem string
}

func frame(origin probes.Origin, file string, line int, function string) probes.Frame {
	at := probes.Location{File: file, Line: line, Function: function}
	return probes.Frame{Location: at, Origin: origin}
}

func lineOf(file string, line int, f fate) spot {
	here := frame(probes.Own, file, line, "main.work")
	call := probes.Call{Process: "app", N: 1, Site: here.Location}
	return spot{
		point:  probes.Point{Phase: probes.Running, Call: call, Edge: probes.Entry},
		origin: probes.Own,
		stack:  []probes.Frame{here, frame(probes.Own, "main.go", 30, "main.main")},
		fate:   f,
	}
}

func callOf(name string, f fate, stack ...probes.Frame) spot {
	call := probes.Call{Process: "app", Name: name, N: 1}
	point := probes.Point{Phase: probes.Running, Call: call, Edge: probes.Entry}
	return spot{point: point, stack: stack, fate: f}
}

func (s spot) aim(hold time.Duration) *probes.Aim {
	return &probes.Aim{Point: s.point, Hold: hold, Wait: time.Second}
}

func (s spot) trial(params probes.Params, f fate) *probes.Trial {
	t := &probes.Trial{Format: probes.Format, Params: params, Ending: probes.Complete}
	t.Programs = []probes.Program{{Lives: make([]probes.Life, 1)}}
	t.Main().Exit = &probes.Status{}
	add := func(name probes.Name, at time.Duration, text string) {
		place := probes.Place{At: at * time.Millisecond, Seq: len(t.Events)}
		t.Events = append(t.Events, probes.Event{Name: name, Text: text, Place: place})
	}
	add(probes.Ready, 1, "exec")
	if f == misses {
		t.Ending = probes.Unreached
		t.Main().Exit = nil
		add(probes.Exited, 1000, "")
		return t
	}
	if params.Aim != nil {
		t.Trace().Hit = &probes.Hit{PID: 2}
		t.Trace().Stack, t.Trace().StackProblem = s.stack, s.stackProblem
	}
	add(probes.Stopped, 2, "TERM")
	end := time.Duration(30)
	switch f {
	case fails:
		t.Ending = probes.Failed
		t.Problem = "it failed"
	case dies:
		t.Main().AtSignal = &probes.Process{PID: 2}
		t.Main().Exit = &probes.Status{Signal: "TERM"}
	case panics:
		s.panicIn(t, "panic: send on closed channel")
	case panicsOtherwise:
		s.panicIn(t, "panic: negative counter")
	case hangs:
		end = 1100
		add(probes.Killed, end, "KILL")
		t.Main().Exit = &probes.Status{Signal: "KILL"}
		t.Main().AtKill = &probes.Process{PID: 2}
		t.Main().Hang = s.hang()
	}
	add(probes.Exited, end, t.Main().Exit.String())
	return t
}

func (s spot) panicIn(t *probes.Trial, message string) {
	t.Main().Exit.Code = 2
	t.Main().Panic = message
	t.Main().PanicTrace = []string{message, "", "goroutine 1 [running]:", "main.work()" + s.text}
	for _, line := range t.Main().PanicTrace {
		printed := probes.OutputLine{At: 25 * time.Millisecond, Stream: "stderr", Text: line}
		t.Main().Output = append(t.Main().Output, printed)
	}
}

// hang has the program's own goroutine last, under two frames of the language's.
func (s spot) hang() *probes.Hang {
	idle := []probes.Frame{frame(probes.Standard, "runtime/proc.go", 1, "runtime.park")}
	locking := slices.Concat(idle,
		[]probes.Frame{frame(probes.Standard, "sync/mutex.go", 46, "sync.Lock")}, s.stack)
	return &probes.Hang{Blocked: []probes.Blocked{
		{Process: "app", PID: 2, Kind: probes.Goroutine, Count: 3, State: "idle", Stack: idle},
		{Process: "app", PID: 2, Kind: probes.Goroutine, Count: 1, State: "lock" + s.text,
			Stack: locking},
	}}
}

// swept is one side of a sweep. The first spot that panics and the first that hangs get a case.
type swept struct {
	spots    []spot
	sources  []store.Source
	replays  []fate                   // of each case; by default, two like its spot
	stalls   map[time.Duration][]fate // of each case, by their hold
	controls []fate
}

// mainSource has 30 lines, each of which says its number.
func mainSource() store.Source {
	var text strings.Builder
	for i := range 30 {
		fmt.Fprintf(&text, "%sline %d\n", strings.Repeat("\t", 2-i%2), i+1)
	}
	return store.Source{File: "main.go", Path: "cmd/app/main.go", Text: text.String()}
}

// breaking has so many lines, of which the first few panic.
func breaking(bad, lines int) swept {
	s := swept{sources: []store.Source{mainSource()}}
	for i := range lines {
		f := holds
		if i < bad {
			f = panics
		}
		s.spots = append(s.spots, lineOf("main.go", i+1, f))
	}
	return s
}

// everyResult has a line of each result, a file with no source, and a call with no line.
func everyResult() swept {
	secondPass := func(line int, f fate) spot {
		s := lineOf("main.go", line, f)
		s.point.N = 2
		return s
	}
	return swept{
		spots: []spot{
			lineOf("main.go", 2, holds),
			lineOf("main.go", 3, holds), secondPass(3, isUnmade),
			lineOf("main.go", 5, panics), secondPass(5, holds),
			lineOf("main.go", 7, hangs),
			lineOf("main.go", 9, fails), secondPass(9, holds),
			lineOf("main.go", 10, misses),
			lineOf("main.go", 11, isUnmade),
			lineOf("other.go", 40, holds), lineOf("other.go", 41, isUnmade),
			callOf("write", isUnmade),
		},
		sources: []store.Source{mainSource()},
		stalls:  map[time.Duration][]fate{0: {holds, holds}, time.Millisecond: {panics, panics}},
	}
}

// hostileSweep has the hostile text in a file's name, its source, what was sent, and so on.
func hostileSweep() swept {
	file := "=" + hostile
	here := frame(probes.Own, file, 1, hostile)
	sends := callOf("sendto", panics, here, here)
	sends.point.Peer = hostile
	sends.point.Sent = hostile
	sends.text = hostile
	stuck := lineOf(file, 2, hangs)
	stuck.text = hostile
	return swept{
		spots:   []spot{sends, stuck, lineOf(file, 3, holds)},
		sources: []store.Source{{File: file, Path: file, Text: hostile}},
	}
}

func record(manifest store.Manifest, write func(*store.Recorder)) *reports.Summary {
	GinkgoHelper()
	scenario, err := scenarios.Parse("s.yaml", []byte(sweepRules), "trials=3")
	Expect(err).NotTo(HaveOccurred())
	manifest.Name = "s.yaml"
	manifest.Command = "racewindow " + string(manifest.Kind)
	manifest.Runtime = "local"
	manifest.Kernel = "6.1"
	manifest.Version = "v1"
	dir := GinkgoT().TempDir()
	recorder, err := store.Record(dir, manifest, *scenario.WithDefaults(scenarios.Defaults{}), &mask.Secrets{})
	Expect(err).NotTo(HaveOccurred())
	write(recorder)
	Expect(recorder.Close(manifest)).To(Succeed())
	return open(dir)
}

// sweepOf sums up a sweep or, with two sides, a comparison.
func sweepOf(sides ...swept) *reports.Summary {
	GinkgoHelper()
	manifest := store.Manifest{
		Kind:   store.Sweep,
		Hold:   sweepHold,
		Points: []store.PointKind{store.Calls, store.Lines},
		Sides:  []store.Side{{}},
	}
	if len(sides) == 2 {
		manifest.Sides = []store.Side{{Name: "before"}, {Name: "after"}}
	}
	return record(manifest, func(to *store.Recorder) {
		var cases []store.Case
		for i, side := range sides {
			cases = append(cases, side.write(to, manifest.Sides[i].Name)...)
		}
		Expect(to.Cases(cases, "")).To(Succeed())
	})
}

func (s swept) write(to *store.Recorder, side string) (cases []store.Case) {
	list := store.PointList{Side: side}
	for i, at := range s.spots {
		list.Points = append(list.Points,
			store.ListedPoint{Point: at.point, Tries: 1, Origin: at.origin})
		if at.fate != isUnmade {
			params := probes.Params{Index: i, Side: side, Aim: at.aim(sweepHold)}
			Expect(to.Trial(at.trial(params, at.fate))).To(Succeed())
		}
	}
	Expect(to.Points(list)).To(Succeed())
	Expect(to.Sources(side, s.sources)).To(Succeed())
	for _, f := range []fate{panics, hangs} {
		if i := slices.IndexFunc(s.spots, func(at spot) bool { return at.fate == f }); i >= 0 {
			cases = append(cases, s.repeatCase(to, side, s.spots[i]))
		}
	}
	for _, f := range s.controls {
		params := probes.Params{Side: side, Purpose: probes.Control}
		Expect(to.Trial(spot{}.trial(params, f))).To(Succeed())
	}
	return cases
}

func (s swept) repeatCase(to *store.Recorder, side string, at spot) store.Case {
	params := probes.Params{Side: side, Aim: at.aim(sweepHold)}
	saved := store.Case{Rule: "exit_within", Params: params, Scenario: sweepRules}
	if at.fate == panics {
		saved.Rule = "crashes"
		saved.Subject = judge.CrashSubject(at.trial(params, panics).Main().End)
	}
	repeat := func(purpose probes.Purpose, hold time.Duration, fates []fate) {
		for _, f := range fates {
			again := probes.Params{Side: side, Purpose: purpose, Aim: at.aim(hold)}
			Expect(to.Trial(at.trial(again, f))).To(Succeed())
		}
	}
	replays := s.replays
	if replays == nil {
		replays = []fate{at.fate, at.fate}
	}
	repeat(probes.Replay, sweepHold, replays)
	for hold, fates := range s.stalls {
		repeat(probes.Stall, hold, fates)
	}
	return saved
}

// plainOf sums up trials of a kind that has no points, each of which has one of the fates.
func plainOf(manifest store.Manifest, at spot, aim *probes.Aim, fates ...fate) *reports.Summary {
	GinkgoHelper()
	manifest.Sides = []store.Side{{}}
	return record(manifest, func(to *store.Recorder) {
		Expect(to.Sources("", []store.Source{mainSource()})).To(Succeed())
		for i, f := range fates {
			Expect(to.Trial(at.trial(probes.Params{Index: i, Aim: aim}, f))).To(Succeed())
		}
	})
}
