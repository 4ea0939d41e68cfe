//go:build linux

package trial

import (
	"cmp"
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/isolate"
	"github.com/racewindow/racewindow/probes/internal/observe"
	"github.com/racewindow/racewindow/probes/internal/proc"
	"github.com/racewindow/racewindow/probes/internal/trace"
)

// chooseTracing picks the lightest tracing that the plan allows.
func (r *run) chooseTracing(newFolders bool) {
	p := r.plan
	options := trace.Options{
		Folders: newFolders || p.HoldFolders, Profile: p.Phase, Aim: p.Aim, Activity: p.Purpose == probes.Diagnose,
		StopFile: p.Stop.File, Dir: r.box.Dir, Redact: r.redact.Replace,
	}
	for _, w := range p.Watches {
		if w.Name == probes.Start && p.FollowForks {
			options.Markers = w.Kind
		}
	}
	switch {
	case p.Aim != nil || p.Phase != "" || options.Activity:
		options.Level = probes.TraceCalls
	case p.FollowForks || slices.ContainsFunc(p.Watches, func(w probes.Watch) bool { return w.Kind == probes.Exec }):
		options.Level = probes.TraceForks
	case options.Folders:
		options.Level = probes.TraceFolders
	default:
		return
	}
	r.trial.Tracing, r.tracer = options.Level, trace.New(options, r.observer, r.box.Proc)
}

// rehearse checks what inspecting the command did not, short of a launch.
func (r *run) rehearse() error {
	for key, command := range map[string]string{
		"stop.command": r.plan.Stop.Command, "stop.pre_stop": r.plan.Stop.PreStop, "expect.check": r.plan.Check,
	} {
		if command != "" {
			if _, err := r.inspect(key, []string{"sh"}); err != nil {
				return err
			}
		}
	}
	if len(r.plan.Load.Command) > 0 {
		if _, err := r.inspect("load.command", r.plan.Load.Command); err != nil {
			return err
		}
	}
	return nil
}

// launch starts the target from a thread of its own, which then waits for it
// and, if it is traced, is its tracer.
func (r *run) launch(path string) (err error) {
	if !r.plan.Stop.PID1 {
		if r.init, err = r.box.StartInit(); err != nil {
			return err
		}
	}
	command := isolate.Command{
		Path: path, Argv: r.plan.Command, Env: r.env, Cwd: r.plan.Cwd,
		Stdio: r.stdio, TTY: r.plan.TTY, Proc: isolate.TargetProc, CPUs: r.cpus,
	}
	launched := make(chan error, 1)
	r.box.Go(func() {
		defer close(r.reaped)
		if r.tracer != nil && r.launchTraced(command, launched) {
			return
		}
		r.trial.Tracing, r.tracer = probes.Untraced, nil
		target, err := r.box.Launch(command, r.init)
		if r.target = target; err == nil {
			r.noteExec()
		}
		if launched <- err; err == nil {
			r.noteExit(target.Wait())
		}
	})
	if err := <-launched; err != nil {
		r.target = nil
		if errors.As(err, new(trace.Forbidden)) {
			return &probes.SetupError{Message: err.Error() + ". A sweep, exec evidence and workers.dated_by: fork need it"}
		}
		return &probes.SetupError{Key: "target.command", Message: "cannot " + err.Error() + execHint(err)}
	}
	r.procs, err = proc.Open()
	return err
}

// execHint explains the errors of an exec that mislead; the file itself was found.
func execHint(err error) string {
	switch {
	case errors.Is(err, unix.ENOENT):
		return "; it is linked against a loader or C library that the trial lacks"
	case errors.Is(err, unix.ENOEXEC):
		return "; it is a script with no #! line, or was built for another system"
	default:
		return ""
	}
}

// launchTraced reports false if the target should be launched untraced instead.
func (r *run) launchTraced(command isolate.Command, launched chan<- error) bool {
	t, running := r.tracer, false
	t.Launched = func() {
		running = true
		r.noteExec()
		launched <- nil
	}
	t.Ready = r.beginRunning
	t.Exited = func(status probes.Status) {
		r.target.Release()
		if running {
			r.noteExit(status)
		} else {
			launched <- cmp.Or(r.target.Err(), errors.New("start the target"))
		}
	}
	t.Fire = func() {
		sent := make(chan struct{})
		select {
		case r.fire <- sent:
			<-sent
		case <-r.aiming:
		}
	}
	command.Attach, command.Filter = t.Attach, t.Filter()
	var err error
	if r.target, err = r.box.Launch(command, r.init); err == nil {
		t.Run()
		return true
	}
	// With no way to hold them, new folders are watched late, and the trial says so.
	if t.Level == probes.TraceFolders && errors.As(err, new(trace.Forbidden)) {
		return false
	}
	launched <- err
	return true
}

func (r *run) noteExec() {
	r.pid = r.box.Proc.Status(r.target.PID).InnerID("NSpid")
	if r.plan.ReadyAtExec {
		r.becomeReady("exec")
	}
}

func (r *run) becomeReady(why string) {
	r.observer.Note(probes.Ready, why, observe.JustNow)
	r.beginRunning()
}

// beginRunning lets the tracer count steps. It may be called from any thread.
func (r *run) beginRunning() {
	if r.tracer != nil && !r.hookComesFirst() {
		r.tracer.SetPhase(probes.Running)
	}
}

func (r *run) noteExit(status probes.Status) {
	r.status = status
	r.observer.Note(probes.Exited, status.String(), observe.JustNow)
	close(r.exited)
}

// killTarget ends the target's PID namespace, and waits until it is empty.
func (r *run) killTarget() {
	r.stopAiming()
	if r.init != nil {
		r.init.Signal(unix.SIGKILL)
	}
	if r.target != nil {
		r.target.Signal(unix.SIGKILL)
	}
	for _, hook := range r.hooks {
		<-hook.done
	}
	if r.target != nil {
		<-r.reaped
	}
	if r.init != nil {
		r.init.Wait()
	}
}
