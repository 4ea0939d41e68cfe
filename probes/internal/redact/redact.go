// Package redact takes the caller's secrets out of what a trial recorded,
// before any of it leaves the probe.
package redact

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/wire"
	"github.com/racewindow/racewindow/probes"
)

const (
	// shortestSecret keeps a value such as "2" from garbling every number.
	shortestSecret = 4
	longestText    = 400
)

// Redactor replaces each secret by ${NAME}. It is safe for concurrent use.
type Redactor struct{ replacer *strings.Replacer }

// New takes the secrets by the names of their variables.
func New(secrets map[string]string) Redactor {
	names := map[string]string{}
	for name, value := range secrets {
		for line := range strings.Lines(value) { // output is recorded line by line
			if line = strings.TrimSpace(line); len(line) >= shortestSecret {
				names[line] = name
			}
		}
	}
	// A secret that begins with another must be replaced as a whole.
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	var pairs []string
	for _, value := range slices.SortedFunc(maps.Keys(names), longestFirst) {
		pairs = append(pairs, value, "${"+names[value]+"}")
	}
	return Redactor{strings.NewReplacer(pairs...)}
}

// Text returns the text without secrets.
func (r Redactor) Text(text string) string { return r.replacer.Replace(text) }

// Result redacts, in place, all text that came from a program.
func (r Redactor) Result(result *wire.Result) {
	r.trial(&result.Trial)
	for _, life := range result.Lives {
		r.process(life.AtSignal)
		r.process(life.AtKill)
		r.processes(life.Orphans)
	}
}

func (r Redactor) trial(t *probes.Trial) {
	r.whole(&t.Problem)
	for i := range t.Events {
		r.shortened(&t.Events[i].ID)
		r.shortened(&t.Events[i].Text)
	}
	for i := range t.Output {
		r.shortened(&t.Output[i].Text)
	}
	for _, texts := range []map[probes.Name]string{t.Blind, t.Stale} {
		for name, text := range texts {
			texts[name] = r.Text(text)
		}
	}
	for _, files := range t.Leftovers {
		for i := range files {
			r.whole(&files[i])
		}
	}
	if t.Check != nil {
		r.whole(&t.Check.Stderr)
	}
	if t.Hit != nil {
		r.shortened(&t.Hit.Last)
	}
	if activity := t.Activity; activity != nil {
		r.processes(activity.AtSignal)
		for i := range activity.Touches {
			r.whole(&activity.Touches[i].Path)
		}
	}
}

func (r Redactor) processes(all []probes.Process) {
	for i := range all {
		r.process(&all[i])
	}
}

func (r Redactor) process(p *probes.Process) {
	if p != nil {
		r.shortened(&p.Name)
		r.shortened(&p.Command)
		r.whole(&p.Cwd)
	}
}

func (r Redactor) whole(text *string) { *text = r.Text(*text) }

// shortened redacts first and cuts afterwards, so that no half of a secret stays.
func (r Redactor) shortened(text *string) {
	r.whole(text)
	if len(*text) > longestText {
		*text = strings.ToValidUTF8((*text)[:longestText], "\uFFFD") + "…"
	}
}
