package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/racewindow/racewindow/probes/wire/evidence"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/scenarios"
)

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
	{"as", "stop.as", "stop as docker, kubernetes, systemd, … would, or by power-cut or full-disk; several with commas", listYAML},
	{"delay", "stop.delay", "from ready to the signal, as 5ms or 0ms..20ms", quote[string]},
	{"program", "stop.aim", "the one of several programs that a sweep aims at, that is reloaded, and that times are measured from", quote[string]},
	{"lag", "stop.lag", "how long the load goes on once the stop has begun, as when a pod's endpoints are removed", quote[string]},
	{"reload", "reload", "reload in place of the stop, by a `SIGNAL` or a command, as in HUP or 'nginx -s reload'", reloadYAML},
	{"rollout", "rollout.of", "replace these `PROGRAMS`, or this workload of a manifest, as a deploy would", listYAML},
	{"grace", "stop.grace", "from the signal to KILL (default 10s)", quote[string]},
}

// quote writes a value as JSON, which is also YAML.
func quote[T string | []string](value T) string {
	text, _ := json.Marshal(value) // strings always encode
	return string(text)
}

var (
	evidenceKind = regexp.MustCompile(`^(` + strings.Join(evidence.Names(), "|") + `): ?`)
	flowMapping  = regexp.MustCompile(`^\{\s*"?[a-z]+"?\s*:`)
)

func listYAML(text string) string { return quote(strings.Split(text, ",")) }

// reloadYAML writes keys, to which --set can add. What is no signal is left for the scenario to refuse.
func reloadYAML(text string) string {
	if reload, _ := scenarios.ParseReload(text); reload.Command != "" {
		return "{command: " + quote(text) + "}"
	}
	return "{signal: " + quote(text) + "}"
}

func evidenceYAML(text string) string {
	switch match := evidenceKind.FindStringSubmatch(text); {
	case flowMapping.MatchString(text):
		return text
	case strings.HasPrefix(text, "http://"), strings.HasPrefix(text, "https://"):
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

// scenarioFlags are the flags that set keys of a scenario.
type scenarioFlags struct {
	cmd    *cobra.Command
	values []*string // of keyFlags
	loads  *[]string
	sets   *[]string
}

func addScenarioFlags(cmd *cobra.Command) *scenarioFlags {
	f := &scenarioFlags{cmd: cmd, sets: addSetFlag(cmd), loads: cmd.Flags().StringArray("load", nil, loadUsage)}
	for _, flag := range keyFlags {
		f.values = append(f.values, cmd.Flags().String(flag.name, "", flag.usage))
	}
	return f
}

// load returns the scenarios that a command line names or describes.
func (f *scenarioFlags) load(args []string) ([]*scenarios.Scenario, error) {
	var command []string
	if dash := f.cmd.ArgsLenAtDash(); dash >= 0 && dash < len(args) {
		args, command = args[:dash], args[dash:]
	}
	hasDefault := paths.Exists(scenarios.DefaultFile)
	if side := f.fileOfSide(); len(args) == 0 && command == nil && side != "" && !hasDefault {
		s, err := f.find(side, nil)
		return []*scenarios.Scenario{s}, err
	}
	if changed := f.cmd.Flags().Changed; len(args) == 0 && (command != nil || changed("image") || changed("set") && !hasDefault) {
		s, err := f.described(command)
		return []*scenarios.Scenario{s}, err
	}
	if len(args) == 0 {
		if !hasDefault {
			return nil, fmt.Errorf("name a scenario file, or a command after --, as in: %s -- ./app; or begin with: racewindow audit", f.cmd.CommandPath())
		}
		args = []string{scenarios.DefaultFile}
	}
	files, err := scenarioFiles(args)
	var all []*scenarios.Scenario
	for _, file := range files {
		s, loadErr := f.apply(command, func(overrides []string) (*scenarios.Scenario, error) {
			return scenarios.Load(file, overrides...)
		})
		all = append(all, s)
		err = errors.Join(err, loadErr)
	}
	return all, err
}

// fileOfSide returns the file that is a side of a comparison, if one is. It can then stand for the scenario too.
func (f *scenarioFlags) fileOfSide() string {
	for _, name := range []string{"after", "before"} {
		if side, _ := f.cmd.Flags().GetString(name); paths.Exists(side) && !paths.IsFolder(side) { // other commands have none
			return side
		}
	}
	return ""
}

// one returns the scenario of a command, or else of whatever describes a program in a file or folder.
func (f *scenarioFlags) one(args []string) (*scenarios.Scenario, error) {
	var command []string
	if dash := f.cmd.ArgsLenAtDash(); dash >= 0 {
		args, command = args[:dash], args[dash:]
	}
	switch changed := f.cmd.Flags().Changed; {
	case len(args) > 1 || len(args) == 1 && !paths.Exists(args[0]) && isProgram(args[0]):
		return nil, fmt.Errorf("name one file or folder, or put -- before a command, as in: %s -- %v", f.cmd.CommandPath(), scenarios.Command(args))
	case len(args) == 1:
		return f.find(args[0], command)
	case len(command) > 0 || changed("image") || slices.ContainsFunc(*f.sets, namesProgram.MatchString):
		return f.described(command)
	default:
		return f.find(".", nil)
	}
}

var namesProgram = regexp.MustCompile(`^(target(\.(command|image|dockerfile))?|from)=`)

func isProgram(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}

func (f *scenarioFlags) find(path string, command []string) (*scenarios.Scenario, error) {
	return f.apply(command, func(overrides []string) (*scenarios.Scenario, error) { return scenarios.Find(path, overrides...) })
}

// described returns the scenario that has no file.
func (f *scenarioFlags) described(command []string) (*scenarios.Scenario, error) {
	var implied []string
	if changed := f.cmd.Flags().Changed; changed("sentinel") && changed("start") {
		implied = append(implied, "expect.starts_after_sentinel=0") // which is what one asks by naming both
	}
	return f.apply(command, func(overrides []string) (*scenarios.Scenario, error) {
		return scenarios.Parse("", nil, slices.Concat(implied, overrides)...)
	})
}

// apply reads a scenario with the flags' overrides. Those of --set have the last word.
func (f *scenarioFlags) apply(
	command []string, read func(overrides []string) (*scenarios.Scenario, error),
) (*scenarios.Scenario, error) {
	var overrides []string
	if len(command) > 0 {
		overrides = append(overrides, "target.command="+quote(command))
	}
	for i, flag := range keyFlags {
		if f.cmd.Flags().Changed(flag.name) {
			overrides = append(overrides, flag.key+"="+flag.toYAML(*f.values[i]))
		}
	}
	if !f.cmd.Flags().Changed("load") {
		return read(slices.Concat(overrides, *f.sets))
	}
	if len(*f.loads) == 0 || slices.Contains(*f.loads, "") {
		return nil, errors.New("--load needs a URL, such as http://localhost:8080/")
	}
	overrides = append(overrides, "load="+loadYAML(*f.loads))
	return read(slices.Concat(overrides, *f.sets))
}
