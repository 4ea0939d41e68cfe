package judge

import (
	"cmp"
	"fmt"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

// This file says of a trial that went wrong why it keeps no rule, and which it can still break.

const pointNotReached = "the point was not reached"

// standing is how much of what a trial saw is the target's own doing, under the scenario.
type standing int

const (
	nothingStands standing = iota
	// beginningStands if the trial ended early. What had happened by then has happened.
	beginningStands
	// allStands if the trial ran to its end, and only missed its point or its race.
	allStands
)

func standingOf(t *probes.Trial) standing {
	switch {
	case t.Stale[probes.Stopped] != "", failedBeforeSignal(t) != nil, SlowedToDeath(t), shellSpun(t), t.Disk != nil && t.Disk.Unfollowed != "":
		return nothingStands
	case t.Ending == probes.ExitedEarly, t.Ending == probes.Unreached, t.CutShort:
		return beginningStands
	case isWhole(t) && t.Aim != nil && t.Aim.Phase == probes.Shutdown, isWhole(t) && wasFrozen(t):
		return allStands
	}
	return nothingStands
}

func wasFrozen(t *probes.Trial) bool { return t.Trace().Hit != nil && t.Trace().Hit.Frozen }

// shellSpun reports a fault that every script has under bash, and none can mend. As bash begins to wait for a command, it
// sets a handler for INT, and only then notes the old one. An INT between the two is passed from the handler to itself for ever.
// Bash blocks CHLD for that wait, and so never reaps the command. A script's own trap runs with CHLD free.
func shellSpun(t *probes.Trial) bool {
	shell := t.Main().AtKill
	if !runsShell(shell) || !shell.Blocked.Has("CHLD") || shell.Blocked.Has("TERM") {
		return false
	}
	signal, _ := t.First(probes.Stopped)
	return t.Trace().Storm.Signal == "INT" || signal.Text == "INT" && shell.Pending.Has("CHLD")
}

func isWhole(t *probes.Trial) bool {
	_, signalled := t.First(probes.Stopped)
	_, exited := t.First(probes.Exited)
	return t.Ending == probes.Complete && signalled && exited && t.Main().Exit != nil
}

// Unfitness says why a trial can keep no rule, if so.
func (m Model) Unfitness(t *probes.Trial) string {
	_, wasReady := t.First(probes.Ready)
	exit, trace := t.Main().Exit, t.Trace()
	switch failed := failedBeforeSignal(t); {
	case t.Stale[probes.Stopped] != "":
		return "the stop file was there before the target started"
	case t.Problem != "":
		return t.Problem
	case t.Disk != nil && t.Disk.Unfollowed != "":
		return "its writes could not be followed: " + t.Disk.Unfollowed
	case failed != nil:
		return howItEnded(*failed)
	case trace.Moved != nil && len(trace.Moved.Lines) == 0 && trace.Hit == nil:
		return "the case's function is not in this version"
	case t.Ending == probes.ExitedEarly && t.Aim != nil && m.Finishes && m.EndsWell(*exit):
		return pointNotReached
	case t.Ending == probes.ExitedEarly && wasReady:
		return fmt.Sprintf("the target ended before the signal, with %v", exit)
	case t.Ending == probes.ExitedEarly:
		return fmt.Sprintf("the target ended before it was ready, with %v", exit)
	case t.Ending == probes.NeverReady:
		return m.whyNeverReady(t)
	case t.Ending == probes.Unreached, t.Ending == probes.Complete && t.Aim != nil && trace.Hit == nil:
		return pointNotReached
	case m.Disk == probes.FullDisk && m.Finishes && t.Main().AtKill != nil:
		return "the target was still running on the full disk when its grace ended, as if it waited for room; raise stop.grace"
	case SlowedToDeath(t):
		return "tracing slowed the shutdown so much that its grace ran out; raise stop.grace"
	case shellSpun(t):
		return "the shell itself hung, as INT came just when it set its own handler to wait for a command; no script can prevent that"
	case !isWhole(t):
		return "the trial's record is incomplete"
	case wasFrozen(t):
		return "the Go program could not take the signal while a thread was held, as when it has one " +
			"processor; give it two, with GOMAXPROCS=2 in target.env, or use --points calls"
	}
	return ""
}

func (m Model) whyNeverReady(t *probes.Trial) string {
	const never = "the target never got ready: "
	ready := m.evidence(probes.Ready)
	switch {
	case t.Blind[probes.Ready] != "":
		return whyMissed(t, probes.Ready)
	case ready == nil:
		return never + "it never went idle; say under ready how it shows that it is up"
	default:
		return never + ready.String() + " was not seen"
	}
}

// failedBeforeSignal returns a service or load without which the target was not stopped as
// the scenario says.
func failedBeforeSignal(t *probes.Trial) *probes.Helper {
	signal, signalled := t.First(probes.Stopped)
	for i, helper := range t.Helpers {
		early := !signalled || helper.Ended < signal.At
		loadFailed := wire.IsLoadKey(helper.Key) && helper.Sent == "" && helper.Status != probes.Status{}
		if helper.Died && early || loadFailed && signalled && (early || CouldNotRun(helper.Status)) {
			return &t.Helpers[i]
		}
	}
	return nil
}

// CouldNotRun reports whether a status is that of a shell which cannot find or start a command.
func CouldNotRun(status probes.Status) bool { return status.Code == 126 || status.Code == 127 }

// deadService says how a service ended, if one did.
func deadService(t *probes.Trial) string {
	for _, helper := range t.Helpers {
		if helper.Died {
			return howItEnded(helper)
		}
	}
	return ""
}

func howItEnded(helper probes.Helper) string {
	return fmt.Sprintf("%s ended with %v while it was needed%s", helper.Key, helper.Status, LastLine(helper))
}

// LastLine ends a sentence about a helper with its last words, if it had any.
func LastLine(helper probes.Helper) string {
	if len(helper.Output) == 0 {
		return ""
	}
	return "; its last line was: " + helper.Output[len(helper.Output)-1].Text
}

// EndedAsAsked reports whether a helper died of the signal that racewindow sent it, or passed that on.
func EndedAsAsked(helper probes.Helper) bool {
	return helper.Sent != "" && (helper.Status.Signal == helper.Sent || PassedOn(helper.Status) == helper.Sent)
}

// AftermathDoubt says why what was found after the target's end may not be its doing.
func (h *History) AftermathDoubt() string {
	var killedLoad string
	for _, helper := range h.Helpers {
		if helper.Sent == "KILL" {
			killedLoad = helper.Key + " did not end on TERM, and was killed before it could report"
		}
	}
	return cmp.Or(deadService(h.Trial), killedLoad, h.CutOff())
}
