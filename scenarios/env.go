package scenarios

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// variable matches ${NAME}, the escape $${, and a ${ that is neither.
var variable = regexp.MustCompile(`\$\$\{|\$\{([A-Za-z_][A-Za-z0-9_]*)\}|\$\{`)

// Environment returns target.env as NAME=value, with each ${VAR} replaced from
// lookup, such as [os.LookupEnv]. It also returns the values so taken, by the
// name of their variable, for they must never be stored.
func (s *Scenario) Environment(lookup func(string) (string, bool)) (env []string, taken map[string]string, err error) {
	taken = map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(s.Target.Env)) {
		value := variable.ReplaceAllStringFunc(s.Target.Env[key], func(match string) string {
			switch match {
			case "$${":
				return "${"
			case "${":
				err = s.ErrorAt("target.env."+key, "write ${NAME} to read a variable, or $${ for a plain ${")
				return ""
			}
			name := match[2 : len(match)-1]
			value, set := lookup(name)
			if !set {
				err = s.ErrorAt("target.env."+key, fmt.Sprintf("the variable %s is not set in your environment", name))
			}
			taken[name] = value
			return value
		})
		if err != nil {
			return nil, nil, err
		}
		env = append(env, key+"="+value)
	}
	return env, taken, nil
}
