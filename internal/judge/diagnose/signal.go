package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file explains a signal that did not get to where it would have had effect.

const (
	// leastDeferral is the least delay of a trap that is worth a word.
	leastDeferral  = 20 * time.Millisecond
	longestCommand = 60 // in a cause
)

func noHandler(v *judge.Survey) (found []scenarios.Diagnosis) {
	if v.Killed == nil {
		return nil
	}
	h := v.Model.Read(v.Killed)
	for _, life := range h.FirstLives() {
		if life.AtKill != nil {
			found = append(found, noHandlerIn(v, h, life)...)
		}
	}
	return found
}

func noHandlerIn(v *judge.Survey, h *judge.History, life judge.Life) []scenarios.Diagnosis {
	signal := life.Stop.Signal
	if kill, _ := life.First(probes.Killed); signal == "" || h.Sentinel != nil && h.Sentinel.At < kill.At {
		return nil // it did begin to stop
	}
	// A handler may ignore or block a second signal while it cleans up.
	repeated := slices.ContainsFunc(h.NamedOf(life.Stop.Name, 0, probes.Again), func(e probes.Event) bool {
		return e.Text == string(signal)
	})
	d := scenarios.Diagnosis{Code: "no-handler"}
	switch p := life.AtKill; {
	case p.Ignored.Has(signal) && cmp.Or(life.AtSignal, p).Ignored.Has(signal):
		d.Message = fmt.Sprintf("pid %d `%s` ignores %s, so it ran on until it was killed.",
			p.PID, p.Command, signal)
		d.Cause = fmt.Sprintf("%s ignores %s, so it runs on until it is killed", life.Title(), signal)
		d.Next = fmt.Sprintf("Handle %s in the target, or set stop.signal to one that it does handle.",
			signal)
	case p.Blocked.Has(signal) && p.Pending.Has(signal) && !repeated:
		d.Message = fmt.Sprintf("pid %d `%s` blocks %s and never took it: "+
			"it was still pending at the KILL.", p.PID, p.Command, signal)
		d.Cause = fmt.Sprintf("%s blocks %s and never takes it, so it runs on until it is killed", life.Title(), signal)
		d.Next = fmt.Sprintf("Unblock %s in the target, or wait for it with sigwait or signalfd.", signal)
	case life.HandlerCameLater() && !h.Model.Format1:
		key := "ready"
		if life.Stop.Name != "" {
			key = "programs." + life.Stop.Name + ".ready"
		}
		d.Message = fmt.Sprintf("`%s` is PID 1, and %s came before it had installed its handler. The kernel drops such a "+
			"signal, so it ran on until it was killed.", p.Command, signal)
		d.Cause = fmt.Sprintf("%s loses a %s that comes before its handler is installed, as it is PID 1", life.Title(), signal)
		d.Next = fmt.Sprintf("Install the handler before anything that takes time, or run under an init (docker run --init). "+
			"If it was not yet up, say under %s when it is.", key)
	case life.SignalDropped(), life.GaveUpHandler() && raisedItAgain(v, life.Stop.Name):
		d.Cause = fmt.Sprintf("%s ignores %s, as it is PID 1 and has no handler", life.Title(), signal)
		d.Message = fmt.Sprintf("`%s` is PID 1 and had no handler for %s. The kernel drops such a "+
			"signal, so it ran on until it was killed.", p.Command, signal)
		d.Next = fmt.Sprintf("Handle %s in it, or run it under an init (init: true in Compose, docker run --init).", signal)
		if h.Model.Outline.Origin == topology.Kubernetes {
			d.Next = fmt.Sprintf("Handle %s in it, or put an init such as tini before its command.", signal)
		}
		if life.IsShell() {
			d.Next = fmt.Sprintf("Handle %s in the target, exec the real program from a wrapper script, "+
				"or run under an init (docker run --init).", signal)
		}
	default:
		return nil
	}
	return naming(life, d)
}

// raisedItAgain tells a runtime's handler from one of the program's own that is meant to run only once.
func raisedItAgain(v *judge.Survey, program string) bool {
	if v.Diagnostic == nil {
		return false
	}
	life := v.Model.Read(v.Diagnostic).LifeOf(program)
	return life.Trace.Activity != nil && endOf(life, 1).Raised
}

// naming says which of several programs they are about, as each has its own pids.
func naming(life judge.Life, found ...scenarios.Diagnosis) []scenarios.Diagnosis {
	for i := range found {
		if name := life.Stop.Name; name != "" {
			found[i].Program, found[i].Message = name, name+": "+found[i].Message
		}
	}
	return found
}

// stepNotSignalled explains a program that the shell of a step has left behind.
func stepNotSignalled(v *judge.Survey) []scenarios.Diagnosis {
	if v.Troubled == nil {
		return nil
	}
	life := v.Model.Read(v.Troubled).LifeOf("")
	if !life.Stopper().RunsSteps || !life.IsShell() || life.Stop.To != probes.ToProcess ||
		len(life.Orphans) == 0 || life.Exit.Signal != "TERM" {
		return nil
	}
	return []scenarios.Diagnosis{{
		Code:  "step-not-signalled",
		Cause: fmt.Sprintf("`%s` gets no signal, as GitHub's runner signals only the step's shell", life.Orphans[0].Command),
		Message: fmt.Sprintf("GitHub's runner signals only the step's shell, which sits on INT while it waits for a command, and then "+
			"dies of TERM. So `%s` got no signal: it would run on beside the later steps, and get KILL when the job ends.",
			life.Orphans[0].Command),
		Next: "Start it with exec, as in `run: exec ./server`, so that it takes the shell's place. " +
			"To test such a step, give its text as the command: sh -c 'exec ./server'.",
	}}
}

