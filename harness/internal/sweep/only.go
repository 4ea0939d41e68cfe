package sweep

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Patterns pick the points of a sweep. With none, it has them all.
type Patterns []*regexp.Regexp

// NewPatterns reads patterns that are any part of a text, with * for any characters.
func NewPatterns(texts []string) (patterns Patterns, err error) {
	for _, text := range texts {
		pattern, err := regexp.Compile(strings.ReplaceAll(regexp.QuoteMeta(text), `\*`, ".*"))
		if err != nil || strings.TrimSpace(text) == "" {
			return nil, fmt.Errorf("%q is no pattern for --only; give a part of a process, call, path, "+
				"function or file, such as pool.go", text)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// byNumber matches the number of a line, or that of a Go closure.
var byNumber = regexp.MustCompile(`[A-Za-z+*]:\d|\bfunc\d`)

// CheckComparable refuses a pattern that could pick a race in one version, and miss it in the other.
func CheckComparable(texts []string) error {
	if i := slices.IndexFunc(texts, byNumber.MatchString); i >= 0 {
		return fmt.Errorf("--only %q has the number of a line or a closure, which can differ between the sides "+
			"of a comparison; give the function or the file around it", texts[i])
	}
	return nil
}

func (all Patterns) match(c *call) bool {
	if len(all) == 0 {
		return true
	}
	name := c.Call
	// Of a lineage only the last name is the process's own, unless the pattern is a lineage too.
	process := name.Process[strings.LastIndexByte(name.Process, '>')+1:]
	texts := []string{process, name.Detail, name.Words(), name.Site.String(), name.Within}
	for _, place := range c.From {
		texts = append(texts, place.String())
	}
	return slices.ContainsFunc(all, func(pattern *regexp.Regexp) bool {
		isLineage := strings.Contains(pattern.String(), ">")
		return isLineage && pattern.MatchString(name.Process) || slices.ContainsFunc(texts, pattern.MatchString)
	})
}
