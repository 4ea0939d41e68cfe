package rules

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/evidence"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// This file has the rules on how each program ends.

var orphans = rule{
	name:   "orphans",
	set:    func(e scenarios.Expect) bool { return e.Orphans != nil },
	traits: judge.Traits{Supplied: true, HiddenByTerminal: true},
	judge:  eachLife(inReload(orphansOf), probes.ByStopper),
}

func orphansOf(s *scenarios.Scenario, l judge.Life) judge.Ruling {
	const oldCap = 50 // the earliest trials of format 1 list so many, and do not count the rest
	left, count := l.Survivors()
	limit := *s.Expect.Orphans
	switch {
	case l.Stop.PID1 && s.IsFormat1():
		return judge.NotApplicable.Because("when PID 1 exits, the kernel kills all other processes")
	case l.AtKill != nil && s.Expect.AllowsKill(), l.KilledAsAsked() && (l.Stop.PID1 || l.Stop.To == probes.ToAll || l.Stop.Signal != probes.Kill):
		return judge.NotApplicable.Because(l.Title() + " was killed, and all its processes with it")
	case l.AtKill != nil:
		return judge.Idle.Because(l.Title() + " had to be killed, and all its processes with it")
	case count <= limit && l.OrphanCount == 0 && count == oldCap:
		return notRecorded
	case count <= limit:
		return kept
	}
	var each, names []string
	for i, p := range left {
		const longCommand = 30
		command := "`" + cmp.Or(p.Command, p.Name) + "`"
		if i > 0 && p.Command == left[i-1].Command && len(p.Command) > longCommand {
			command = "(the same)"
		}
		names, each = append(names, p.Name), append(each, fmt.Sprintf("pid %d %s", p.PID, command))
	}
	reason := words.SomeOf(each, count) + " outlived " + l.Title()
	if l.CutsOff() {
		reason = fmt.Sprintf("%s %s killed as %s ended, and so had no time to stop; the kernel kills all that PID 1 leaves",
			words.SomeOf(each, count), words.Were(count), l.Title())
	}
	if limit > 0 {
		reason += fmt.Sprintf(": %d processes, and the limit is %d", count, limit)
	}
	ruling := judge.Broken.Because(reason).About(left[0].Name).Of(float64(count))
	ruling.Aliases = names // which of them was forked first can differ between trials
	if l.CutsOff() {
		ruling.Remarks = []string{
			judge.CurePrefix + "pass the signal on, and wait until the child has ended. In a shell, `wait` returns as soon as a trap has run, so wait again; or use exec.",
			fmt.Sprintf("If that may be cut off by design, set expect.orphans to %d.", count),
		}
	}
	return ruling
}

var exitWithin = rule{
	name:    "exit_within",
	set:     func(e scenarios.Expect) bool { return e.ExitWithin != nil },
	implied: func(s *scenarios.Scenario) bool { return !s.Expect.AllowsKill() },
	traits:  judge.Traits{Supplied: true, Timed: true, BrokenByWaiting: true, CoversHooks: true, Overrun: judge.WholeStop},
	judge:   eachLife(inReload(exitInTime), probes.ByStopper, probes.QuitUnasked),
}

var underKill = judge.NotApplicable.Because("no program has a say in how it ends under KILL")

func stopAborted(l judge.Life) judge.Ruling {
	left, remarks := "it", []string(nil)
	if l.Reason == probes.QuitUnasked {
		left = "the services that it depends on"
		remarks = []string{judge.CurePrefix + "have the hook end before the program does, and leave the stop itself to stop_signal."}
	}
	reason := fmt.Sprintf("the hook of %s failed, so Compose would give up its stop and leave %s running: %s", l.Title(), left, l.HookFault)
	ruling := judge.Broken.Because(reason).About("pre_stop").Of(math.Inf(1))
	ruling.Remarks = remarks
	return ruling
}

