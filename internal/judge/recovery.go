package judge

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// This file reads the lives after a restart.

// restarted returns the second lives of which it is known how their recovery came out.
func (h *History) restarted() []Life {
	return slices.DeleteFunc(h.lives(secondLife), func(l Life) bool { return l.Recovery == nil })
}

// Restarted reports whether the trial had a restart.
func (h *History) Restarted() bool { return len(h.restarted()) > 0 }

// CutOff says why what the second lives left is not their own doing, if that is so.
func (h *History) CutOff() string {
	if slices.ContainsFunc(h.lives(secondLife), func(l Life) bool { return l.Exit == nil }) {
		return "one program did not recover, and the others were then killed"
	}
	return ""
}

// Behind reports whether the second lives were still making up for missing ids when their time ran out.
func (h *History) Behind() bool {
	return slices.ContainsFunc(h.restarted(), func(l Life) bool { return l.Recovery.Behind })
}

// RestartTook returns for how long the second lives were waited for, or 0 if there were none.
func RestartTook(t *probes.Trial) (took time.Duration) {
	for _, life := range t.Lives(secondLife) {
		if life.Recovery != nil {
			took = max(took, life.Recovery.Decided-restartBegan(t))
		}
	}
	return took
}

// WasStuck reports whether the time of a second life ran out.
func WasStuck(t *probes.Trial) bool {
	for _, life := range t.Lives(secondLife) {
		if r := life.Recovery; r != nil && (r.Outcome == probes.Stuck || r.Overdue) {
			return true
		}
	}
	return false
}

// Watched returns for how long second lives with nothing to show ran, once they were ready.
func Watched(t *probes.Trial) (watched time.Duration) {
	for _, life := range t.Lives(secondLife) {
		if life.Recovery != nil {
			watched = max(watched, life.Recovery.Watched)
		}
	}
	return watched
}

// FailedWhileWatched reports whether one of those then ended or did not serve, or an id was doubled.
func FailedWhileWatched(t *probes.Trial) bool {
	for _, life := range t.Lives(secondLife) {
		if r := life.Recovery; r != nil && (r.Outcome == probes.Quit || r.Unserved != nil) {
			return true
		}
	}
	return t.Work != nil && t.Work.Doubled > 0
}

func restartBegan(t *probes.Trial) time.Duration {
	began := time.Duration(math.MaxInt64)
	for _, life := range t.Lives(secondLife) {
		began = min(began, life.Launched)
	}
	return began
}

// Recovery rules on whether each second life got ready, and as far as it had to.
func (h *History) Recovery() Ruling { return Over(h.restarted(), Life.recovery) }

func (l Life) recovery() Ruling {
	outcome := l.Recovery.Outcome
	ready := l.showedInTime(probes.Ready)
	awaited := probes.Ready
	if ready && l.history.Model.Until != nil {
		awaited = probes.Until
	}
	switch {
	case l.Recovery.Unserved != nil:
	case outcome == probes.Recovered, awaited == probes.Until && l.showedInTime(probes.Until):
		return Ruling{Outcome: Kept}
	case outcome == probes.Quit && ready && awaited != probes.Until && l.ranToItsEnd(), l.endsAsControl(ready):
		return Ruling{Outcome: Kept}
	}
	if doubt := l.recoveryDoubt(awaited); doubt != "" {
		return Unknown.Because(doubt)
	}
	if unserved := l.Recovery.Unserved; unserved != nil && unserved.Failure != nil {
		return Suspect.Because(fmt.Sprintf("%s kept failing with %v in the second life; if it cannot be run twice, "+
			"set expect.recovers to false", unserved.Key, unserved.Failure))
	}
	subject := "the second life"
	if l.Stop.Name != "" {
		subject += " of " + l.Stop.Name
	}
	if l.Relaunches > 0 {
		subject += ", launched again " + words.Count(l.Relaunches, "time") + ","
	}
	if outcome == probes.Quit {
		said := lastWords(l.Output)
		if n := len(l.Uncaught); n > 0 && !l.history.Model.Format1 { // a trace ends in a frame, or a version
			said = "; its last error was `" + l.Uncaught[n-1].Message + "`"
		}
		return Broken.Because(subject + l.howItQuit(ready) + said).About(l.Exit.String())
	}
	return Broken.Because(subject + l.whereItStuck(ready) + lastWords(l.Output)).About("stuck")
}

// ranToItsEnd reports whether a second life that quit had done its job. One of a service has no
// end to come to, unless it was seen to work.
func (l Life) ranToItsEnd() bool {
	h := l.history
	worked := slices.ContainsFunc(h.Events, func(e probes.Event) bool {
		return e.Life == l.number && e.Program == l.Stop.Name &&
			slices.Contains([]probes.Name{probes.Start, probes.Done, probes.Kept}, e.Name)
	})
	return *l.Exit == h.known.ownEnding && (h.Model.Finishes || worked)
}

// endsAsControl reports whether a second life came to the same end as one that no stop had gone
// before. A status can have many causes, so its last words must be the same too.
func (l Life) endsAsControl(ready bool) bool {
	control := l.history.known.control
	if control == nil || l.Exit == nil || control.Exit == nil || *l.Exit != *control.Exit {
		return false
	}
	saysTheSame := Gist(lastWords(l.Output)) == Gist(lastWords(control.Output))
	if control.Recovery != nil {
		return l.Recovery.Outcome == control.Recovery.Outcome && saysTheSame
	}
	// The first life of a service may have had other work to tell of.
	return l.Recovery.Outcome == probes.Quit && ready && (saysTheSame || *l.Exit == probes.Status{})
}

