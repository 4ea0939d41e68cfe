// Package mask finds the secrets of a run, whatever their source, and stands at the door by which
// anything of the run is stored or said.
//
// A run works with the real values. Package store masks each record as it writes it, and every
// report is made from those. The harness masks its errors and its log.
package mask

import (
	"os"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/shell"

	"github.com/racewindow/racewindow/probes/wire/secrets"
	"github.com/racewindow/racewindow/scenarios"
)

// Secrets is those that have been found so far. It is safe for concurrent use, and the zero
// Secrets has none.
type Secrets struct {
	mu       sync.Mutex
	set      secrets.Set
	redactor *secrets.Redactor // nil until it is asked for, and after a change
}

func (s *Secrets) change(edit func(*secrets.Set)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(&s.set)
	s.redactor = nil
}

// Set returns a copy of them.
func (s *Secrets) Set() secrets.Set {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.set.Clone()
}

// Redactor returns one for those that have been found by now.
func (s *Secrets) Redactor() secrets.Redactor {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.redactor == nil {
		s.redactor = new(s.set.Redactor())
	}
	return *s.redactor
}

// Text returns a text without them.
func (s *Secrets) Text(text string) string { return s.Redactor().Text(text) }

// Error returns an error without them.
func (s *Secrets) Error(err error) error { return s.Redactor().Error(err) }

// OfCaller returns a redactor for the output of what runs with the caller's own environment.
func (s *Secrets) OfCaller() secrets.Redactor {
	set := s.Set()
	addVariables(&set, os.Environ())
	return set.Redactor()
}

// Scenario returns one that has ${NAME} in the place of each, and lists those names. [Supply]
// makes it whole again.
func (s *Secrets) Scenario(whole *scenarios.Scenario) *scenarios.Scenario {
	var masked scenarios.Scenario
	var names []string
	s.change(func(set *secrets.Set) { masked, names = secrets.TakeOut(set, unlisted(whole)) })
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(whole.Secrets, name) })
	masked.Secrets = slices.Concat(whole.Secrets, names)
	return &masked
}

// unlisted returns a scenario without the names of its secrets, which are none themselves.
func unlisted(scenario *scenarios.Scenario) scenarios.Scenario {
	rest := *scenario
	rest.Secrets = nil
	return rest
}

// Command returns a shell's command line that reads each of them from its variable.
func (s *Secrets) Command(line string) string {
	words, err := shell.Fields(line, func(name string) string { return secrets.Secret{Name: name}.Reference() })
	if err != nil {
		return s.Text(line)
	}
	set := s.Set()
	set.Words("", words) // a flag may have been overruled
	masked, names := secrets.TakeOut(&set, words)
	if len(names) == 0 {
		return line
	}
	for i, word := range masked {
		masked[i] = quoted(word, names)
	}
	return strings.Join(masked, " ")
}

// quoted returns a word in which a shell expands those variables, and nothing else.
func quoted(word string, names []string) string {
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "`", "\\`", "$", `\$`, "!", `"'!'"`).Replace(word)
	expanding := escaped
	for _, name := range names {
		reference := secrets.Secret{Name: name}.Reference()
		expanding = strings.ReplaceAll(expanding, `\`+reference, reference)
	}
	if expanding == escaped {
		return scenarios.Command{word}.String()
	}
	return `"` + expanding + `"`
}
