package scenarios

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
)

const notRecorded = "the trial was run without this rule, and did not record what it needs"

func readyWithin(h *history) Ruling {
	limit := *h.expect.ReadyWithin
	ready, wasReady := h.First(probes.Ready)
	end, _ := h.First(probes.Exited)
	switch doubt := h.doubt(probes.Ready); {
	case wasReady && ready.At <= time.Duration(limit):
		return kept
	case doubt != "":
		return unknown(doubt)
	case wasReady:
		return broken(fmt.Sprintf("the target was ready after %s; the limit is %v", millis(ready.At), limit))
	case h.Stale[probes.Ready] != "" || end.At < time.Duration(limit):
		return unknown(h.unfit)
	}
	return broken(fmt.Sprintf("the target was not ready within %v", limit))
}

func orphans(h *history) Ruling {
	switch {
	case *h.scenario.Stop.PID1:
		return Ruling{Outcome: NotApplicable, Reason: "when PID 1 exits, the kernel kills all other processes"}
	case h.AtKill != nil:
		return idle("the target had to be killed, and all its processes with it")
	case len(h.Orphans) <= *h.expect.Orphans:
		return kept
	}
	var each []string
	for _, p := range h.Orphans {
		each = append(each, fmt.Sprintf("pid %d `%s`", p.PID, cmp.Or(p.Command, p.Name)))
	}
	return broken(some(each) + " outlived the target").about(h.Orphans[0].Name)
}

func exitWithin(h *history) Ruling {
	limit, grace := *h.expect.ExitWithin, *h.scenario.Stop.Grace
	end, _ := h.First(probes.Exited)
	switch took := h.sinceSignal(end.At); {
	case h.AtKill != nil:
		reason := fmt.Sprintf("the target was still running when its grace of %v ended, and was killed", grace)
		if dropped(h.Target, h.scenario.Stop.Signal) {
			return broken(reason + ": as PID 1 with no handler at that moment, it never got the signal").about("no handler")
		}
		return broken(reason)
	case limit < grace && took > time.Duration(limit): // at the grace, only the KILL decides
		return broken(fmt.Sprintf("the target took %s to exit; the limit is %v", millis(took), limit))
	}
	return kept
}

func exit(h *history) Ruling {
	if slices.Contains(h.expect.Exit, Ending(*h.Exit)) {
		return kept
	}
	return broken(fmt.Sprintf("the target ended with %v; allowed are %v", h.Exit, h.expect.Exit)).about(h.Exit.String())
}

func leftovers(h *history) Ruling {
	var left []string
	ruling := kept
	for _, glob := range h.expect.Leftovers {
		files, looked := h.Leftovers[glob]
		if left = append(left, files...); !looked {
			ruling = unknown(notRecorded)
		}
	}
	if len(left) > 0 {
		return broken("left behind: " + some(left))
	}
	return ruling
}

func check(h *history) Ruling {
	switch c := h.Check; {
	case c == nil || c.Command != h.expect.Check:
		return unknown(notRecorded)
	case c.Problem != "":
		return unknown(c.Problem)
	case c.Status != probes.Status{}:
		return broken("the check failed: " + cmp.Or(c.Stderr, c.Status.String()))
	}
	return kept
}
