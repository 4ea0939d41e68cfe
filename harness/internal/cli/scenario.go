package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/racewindow/racewindow/internal/evidence"
	"github.com/racewindow/racewindow/scenarios"
)

const defaultScenario = "racewindow.yaml"

// keyFlag is a flag that sets one scenario key.
type keyFlag struct {
	name, key, usage string
	toYAML           func(string) string
}

var keyFlags = []keyFlag{
	{"image", "target.image", "run in this image", quote[string]},
	{"ready", "ready", "`EVIDENCE` that the target is up: a glob, or KIND:VALUE as in line:listening or tcp:8080", evidenceYAML},
	{"sentinel", "sentinel", "`EVIDENCE` that the target is stopping", evidenceYAML},
	{"start", "workers.start", "`EVIDENCE` that a worker started", evidenceYAML},
	{"signal", "stop.signal", "the stop signal (default TERM)", quote[string]},
	{"as", "stop.as", "stop as docker, kubernetes, systemd, … would; several with commas", listYAML},
	{"delay", "stop.delay", "from ready to the signal, as 5ms or 0ms..20ms", quote[string]},
	{"grace", "stop.grace", "from the signal to KILL (default 10s)", quote[string]},
}

// quote writes a value as JSON, which is also YAML.
func quote[T string | []string](value T) string {
	text, _ := json.Marshal(value) // strings always encode
	return string(text)
}

var (
	evidenceKind    = regexp.MustCompile(`^(` + strings.Join(evidence.Names(), "|") + `): ?`)
	evidenceMapping = regexp.MustCompile(`^\{\s*"?[a-z]+"?\s*:`)
)

func listYAML(text string) string { return quote(strings.Split(text, ",")) }

func evidenceYAML(text string) string {
	switch match := evidenceKind.FindStringSubmatch(text); {
	case evidenceMapping.MatchString(text):
		return text
	case strings.HasPrefix(text, "http://"):
		return "{http: " + quote(text) + "}"
	case match != nil:
		return "{" + match[1] + ": " + quote(text[len(match[0]):]) + "}"
	default:
		return quote(text)
	}
}

func addSetFlag(cmd *cobra.Command) *[]string {
	return cmd.Flags().StringArray("set", nil, "set a scenario key, as `key.path=value`; may be repeated")
}

// addScenarioFlags returns the function that loads the scenarios a command line names or describes.
func addScenarioFlags(cmd *cobra.Command) func(args []string) ([]*scenarios.Scenario, error) {
	sets := addSetFlag(cmd)
	values := make([]*string, len(keyFlags))
	for i, f := range keyFlags {
		values[i] = cmd.Flags().String(f.name, "", f.usage)
	}
	return func(args []string) ([]*scenarios.Scenario, error) {
		var overrides, command []string
		changed := cmd.Flags().Changed
		if dash := cmd.ArgsLenAtDash(); dash >= 0 && dash < len(args) {
			args, command = args[:dash], args[dash:]
			overrides = append(overrides, "target.command="+quote(command))
		}
		for i, f := range keyFlags {
			if changed(f.name) {
				overrides = append(overrides, f.key+"="+f.toYAML(*values[i]))
			}
		}
		if len(args) == 0 && (command != nil || changed("image")) {
			if changed("sentinel") && changed("start") { // which is what one asks by naming both
				overrides = append(overrides, "expect.starts_after_sentinel=0")
			}
			s, err := scenarios.Parse("", nil, slices.Concat(overrides, *sets)...)
			return []*scenarios.Scenario{s}, err
		}
		if len(args) == 0 {
			if _, err := os.Stat(defaultScenario); err != nil {
				return nil, fmt.Errorf("name a scenario file, or a command after --, as in: %s -- ./app", cmd.CommandPath())
			}
			args = []string{defaultScenario}
		}
		return loadAll(cmd, args, slices.Concat(overrides, *sets))
	}
}

func looksLikeProgram(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Mode()&0o111 != 0 && !strings.HasSuffix(file, "ml")
}

func loadAll(cmd *cobra.Command, args, overrides []string) ([]*scenarios.Scenario, error) {
	files, err := scenarioFiles(args)
	var all []*scenarios.Scenario
	for _, file := range files {
		s, loadErr := scenarios.Load(file, overrides...)
		if loadErr != nil && looksLikeProgram(file) {
			loadErr = fmt.Errorf("%s is a program, not a scenario; put -- before it, as in: %s -- %[1]s",
				file, cmd.CommandPath())
		}
		all = append(all, s)
		err = errors.Join(err, loadErr)
	}
	return all, err
}
