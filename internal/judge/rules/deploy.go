package rules

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// This file has the rules on what becomes of the programs in a reload, a rollout and a Job. No key sets them.

func neverAsked(scenarios.Expect) bool { return false }

// brokenBy returns a violation that has a cure of its own.
func brokenBy(subject, reason, cure string) judge.Ruling {
	ruling := judge.Broken.Because(reason).About(subject)
	ruling.Remarks = []string{judge.CurePrefix + cure}
	return ruling
}

var reloads = rule{
	name:   "reloads",
	set:    neverAsked,
	deploy: probes.Reload,
	traits: judge.Traits{BrokenByWaiting: true},
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		return judge.Over(h.FirstLives(), func(l judge.Life) judge.Ruling {
			if l.Reloading == nil {
				return stayedUp(l, "reload")
			}
			return reloaded(s, h, l)
		})
	},
}

func reloaded(s *scenarios.Scenario, h *judge.History, l judge.Life) judge.Ruling {
	r, signal := l.Reloading, s.Reload.Signal
	takesSignal := (r.Asked.Handled | r.Asked.Blocked).Has(signal)
	switch stillborn, hasStillborn := stillbornOf(l); {
	case l.Reason == probes.QuitInDeploy:
		return endedInReload(l, signal)
	case signal != "" && !takesSignal:
		return judge.Unknown.Because(fmt.Sprintf("%s has no handler for %s and did not get it, so nothing was reloaded; "+
			"if it is a wrapper, have it exec the program or pass the signal on", l.Title(), signal))
	case !s.RunsOn():
		return kept
	case hasStillborn:
		return brokenBy(successorDied, fmt.Sprintf("the successor of %s, %s, ended with %v, and the old process went on%s",
			l.Title(), nameOf(stillborn.Process), stillborn.Status, l.LastWordsOfStop()), mendSuccessor)
	case len(r.Lingering) > 0:
		return lingered(l)
	case s.Reload.Until != nil:
		return cameInReload(s, h, l)
	case !r.Shows() && complaintOf(l) != "":
		return judge.Unknown.Because(fmt.Sprintf("the reload changed no process, and seems to have been rejected: `%s`; "+
			"if it went well, say under reload.until how that shows", complaintOf(l)))
	}
	return kept
}

// complaint matches the levels at which logs tell of an error.
var complaint = regexp.MustCompile(`\[(emerg|alert|crit|error|ALERT)\]|\b(ERROR|FATAL|CRITICAL|Traceback)\b|level"?[=:] ?"?(error|fatal)\b`)

// complaintOf returns the first such line of a life, if that came after its reload.
func complaintOf(l judge.Life) string {
	const longest = 160
	reload, _ := l.First(probes.Reload.Event())
	if i := slices.IndexFunc(l.Output, func(line probes.OutputLine) bool { return complaint.MatchString(line.Text) }); i >= 0 && l.Output[i].At > reload.At {
		return words.Clip(l.Output[i].Text, longest)
	}
	return ""
}

const (
	successorDied = "successor died"
	mendSuccessor = "have the successor say that it is up only once all of its start has gone well, and have the old process leave only then."
)

func nameOf(p probes.Process) string {
	return fmt.Sprintf("pid %d `%s`", p.PID, cmp.Or(p.Command, p.Name))
}

