//go:build linux

package observe

import (
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/evidence"
)

// watches are some of a trial's, in the order of its plan.
type watches []*watch

// find returns nil if the program has none of that name.
func (all watches) find(program string, name probes.Name) *watch {
	for _, w := range all {
		if w.program == program && w.name == name {
			return w
		}
	}
	return nil
}

func (all watches) report(t *probes.Trial) {
	t.Blind = map[probes.Name]string{}
	t.Stale = map[probes.Name]string{}
	t.Watched = map[probes.Name]string{}
	for _, w := range all {
		name := probes.Event{Name: w.name, Program: w.program}.Label()
		if w.blind != "" {
			t.Blind[name] = w.blind
		}
		if w.stale != "" {
			t.Stale[name] = w.stale
		}
		if w.Spec.Path != "" {
			t.Watched[name] = w.Glob.String()
		}
	}
}

// blind says why they may have missed something.
func (all watches) blind(why string) {
	for _, w := range all {
		w.blind = why
	}
}

// below returns the watches that can match something under dir.
func (all watches) below(dir string) (interested watches) {
	for _, w := range all {
		if literals, wild := w.Glob.Below(dir); wild || len(literals) > 0 {
			interested = append(interested, w)
		}
	}
	return interested
}

// touched notices a finished file being written again, or given a new date.
func (all watches) touched(file string) {
	for _, w := range all {
		if w.finished[file] {
			w.sight(evidence.Sighting{Path: file, How: evidence.Announced}, evidence.OnPaths.Touched)
		}
	}
}
