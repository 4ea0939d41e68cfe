package draft

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// ofTheSession matches the variables that describe a login, and that no program is configured by.
var ofTheSession = regexp.MustCompile(`^(_|PATH|HOME|(OLD)?PWD|SHELL|SHLVL|USER|LOGNAME|MAIL|HOSTNAME|(WAYLAND_)?DISPLAY|` +
	`EDITOR|VISUAL|PAGER|LESS\w*|LS_COLORS|PS[1-4]|COLORTERM|TERM(_\w+)?|TMUX\w*|(SSH|SUDO|XDG|DBUS|BASH_FUNC)_.*)$`)

// Withheld words which of the caller's variables the target does not get, if there are any.
// If what the target said names some of them, it lists only those. It shows no value.
func Withheld(s *scenarios.Scenario, environment []string, said string) string {
	if s.HasPrograms() || s.Target.Image+s.Target.Dockerfile != "" { // nobody expects a container to
		return ""
	}
	var names []string
	for _, variable := range environment {
		name, _, _ := strings.Cut(variable, "=")
		if _, given := s.Target.Env[name]; !given && !ofTheSession.MatchString(name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	spoken := regexp.MustCompile(`\w+`).FindAllString(said, -1)
	if missed := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(spoken, name) }); len(missed) > 0 {
		names = missed
	}
	slices.Sort(names)
	return fmt.Sprintf("of your variables, the target did not get %s. Give it one by --set target.env.NAME=VALUE, "+
		"or a secret by --set 'target.env.NAME=${NAME}'", words.OneLine(strings.Join(names, ", ")))
}