func endedInReload(l judge.Life, signal probes.Signal) judge.Ruling {
	r := l.Reloading
	ended := fmt.Sprintf("the reload ended %s, with %v%s", l.Title(), l.Exit, l.LastWordsOfStop())
	isNew := func(g probes.Generation) bool { return g.Began != 0 && g.Name == r.Asked.Name }
	switch {
	case r.Successor != nil:
		return brokenBy(successorDied, fmt.Sprintf("the successor of %s, %s, took over and then ended (%v)%s",
			l.Title(), nameOf(*r.Successor), l.Exit, l.LastWordsOfStop()), mendSuccessor)
	case signal != "" && l.IsShell() && r.Asked.Handled.Has(signal) && judge.PassedOn(*l.Exit) == signal && l.Exit.Signal == "":
		return brokenBy("wrapper", fmt.Sprintf("%s is a script, which ended with %v: a signal that it traps ends its wait", l.Title(), l.Exit),
			"have the script exec the program, or wait again for as long as that runs.")
	case signal != "" && l.IsShell() && l.Exit.Signal == signal:
		return brokenBy("wrapper", fmt.Sprintf("%s is a script, which died of %s and did not pass it on", l.Title(), signal),
			"have the script exec the program, so that this takes its place.")
	case signal != "" && (l.Exit.Signal == signal || judge.PassedOn(*l.Exit) == signal):
		return brokenBy("no handler", fmt.Sprintf("the reload ended %s: it died of %s", l.Title(), signal),
			fmt.Sprintf("handle %s at all times, from the start of each process on, or reload by the signal that the program's manual names.", signal))
	case r.Asked.PID == 1 && *l.Exit == probes.Status{} && slices.ContainsFunc(r.Processes, isNew):
		return brokenBy("pid 1", ended, "a container ends with its PID 1, so that cannot hand over. Reload in place, or keep a parent that stays.")
	}
	return brokenBy("ended", ended, "check the new configuration before the old is given up, and go on serving if it fails.")
}

// stillbornOf returns a new process that was to take over, and failed, if nothing else came of the reload.
func stillbornOf(l judge.Life) (probes.Casualty, bool) {
	r := l.Reloading
	for _, child := range l.Casualties {
		wasThere := slices.ContainsFunc(r.Processes, func(g probes.Generation) bool { return g.PID == child.PID && g.Began == 0 })
		if !r.Shows() && !wasThere && child.Name == r.Asked.Name && !l.IsShell() {
			return child, true
		}
	}
	return probes.Casualty{}, false
}

func lingered(l judge.Life) judge.Ruling {
	var names []string
	for _, p := range l.Reloading.Lingering {
		names = append(names, nameOf(p))
	}
	reason := fmt.Sprintf("%s had been replaced, and had not left %v after the reload", words.Some(names), l.Stop.Grace)
	if l.Reloading.Lingering[0].PID == l.Reloading.Asked.PID && l.Reloading.Successor == nil {
		return brokenBy("old process stays", reason, "have the old process leave once its successor is up. "+
			"If it waits to be told, as after USR2 to nginx or gunicorn, give all the steps as the reload's command.")
	}
	return brokenBy("old worker stays", reason, "have an old worker close its idle connections and end its streams, and give its drain a deadline, "+
		"as worker_shutdown_timeout does in nginx and hard-stop-after in HAProxy. If it may take longer, raise stop.grace.")
}

func cameInReload(s *scenarios.Scenario, h *judge.History, l judge.Life) judge.Ruling {
	began, _ := judge.StopBegan(h.Trial)
	seen := slices.DeleteFunc(h.Named(probes.Reloaded), func(e probes.Event) bool { return e.At < began })
	switch doubt := h.Doubt(probes.Reloaded); {
	case len(seen) > 0 && seen[0].At <= l.Reloading.Ended:
		return kept
	case len(seen) > 0:
		return judge.Unknown.Because("the line of reload.until came only at the stop, so it sat in a buffer; set target.tty, or flush it")
	case doubt != "":
		return judge.Unknown.Because(doubt)
	}
	ruling := judge.Broken.Because(fmt.Sprintf("%s was not seen within %v of the reload%s", s.Reload.Until, l.Stop.Grace, l.LastWordsOfStop()))
	ruling.Remarks = []string{judge.CurePrefix + "note each request to reload in a flag that is cleared before the reload begins, so that none is lost."}
	if s.Reload.Until.Spec().InOutput() && !h.Model.OnTerminal {
		ruling.Remarks = append(ruling.Remarks, "If it buffers its output, set target.tty.")
	}
	return ruling.ForMissing("until")
}

// LostInReload is the subject of what [inReload] says. No diagnosis of a plain stop explains it.
const LostInReload = "stop lost"