// signalStuck explains a signal that got to the target, and not to a child of it.
func signalStuck(v *judge.Survey) (found []scenarios.Diagnosis) {
	if v.Troubled == nil || v.Diagnostic == nil || v.Diagnostic.Ending != probes.Complete || stepNotSignalled(v) != nil {
		return nil
	}
	for _, life := range v.Model.Read(v.Diagnostic).FirstLives() {
		hadTime := life.Stop.Grace > 0
		if life.Trace.Activity != nil && life.AtSignal != nil && hadTime && judge.CanBeHandled(life.Stop.Signal) {
			found = append(found, naming(life, stuckIn(v, life)...)...)
		}
	}
	return found
}

// endOf returns what became of one of a life's processes, if it ended in the trial.
func endOf(life judge.Life, pid int) probes.ProcessEnd {
	for _, end := range life.Trace.Activity.Ends {
		if end.PID == pid {
			return end
		}
	}
	return probes.ProcessEnd{}
}

func stuckIn(v *judge.Survey, life judge.Life) []scenarios.Diagnosis {
	signal, target := life.Stop.Signal, life.AtSignal
	for _, child := range life.Trace.Activity.AtSignal {
		fate := endOf(life, child.PID)
		if child.Parent != target.PID || fate.Signalled {
			continue
		}
		if deferral := trapDeferral(v, life, child); deferral > 0 {
			return []scenarios.Diagnosis{{
				Code:  "trap-deferred",
				Cause: fmt.Sprintf("%s puts off its trap for %s until `%s` has ended", life.Title(), signal, words.Clip(child.Command, longestCommand)),
				Child: child.Command,
				Message: fmt.Sprintf("The shell `%s` traps %s, but sat on it for %s: a shell runs a trap "+
					"only once its foreground command, here `%s`, has ended.",
					target.Command, signal, words.Duration(deferral), child.Command),
				Next: `Run that command in the background and wait for it: COMMAND & wait "$!". ` +
					"A trap interrupts wait at once.",
			}}
		}
		// `sleep 1 & wait` is how a shell waits for its trap, and that sleep goes with PID 1.
		onlyWaited := target.PID == 1 && life.AtKill == nil && strings.HasPrefix(child.Command, "sleep ")
		wasLeftOut := fate.Killed && !fate.Told && !onlyWaited && !endOf(life, target.PID).Forwarded && !target.Ignored.Has(signal)
		// The diagnostic trial is slow and has a short grace, so its KILL alone shows nothing.
		wasLeftOut = wasLeftOut && (v.LeftProcess(life.Stop.Name) || v.Model.Format1)
		if wasLeftOut && child.Command == target.Command { // a fork, of which the target is no wrapper
			return []scenarios.Diagnosis{{
				Code:  "not-forwarded",
				Cause: fmt.Sprintf("%s does not pass %s on to its fork, which runs on", life.Title(), signal),
				Message: fmt.Sprintf("%s went to pid %d `%s`, and its fork pid %d never got a signal, and had to be killed.",
					signal, target.PID, target.Command, child.PID),
				Next: "Send the signal on to the fork, and wait for it. If the target means to stop it in " +
					"another way, as through a pipe, look at where the two stood.",
			}}
		}
		if wasLeftOut {
			return []scenarios.Diagnosis{{
				Code:  "not-forwarded",
				Cause: notForwarded(life, child),
				Child: child.Command,
				Message: fmt.Sprintf("%s went to pid %d `%s`, and its child pid %d `%s` never got a "+
					"signal: the wrapper does not pass it on.",
					signal, target.PID, target.Command, child.PID, child.Command),
				Next: "Start the child with exec, or trap the signal, send it to the child " +
					"and wait for the child.",
			}}
		}
	}
	return nil
}

func notForwarded(life judge.Life, child probes.Process) string {
	if !life.IsShell() {
		return fmt.Sprintf("%s does not pass %s on to its child `%s`, which runs on",
			life.Title(), life.Stop.Signal, words.Clip(child.Command, longestCommand))
	}
	return fmt.Sprintf("%s never gets %s: %s does not pass it on",
		cmp.Or(life.Stop.Name, "`"+words.Clip(child.Command, longestCommand)+"`"), life.Stop.Signal, cmp.Or(life.AtSignal.Script(), "the shell that starts it"))
}

// trapDeferral returns how long the target, if it is a shell, put off its trap to wait
// for this child. It is 0 if it did not, or if that is not why the stop was slow.
func trapDeferral(v *judge.Survey, life judge.Life, child probes.Process) time.Duration {
	target := life.AtSignal
	traps := life.IsShell() && target.Handled.Has(life.Stop.Signal)
	// A shell without job control starts background commands with INT ignored.
	foreground := !child.Ignored.Has("INT") && child.Group == target.Group
	if !traps || !foreground {
		return 0
	}
	sent, _ := life.First(probes.Stopped)
	childEnded := endOf(life, child.PID).Ended
	deferral := childEnded - sent.At
	reacted := life.Trace.Activity.Reacted
	waited := deferral > leastDeferral && (reacted == 0 || reacted > childEnded)
	// A short wait before a long clean-up is not why the stop was slow.
	largePart := 3*deferral > life.StopTook().Whole
	toBlame := deferral > judge.SlowStop || v.Overran[judge.FirstStep] || v.Overran[judge.WholeStop] && largePart
	if !waited || !toBlame {
		return 0
	}
	return deferral
}
