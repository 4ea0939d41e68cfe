package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// This file reads a trial's second life.

const secondLife = 1

// RestartTook returns for how long a second life was waited for, or 0 if there was none.
func RestartTook(t *probes.Trial) time.Duration {
	if t.Restart == nil {
		return 0
	}
	return t.Restart.Decided - t.Restart.At
}

// Recovery rules on whether the second life got ready, and as far as it had to. There must be one.
func (h *History) Recovery() Ruling {
	restart := h.Restart
	ready := h.inTimeForRestart(probes.Ready)
	awaited := probes.Ready
	if ready && h.Model.Until != nil {
		awaited = probes.Until
	}
	switch {
	case restart.Recovery == probes.Recovered, awaited == probes.Until && h.inTimeForRestart(probes.Until):
		return Ruling{Outcome: Kept}
	case restart.Recovery == probes.Quit && ready && awaited != probes.Until && h.ranToItsEnd():
		return Ruling{Outcome: Kept}
	}
	if doubt := h.recoveryDoubt(awaited); doubt != "" {
		return Unknown.Because(doubt)
	}
	if restart.Recovery == probes.Quit {
		return Broken.Because(h.howItQuit(ready) + lastWords(restart.Output)).About(restart.Exit.String())
	}
	return Broken.Because(h.whereItStuck(ready) + lastWords(restart.Output)).About("stuck")
}

// ranToItsEnd reports whether a second life that quit had done its job. One of a service has no
// end to come to, unless it was seen to work.
func (h *History) ranToItsEnd() bool {
	worked := slices.ContainsFunc(h.Events, func(e probes.Event) bool {
		return e.Life == secondLife && slices.Contains([]probes.Name{probes.Start, probes.Done, probes.Kept}, e.Name)
	})
	return *h.Restart.Exit == h.known.ownEnding && (h.Model.Finishes || worked)
}

// recoveredAt returns when a second life that recovered showed the last thing that it had to.
func (h *History) recoveredAt() time.Duration {
	last := probes.Ready
	if h.Model.Until != nil {
		last = probes.Until
	} else if h.Model.Finishes {
		last = probes.Exited
	}
	if events := h.NamedIn(secondLife, last); len(events) > 0 {
		return events[0].At
	}
	return h.Restart.Decided
}

// inTimeForRestart leaves out what came only of the second life's own stop.
func (h *History) inTimeForRestart(name probes.Name) bool {
	events := h.NamedIn(secondLife, name)
	return len(events) > 0 && (h.Restart.Recovery != probes.Stuck || events[0].At <= h.Restart.Decided)
}

func (h *History) recoveryDoubt(awaited probes.Name) string {
	restart := h.Restart
	isStuck := restart.Recovery == probes.Stuck
	switch {
	case deadService(h.Trial) != "":
		return deadService(h.Trial)
	case h.Blind[awaited] != "":
		return whyMissed(h.Trial, awaited)
	case isStuck && awaited == probes.Until && len(h.NamedIn(secondLife, awaited)) > 0:
		return "restart.until was seen only once the second life was being stopped; " +
			"if the target buffers that line, flush it or set target.tty"
	case restart.Leftover != "" && (awaited == probes.Until || restart.LeftoverFolder) && (isStuck || *restart.Exit == h.known.ownEnding):
		return fmt.Sprintf("%s was left by the first life and not made anew, so it cannot show %s in the second",
			h.FromDir(restart.Leftover), awaited)
	}
	return ""
}

func (h *History) howItQuit(ready bool) string {
	text := fmt.Sprintf("the second life ended with %v after %s", h.Restart.Exit, words.Duration(RestartTook(h.Trial)))
	switch {
	case !ready:
		return text + ", before it was ready"
	case h.Model.Until != nil:
		return text + ", before " + h.Model.Until.String() + " was seen"
	case *h.Restart.Exit == probes.Status{} && !h.Model.Finishes:
		return text + ", though the target is not known to finish"
	default:
		return text
	}
}

func (h *History) whereItStuck(ready bool) string {
	waited := words.Duration(RestartTook(h.Trial))
	evidence := h.Model.evidence(probes.Ready)
	switch {
	case !ready && evidence == nil:
		return fmt.Sprintf("the second life had not gone idle after %s", waited)
	case !ready && h.Restart.Leftover != "":
		return fmt.Sprintf("the second life was not ready after %s: it had not written anew the %s that the first left",
			waited, h.FromDir(h.Restart.Leftover))
	case !ready:
		return fmt.Sprintf("the second life was not ready after %s: %s was not seen", waited, evidence)
	case h.Model.Until != nil:
		return fmt.Sprintf("the second life had not caught up after %s: %s was not seen", waited, h.Model.Until)
	default:
		return fmt.Sprintf("the second life had not ended after %s", waited)
	}
}

func lastWords(output []probes.OutputLine) string {
	for i := len(output) - 1; i >= 0; i-- {
		if text := strings.TrimSpace(output[i].Text); text != "" {
			return "; its last line was `" + text + "`"
		}
	}
	return ""
}

// FromDir shortens a path that lies in the target's working folder.
func (h *History) FromDir(path string) string {
	if h.Target == nil || h.Target.Cwd == "" {
		return path
	}
	return strings.TrimPrefix(path, h.Target.Cwd+"/")
}
