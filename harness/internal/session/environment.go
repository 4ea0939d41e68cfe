package session

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/racewindow/racewindow/harness/internal/engine"
	"github.com/racewindow/racewindow/probes/wire/environ"
	"github.com/racewindow/racewindow/scenarios"
)

// environment is all that a command is told in an image or, for nil, among the host's programs:
// PATH, the image's variables and target.env.
func (r *run) environment(image *engine.Image) []string {
	if image != nil {
		return environ.Merge([]string{"PATH=" + defaultPath}, image.Env, r.inputs.Env)
	}
	return environ.Merge([]string{"PATH=" + cmp.Or(os.Getenv("PATH"), defaultPath)}, localeFor(r.Scenario), r.inputs.Env)
}

// localeFor returns the variable without which a JVM cannot open a path that is not ASCII, if the scenario has such a path.
func localeFor(s *scenarios.Scenario) []string {
	paths := slices.Concat([]string{s.From, s.Target.Dir, s.Target.Cwd}, s.Target.Command)
	for _, p := range s.Programs {
		paths = slices.Concat(paths, []string{p.Dir, p.Cwd}, p.Command)
	}
	if !strings.ContainsFunc(strings.Join(paths, ""), func(r rune) bool { return r > unicode.MaxASCII }) {
		return nil
	}
	return []string{"LC_CTYPE=C.UTF-8"}
}
