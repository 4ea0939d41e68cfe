package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// The lives of a program, by their numbers.
const (
	firstLife  = 0
	secondLife = 1
)

// Life is one life of one program, in its trial's history.
type Life struct {
	*probes.Life
	Stop topology.Member // how its program is stopped, with that one's name

	number  int
	history *History
}

// LifeOf returns the first life of a program.
func (h *History) LifeOf(program string) Life { return h.life(program, firstLife) }

func (h *History) life(program string, number int) Life {
	l := Life{Life: h.Life(program, number), Stop: h.Model.Outline.Member(program), number: number, history: h}
	if stop, wasStopped := l.First(probes.Stopped); wasStopped && l.Stop.Signal == probes.Kill && stop.Text != "" {
		l.Stop.Signal = probes.Signal(stop.Text) // a plain stop takes the place of KILL
	}
	return l
}

// FirstLives returns the first life of each program.
func (h *History) FirstLives() []Life { return h.lives(firstLife) }

// StoppedLives returns the first lives, and the second ones that recovered and so came to a stop of their own.
func (h *History) StoppedLives() []Life {
	seconds := slices.DeleteFunc(h.restarted(), func(l Life) bool {
		_, wasStopped := l.First(probes.Stopped)
		return h.Model.Format1 || l.Recovery.Outcome != probes.Recovered || !wasStopped || l.Exit == nil
	})
	return slices.Concat(h.FirstLives(), seconds)
}

// IsFirst reports whether it is the first life of its program.
func (l Life) IsFirst() bool { return l.number == firstLife }

func (h *History) lives(number int) (all []Life) {
	for program := range h.Lives(number) {
		all = append(all, h.life(program, number))
	}
	return all
}

// Title returns what a sentence calls it.
func (l Life) Title() string {
	if l.IsFirst() {
		return topology.Title(l.Stop.Name)
	}
	return strings.TrimSuffix("the second life of "+l.Stop.Name, " of ")
}

// Stopper returns what stops it.
func (l Life) Stopper() topology.Stopper { return topology.Stoppers[l.history.Model.Outline.Stopper] }

// First returns its first event of a name.
func (l Life) First(name probes.Name) (probes.Event, bool) {
	return l.history.FirstOf(l.Stop.Name, l.number, name)
}

// StopTook measures from its signal to its exit.
func (l Life) StopTook() Took {
	signal, _ := l.First(probes.Stopped)
	end, _ := l.First(probes.Exited)
	took := between(l.history.Trial, l.Life, signal.At, signal.At, end.At)
	took.Shorter = end.Late
	return took
}

// WithinGrace rules on one that needed no KILL. That shows it to have ended in time only if
// racewindow was there to send one.
func (l Life) WithinGrace() Ruling {
	signal, _ := l.First(probes.Stopped)
	took, grace := l.StopTook(), l.Deadline-signal.At
	if l.history.Model.Format1 || l.Deadline == 0 || took.Whole-took.Ours <= grace+probes.Prompt {
		return Ruling{Outcome: Kept}
	}
	return took.Against(grace, fmt.Sprintf("%s took %s to exit, and so was still running when its grace of %v ended",
		l.Title(), words.Duration(took.Whole), l.Stop.Grace))
}

// HookTookGrace reports whether its hook was cut off, having used up all the time that the stop had.
func (l Life) HookTookGrace() bool {
	hook, hadHook := l.First(probes.PreStop)
	return hadHook && l.HookFault != "" && !l.history.Model.Format1 && l.Stop.Grace > 0 && l.HookEnded-hook.At > l.Stop.Grace-probes.Prompt
}

// KilledAsAsked reports whether it died of a KILL that the scenario sends, as its first
// signal or as its second. What it had not done by then was never due.
func (l Life) KilledAsAsked() bool {
	if l.AtKill != nil || l.Exit == nil || l.Exit.Signal != probes.Kill {
		return false
	}
	sent := slices.Concat(l.history.NamedOf(l.Stop.Name, l.number, probes.Stopped), l.history.NamedOf(l.Stop.Name, l.number, probes.Again))
	return slices.ContainsFunc(sent, func(e probes.Event) bool { return e.Text == string(probes.Kill) })
}

// SignalDropped reports whether the kernel threw its signal away, as it does for a PID 1 that
// neither handles nor blocks it.
func (l Life) SignalDropped() bool {
	p := l.AtSignal
	return p != nil && p.PID == 1 && l.Stop.To != probes.ToChildren && CanBeHandled(l.Stop.Signal) && !(p.Handled | p.Blocked).Has(l.Stop.Signal)
}

// diedOfSignal reports whether the stop's own signal ended it, where it could have handled that.
func (l Life) diedOfSignal() bool {
	return l.Reason == probes.ByStopper && CanBeHandled(l.Stop.Signal) && l.Exit != nil && l.Exit.Signal == l.Stop.Signal
}

func (l Life) hadHandler() bool { return l.AtSignal != nil && l.AtSignal.Handled.Has(l.Stop.Signal) }

// CanBeHandled is false for KILL, and for a stop that sends no signal.
func CanBeHandled(signal probes.Signal) bool { return signal != "" && signal != probes.Kill }

// Over rules on each of some lives, and returns the ruling that decides. The first violation
// stands for all, and its subject tells the programs apart.
func Over(lives []Life, rule func(Life) Ruling) Ruling {
	var rulings, broken []Ruling
	for _, life := range lives {
		ruling := rule(life).blaming(life.Stop.Declared())
		ruling.Program, ruling.Life = life.Stop.Name, life.number
		rulings = append(rulings, ruling)
		isOfAnotherReplica := func(other Ruling) bool { return life.Stop.Replica != nil && other.Subject == ruling.Subject }
		if ruling.Outcome == Broken && !slices.ContainsFunc(broken, isOfAnotherReplica) {
			broken = append(broken, ruling)
		}
	}
	if len(broken) > 0 {
		return Together(broken)
	}
	return Gravest(append(rulings, NotApplicable.Because("no program was stopped")))
}

func (r Ruling) blaming(program string) Ruling {
	if program == "" {
		return r
	}
	r.Subject = strings.TrimSuffix(program+": "+r.Subject, ": ")
	r.Aliases = slices.Clone(r.Aliases)
	for i, alias := range r.Aliases {
		r.Aliases[i] = program + ": " + alias
	}
	return r
}

// Together has the first of several violations of one rule stand for all.
func Together(broken []Ruling) Ruling {
	first := broken[0]
	first.Remarks = slices.Clip(first.Remarks)
	for _, other := range broken[1:] {
		first.parts = broken
		first.Aliases = slices.Concat(first.Aliases, []string{other.Subject}, other.Aliases)
		first.Remarks = append(first.Remarks, "In the same trial, "+other.Reason+".")
	}
	return first
}

// SignalOf returns the signal that a client's operations are placed against.
func (h *History) SignalOf(client probes.Client) probes.Event {
	if signal, sent := h.FirstOf(client.Program, firstLife, probes.Stopped); sent {
		return signal
	}
	return h.Signal
}

// StopBegan returns the time of the first hook or signal, of any program, or of the deploy.
func StopBegan(t *probes.Trial) (at time.Duration, began bool) { return stopBeganIn(t, firstLife) }

func stopBeganIn(t *probes.Trial, life int) (at time.Duration, began bool) {
	for _, e := range t.Events {
		if e.Life == life && (e.Name == probes.PreStop || e.Name == probes.Stopped || e.Name == t.Deploy.Event()) && (!began || e.At < at) {
			at = e.At
			began = true
		}
	}
	return at, began
}
