package analysis

import (
	"strings"

	"github.com/racewindow/racewindow/internal/store"
)

// Source is a source file of a side.
type Source struct {
	Path  string // from the root of the repository, if it lies in that
	Lines []string
}

func readSources(run *store.Run, sides []*Side) error {
	return run.EachSource(func(stored *store.Source) {
		for _, side := range sides {
			if _, known := side.Sources[stored.File]; !known && side.Name == stored.Side {
				text := strings.TrimSuffix(strings.ReplaceAll(stored.Text, "\r\n", "\n"), "\n")
				side.Sources[stored.File] = Source{Path: stored.Path, Lines: strings.Split(text, "\n")}
			}
		}
	})
}
