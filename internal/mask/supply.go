package mask

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes/wire/secrets"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// This file puts the secrets that a scenario lists back into it.

// Supply fills in each from the caller's variable of its name, and validates the result.
func Supply(scenario *scenarios.Scenario) (*scenarios.Scenario, error) {
	var missing, places []string
	whole := fill(scenario, func(section, name string) (string, bool) {
		value, isSet := os.LookupEnv(name)
		if !isSet && !slices.Contains(missing, name) {
			missing = append(missing, name)
			places = append(places, fmt.Sprintf("${%s} under %s", name, strings.ToLower(section)))
		}
		return value, isSet
	})
	if len(missing) > 0 {
		return nil, fmt.Errorf("%s: no secret is stored, so supply %s, as in: %s=… racewindow …",
			scenario.Name(), words.All(places), strings.Join(missing, "=… "))
	}
	if err := whole.Validate(); err != nil {
		return nil, Of(whole).Error(err)
	}
	return whole, nil
}

// Recover fills in those of a case's scenario that the caller does not give, and that are still
// where they were found: in the file that it came from, or beside its programs.
func Recover(ctx context.Context, scenario *scenarios.Scenario, file string) *scenarios.Scenario {
	if len(scenario.Secrets) == 0 {
		return scenario
	}
	// It may have changed by now, and what cannot be read is asked for.
	original, err := scenarios.Load(file)
	if err != nil {
		original = fill(scenario, func(string, string) (string, bool) { return "", true })
	}
	found := Of(original)
	if whole, err := original.ReadTopology(ctx, func(path string) string { return path }); err == nil {
		found.AddPrograms(whole)
	}
	return fill(scenario, func(_, name string) (string, bool) {
		value, _ := found.set.Value(name)
		_, isGiven := os.LookupEnv(name)
		return value, value != "" && !isGiven
	})
}

func fill(scenario *scenarios.Scenario, value func(section, name string) (string, bool)) *scenarios.Scenario {
	return new(secrets.Fill(*scenario, func(section, name string) (string, bool) {
		if !slices.Contains(scenario.Secrets, name) {
			return "", false
		}
		return value(section, name)
	}))
}

// Naming returns, by their references, the secrets that stand in the name of a saved point.
func (s *Secrets) Naming(point string) map[string]string {
	set, naming := s.Set(), map[string]string{}
	for _, rest := range strings.Split(point, "${")[1:] {
		name, _, _ := strings.Cut(rest, "}")
		if value, _ := set.Value(secrets.VariableName(name)); value != "" {
			naming["${"+name+"}"] = strings.TrimSpace(value)
		}
	}
	return naming
}
