//go:build linux

package files

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/glob"
	"github.com/racewindow/racewindow/probes/wire/secrets"
)

// A service has no undisturbed run to show what its files should be. But a document that was whole
// at the launch tells by its format alone whether it still is.

const (
	mostDocuments   = 100
	mostListed      = 5_000 // files and folders, in the search for them
	longestDocument = 16 << 20
)

// FindDocuments lists those in a folder and below, the nearest first.
func FindDocuments(base string) (found []wire.Document) {
	for queue, listed := []string{base}, 0; len(queue) > 0 && listed < mostListed; queue = queue[1:] {
		entries, _ := os.ReadDir(queue[0]) // what cannot be listed cannot be checked
		listed += len(entries)
		for _, entry := range entries {
			name := filepath.Join(queue[0], entry.Name())
			isOthers := strings.HasPrefix(entry.Name(), ".") || slices.Contains([]string{"node_modules", "vendor", "site-packages"}, entry.Name())
			switch {
			case entry.IsDir() && !isOthers && !glob.IsKernels(name):
				queue = append(queue, name)
			case len(found) < mostDocuments && entry.Type().IsRegular() && !isScratch(name, base, 0) && isDocument(name):
				found = append(found, wire.Document{Path: name, Launch: read(name, 0).Content})
			}
		}
	}
	return found
}

func isDocument(name string) bool {
	format := guessFormat(name, nil)
	if format == "" || format == probes.Gzip {
		return false
	}
	if stamp, _ := stampOf(name); stamp.size == 0 || stamp.size > longestDocument {
		return false
	}
	text, err := os.ReadFile(name)
	return err == nil && (format != probes.JSON || json.Valid(text)) // it may have one value on each line
}

// OfDocuments returns the set of some documents, just before the launch. It reads none, as most are never written.
func OfDocuments(documents []wire.Document, base string, redactor secrets.Redactor) *Set {
	s, _ := New(wire.Files{}, base, redactor) // only a pattern can be wrong
	s.documents = documents
	for _, document := range documents {
		s.stamps[document.Path], _ = stampOf(document.Path)
	}
	return s
}

// takeWrittenDocuments adds them to the files that are read at the end.
func (s *Set) takeWrittenDocuments() {
	for _, document := range s.documents {
		if now, isThere := stampOf(document.Path); isThere && now != s.stamps[document.Path] {
			s.file(document.Path).Launch = document.Launch
		}
	}
}
