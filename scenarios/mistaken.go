package scenarios

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/limited"
)

// This file says what a file is, if it was given as a scenario and is something else.

var (
	anyText     = regexp.MustCompile(``)
	onlyRemarks = regexp.MustCompile(`\A(\s|#.*|---|\.\.\.)*\z`)
	composeName = regexp.MustCompile(`(?i)^(docker-)?compose(\..*)?\.ya?ml$`)
	yamlName    = regexp.MustCompile(`(?i)\.(ya?ml|json)$`)
	stored      = regexp.MustCompile(`\A\{\s*"format": ?\d+,\s*"(rule|kind|runs)":`)
	// scenarioKey matches a key that a scenario has at its top, and the files below lack.
	scenarioKey = regexp.MustCompile(`(?m)^(\{?\s*"|\{|')?(target|programs|from|stop|expect|ready|sentinel)["']?\s*:`)
)

// mistakes are known by a file's name and its text, and the first that fits counts.
var mistakes = []struct {
	name, text *regexp.Regexp
	message    string
}{
	{anyText, regexp.MustCompile(`\A#!`), aProgram},
	{
		anyText, regexp.MustCompile(`\A(\s|#.*\n|(?i:ARG)\s.*\n)*(FROM\s+\S|from +\S+( +(?i:as) +\S+)?\s*\n)`),
		"is a Dockerfile, not a scenario; to build its image and stop that: racewindow audit FILE, or racewindow run --set target.dockerfile=FILE",
	},
	{composeName, onlyRemarks, "is empty, but for any comments; declare a service under `services`"},
	{
		anyText, onlyRemarks,
		"is empty, but for any comments; give it a target, as in `target: {command: ./app}`, or draft a file with: racewindow init -- ./app",
	},
	{
		regexp.MustCompile(`^(Chart|values(\W.*)?)\.ya?ml$`), anyText,
		"is a part of a Helm chart, not a manifest; render that with `helm template FOLDER > pod.yaml`, and name the result",
	},
	{
		regexp.MustCompile(`^(kustomization\.ya?ml|Kustomization)$`), anyText,
		"is a kustomization, not a manifest; render it with `kubectl kustomize FOLDER > pod.yaml`, and name the result",
	},
	{
		anyText, regexp.MustCompile(`\A\{\s*"format": \d+,\s*"rule":`),
		"is a case, not a scenario; run it again with: racewindow replay FILE",
	},
	{
		anyText, regexp.MustCompile(`(?m)^jobs:[\s\S]*^\s+(runs-on|uses):`),
		"is a workflow of GitHub Actions, not a scenario; stop one of its steps with: racewindow run --as github-actions -- COMMAND",
	},
	{anyText, stored, "is a part of a stored run, not a scenario; print that with: racewindow report FOLDER"},
	{composeName, regexp.MustCompile(`(?m)^services:`), "has its services as a list; Compose wants each under its name, as in `web: {image: nginx}`"},
	{composeName, anyText, noServices},
	{anyText, regexp.MustCompile(`(?m)^(volumes|networks|secrets|configs):|^version: ["']?[23]\.`), noServices},
	{anyText, regexp.MustCompile(`(?m)^apiVersion:`), "has no kind, so it is no manifest; add one, such as `kind: Deployment`"},
	{anyText, regexp.MustCompile(`(?m)^kind:`), "has no apiVersion, so it is no manifest; add one, such as `apiVersion: apps/v1`"},
}

const (
	aProgram   = "is a program, not a scenario; put -- before it, as in: racewindow run -- PROGRAM"
	noServices = "has no services; declare one under `services`, which must be spelt so and begin its line"
	noScenario = "is no scenario, Compose file or manifest; name one of those, or a command after --, as in: racewindow run -- ./app"
)

// executable has the start of a program for Linux or macOS.
var executable = [][]byte{[]byte("\x7fELF"), []byte("\xcf\xfa\xed\xfe"), []byte("\xca\xfe\xba\xbe")}

func isExecutable(path string) bool {
	file, err := limited.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 4)) // what could be read will do
	return slices.ContainsFunc(executable, func(magic []byte) bool { return bytes.Equal(start, magic) })
}

// mistakeIn says what a file is that failed to load, or returns "" if it was meant as a scenario.
// Its text is nil if it is too large.
func mistakeIn(path string, text []byte) string {
	name := filepath.Base(path)
	switch {
	case isExecutable(path):
		return aProgram
	case scenarioKey.Match(text) && !stored.Match(text), describesPrograms(text):
		return ""
	}
	for _, mistake := range mistakes {
		if text != nil && mistake.name.MatchString(name) && mistake.text.Match(text) {
			return mistake.message
		}
	}
	if yamlName.MatchString(name) {
		return ""
	}
	return noScenario
}

// explainMistake returns err, unless what the file is explains it better.
func explainMistake(path string, text []byte, err error) error {
	// An empty file is a scenario if flags give the target, and then they are at fault.
	if setup, ok := errors.AsType[*probes.SetupError](err); text != nil && onlyRemarks.Match(text) && (!ok || setup.Key != "target") {
		return err
	}
	message := mistakeIn(path, text)
	if message == "" {
		return err
	}
	program := path
	if filepath.Base(path) == path {
		program = "./" + path
	}
	quoted := func(word string) string { return Command{word}.String() }
	fill := strings.NewReplacer("FILE", quoted(path), "FOLDER", quoted(filepath.Dir(path)), "PROGRAM", quoted(program))
	return fmt.Errorf("%s %s", path, fill.Replace(message))
}
