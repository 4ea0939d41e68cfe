//go:build linux

package program

import (
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/internal/watch/intercept"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
	"github.com/racewindow/racewindow/probes/wire"
)

// Life is one launch of a program, from its streams being made to its PID
// namespace being empty.
//
// It and its parts belong to the thread that takes its actions. It starts others, and shares with
// them only the parts that say so: the launching thread, which becomes the tracer
// and reaps the program; the interceptor's; one for each piece of polled evidence; one that
// pauses the program at random; its guard; and one that follows its children in the stop.
type Life struct {
	Waits     *Waits
	Hooks     *Hooks
	Chaos     *Chaos
	Listeners Listeners // as far as [Life.LookAtListeners] has found them

	spec    wire.Launch
	program *Program
	events  *observe.Life
	launch  launchSpec

	processes   *processes
	threads     *threads
	children    *children
	interceptor *intercept.Interceptor // nil if it has none

	wasLaunched bool
	wasDeaf     bool // it has had one signal, and no handler for that
	readyAt     time.Duration
	record      probes.Life
	overLimit   atomic.Pointer[probes.OverLimit] // set by the guard
	stderr      redirection
	startup     *wire.Startup // if its start was watched
	succession  succession
	reload      *reload      // nil until it is asked to
	closed      atomic.Int64 // see [probes.Serving]
	// everyProcess is all its processes just before the stop, in a diagnostic trial.
	everyProcess []probes.Process
}

// NextLife makes the streams of a new life, and makes it the current one. The
// life before it must have ended.
func (p *Program) NextLife(spec wire.Launch) error {
	if len(p.lives) > 0 {
		p.stopFile.remove()
		p.site.Network = p.setting.Sandbox.Network(p.Address)
	}
	return p.newLife(spec, p.setting.Observer.NextLife(p.Name))
}

// renewFiles comes before each launch.
func (p *Program) renewFiles() error {
	if !p.hasLived {
		p.hasLived = true
		return errors.Join(p.site.RootFS.Settle(), p.setting.Sandbox.Seal(p.site.RootFS))
	}
	return p.setting.Sandbox.Renew(p.site.RootFS)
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
	traced := p.traceOptions(events.Number(), spec.Trace)
	intercepted := p.interceptOptions(events.Number(), traced)
	processes := newProcesses(p.setting.Sandbox.Proc, p.IsLone())
	threads := &threads{sandbox: p.setting.Sandbox, over: latch.New()}
	l := &Life{
		Waits:     &Waits{events: events, processes: processes, point: newPointHandover(), isProfile: spec.Trace.Profile != ""},
		Hooks:     &Hooks{program: p, events: events, processes: processes, threads: threads, hops: intercepted.Hops},
		Chaos:     &Chaos{program: p.Name, events: events, processes: processes},
		spec:      spec,
		program:   p,
		events:    events,
		launch:    launchSpec{file: p.file, trace: traced, interceptor: intercepted},
		processes: processes,
		threads:   threads,
		children:  &children{processes: processes},
	}
	p.lives = append(p.lives, l)
	return errors.Join(l.makeStreams(), p.renewFiles())
}

func (l *Life) makeStreams() error {
	if l.program.TTY {
		terminal, err := l.events.Terminal()
		l.launch.stdio = [3]int{terminal, terminal, terminal}
		return err
	}
	stdout, stderr, err := l.events.Pipes()
	l.launch.stdio = [3]int{l.program.setting.Sandbox.Null, stdout, stderr}
	return err
}

// Now reads the trial's clock.
func (l *Life) Now() time.Duration { return l.events.Now() }

// Asleep reports whether none of its threads is running.
func (l *Life) Asleep() bool { return l.processes.sleepers() != "" }

// ListeningPorts lists the TCP ports on which its processes listen.
func (l *Life) ListeningPorts() []int { return l.processes.listeningPorts() }

