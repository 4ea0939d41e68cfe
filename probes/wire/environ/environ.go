// Package environ builds and reads environments: lists of NAME=value.
package environ

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Get returns a variable's value, or "" if it is not set.
func Get(env []string, name string) string {
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Merge joins environments. Of two entries for one name, the later stays.
func Merge(layers ...[]string) []string {
	var env []string
	for _, entry := range slices.Concat(layers...) {
		name, _, _ := strings.Cut(entry, "=")
		env = slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, name+"=") })
		env = append(env, entry)
	}
	return env
}

// reference matches ${NAME}, the escape $${, and a ${ that is neither.
var reference = regexp.MustCompile(`\$\$\{|\$\{([A-Za-z_][A-Za-z0-9_]*)\}|\$\{`)

// Expansion is a scenario's variables with each ${VAR} filled in.
type Expansion struct {
	Env []string
	// Secrets are the values taken from the caller, by the name of their
	// variable. They must never be stored.
	Secrets map[string]string
}

// Expand replaces each ${VAR} in the values of target.env by what lookup gives for it.
// An error is made by errorAt, from the key at fault and a message.
func Expand(
	variables map[string]string, lookup func(string) (string, bool),
	errorAt func(key, message string) error,
) (expansion Expansion, err error) {
	expansion.Secrets = map[string]string{}
	expansion.Env, err = expansion.FillAll("target.env", variables, lookup, errorAt)
	return expansion, err
}

// FillAll is [Expansion.Fill] for the variables under a key, which it returns as an environment.
func (e Expansion) FillAll(
	key string, variables map[string]string, lookup func(string) (string, bool),
	errorAt func(key, message string) error,
) (env []string, err error) {
	for _, variable := range slices.Sorted(maps.Keys(variables)) {
		value, err := e.Fill(variables[variable], lookup)
		if err != nil {
			return nil, errorAt(key+"."+variable, err.Error())
		}
		env = append(env, variable+"="+value)
	}
	return env, nil
}

// Fill replaces each ${VAR} in a text, and adds its value to the secrets.
func (e Expansion) Fill(text string, lookup func(string) (string, bool)) (filled string, err error) {
	filled = reference.ReplaceAllStringFunc(text, func(match string) string {
		switch match {
		case "$${":
			return "${"
		case "${":
			err = errors.New("write ${NAME} to read a variable, or $${ for a plain ${")
			return ""
		}
		name := strings.Trim(match, "${}")
		value, set := lookup(name)
		if !set {
			err = fmt.Errorf("the variable %s is not set in your environment", name)
		}
		e.Secrets[name] = value
		return value
	})
	return filled, err
}

// CheckReferences refuses a ${ that names no variable.
func CheckReferences(text string) error {
	_, err := Expansion{Secrets: map[string]string{}}.Fill(text, func(string) (string, bool) { return "", true })
	return err
}
