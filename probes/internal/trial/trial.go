//go:build linux

// Package trial runs one plan: set-up, launch, stop, and the look at what is left.
package trial

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/isolate"
	"github.com/racewindow/racewindow/probes/internal/observe"
	"github.com/racewindow/racewindow/probes/internal/proc"
	"github.com/racewindow/racewindow/probes/internal/spawn"
	"github.com/racewindow/racewindow/probes/internal/trace"
	"github.com/racewindow/racewindow/probes/internal/traffic"
)

// run is the state of one trial. Its methods belong to the box's first thread,
// unless they say otherwise.
type run struct {
	plan     probes.Plan
	trial    probes.Trial
	abort    context.CancelCauseFunc
	redact   *strings.Replacer
	env      []string
	base     string // where relative paths start
	null     *os.File
	stdio    [3]int
	cpus     *unix.CPUSet
	box      *isolate.Box
	observer *observe.Observer

	// The target's side.
	init             *spawn.Process // nil if the target is PID 1
	target           *spawn.Process
	pid              int     // as the target knows it
	procs            proc.FS // the trial's own /proc
	tracer           *trace.Tracer
	fire             chan chan struct{} // the tracer is at the aim's point, and waits
	aiming           <-chan struct{}    // closed when nobody listens to fire any more
	stopAiming       func()
	exited           chan struct{}
	status           probes.Status
	reaped           chan struct{} // closed when the launching thread has nothing left to wait for
	hooks            []*helper
	hookSessions     sync.Map // the session ids of hooks, whose processes are not the target's
	readyAt          time.Duration
	stopping         atomic.Bool
	paused           atomic.Int64     // how long chaos has frozen it since the signal, not yet added to the grace
	stopFileWasThere bool             // before the launch, and the target did not remove it
	tree             []probes.Process // at the signal, in a diagnostic trial

	// What runs beside it.
	helperInit *spawn.Process
	helpers    []*helper
	spinners   []*spawn.Process
	feeder     *helper
	load       *traffic.Load
	over       chan struct{} // closed when the target is gone
	watchers   sync.WaitGroup
}

// Run runs the plan. Ending ctx abandons the trial.
func Run(ctx context.Context, workspace *isolate.Workspace, queue *observe.Queue, plan probes.Plan) (*probes.Trial, error) {
	r := &run{
		plan: plan, trial: probes.Trial{Format: probes.Format, Shot: plan.Shot}, redact: redactor(plan.Secrets),
		env: plan.Env, base: workspace.Dir, fire: make(chan chan struct{}),
		exited: make(chan struct{}), reaped: make(chan struct{}), over: make(chan struct{}),
	}
	ctx, r.abort = context.WithCancelCause(ctx)
	defer r.abort(nil)
	aiming := make(chan struct{})
	r.aiming, r.stopAiming = aiming, sync.OnceFunc(func() { close(aiming) })
	if r.base == "" {
		r.base = plan.Cwd
	}
	if r.getenv("HOME") == "" {
		r.env = append(slices.Clip(r.env), "HOME="+workspace.Home())
	}
	var err error
	if r.null, err = os.OpenFile(os.DevNull, os.O_RDWR, 0); err != nil {
		return nil, err
	}
	defer r.null.Close()
	if r.observer, err = observe.New(queue, r.base, plan.Watches); err != nil {
		return nil, err
	}
	closeObserver := sync.OnceFunc(r.observer.Close)
	defer closeObserver()
	if err := r.makePipes(); err != nil {
		return nil, err
	}
	options := isolate.Options{Network: plan.Network, KeepFiles: plan.Purpose == probes.Build}
	err = workspace.Within(options, func(box *isolate.Box) error {
		r.box = box
		defer closeObserver()
		defer r.stopHelpers()
		return r.inBox(ctx)
	})
	if bad := (*probes.SetupError)(nil); errors.As(err, &bad) {
		bad.Message = r.redact.Replace(bad.Message)
	}
	if err != nil {
		return nil, err
	}
	r.scrub()
	return &r.trial, nil
}

func (r *run) makePipes() (err error) {
	r.stdio[0] = int(r.null.Fd())
	if r.plan.TTY {
		return nil
	}
	if r.stdio[1], err = r.observer.Pipe("stdout"); err == nil {
		r.stdio[2], err = r.observer.Pipe("stderr")
	}
	return err
}

func (r *run) inBox(ctx context.Context) error {
	if err := r.prepare(ctx); err != nil || r.plan.Purpose == probes.Build {
		return err
	}
	path, err := r.inspect("target.command", r.plan.Command)
	if err != nil {
		return err
	}
	r.chooseTracing(r.observer.Arm())
	if r.plan.Purpose == probes.Rehearse {
		return r.rehearse()
	}
	if err := r.observed(ctx, path); err != nil {
		return err
	}
	if r.trial.Ending == probes.Complete {
		return r.lookAround(ctx)
	}
	return nil
}

// observed is the life of the target.
func (r *run) observed(ctx context.Context, path string) error {
	if r.plan.TTY {
		terminal, err := r.observer.Terminal()
		if err != nil {
			return err
		}
		r.stdio = [3]int{terminal, terminal, terminal}
	}
	if err := r.startNeighbours(); err != nil {
		return err
	}
	r.stopFileWasThere = r.plan.Stop.File != "" && exists(r.stopFile())
	r.trial.Epoch = r.observer.Begin()
	r.beside(r.observer.Run)
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWatching()

	err := r.launch(path)
	if err == nil {
		r.beside(r.guard)
		r.trial.Ending, err = r.drive(ctx, watching)
	}
	r.killTarget()

	// Requests still open belong to a server that is dead, so they end at once.
	close(r.over)
	defer time.AfterFunc(time.Second, stopWatching).Stop()
	r.stopLoad()
	r.observer.Stop()
	r.watchers.Wait()
	if r.target != nil {
		r.procs.Close()
	}
	r.observer.Finish(&r.trial)
	if r.stopFileWasThere {
		r.trial.Stale[probes.Stopped] = r.stopFile()
	}
	if r.tracer != nil {
		r.tracer.Report(&r.trial)
	}
	if r.trial.Activity != nil {
		r.trial.Activity.AtSignal = r.tree
	}
	if r.load != nil {
		r.trial.Requests = r.load.Tallies()
	}
	if limit := (overLimit("")); errors.As(context.Cause(ctx), &limit) {
		r.trial.Ending, r.trial.Problem, err = probes.Failed, limit.Error(), nil
	}
	return err
}

// beside runs body on another thread in the box, until the target is gone.
func (r *run) beside(body func()) {
	r.watchers.Add(1)
	r.box.Go(func() {
		defer r.watchers.Done()
		body()
	})
}

func (r *run) getenv(name string) string {
	for _, entry := range r.env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