func exitInTime(s *scenarios.Scenario, l judge.Life) judge.Ruling {
	switch {
	case l.HookFault != "" && l.Stopper().AbortsOnHook:
		return stopAborted(l)
	case l.Reason == probes.QuitUnasked:
		return judge.NotApplicable.Because("no program was stopped")
	case l.StoppedByKill():
		return underKill
	case l.AtKill != nil:
		return killed(l)
	case l.HookTookGrace():
		ruling := judge.Broken.Because(fmt.Sprintf("the hook of %s was still running when the grace of %v ended, so the signal came only then",
			l.Title(), l.Stop.Grace)).About("pre_stop").Of(math.Inf(1))
		ruling.Remarks = []string{judge.CurePrefix + "make the grace (terminationGracePeriodSeconds in a pod) longer than the hook and the shutdown together."}
		return ruling
	case s.Expect.ExitWithin == nil: // its grace bounds it
		return l.WithinGrace()
	}
	limit := time.Duration(*s.Expect.ExitWithin)
	took := l.StopTook()
	ruling := took.Against(limit,
		fmt.Sprintf("%s took %s to exit; the limit is %v", l.Title(), words.Duration(took.Whole), limit))
	if ruling.Outcome == judge.Kept || limit >= l.Stop.Grace && ruling.Outcome == judge.Broken {
		return l.WithinGrace()
	}
	return ruling
}

func killed(l judge.Life) judge.Ruling {
	reason := fmt.Sprintf("%s was still running when its grace of %v ended, and was killed", l.Title(), l.Stop.Grace)
	if l.GivenUp {
		reason = fmt.Sprintf("%s ran on after %s, and was killed before its grace had ended, since no signal could reach it", l.Title(), l.Stop.Signal)
	}
	broken := judge.Broken.Because(reason).Of(math.Inf(1))
	if written := l.Stop.WrittenGrace; written != 0 {
		broken.Remarks = []string{fmt.Sprintf("Its stop_grace_period is %v, but Compose cuts that to whole seconds. Write %v or more.",
			written, l.Stop.Grace+time.Second)}
	}
	if l.SignalDropped() {
		broken.Reason += ": as PID 1 with no handler at that moment, it never got the signal"
		return broken.About("no handler")
	}
	return broken
}

var exit = rule{
	name:    "exit",
	set:     func(e scenarios.Expect) bool { return len(e.Exit) > 0 },
	implied: func(s *scenarios.Scenario) bool { return !s.IsFormat1() },
	judge:   eachLife(exitOf, probes.ByStopper, probes.QuitUnasked),
}

func exitOf(s *scenarios.Scenario, l judge.Life) judge.Ruling {
	isListed := slices.Contains(s.Expect.Exit, scenarios.Ending(*l.Exit))
	// The list is of the scenario's own stop, and that of a second life is a plain one.
	isAsked := len(s.Expect.Exit) > 0 && l.IsFirst()
	failed := slices.DeleteFunc(l.FailedChildren(), func(child probes.Casualty) bool {
		return slices.Contains(s.Expect.Exit, scenarios.Ending(child.Status))
	})
	hasChaos := l.IsFirst() && len(s.Chaos.Kill.List())+len(s.Chaos.Freeze.List()) > 0
	switch {
	case l.RanOutOfMemory() && !isListed:
		reason := fmt.Sprintf("%s went over its memory limit of %v during the stop, and so was killed", l.Title(), l.OverLimit.Limit)
		return judge.Broken.Because(reason + l.LastWordsOfStop()).About("out of memory")
	case l.StoppedByKill() && (isListed || !isAsked):
		return underKill
	case (isListed || !isAsked && l.EndedWell()) && len(failed) > 0 && len(l.Crashes()) == 0 && !hasChaos:
		return failedStop(l, failed[0].Status, fmt.Sprintf("%s ended with %v, but the program that it wraps, pid %d `%s`, failed in its stop: it ended with %v",
			l.Title(), l.Exit, failed[0].PID, failed[0].Command, failed[0].Status))
	case isListed:
		return kept
	case isAsked:
		reason := fmt.Sprintf("%s ended with %v; allowed are %v", l.Title(), l.Exit, s.Expect.Exit)
		return judge.Broken.Because(reason).About(l.Exit.String())
	case l.EndedWell():
		return kept
	case !l.IsFirst() && l.WasLeaving():
		return judge.NotApplicable.Because("the second life was ending by itself when its signal came")
	case l.AtKill != nil:
		return judge.NotApplicable.Because(l.Title() + " had to be killed, which exit_within judges")
	case slices.ContainsFunc(l.Crashes(), func(c judge.Crash) bool { return c.EndedLife }):
		return judge.NotApplicable.Because(l.Title() + " crashed, which crashes judges")
	case hasChaos:
		return judge.NotApplicable.Because("chaos took a program away, and " + l.Title() + " may rightly have said that it failed")
	case l.Reason == probes.QuitUnasked:
		return failedStop(l, *l.Exit, fmt.Sprintf("%s failed during the stop, before its own signal: it ended with %v", l.Title(), l.Exit))
	}
	return failedStop(l, *l.Exit, fmt.Sprintf("%s failed in its stop: it ended with %v", l.Title(), l.Exit))
}

