package compose

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes/wire/limited"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/probes/wire/secrets"
)

// This file notes the secrets that show only by where they come from.

// watch returns a lookup that notes each variable that is asked for.
func (r *reader) watch(lookup func(string) (string, bool)) func(string) (string, bool) {
	return func(name string) (string, bool) {
		value, found := lookup(name)
		r.secrets.Private(name, value)
		return value, found
	}
}

func (r *reader) noteVariables(variables map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		r.secrets.Private(name, variables[name])
	}
}

// noteObjectSecrets notes what the secrets hold, and what configs take from variables.
func (r *reader) noteObjectSecrets() {
	for _, name := range slices.Sorted(maps.Keys(r.project.Secrets)) {
		secret := r.project.Secrets[name]
		if paths.IsFile(secret.File) {
			content, _ := limited.Read(secret.File, limited.MiB) // what we cannot read, no program gets
			secret.Content = string(content)
		}
		r.secrets.Add(cmp.Or(secret.Environment, name), secret.Content)
	}
	for _, name := range slices.Sorted(maps.Keys(r.project.Configs)) {
		if config := r.project.Configs[name]; config.Environment != "" {
			r.secrets.Private(config.Environment, config.Content)
		}
	}
}

// redactor is for what is said of the file. compose-go may quote a value in lower case.
func (r *reader) redactor() secrets.Redactor {
	all := r.secrets.Clone()
	for _, secret := range r.secrets.All {
		all.All = append(all.All, secrets.Secret{Name: secret.Name, Value: strings.ToLower(secret.Value)})
	}
	all.Open = r.sources.order
	return all.Redactor()
}