// End kills what is left of the life, and waits until its threads have ended. It
// may be called at any stage, and more than once.
func (l *Life) End() {
	if l.threads.over.IsSet() {
		return
	}
	l.Waits.Release()
	l.Hooks.recordFailures()
	if l.wasLaunched {
		l.succession.close()
		l.processes.killAll()
		l.processes.reapAll()
	}
	l.children.end()
	l.threads.end()
	if l.wasLaunched {
		l.processes.close()
	}
}

// Gone reports whether its first process can run no more code. Once it has been launched,
// any thread may ask.
func (l *Life) Gone() bool { return l.processes.gone() }

// WasLaunched is false of a new replica whose turn has not come.
func (l *Life) WasLaunched() bool { return l.wasLaunched }

// Number returns how many lives its program had before it.
func (l *Life) Number() int { return l.events.Number() }

// Record returns what has become of it so far, for the caller to add to.
func (l *Life) Record() *probes.Life { return &l.record }

// report completes its record, and adds to the result what is not kept by life.
func (l *Life) report(result *wire.Result) probes.Life {
	record := l.record
	l.events.Report(&record)
	l.stderr.report(&record.End, l.events.When(probes.Stopped))
	record.Paused = l.Chaos.spans
	record.OverLimit = l.overLimit.Load()
	record.HookEnded, record.HookFault = l.Hooks.ended, l.Hooks.fault
	record.Trace.StepsCut, record.Trace.SpanTook = l.Waits.spanCut, l.Waits.spanTook
	record.Sockets = l.Listeners.Unix
	record.Serving.Closed = time.Duration(l.closed.Load())
	if l.Number() == 0 { // no rule judges a later stop
		result.Trial.Helpers = append(result.Trial.Helpers, l.Hooks.failed...)
	}
	if l.interceptor != nil && l.interceptor.Interrupted() {
		result.Disturbed = result.Disturbed || l.interceptor.Hops != 0
		result.Interrupted = result.Interrupted || l.interceptor.Hops == 0
	}
	if l.startup != nil {
		if result.Startups == nil {
			result.Startups = map[string]wire.Startup{}
		}
		result.Startups[l.program.Name] = *l.startup
	}
	var traced []probes.Casualty
	if l.processes.tracer != nil {
		l.processes.tracer.Report(&record)
		traced = l.processes.tracer.Casualties()
		result.CPUShare += l.processes.tracer.ProgramTime() / time.Duration(runtime.NumCPU())
	}
	l.children.report(&record.End, traced)
	result.ChildrenUnseen = result.ChildrenUnseen || l.children.withoutEnd && l.launch.trace.Level == probes.Untraced
	if activity := record.Trace.Activity; activity != nil {
		activity.AtSignal = l.everyProcess
	}
	return record
}

// IsTagged reports whether all its connections had the mark of [Program.Hops], and those of its hooks.
func (l *Life) IsTagged() bool {
	missedOne := func(g *intercept.Interceptor) bool { return g == nil || !g.TaggedAll() }
	return !missedOne(l.interceptor) && !slices.ContainsFunc(l.Hooks.interceptors, missedOne)
}

// Dialled returns when it, or a hook of it, tried to connect to each Unix socket, as far as it [Life.IsTagged].
// It must have ended.
func (l *Life) Dialled() map[string][]time.Duration {
	all := map[string][]time.Duration{}
	for _, interceptor := range append(slices.Clone(l.Hooks.interceptors), l.interceptor) {
		if interceptor == nil {
			continue
		}
		for socket, times := range interceptor.Dialled {
			all[socket] = slices.Sorted(slices.Values(slices.Concat(all[socket], times)))
		}
	}
	return all
}

// Ended is closed once its first process has been reaped.
func (l *Life) Ended() <-chan struct{} { return l.processes.exited.Done() }

// Output returns the first and the last lines that it has written.
func (l *Life) Output() []probes.OutputLine {
	var written probes.Life
	l.events.Report(&written)
	return written.Output
}
