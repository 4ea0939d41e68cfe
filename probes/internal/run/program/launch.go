//go:build linux

package program

import (
	"cmp"
	"errors"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/guard"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/trace"
	"github.com/racewindow/racewindow/probes/internal/watch/intercept"
	"github.com/racewindow/racewindow/probes/wire"
)

// launchSpec is what a life is launched from. The launcher only reads it.
type launchSpec struct {
	file        string
	stdio       [3]int
	trace       trace.Options
	interceptor intercept.Options
}

// Launch starts the life's first process, and returns once that has passed its exec.
func (l *Life) Launch() error {
	l.record.Launched = l.Now()
	if !l.program.PID1 {
		init, err := l.program.setting.Sandbox.StartInit()
		if err != nil {
			return err
		}
		l.processes.init = init
	}
	l.wasLaunched = true
	if err := l.skipOldPIDs(); err != nil {
		l.processes.reaped.Set() // there is no launcher to do that
		return err
	}
	thread := &launcher{life: l, result: make(chan error, 1)}
	l.program.setting.Sandbox.Go(thread.run)
	if err := <-thread.result; err != nil {
		return l.explain(err)
	}
	l.startGuard()
	return nil
}

func (l *Life) startGuard() {
	g := &guard.Guard{
		Title:     cmp.Or(l.program.Name, "the target"),
		Proc:      l.processes.inner,
		PIDs:      l.processes.inner.PIDs,
		Memory:    l.program.setting.Plan.MemoryLimit(),
		Own:       l.program.Restrictions,
		RootFS:    l.program.site.RootFS,
		Kill:      l.processes.killAll,
		Abort:     l.program.setting.Abort,
		OverLimit: func(over probes.OverLimit) { l.overLimit.Store(&over) },
	}
	l.threads.running.Go(func() { g.Run(l.threads.over.Done()) })
}

// HowItEnded words the end of a life that has left.
func (l *Life) HowItEnded() string {
	return probes.End{Exit: l.record.Exit, OverLimit: l.overLimit.Load()}.HowItEnded()
}

// skipOldPIDs keeps a later life from having the ids of the one before, as on a machine it would
// not. Else the id in an old pid file would be its own.
func (l *Life) skipOldPIDs() error {
	const pidsOfALife = 10_000
	if l.Number() == 0 || l.program.PID1 {
		return nil
	}
	return l.program.setting.Sandbox.SkipPIDs(l.processes.init, l.Number()*pidsOfALife)
}

// explain words a failed launch. The file itself was found, so the errors of an
// exec mean something other than they say.
func (l *Life) explain(err error) error {
	if errors.As(err, new(trace.Forbidden)) {
		const neededFor = ". A sweep, a power cut, a full disk, exec evidence and workers.dated_by: fork need it"
		return &wire.Refusal{Message: err.Error() + neededFor}
	}
	message := "cannot " + err.Error()
	switch {
	case errors.Is(err, unix.ENOENT):
		message += "; it is linked against a loader or C library that the trial lacks"
	case errors.Is(err, unix.ENOEXEC):
		message += "; it is a script with no #! line, or was built for another system"
	}
	return &wire.Refusal{Key: l.program.Key(), Message: message}
}

// launcher is the thread that starts a life's first process, is its tracer if it
// has one, and reaps it. While [Life.Launch] waits for the result, the life is the
// launcher's to write; from then on the launcher only reads it.
type launcher struct {
	life     *Life
	result   chan error
	launched bool
}

func (t *launcher) run() {
	l := t.life
	t.launchAndReap()
	l.processes.reaped.Set()
	if l.interceptor != nil { // its orphans may still come to the interceptor
		l.threads.over.Wait()
		l.interceptor.Close()
	}
}

// openInterceptor has the tracer hold folders, where the kernel cannot have an interceptor.
func (t *launcher) openInterceptor() {
	l := t.life
	if !l.launch.interceptor.Needed() {
		return
	}
	var err error
	if l.interceptor, err = intercept.Install(l.launch.interceptor, l.events.Observer, l.program.setting.Sandbox.Proc); err == nil {
		l.threads.start(l.interceptor.Serve)
	} else if l.launch.interceptor.Folders {
		l.launch.trace.Level = probes.TraceFolders
	}
}

func (t *launcher) launchAndReap() {
	l := t.life
	if !l.processes.sharedProc && l.program.site.RootFS == nil {
		if err := isolate.PartMounts(); err != nil {
			t.result <- err
			return
		}
	}
	t.openInterceptor()
	level := l.launch.trace.Level
	if level != probes.Untraced {
		err := t.runTraced()
		// With no way to hold them, new folders are watched late, and the trial says so.
		canDoWithout := (level == probes.TraceFolders || l.launch.trace.Optional) && errors.As(err, new(trace.Forbidden))
		if !canDoWithout {
			t.fail(err)
			return
		}
		l.processes.tracer = nil
	}
	t.fail(t.runUntraced())
}

// fail reports the error, if there is one, of a launch that started no process.
func (t *launcher) fail(err error) {
	if err != nil {
		t.result <- err
	}
}

func (t *launcher) command() isolate.Command {
	l := t.life
	return isolate.Command{
		Path:  l.launch.file,
		Argv:  l.program.Command,
		Shell: l.program.Shell,
		User:  l.program.user,
		Site:  l.program.site,
		Stdio: l.launch.stdio,
		TTY:   l.program.TTY,
		Proc:  isolate.TargetProc,
		CPUs:  l.program.setting.CPUs,
	}
}

func (t *launcher) runUntraced() (err error) {
	processes := t.life.processes
	if processes.first, err = t.life.program.setting.Sandbox.Launch(t.command(), processes.init); err != nil {
		return err
	}
	t.Launched()
	t.Exited(processes.first.Wait())
	return nil
}

func (t *launcher) runTraced() (err error) {
	l := t.life
	l.processes.tracer = trace.New(l.launch.trace, t, l.events, l.program.setting.Sandbox.Proc)
	command := t.command()
	command.Attach = l.processes.tracer.Attach
	if command.Filter, err = l.processes.tracer.Filter(); err != nil {
		return err
	}
	if l.processes.first, err = l.program.setting.Sandbox.Launch(command, l.processes.init); err != nil {
		return err
	}
	l.processes.tracer.Run()
	return nil
}

// The launcher is the tracer's listener. With no tracer, it calls these itself.

func (t *launcher) Launched() {
	l := t.life
	t.launched = true
	l.processes.firstPID = l.processes.outer.Status(l.processes.first.PID).InnerID("NSpid")
	if l.spec.ReadyAtExec {
		l.becomeReady("exec")
	}
	var err error
	if rootfs := l.program.site.RootFS; rootfs != nil {
		l.processes.inner, err = rootfs.OpenProc()
	} else {
		l.processes.inner, err = proc.Open()
	}
	t.result <- err
}

func (t *launcher) Ready() { t.life.beginRunningAtReady() }

func (t *launcher) AtPoint() { t.life.Waits.point.offer() }

func (t *launcher) Exited(status probes.Status) {
	processes := t.life.processes
	processes.first.Release()
	if !t.launched {
		t.result <- cmp.Or(processes.first.Err(), errors.New("start the target"))
		return
	}
	t.life.leaderEnded(processes.first, status)
}
