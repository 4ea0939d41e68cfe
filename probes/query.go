package probes

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// This file finds things in a trial.

// Program returns nil if the trial has none of that name.
func (t *Trial) Program(name string) *Program {
	for i := range t.Programs {
		if t.Programs[i].Name == name {
			return &t.Programs[i]
		}
	}
	return nil
}

// Life returns a program's life, counted from 0. If it had no such life, that is the zero Life.
func (t *Trial) Life(program string, number int) *Life {
	if p := t.Program(program); p != nil && number < len(p.Lives) {
		return &p.Lives[number]
	}
	return &Life{}
}

// Lives yields the life of that number of each program that had one, with the program's name.
func (t *Trial) Lives(number int) iter.Seq2[string, *Life] {
	return func(yield func(string, *Life) bool) {
		for _, p := range t.Programs {
			if number < len(p.Lives) && !yield(p.Name, &p.Lives[number]) {
				return
			}
		}
	}
}

// MainProgram names the program that stands for the trial: the one in focus or, failing that,
// the first that had to be killed, or the last to exit.
func (t *Trial) MainProgram() string {
	if t.isInFocus(0) {
		return t.Focus
	}
	killed, _ := t.First(Killed)
	exited, _ := t.First(Exited)
	return cmp.Or(killed.Program, exited.Program)
}

// Main returns the first life of that program.
func (t *Trial) Main() *Life { return t.Life(t.MainProgram(), 0) }

// Trace returns that of the program that a sweep aims at or, with none, of the main one.
func (t *Trial) Trace() *Trace { return &t.Life(cmp.Or(t.Focus, t.MainProgram()), 0).Trace }

// isInFocus reports whether one program's signal and exit are the trial's own. Those of a lone
// target always are; those of one of several, once it has had its signal.
func (t *Trial) isInFocus(life int) bool {
	if t.Focus == "" {
		return len(t.Programs) == 0 || t.Programs[0].Name == ""
	}
	_, signalled := t.FirstOf(t.Focus, life, Stopped)
	return signalled || t.Deploy == Reload
}

// NamedOf returns one life's events of one name, in order.
func (t *Trial) NamedOf(program string, life int, name Name) []Event {
	return slices.Collect(t.events(name, life, &program))
}

// FirstOf returns the first of those.
func (t *Trial) FirstOf(program string, life int, name Name) (Event, bool) {
	return first(t.events(name, life, &program))
}

// Named returns the events that a name stands for in a rule, of the first lives and in order.
//
// A name such as "db.exit" is one program's. Plain "signal" or "exit" is that of the program in
// focus; with none, the first signal or the last exit. Any other name is anyone's.
func (t *Trial) Named(name Name) []Event { return t.NamedIn(0, name) }

// NamedIn is [Trial.Named] for the lives of any number.
func (t *Trial) NamedIn(life int, name Name) []Event { return slices.Collect(t.named(life, name)) }

// First returns the first event of [Trial.Named].
// Where no signal came, the deploy stands for it, or the hook that has ended a program.
func (t *Trial) First(name Name) (Event, bool) {
	e, found := first(t.named(0, name))
	switch {
	case found || name != Stopped || t.Ending != Complete:
		return e, found
	case t.Deploy != "":
		return first(t.named(0, t.Deploy.Event()))
	default:
		return first(t.named(0, PreStop))
	}
}

func (t *Trial) named(life int, name Name) iter.Seq[Event] {
	if dot := strings.LastIndexByte(string(name), '.'); dot > 0 {
		if program, own := string(name[:dot]), name[dot+1:]; own.isOfLife() && t.Program(program) != nil {
			return t.events(own, life, &program)
		}
	}
	switch {
	case !name.isOfLife():
		return t.events(name, life, nil)
	case name == Ready: // of several, that is when all are
		return t.events(name, life, new(""))
	case t.isInFocus(life):
		return t.events(name, life, &t.Focus)
	}
	all := slices.Collect(t.events(name, life, nil))
	if name == Exited { // that of a frozen program is only the trial's end
		all = slices.DeleteFunc(all, func(e Event) bool { return t.Life(e.Program, life).Reason == FrozenByChaos })
		slices.Reverse(all)
	}
	return slices.Values(all[:min(len(all), 1)])
}

// events yields those of one program or, for nil, of all.
func (t *Trial) events(name Name, life int, program *string) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		for i := range t.Events {
			e := &t.Events[i]
			if e.Name == name && e.Life == life && (program == nil || e.Program == *program) && !yield(*e) {
				return
			}
		}
	}
}

func first(events iter.Seq[Event]) (Event, bool) {
	for e := range events {
		return e, true
	}
	return Event{}, false
}

// Output returns what the lives of that number wrote, in order, and how many lines that leaves out.
func (t *Trial) Output(number int) (lines []OutputLine, omitted int) {
	writers := 0
	for _, life := range t.Lives(number) {
		lines = append(lines, life.Output...)
		omitted += life.Omitted
		writers++
	}
	if writers > 1 { // one program's are in the order in which they were read
		slices.SortStableFunc(lines, func(a, b OutputLine) int { return cmp.Compare(a.At, b.At) })
	}
	return lines, omitted
}

// Pauses returns when the probe itself kept any of the first lives from running.
func (t *Trial) Pauses() (all []Span) {
	for _, life := range t.Lives(0) {
		all = append(all, life.Paused...)
	}
	return all
}