// inReload has a rule on the stop say so, if that came in the middle of a reload and did not end it all.
func inReload(rule func(*scenarios.Scenario, judge.Life) judge.Ruling) func(*scenarios.Scenario, judge.Life) judge.Ruling {
	return func(s *scenarios.Scenario, l judge.Life) judge.Ruling {
		ruling := rule(s, l)
		if ruling.Outcome != judge.Broken || l.Reloading == nil || s.RunsOn() || l.AtKill == nil && len(l.Orphans) == 0 {
			return ruling
		}
		if before := l.Reloading.Asked; before.Ignored.Has(l.Stop.Signal) || before.PID == 1 && !(before.Handled|before.Blocked).Has(l.Stop.Signal) {
			return ruling // it would have been lost anyway
		}
		reload, _ := l.First(probes.Reload.Event())
		stop, _ := l.First(probes.Stopped)
		ruling.Reason = fmt.Sprintf("%s came %s into the reload and was lost: %s", l.Stop.Signal, words.Duration(stop.At-reload.At), ruling.Reason)
		ruling.Remarks = []string{judge.CurePrefix + "keep a stop that comes during a reload, and act on it afterwards: block the signal " +
			"across an exec, and pass it on to each process that has just been started.", "If a plain stop ends no better, the reload is not to blame."}
		return ruling.About(LostInReload)
	}
}

// stayedUp rules on a program that a deploy should have left running.
func stayedUp(l judge.Life, deploy string) judge.Ruling {
	if l.Reason != probes.QuitInDeploy {
		return judge.NotApplicable.Because("no program was replaced")
	}
	return brokenBy("ended", fmt.Sprintf("%s ended with %v during the %s, though it was not stopped%s", l.Title(), l.Exit, deploy, l.LastWordsOfStop()),
		"have it connect again, and go on, when a program that it uses is replaced.")
}

var rollsOut = rule{
	name:   "rolls_out",
	set:    neverAsked,
	deploy: probes.Rollout,
	traits: judge.Traits{BrokenByWaiting: true},
	judge: func(_ *scenarios.Scenario, h *judge.History) judge.Ruling {
		ruling := judge.Over(h.FirstLives(), rolledOut)
		for _, client := range h.Clients {
			if client.Stranded && ruling.Outcome != judge.Broken {
				return brokenBy("never served", "the rollout was over, and "+client.Key+" was never served again",
					"check that the new replicas listen where the old did, and answer that request. A proxy in front must find them, and connect again.")
			}
		}
		return ruling
	},
}

func rolledOut(l judge.Life) judge.Ruling {
	const beside = "go by what it wrote, and check that it listens where its probe or its ports say. An old replica may hold a lock, or have left one."
	switch {
	case !l.Stop.IsNew():
		return stayedUp(l, "rollout")
	case l.Serving.Unready != "":
		return brokenBy("never ready", fmt.Sprintf("%s never got ready, so the rollout could not go on: %s%s",
			l.Title(), l.Serving.Unready, l.LastWordsOfStop()), beside)
	case l.Reason == probes.QuitInDeploy:
		return brokenBy("new replica ended", fmt.Sprintf("%s ended with %v, and the rollout had not asked for that%s", l.Title(), l.Exit, l.LastWordsOfStop()), beside)
	}
	return kept
}

var completes = rule{
	name:   "completes",
	set:    neverAsked,
	deploy: probes.Job,
	traits: judge.Traits{BrokenByWaiting: true},
	judge: func(_ *scenarios.Scenario, h *judge.History) judge.Ruling {
		return judge.Over(h.FirstLives(), func(l judge.Life) judge.Ruling {
			if l.Reason != probes.NeverFinished {
				return kept
			}
			ruling := brokenBy("", fmt.Sprintf("the work of the Job was done, and %s lay idle and never ended, so the Job never completes", l.Title()),
				"make it a native sidecar, which the kubelet stops once the ordinary containers have ended.")
			ruling.Remarks = append(ruling.Remarks, "If it only waits, and would end later by itself, raise stop.grace.")
			ruling.Fix = nativeSidecar(l.Stop)
			return ruling
		})
	},
}
