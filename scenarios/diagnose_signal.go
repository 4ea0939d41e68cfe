package scenarios

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// deferral is the least delay of a trap that is worth a word.
const deferral = 20 * time.Millisecond

var shellName = regexp.MustCompile(`^(\S*/)?(ba|da|a|k|z)?sh( |$)`)

// dropped reports whether the kernel throws away this signal to this process.
func dropped(p *probes.Process, signal probes.Signal) bool {
	return p != nil && p.PID == 1 && signal != "" && !(p.Handled | p.Blocked).Has(signal)
}

func noHandler(v *Survey) []Diagnosis {
	signal := v.scenario.Stop.Signal
	if v.killed == nil || signal == "" {
		return nil
	}
	p, next := v.killed.AtKill, fmt.Sprintf("Handle %s in the target, or set stop.signal to one that it does handle.", signal)
	var message string
	switch {
	case p.Ignored.Has(signal):
		message = fmt.Sprintf("pid %d `%s` ignores %s, so it ran on until it was killed.", p.PID, p.Command, signal)
	case p.Blocked.Has(signal) && p.Pending.Has(signal):
		message = fmt.Sprintf("pid %d `%s` blocks %s and never took it: it was still pending at the KILL.", p.PID, p.Command, signal)
		next = fmt.Sprintf("Unblock %s in the target, or wait for it with sigwait or signalfd.", signal)
	case dropped(v.killed.Target, signal):
		message = fmt.Sprintf("`%s` is PID 1 and had no handler for %s. The kernel drops such a signal, so it ran on until it was killed.", p.Command, signal)
		next = fmt.Sprintf("Handle %s in the target, exec the real program from a wrapper script, or run under an init (docker run --init).", signal)
	default:
		return nil
	}
	return []Diagnosis{{Code: "no-handler", Message: message, Next: next}}
}

// signalStuck explains a signal that got to the target and no further.
func signalStuck(v *Survey) []Diagnosis {
	a, signal := v.activity(), v.scenario.Stop.Signal
	if v.troubled == nil || signal == "" || len(a.AtSignal) == 0 || v.diagnostic.Target == nil || v.diagnostic.Ending != probes.Complete {
		return nil
	}
	target := *v.diagnostic.Target
	sent, _ := v.diagnostic.First(probes.Stopped)
	end, _ := v.diagnostic.First(probes.Exited)
	lifeOf := func(pid int) probes.Life {
		if i := slices.IndexFunc(a.Lives, func(l probes.Life) bool { return l.PID == pid }); i >= 0 {
			return a.Lives[i]
		}
		return probes.Life{}
	}
	for _, child := range a.AtSignal {
		life := lifeOf(child.PID)
		if child.Parent != target.PID || life.Signalled {
			continue
		}
		// A shell without job control starts background commands with INT ignored.
		foreground := !child.Ignored.Has("INT") && child.Group == target.Group
		// A short wait before a long clean-up is not why the stop was slow.
		deferred := life.Ended - sent.At
		toBlame := deferred > slowStop || v.sluggish || v.slow && 3*deferred > end.At-sent.At
		waited := toBlame && deferred > deferral && (a.Reacted == 0 || a.Reacted > life.Ended)
		if shellName.MatchString(target.Command) && target.Handled.Has(signal) && foreground && waited {
			return []Diagnosis{{
				Code: "trap-deferred",
				Message: fmt.Sprintf("The shell `%s` traps %s, but sat on it for %s: a shell runs a trap only once its foreground command, here `%s`, has ended.",
					target.Command, signal, millis(deferred), child.Command),
				Next: `Run that command in the background and wait for it: COMMAND & wait "$!". A trap interrupts wait at once.`,
			}}
		}
		if life.Killed && !lifeOf(target.PID).Forwarded && !target.Ignored.Has(signal) {
			return []Diagnosis{{
				Code: "not-forwarded",
				Message: fmt.Sprintf("%s went to pid %d `%s`, and its child pid %d `%s` never got a signal: the wrapper does not pass it on.",
					signal, target.PID, target.Command, child.PID, child.Command),
				Next: "Start the child with exec, or trap the signal, send it to the child and wait for the child.",
			}}
		}
	}
	return nil
}
