//go:build linux

package program

import (
	"cmp"
	"maps"
	"runtime"
	"sync"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/helper"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/internal/trace"
	"github.com/racewindow/racewindow/probes/internal/watch/intercept"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

// Life is one launch of a program, from its streams being made to its PID
// namespace being empty.
//
// Its methods belong to the sandbox's first thread. It starts others, and shares with
// them only its parts that say so: the launching thread, which becomes the tracer
// and reaps the program; the interceptor's; one for each piece of polled evidence; one that
// pauses the program at random; and the guard against a fork bomb.
type Life struct {
	spec    wire.Program
	program *Program
	setting *Setting
	events  *observe.Life
	launch  launchSpec

	processes   *processes               // nil until it has been launched
	tracer      *trace.Tracer            // nil if it is not traced
	interceptor *intercept.Interceptor   // nil if it has none
	hookGates   []*intercept.Interceptor // nil for each that could not be had
	point       pointHandover
	pauses      pauses

	readyAt time.Duration
	record  wire.Life
	// everyProcess is all its processes just before the stop, in a diagnostic trial.
	everyProcess []probes.Process
	// staleStopFile is its stop file, if that was there before the launch and still is.
	staleStopFile string
	stderr        redirection
	hooks         []*helper.Helper
	failedHooks   []probes.Helper
	hang          *probes.Hang
	member        probes.Program // what is recorded of it in a stack
	listeners     Listeners
	spanCut       string        // why a profile ended before its span did
	spanTook      time.Duration // see [probes.Trial.SpanTook]

	over    *latch.Latch // set when no process of it is left
	threads sync.WaitGroup
}

// NextLife makes the streams of a new life, and makes it the current one. The
// life before it must have ended.
func (p *Program) NextLife() (*Life, error) {
	return p.newLife(p.setting.Observer.NextLife(p.spec.Name))
}

func (p *Program) newLife(events *observe.Life) (*Life, error) {
	spec := p.spec
	if len(p.lives) > 0 { // it is traced only for its evidence
		spec.Trace = wire.Trace{Folders: spec.Trace.Folders, NoInterceptor: spec.Trace.NoInterceptor}
	}
	traced := p.traceOptions(spec.Trace)
	l := &Life{
		spec:    spec,
		program: p,
		setting: p.setting,
		events:  events,
		launch:  launchSpec{file: p.file, trace: traced, interceptor: p.interceptOptions(spec.Trace, traced)},
		point:   newPointHandover(),
		record:  wire.Life{Program: spec.Name, Number: events.Number()},
		over:    latch.New(),
	}
	p.lives = append(p.lives, l)
	if file := paths.From(p.setting.Base, p.stopFile()); p.stopFile() != "" && paths.Exists(file) {
		l.staleStopFile = file
	}
	return l, l.makeStreams()
}

func (l *Life) makeStreams() error {
	if l.spec.TTY {
		terminal, err := l.events.Terminal()
		l.launch.stdio = [3]int{terminal, terminal, terminal}
		return err
	}
	stdout, stderr, err := l.events.Pipes()
	l.launch.stdio = [3]int{l.setting.Sandbox.Null, stdout, stderr}
	return err
}

// Now reads the trial's clock.
func (l *Life) Now() time.Duration { return l.events.Now() }

// NoteAt records an event of the life whose place is known already. Any thread may call it.
func (l *Life) NoteAt(name probes.Name, text string, place probes.Place) {
	l.events.NoteAt(name, text, place)
}

// Asleep reports whether none of its threads is running.
func (l *Life) Asleep() bool { return l.processes.sleepers() != "" }

// ListeningPorts lists the TCP ports on which its processes listen.
func (l *Life) ListeningPorts() []int { return l.processes.inner.ListeningPorts(l.processes.pids()) }

// beside runs body on another thread in the sandbox. It must return once over is set.
func (l *Life) beside(body func()) {
	l.threads.Add(1)
	l.setting.Sandbox.Go(func() {
		defer l.threads.Done()
		body()
	})
}

// End kills what is left of the life, and waits until its threads have ended. It
// may be called at any stage, and more than once.
func (l *Life) End() {
	if l.over.IsSet() {
		return
	}
	l.Release()
	l.recordHooks()
	if l.processes != nil {
		l.processes.killAll()
		l.processes.reapAll()
	}
	l.over.Set()
	l.threads.Wait()
	if l.processes != nil {
		l.processes.close()
	}
}

// Gone reports whether its first process can run no more code. Once it has been launched,
// any thread may ask.
func (l *Life) Gone() bool {
	return l.processes.exited.IsSet() || !l.processes.outer.Alive(l.processes.first.PID)
}

// Tracing returns the level at which it was really traced.
func (l *Life) Tracing() probes.Tracing {
	if l.tracer == nil {
		return probes.Untraced
	}
	return l.tracer.Level
}

// Report adds what became of the life to the result, once it has ended.
func (l *Life) Report(result *wire.Result) {
	result.Lives = append(result.Lives, l.record)
	trial := &result.Trial
	if l.interceptor != nil && l.interceptor.Interrupted() {
		result.Disturbed = result.Disturbed || l.interceptor.Hops != 0
		result.Interrupted = result.Interrupted || l.interceptor.Hops == 0
	}
	trial.Hang = cmp.Or(trial.Hang, l.hang)
	if l.record.Number > 0 { // the rest of the trial's record is the first life's
		return
	}
	trial.Held = append(trial.Held, l.pauses.spans...)
	trial.Helpers = append(trial.Helpers, l.failedHooks...)
	if l.spec.Member != nil {
		trial.Programs = append(trial.Programs, l.memberRecord())
	} else {
		l.stderr.report(trial)
	}
	trial.StepsCut = cmp.Or(trial.StepsCut, l.spanCut)
	trial.SpanTook = max(trial.SpanTook, l.spanTook)
	if l.staleStopFile != "" {
		trial.Stale[probes.Stopped] = l.staleStopFile
	}
	if l.tracer == nil {
		return
	}
	others := trial.Activity
	l.tracer.Report(trial)
	if others != nil && len(others.Carriers) > 0 { // of the programs before it in a stack
		maps.Copy(others.Carriers, trial.Activity.Carriers)
		trial.Activity.Carriers = others.Carriers
	}
	result.CPUShare += l.tracer.ProgramTime() / time.Duration(runtime.NumCPU())
	if l.spec.Trace.Activity {
		trial.Activity.AtSignal = l.everyProcess
	}
}
