//go:build linux

package trial

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
)

const (
	// shortestSecret keeps a value such as "2" from garbling every number.
	shortestSecret = 4
	longestText    = 400
)

func redactor(secrets map[string]string) *strings.Replacer {
	names := map[string]string{}
	for name, value := range secrets {
		for line := range strings.Lines(value) { // output is recorded line by line
			if line = strings.TrimSpace(line); len(line) >= shortestSecret {
				names[line] = name
			}
		}
	}
	var pairs []string
	for _, value := range slices.SortedFunc(maps.Keys(names), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, value, "${"+names[value]+"}")
	}
	return strings.NewReplacer(pairs...)
}

// scrub takes the caller's secrets out of all text that came from the target,
// and only then shortens it, so that no half of a secret stays.
func (r *run) scrub() {
	t := &r.trial
	whole := func(text *string) { *text = r.redact.Replace(*text) }
	short := func(text *string) {
		if whole(text); len(*text) > longestText {
			*text = strings.ToValidUTF8((*text)[:longestText], "\uFFFD") + "…"
		}
	}
	process := func(p *probes.Process) {
		if p != nil {
			short(&p.Name)
			short(&p.Command)
			whole(&p.Cwd)
		}
	}
	whole(&t.Problem)
	for i := range t.Events {
		short(&t.Events[i].ID)
		short(&t.Events[i].Text)
	}
	for i := range t.Output {
		short(&t.Output[i].Text)
	}
	for _, texts := range []map[probes.Name]string{t.Blind, t.Stale} {
		for name, text := range texts {
			texts[name] = r.redact.Replace(text)
		}
	}
	for _, files := range t.Leftovers {
		for i := range files {
			whole(&files[i])
		}
	}
	process(t.Target)
	process(t.AtKill)
	for i := range t.Orphans {
		process(&t.Orphans[i])
	}
	if t.Check != nil {
		whole(&t.Check.Stderr)
	}
	if t.Hit != nil {
		short(&t.Hit.Last)
	}
	if a := t.Activity; a != nil {
		for i := range a.AtSignal {
			process(&a.AtSignal[i])
		}
		for i := range a.Touches {
			whole(&a.Touches[i].Path)
		}
	}
}
