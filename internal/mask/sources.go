package mask

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/dotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/racewindow/racewindow/probes/wire/limited"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/probes/wire/secrets"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file has all the places in which secrets are looked for.

// Of finds those of a scenario: the variables that it reads, what it spells out, and what lies in
// its folder.
func Of(scenario *scenarios.Scenario) *Secrets {
	s := &Secrets{}
	set := &s.set
	for _, name := range slices.Concat(scenario.Secrets, variablesOf(scenario)) {
		set.Add(name, os.Getenv(name))
	}
	secrets.Fill(*scenario, func(_, name string) (string, bool) { // in a script, it is the shell's
		set.Reserve(name)
		return "", false
	})
	secrets.Search(set, unlisted(scenario))

	targets := []scenarios.Target{scenario.Target}
	for _, p := range scenario.Programs {
		set.Open = append(set.Open, p.Name)
		targets = append(targets, scenarios.Target{Dir: p.Dir, Dockerfile: p.Dockerfile, Image: p.Image, Mounts: p.Mounts})
	}
	set.Open = append(set.Open, scenario.From, scenario.File())
	for _, target := range targets {
		set.Open = append(set.Open, target.Dir, target.Dockerfile, target.Image)
		addFolder(set, target.Dir)
		for _, mount := range target.Mounts {
			host, at, _ := strings.Cut(mount, ":")
			addMount(set, host, cmp.Or(at, host))
		}
	}
	return s
}

// variablesOf returns those of the caller's that the scenario reads without listing them.
func variablesOf(scenario *scenarios.Scenario) (names []string) {
	read := func(values map[string]string) {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			names = append(names, secrets.References(strings.ReplaceAll(values[key], "$${", ""))...)
		}
	}
	read(scenario.Target.Env)
	for _, service := range scenario.Services {
		read(service.Env)
	}
	for _, p := range scenario.Programs {
		read(p.Env)
	}
	scenario.Load.Each(func(_ string, client *scenarios.Traffic) {
		read(client.Headers)
		read(map[string]string{"body": client.Body})
	})
	return names
}

// AddPrograms adds those of a Compose file or a manifest, whose mounts are paths of the host.
func (s *Secrets) AddPrograms(whole *topology.Topology) {
	s.change(func(set *secrets.Set) {
		set.Merge(whole.Secrets)
		for _, p := range whole.Programs {
			set.Open = slices.Concat(set.Open, []string{p.Name, p.Hostname, p.Image}, p.Aliases)
			addVariables(set, p.Env)
			set.Words(p.Name, slices.Concat(p.Entrypoint, p.Command))
			for _, handler := range slices.Concat(p.Probes, p.PostStart, p.PreStop) {
				addVariables(set, handler.Env)
				handler.Env = nil
				secrets.Search(set, handler)
			}
			if p.Build != nil {
				secrets.Search(set, p.Build.Args)
				set.Text(p.Name, p.Build.Inline)
			}
			for _, mount := range p.Mounts {
				addMount(set, mount.Host, mount.Path)
			}
		}
		for _, volume := range whole.Volumes {
			for _, file := range volume.Files {
				addContent(set, path.Base(file.Name), string(file.Data))
			}
		}
	})
}

// AddImage adds those among the variables and in the command of an image.
func (s *Secrets) AddImage(env, command []string) {
	s.change(func(set *secrets.Set) {
		addVariables(set, env)
		set.Words("IMAGE", command)
	})
}

// AddVersion adds those in the folder of one version of the target. What names that version is none.
func (s *Secrets) AddVersion(folder string, names ...string) {
	s.change(func(set *secrets.Set) {
		set.Open = append(set.Open, names...)
		addFolder(set, folder)
	})
}

// OfArguments finds those on a command line, before anything has been made of it.
func OfArguments(args []string) *Secrets {
	s := &Secrets{}
	s.set.Words("", args)
	return s
}

func addVariables(set *secrets.Set, env []string) {
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		set.Variable(name, value)
	}
}

const (
	largestFile = 256 * limited.KiB
	mostFiles   = 100
)

var (
	variablesFile = regexp.MustCompile(`^\.env(\.[\w.]+)?$|.\.env$`)
	settingsFile  = regexp.MustCompile(`\.(json|ya?ml|toml|ini|conf|cfg|properties|pem|key)$|^Dockerfile`)
	secretsFolder = regexp.MustCompile(`^\.?secrets?$`)
	exampleFile   = regexp.MustCompile(`(?i)example|sample|template|\.dist$|lock|readme|^\.git|\.(md|go|py|js|ts|rb|rs|java|sh)$`)
)

// addFolder reads the files at its top from which a program is likely to take its settings.
func addFolder(set *secrets.Set, folder string) {
	for _, name := range namesIn(folder, func(name string) bool {
		return (variablesFile.MatchString(name) || settingsFile.MatchString(name) || secretsFolder.MatchString(name)) && !exampleFile.MatchString(name)
	}) {
		addMount(set, filepath.Join(folder, name), name)
	}
}

// namesIn returns the first few that fit. There may be no such folder, which is not for us to say.
func namesIn(folder string, fits func(name string) bool) (names []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if len(names) < mostFiles && fits(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// addMount reads what a program has of the host at a path: a file, or the files of a folder of secrets.
func addMount(set *secrets.Set, host, at string) {
	isKept := slices.ContainsFunc([]string{path.Base(at), path.Base(path.Dir(at)), filepath.Base(host)}, secretsFolder.MatchString)
	add := func(file, name string) {
		if !paths.IsFile(file) {
			return
		}
		content, _ := limited.Read(file, largestFile) // a larger one holds data, and no settings
		// As an editor may have saved it.
		text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(content))
		text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
		if addContent(set, name, text); isKept && !variablesFile.MatchString(name) && !settingsFile.MatchString(name) {
			set.Add(strings.TrimSuffix(name, ".txt"), text)
		}
	}
	add(host, path.Base(at))
	if isKept {
		for _, name := range namesIn(host, func(name string) bool { return !exampleFile.MatchString(name) }) {
			add(filepath.Join(host, name), name)
		}
	}
}

func addContent(set *secrets.Set, name, content string) {
	switch isOneLine := !strings.Contains(strings.TrimSpace(content), "\n"); {
	case variablesFile.MatchString(name):
		const dollar = "\uE000"                                                                   // so that nothing is expanded, which can grow without end
		variables, _ := dotenv.UnmarshalWithLookup(strings.ReplaceAll(content, "$", dollar), nil) // up to any slip
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			set.Private(name, strings.ReplaceAll(variables[name], dollar, "$"))
		}
	case isOneLine && !settingsFile.MatchString(name):
		set.Variable(strings.TrimSuffix(name, ".txt"), strings.TrimSpace(content))
	}
	set.Text(name, content)
}
