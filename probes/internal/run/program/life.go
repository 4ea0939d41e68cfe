//go:build linux

package program

import (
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
)

// Life is one launch of a program, from its streams being made to its PID
// namespace being empty.
//
// Its methods belong to the thread that takes its actions. It starts others, and shares with
// them only its parts that say so: the launching thread, which becomes the tracer
// and reaps the program; the interceptor's; one for each piece of polled evidence; one that
// pauses the program at random; and the guard against a fork bomb.
type Life struct {
	spec    wire.Launch
	program *Program
	setting *Setting
	events  *observe.Life
	launch  launchSpec

	processes        *processes               // nil until it has been launched
	tracer           *trace.Tracer            // nil if it is not traced
	interceptor      *intercept.Interceptor   // nil if it has none
	hookInterceptors []*intercept.Interceptor // nil for each that could not be had
	point            pointHandover
	pauses           pauses

	readyAt time.Duration
	record  probes.Life
	// everyProcess is all its processes just before the stop, in a diagnostic trial.
	everyProcess []probes.Process
	stderr       redirection
	hooks        []*helper.Helper
	failedHooks  []probes.Helper
	listeners    Listeners

	over    *latch.Latch // set when no process of it is left
	threads sync.WaitGroup
}

// NextLife makes the streams of a new life, and makes it the current one. The
// life before it must have ended.
func (p *Program) NextLife(spec wire.Launch) error {
	if len(p.lives) > 0 {
		p.stopFile.remove()
	}
	return p.newLife(spec, p.setting.Observer.NextLife(p.Name))
}

// TryAgain ends a life that has failed, and makes another in its place.
func (p *Program) TryAgain() error {
	failed := p.Life()
	failed.End()
	p.lives = p.lives[:len(p.lives)-1]
	err := p.newLife(failed.spec, failed.events.Again())
	p.Life().record.Relaunches = failed.record.Relaunches + 1
	return err
}

func (p *Program) newLife(spec wire.Launch, events *observe.Life) error {
	traced := p.traceOptions(spec.Trace)
	l := &Life{
		spec:    spec,
		program: p,
		setting: p.setting,
		events:  events,
		launch:  launchSpec{file: p.file, trace: traced, interceptor: p.interceptOptions(events.Number(), traced)},
		point:   newPointHandover(),
		over:    latch.New(),
	}
	p.lives = append(p.lives, l)
	return l.makeStreams()
}

func (l *Life) makeStreams() error {
	if l.program.TTY {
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

// WasLaunched is false for a life whose turn has not come.
func (l *Life) WasLaunched() bool { return l.processes != nil }

// Number returns how many lives its program had before it.
func (l *Life) Number() int { return l.events.Number() }

// Record returns what has become of it so far, for the caller to add to.
func (l *Life) Record() *probes.Life { return &l.record }

// report completes its record, and adds to the result what is not kept by life.
func (l *Life) report(result *wire.Result) probes.Life {
	record := l.record
	l.events.Report(&record)
	l.stderr.report(&record.End)
	record.Paused = l.pauses.spans
	record.Sockets = l.listeners.Unix
	if l.Number() == 0 { // no rule judges a later stop
		result.Trial.Helpers = append(result.Trial.Helpers, l.failedHooks...)
	}
	if l.interceptor != nil && l.interceptor.Interrupted() {
		result.Disturbed = result.Disturbed || l.interceptor.Hops != 0
		result.Interrupted = result.Interrupted || l.interceptor.Hops == 0
	}
	if l.tracer != nil {
		l.tracer.Report(&record)
		result.CPUShare += l.tracer.ProgramTime() / time.Duration(runtime.NumCPU())
	}
	if activity := record.Trace.Activity; activity != nil {
		activity.AtSignal = l.everyProcess
	}
	return record
}
