package rules

import (
	"cmp"
	"fmt"
	"math"
	"slices"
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
	judge:  eachProgram(orphansOf, probes.ByStopper),
}

func orphansOf(s *scenarios.Scenario, l judge.Life) judge.Ruling {
	const oldCap = 50 // the earliest trials of format 1 list so many, and do not count the rest
	count := max(l.OrphanCount, len(l.Orphans))
	limit := *s.Expect.Orphans
	switch {
	case l.Stop.PID1:
		return judge.NotApplicable.Because("when PID 1 exits, the kernel kills all other processes")
	case l.AtKill != nil && s.Expect.AllowsKill(), l.KilledAsAsked() && (l.Stop.To == probes.ToAll || l.Stop.Signal != probes.Kill):
		return judge.NotApplicable.Because(l.Title() + " was killed, and all its processes with it")
	case l.AtKill != nil:
		return judge.Idle.Because(l.Title() + " had to be killed, and all its processes with it")
	case count <= limit && l.OrphanCount == 0 && count == oldCap:
		return notRecorded
	case count <= limit:
		return kept
	}
	var each, names []string
	for _, p := range l.Orphans {
		names = append(names, p.Name)
		each = append(each, fmt.Sprintf("pid %d `%s`", p.PID, cmp.Or(p.Command, p.Name)))
	}
	reason := words.SomeOf(each, count) + " outlived " + l.Title()
	if limit > 0 {
		reason += fmt.Sprintf(": %d processes, and the limit is %d", count, limit)
	}
	ruling := judge.Broken.Because(reason).About(l.Orphans[0].Name).Of(float64(count))
	ruling.Aliases = names // which of them was forked first can differ between trials
	return ruling
}

var exitWithin = rule{
	name:    "exit_within",
	set:     func(e scenarios.Expect) bool { return e.ExitWithin != nil },
	implied: func(s *scenarios.Scenario) bool { return !s.Expect.AllowsKill() },
	traits:  judge.Traits{Supplied: true, Timed: true, BrokenByWaiting: true, CoversHooks: true, Overrun: judge.WholeStop},
	judge:   eachProgram(exitInTime, probes.ByStopper),
}

func stopAborted(l judge.Life) judge.Ruling {
	reason := fmt.Sprintf("the hook of %s failed, so Compose would give up its stop and leave it running: %s", l.Title(), l.HookFault)
	return judge.Broken.Because(reason).About("pre_stop").Of(math.Inf(1))
}

func exitInTime(s *scenarios.Scenario, l judge.Life) judge.Ruling {
	switch {
	case l.HookFault != "" && l.Stopper().AbortsOnHook:
		return stopAborted(l)
	case l.AtKill != nil:
		return killed(l)
	case s.Expect.ExitWithin == nil: // its grace bounds it
		return kept
	}
	limit := time.Duration(*s.Expect.ExitWithin)
	took := l.StopTook()
	ruling := took.Against(limit,
		fmt.Sprintf("%s took %s to exit; the limit is %v", l.Title(), words.Duration(took.Whole), limit))
	if limit >= l.Stop.Grace && ruling.Outcome == judge.Broken { // its exit was read late, as it needed no KILL
		return kept
	}
	return ruling
}

func killed(l judge.Life) judge.Ruling {
	reason := fmt.Sprintf("%s was still running when its grace of %v ended, and was killed", l.Title(), l.Stop.Grace)
	broken := judge.Broken.Because(reason).Of(math.Inf(1))
	if l.SignalDropped() {
		broken.Reason += ": as PID 1 with no handler at that moment, it never got the signal"
		return broken.About("no handler")
	}
	return broken
}

var exit = rule{
	name: "exit",
	set:  func(e scenarios.Expect) bool { return len(e.Exit) > 0 },
	judge: eachProgram(func(s *scenarios.Scenario, l judge.Life) judge.Ruling {
		if slices.Contains(s.Expect.Exit, scenarios.Ending(*l.Exit)) {
			return kept
		}
		reason := fmt.Sprintf("%s ended with %v; allowed are %v", l.Title(), l.Exit, s.Expect.Exit)
		return judge.Broken.Because(reason).About(l.Exit.String())
	}, probes.ByStopper, probes.QuitUnasked),
}

var crashes = rule{
	name:   "crashes",
	set:    func(e scenarios.Expect) bool { return e.Crashes != nil },
	traits: judge.Traits{Supplied: true},
	judge: eachProgram(func(s *scenarios.Scenario, l judge.Life) judge.Ruling {
		switch crash := judge.Crash(l.Life); {
		case *s.Expect.Crashes > 0 || slices.Contains(s.Expect.Exit, scenarios.Ending(*l.Exit)):
		case crash != "":
			return judge.Broken.Because(l.Title() + " " + crash).About(judge.CrashSubject(l.End))
		case l.StderrUnseen && evidence.MayBePanic(l.Exit.Code):
			return judge.Suspect.Because(fmt.Sprintf("%s ended with %v, as after a panic, and its "+
				"stderr could not be read; if that is no crash, allow it under expect.exit", l.Title(), l.Exit))
		}
		return kept
	}, probes.ByStopper, probes.QuitUnasked),
}
