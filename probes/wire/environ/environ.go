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

// FillAll is [Fill] for the variables under a key, which it returns as an environment. An error is
// made by errorAt, from the key at fault and a message.
func FillAll(
	key string, variables map[string]string, lookup func(string) (string, bool),
	errorAt func(key, message string) error,
) (env []string, err error) {
	for _, variable := range slices.Sorted(maps.Keys(variables)) {
		value, err := Fill(variables[variable], lookup)
		if err != nil {
			return nil, errorAt(key+"."+variable, err.Error())
		}
		env = append(env, variable+"="+value)
	}
	return env, nil
}

// Fill replaces each ${VAR} in a text by what lookup gives for it.
func Fill(text string, lookup func(string) (string, bool)) (filled string, err error) {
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
		return value
	})
	return filled, err
}

// CheckReferences refuses a ${ that names no variable.
func CheckReferences(text string) error {
	_, err := Fill(text, func(string) (string, bool) { return "", true })
	return err
}