func failedStop(l judge.Life, status probes.Status, reason string) judge.Ruling {
	ruling := judge.Broken.Because(reason + l.LastWordsOfStop()).About(status.String())
	if l.EndedAsGoDoes() {
		ruling.Remarks = []string{"A Go program that is PID 1 ends so if it has not asked for the signal; use signal.NotifyContext."}
	}
	allowed := []string{"0", strings.TrimPrefix(scenarios.Ending(status).String(), "SIG")}
	if judge.CanBeHandled(l.Stop.Signal) {
		allowed = append(allowed, string(l.Stop.Signal), strconv.Itoa(judge.ByShell(l.Stop.Signal).Code))
	}
	ruling.Remarks = append(ruling.Remarks, fmt.Sprintf("If it ends so by design, set expect.exit to [%s].", strings.Join(allowed, ", ")))
	return ruling
}

var crashes = rule{
	name:   Crashes,
	set:    func(e scenarios.Expect) bool { return e.Crashes != nil },
	traits: judge.Traits{Supplied: true},
	judge:  eachLife(crashesOf, probes.ByStopper, probes.QuitUnasked, probes.QuitInDeploy, probes.LeftRunning),
}

func crashesOf(s *scenarios.Scenario, l judge.Life) judge.Ruling {
	// To allow a status is not to allow each exception that ends with it.
	isAllowed := slices.Contains(s.Expect.Exit, scenarios.Ending(*l.Exit))
	all := slices.DeleteFunc(l.Crashes(), func(c judge.Crash) bool { return c.EndedLife && c.Trace == nil && isAllowed })
	if s.DiskFault() != "" { // a panic, an exception and an abort are ways to say that a write has failed
		if all = slices.DeleteFunc(all, func(c judge.Crash) bool { return !strings.HasSuffix(c.How, "died of SEGV") }); len(all) <= *s.Expect.Crashes {
			return kept
		}
	}
	switch limit := *s.Expect.Crashes; {
	case l.StoppedByKill():
		return underKill
	case len(all) > limit:
		return crashed(s, l, all)
	case limit == 0 && !isAllowed && l.StderrUnseen && evidence.MayBePanic(l.Exit.Code):
		return judge.Suspect.Because(fmt.Sprintf("%s ended with %v, as after a panic, and its "+
			"stderr could not be read; if that is no crash, allow it under expect.exit", l.Title(), l.Exit))
	}
	return kept
}

func crashed(s *scenarios.Scenario, l judge.Life, all []judge.Crash) judge.Ruling {
	first := all[0]
	ruling := judge.Broken.Because(l.Title() + " " + first.How).About(first.Subject)
	ruling.Trace = first.Trace
	if l.Reason == probes.QuitInDeploy { // no stop had come
		ruling.Remarks = []string{judge.CurePrefix + "go by its trace."}
	}
	for _, other := range all[1:] {
		ruling.Aliases = append(ruling.Aliases, other.Subject)
	}
	if len(all) > 1 {
		ruling.Reason += fmt.Sprintf(" (%d crashes in all)", len(all))
	}
	if !s.IsFormat1() {
		ruling.Remarks = append(ruling.Remarks, fmt.Sprintf("If such a crash is by design, set expect.crashes to %d.", len(all)))
	}
	return ruling
}

// Crashes names the one rule that no slowness of a trial can break.
const Crashes scenarios.Rule = "crashes"
