package compose

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/consts"
	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/probes/wire/secrets"
	"github.com/racewindow/racewindow/scenarios/internal/yamlfile"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// readEnvironment gathers what the file is interpolated from: the caller's variables, over .env.
func (r *reader) readEnvironment() error {
	r.environment = types.NewMapping(os.Environ())
	path := filepath.Join(r.sources.dir, ".env")
	disabled, _ := strconv.ParseBool(r.environment[consts.ComposeDisableDefaultEnvFile])
	// A folder of that name is commonly a Python environment.
	if !disabled && paths.Exists(path) && !paths.IsFolder(path) {
		file, err := r.readVariables(path)
		if cause := systemCause(err); cause != nil {
			return errorAt(topology.Place{File: ".env"}, "cannot be read: %w; make it readable, or remove it", cause)
		} else if err != nil {
			return err
		}
		variables, err := r.parseVariables(file, r.environment.Resolve)
		if err != nil {
			return err
		}
		r.environment.Merge(variables)
	}
	for _, name := range []string{consts.ComposeFilePath, "COMPOSE_ENV_FILES"} {
		if r.environment[name] != "" {
			r.gaps.add(r.whole(), "the variable "+name, "", "is not followed: no file is read because it lists it")
		}
	}
	return nil
}

func (r *reader) readVariables(path string) (*source, error) {
	name := r.sources.name(path)
	text, err := yamlfile.Variables.Read(path, name)
	if bytes.Count(text, []byte("\n")) > mostLines {
		r.budget.refuse(topology.Place{File: name}, "%s may have at most %d lines; %s", yamlfile.Variables.Name, mostLines, yamlfile.Variables.Shorten)
	}
	r.budget.spend(topology.Place{File: name}, 0, len(text))
	return &source{File: &yamlfile.File{Name: name, Text: string(text)}, path: path}, cmp.Or(err, r.budget.err)
}

func (r *reader) parseVariables(file *source, lookup dotenv.LookupFn) (map[string]string, error) {
	return r.parseVariablesOver(map[string]string{}, file, lookup)
}

// parseVariablesOver adds those of a file to some variables, which it may refer to.
func (r *reader) parseVariablesOver(variables map[string]string, file *source, lookup dotenv.LookupFn) (map[string]string, error) {
	if !slices.ContainsFunc(r.sources.variables, func(known *source) bool { return known.path == file.path }) {
		r.sources.variables = append(r.sources.variables, file)
	}
	if r.budget.checkReferences(file.at(1), file.Text); r.budget.err != nil {
		return nil, r.budget.err
	}
	lookup = r.watch(lookup)
	err := dotenv.ParseWithFormat(strings.NewReader(file.Text), "", variables, func(name string) (string, bool) {
		value, found := lookup(name)
		if r.budget.spend(file.at(0), 0, len(cmp.Or(value, variables[name]))); r.budget.err != nil {
			return "", true // so that the rest comes to nothing
		}
		return value, found
	}, dotenv.DotEnv)
	if r.budget.err != nil {
		return nil, r.budget.err
	}
	r.noteVariables(variables)
	if err == nil {
		return variables, nil
	}
	if explained := r.explainVariable(err, file.at(0)); explained != nil {
		return nil, explained
	}
	return nil, variablesError(file.Name, err)
}

// variablesError words a slip in a file of variables. The parser's own words quote the line.
func variablesError(file string, err error) error {
	place := topology.Place{File: file}
	if match := lineNumber.FindStringSubmatch(err.Error()); match != nil {
		place.Line, _ = strconv.Atoi(match[1])
	}
	if strings.Contains(err.Error(), "unterminated quoted value") {
		return errorAt(place, "a quoted value has not ended by here; close its quotes")
	}
	return errorAt(place, "this line is not NAME=value; correct it, or begin it with #")
}

// parseRaw reads an env_file whose format is raw: nothing is unquoted or interpolated.
func (r *reader) parseRaw(text string, lookup dotenv.LookupFn) map[string]string {
	variables := map[string]string{}
	for line := range strings.SplitSeq(text, "\n") {
		name, value, isSet := strings.Cut(strings.TrimLeft(line, " \t"), "=")
		if !isSet {
			value, isSet = lookup(name)
		}
		if isSet && name != "" && !strings.HasPrefix(name, "#") {
			variables[name] = value
			r.secrets.Private(name, value)
		}
	}
	return variables
}

// env returns a service's variables: its environment, over each env_file in turn.
func (s service) env() ([]string, error) {
	own := s.Environment.Resolve(s.reader.environment.Resolve)
	all := own.ToMapping()
	lookup := func(name string) (string, bool) {
		if value, found := s.reader.environment[name]; found {
			return value, true
		}
		return all.Resolve(name)
	}
	for _, file := range s.EnvFiles {
		variables, err := s.readEnvFile(file, lookup)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, variables)
	}
	return s.reader.envList(all.ToMappingWithEquals().OverrideBy(own)), nil
}

func (s service) readEnvFile(file types.EnvFile, lookup dotenv.LookupFn) (map[string]string, error) {
	read, err := s.reader.readVariables(file.Path)
	switch cause := systemCause(err); {
	case errors.Is(err, fs.ErrNotExist) && !bool(file.Required):
		return nil, nil
	case cause != nil:
		return nil, s.errorAt("env_file", "env_file %s of %s cannot be read: %w; create it, or give it `required: false`",
			s.reader.showPath(file.Path), s.Name, cause)
	case err != nil:
		return nil, err
	case file.Format == "raw":
		return s.reader.parseRaw(read.Text, lookup), nil
	case file.Format != "":
		return nil, s.errorAt("env_file", "env_file of %s has a format that is not known; use raw, or none", s.Name)
	}
	return s.reader.parseVariables(read, lookup)
}

// resolve gives a name that has no value the caller's, or drops it. It notes the caller's.
func (r *reader) resolve(variables types.MappingWithEquals) types.Mapping {
	resolved := variables.Resolve(r.environment.Resolve).ToMapping()
	for name := range variables {
		if _, isSet := resolved[name]; !isSet {
			r.unset = append(r.unset, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(resolved)) {
		if value := resolved[name]; value == r.environment[name] {
			r.secrets.Private(name, value)
		}
	}
	return resolved
}

func (r *reader) envList(variables types.MappingWithEquals) []string {
	resolved := r.resolve(variables)
	var list []string
	for _, name := range slices.Sorted(maps.Keys(resolved)) {
		list = append(list, name+"="+resolved[name])
	}
	return list
}

// noteUnset gives a gap for each variable that became empty.
func (r *reader) noteUnset(names []string) {
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		place, found := r.sources.find(regexp.MustCompile(`(^|[^$])\$\{?` + name + `\b`))
		if !found {
			place = r.whole()
		}
		// In PASSWORD=abc$def, what is taken for a name is a part of the secret.
		if r.isWithinSecret(name) {
			r.gaps.add(place, "a variable within a secret", "", "is not set, and is taken as empty; write $$ for a plain $")
		} else {
			r.gaps.add(place, "the variable "+name, "", "is not set, and is taken as empty")
		}
	}
}

func (r *reader) isWithinSecret(name string) bool {
	assignment := regexp.MustCompile(`(?m)^[\s"'-]*(?:export\s+)?([\w.]+)\s*[=:]\s*["']?[^\s"'$].*\$` + name + `\b`)
	for _, file := range slices.Concat(r.sources.files, r.sources.variables) {
		for _, match := range assignment.FindAllStringSubmatch(file.Text, -1) {
			if secrets.IsName(match[1]) {
				return true
			}
		}
	}
	return false
}