// recoveryTook returns how long it was until second lives that recovered had shown all that they had to.
func (h *History) recoveryTook() time.Duration {
	last := probes.Ready
	if h.Model.Until != nil {
		last = probes.Until
	} else if h.Model.Finishes {
		last = probes.Exited
	}
	var at time.Duration
	for _, life := range h.restarted() {
		shown, seen := life.shown(last)
		if !seen {
			shown.At = life.Recovery.Decided
		}
		at = max(at, shown.At)
	}
	return at - restartBegan(h.Trial)
}

// shown returns its first event of a name. What restart.until names may be another program's.
func (l Life) shown(name probes.Name) (probes.Event, bool) {
	if until := l.history.NamedIn(l.number, name); name == probes.Until && len(until) > 0 {
		return until[0], true
	}
	return l.First(name)
}

// showedInTime leaves out what came only of the second life's own stop.
func (l Life) showedInTime(name probes.Name) bool {
	e, seen := l.shown(name)
	return seen && (l.Recovery.Outcome != probes.Stuck || e.At <= l.Recovery.Decided)
}

func (l Life) recoveryDoubt(awaited probes.Name) string {
	h, r := l.history, l.Recovery
	isStuck := r.Outcome == probes.Stuck
	_, cameAtLast := l.shown(awaited)
	watch := probes.Event{Name: awaited, Program: l.Stop.Name}.Label()
	switch {
	case deadService(h.Trial) != "":
		return deadService(h.Trial)
	case h.Blind[watch] != "":
		return whyMissed(h.Trial, watch)
	case r.Unserved != nil:
	case !isStuck && l.mayBeJob():
		return fmt.Sprintf("%[1]s ended with 0 in its second life, and its first was stopped too soon to show whether it should; "+
			"if it is a job set programs.%[1]s.finishes, and else programs.%[1]s.ready", l.Stop.Name)
	case isStuck && awaited == probes.Until && cameAtLast:
		return "restart.until was seen only once the second life was being stopped; " +
			"if the target buffers that line, flush it or set target.tty"
	case r.Leftover != "" && (awaited == probes.Until || r.LeftoverFolder) && (isStuck || *l.Exit == h.known.ownEnding):
		return fmt.Sprintf("%s was left by the first life and not made anew, so it cannot show %s in the second",
			l.leftover(), awaited)
	}
	return ""
}

// mayBeJob reports whether a second life that quit may only have done what the first had no time for.
func (l Life) mayBeJob() bool {
	first := l.history.LifeOf(l.Stop.Name)
	stopped, _ := first.First(probes.Stopped)
	return l.Stop.MayFinish && *l.Exit == probes.Status{} && stopped.At-first.Launched < 2*(l.Recovery.Decided-l.Launched)
}

func (l Life) waited() string { return words.Duration(l.Recovery.Decided - l.Launched) }

func (l Life) howItQuit(ready bool) string {
	model := l.history.Model
	text := fmt.Sprintf(" ended with %s after %s", l.HowItEnded(), l.waited())
	switch {
	case !ready:
		return text + ", before it was ready"
	case model.Until != nil:
		return text + ", before " + model.Until.String() + " was seen"
	case *l.Exit == probes.Status{} && !model.Finishes:
		return text + ", though " + l.Title() + " is not known to finish"
	default:
		return text
	}
}

func (l Life) whereItStuck(ready bool) string {
	model := l.history.Model
	evidence := model.evidence(probes.Ready)
	switch {
	case l.Recovery.Unserved != nil:
		return fmt.Sprintf(" was not serving %s after %s: its last request %s", l.Recovery.Unserved.Key, l.waited(), howUnserved(l.Recovery.Unserved.Fate))
	case !ready && l.Recovery.Leftover != "":
		return fmt.Sprintf(" was not ready after %s: it had not written anew the %s that the first left", l.waited(), l.leftover())
	case !ready && l.Recovery.Problem != "":
		return fmt.Sprintf(" was not ready after %s: %s", l.waited(), l.Recovery.Problem)
	case !ready && evidence == nil:
		return " had not gone idle after " + l.waited()
	case !ready:
		return fmt.Sprintf(" was not ready after %s: %s was not seen", l.waited(), evidence)
	case model.Until != nil:
		return fmt.Sprintf(" had not caught up after %s: %s was not seen", l.waited(), model.Until)
	default:
		return " had not ended after " + l.waited()
	}
}

func howUnserved(fate probes.Fate) string {
	switch {
	case fate.Code != "":
		return "was answered with " + fate.Code
	case fate.Answer == probes.Errored:
		return fmt.Sprintf("was answered with %d", fate.Status)
	case fate.Answer == probes.Refused:
		return "was refused"
	}
	return "got no whole answer"
}

// leftover returns that path, from the program's working folder if it lies there.
func (l Life) leftover() string {
	if p := l.history.LifeOf(l.Stop.Name).AtSignal; p != nil && p.Cwd != "" {
		return strings.TrimPrefix(l.Recovery.Leftover, p.Cwd+"/")
	}
	return l.Recovery.Leftover
}

func lastWords(output []probes.OutputLine) string {
	for i := len(output) - 1; i >= 0; i-- {
		if text := strings.TrimSpace(output[i].Text); text != "" {
			return "; its last line was `" + text + "`"
		}
	}
	return ""
}
