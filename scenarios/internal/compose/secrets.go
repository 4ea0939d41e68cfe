package compose

import (
	"cmp"
	"errors"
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
func (r *reader) noteObjectSecrets() error {
	for _, name := range slices.Sorted(maps.Keys(r.project.Secrets)) {
		secret := r.project.Secrets[name]
		if paths.IsFile(secret.File) {
			content, err := limited.Read(secret.File, limited.MiB) // one that we cannot read, no program gets
			if errors.Is(err, limited.ErrTooLarge) {
				return errorAt(r.sources.top("secrets."+name+".file"),
					"the secret %s has over %v, which is too much to keep out of reports; mount it as a volume", name, limited.MiB)
			}
			secret.Content = string(content)
		}
		r.secrets.Add(cmp.Or(secret.Environment, name), secret.Content)
	}
	for _, name := range slices.Sorted(maps.Keys(r.project.Configs)) {
		if config := r.project.Configs[name]; config.Environment != "" {
			r.secrets.Private(config.Environment, config.Content)
		}
	}
	return nil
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
