//go:build linux

// Package files reads the files that must stay intact: at the launch, and again when the first
// life is over. It says how they differ, and not whether that is harm.
package files

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/trace/naming"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/glob"
	"github.com/racewindow/racewindow/probes/wire/secrets"
)

const (
	mostFiles = 2_000
	// mostParsed bounds the bytes that one trial sends to be parsed.
	mostParsed   = 64 << 20
	mostCompared = 1 << 20 // of a file that has no format
)

// Set is the files of one trial. It belongs to the sandbox's first thread, but between
// [Set.AtLaunch] and [Set.AtEnd] a tracer may change the files too, under mu.
type Set struct {
	mu        sync.Mutex
	spec      wire.Files
	base      string
	secrets   secrets.Redactor
	patterns  []pattern
	documents []wire.Document // nil unless the set is of those

	files    map[string]*probes.FileState // by their absolute paths
	byLink   map[string]string            // those paths, by what the links among them lead to
	stamps   map[string]stamp             // at the launch
	versions versions
	problem  string
	omitted  map[string]bool
	old      map[string]bool // what the spec's folders held at the launch
	search   *search
	sources  *sources        // nil unless all are reported
	renewed  map[string]bool // those that have been cut short or replaced, as far as a tracer has told
}

type pattern struct {
	wire.FilePattern
	paths   glob.Glob
	matched bool
}

// New returns the set that a plan asks for. Relative paths start at base.
func New(spec wire.Files, base string, redactor secrets.Redactor) (*Set, error) {
	s := &Set{
		spec:     spec,
		base:     base,
		secrets:  redactor,
		files:    map[string]*probes.FileState{},
		byLink:   map[string]string{},
		stamps:   map[string]stamp{},
		versions: versions{},
		omitted:  map[string]bool{},
		old:      map[string]bool{},
		renewed:  map[string]bool{},
	}
	for _, asked := range spec.Patterns {
		paths, err := glob.Parse(base, asked.Glob)
		if err != nil {
			return nil, err
		}
		s.patterns = append(s.patterns, pattern{FilePattern: asked, paths: paths})
	}
	return s, nil
}

// AtLaunch reads the files as they are. A search passes over the folders given.
func (s *Set) AtLaunch(readOnly []string) {
	for _, name := range s.find() {
		if file := s.file(name); file != nil {
			file.Launch = read(name, 0).Content
			s.stamps[name], _ = stampOf(name)
		}
		if real, err := filepath.EvalSymlinks(name); err == nil && real != name {
			s.byLink[real] = name
		}
	}
	for _, name := range inFolders(s.spec.Folders) {
		s.old[name] = true
	}
	if s.spec.All && len(s.spec.Found) > 0 {
		s.watchSources()
	}
	if s.spec.Search {
		s.search = &search{base: s.base, readOnly: readOnly, before: map[string]stamp{}}
		s.search.look()
	}
}

// AtReady adds, to the files that can be replaced, those that were made during the start. A volume
// begins empty, so all that it has is of that kind.
func (s *Set) AtReady() {
	if s.search != nil {
		s.search.look()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range s.spec.Found {
		if file := s.files[name]; file != nil && file.Found && !file.Launch.Exists() {
			file.Launch = read(name, 0).Content
			s.stamps[name], _ = stampOf(name)
		}
	}
}

// find returns the regular files that are asked for, and that are there now.
func (s *Set) find() []string {
	found := slices.Clone(s.spec.Found)
	for i, p := range s.patterns {
		matches := slices.DeleteFunc(p.paths.Find(), func(name string) bool { return !isRegular(name) })
		s.patterns[i].matched = p.matched || len(matches) > 0
		found = append(found, matches...)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// inFolders lists the regular files in some.
func inFolders(folders []string) (names []string) {
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder) // it may not have been made
		for _, entry := range entries {
			if entry.Type().IsRegular() {
				names = append(names, filepath.Join(folder, entry.Name()))
			}
		}
	}
	return names
}

// file returns the record of a path, or nil if there is no room for one more.
func (s *Set) file(name string) *probes.FileState {
	if known := s.files[name]; known != nil {
		return known
	}
	file := &probes.FileState{Path: naming.Relative(name, s.base), Found: true}
	for _, p := range s.patterns {
		if _, matches := p.paths.Match(name); matches {
			file.Found = false
			if p.Format != "" && !file.Declared {
				file.Format = p.Format
				file.Declared = true
			}
		}
	}
	switch {
	case len(s.files) < mostFiles:
		s.files[name] = file
	case file.Found:
		s.omitted[name] = true
	default:
		s.problem = fmt.Sprintf("only %d files were looked at; give expect.intact narrower globs", mostFiles)
	}
	return s.files[name]
}

// Wants reports whether a path is that of one of the files.
func (s *Set) Wants(name string) bool {
	return s.files[name] != nil || s.byLink[name] != "" || slices.ContainsFunc(s.patterns, func(p pattern) bool {
		_, matches := p.paths.Match(name)
		return matches
	})
}

// Changed takes in a call that has just changed a wanted file.
func (s *Set) Changed(name string, change probes.Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if link := s.byLink[name]; link != "" && s.files[name] == nil {
		name = link
	}
	file := s.file(name)
	if file == nil {
		return
	}
	if s.spec.All {
		s.followVersions(name, file, change.Kind)
	}
	// To open a file that has already lost its content is not what tore it.
	alreadyLost := file.Change != nil && file.Change.Kind != probes.RenamedOver
	if change.Kind != probes.Synced && (change.Kind != probes.Opened || !alreadyLost) {
		file.Change = &change
	}
}

// AtEnd reads the files again, and reports them. No process of the program may be left.
func (s *Set) AtEnd(result *wire.Result) {
	opened := cmp.Or(s.sources, &sources{}).opens.end(unix.IN_OPEN)
	if s.takeWrittenDocuments(); s.documents != nil && len(s.files) == 0 {
		return
	}
	made := slices.DeleteFunc(inFolders(s.spec.Folders), func(name string) bool { return s.old[name] })
	for _, name := range slices.Concat(s.find(), made) {
		s.file(name)
	}
	record := &probes.Files{Problem: s.problem, Omitted: len(s.omitted)}
	result.Trial.Files = record
	result.Bodies = map[int]wire.Body{}
	for name, file := range s.files {
		s.versions.settle(file, true)
		s.readEnd(name, file)
	}
	if s.sources != nil {
		s.markSources(opened)
	}
	budget := int64(mostParsed)
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		file := s.files[name]
		if !file.Launch.Exists() && !file.End.Exists() && file.Problem == "" {
			continue // it came and went
		}
		record.Looked++
		hasJournal := len(journalsOf(name, file.Format)) > 0
		if now, _ := stampOf(name); now != s.stamps[name] || file.End != file.Launch || hasJournal {
			record.Touched++
		}
		if !s.spec.All && file.End == file.Launch && !hasJournal {
			continue
		}
		// One with no format is still set beside what an undisturbed run leaves.
		if file.End.Exists() && (file.Format != "" || file.End.Size <= min(budget, mostCompared)) {
			result.Bodies[len(record.Changed)] = bodyOf(name, file, &budget)
		}
		record.Changed = append(record.Changed, *file)
	}
	for _, p := range s.patterns {
		record.Patterns = append(record.Patterns, p.String())
		if !p.matched {
			record.Unmatched = append(record.Unmatched, p.Glob)
		}
	}
	if s.search != nil {
		result.Changes = s.search.changes()
	}
}

func (s *Set) readEnd(name string, file *probes.FileState) {
	end := read(name, file.Launch.Size)
	file.End = end.Content
	file.Problem = end.problem
	file.Scratch = isScratch(name, s.base, file.Launch.Size)
	file.Grown = file.Launch.Exists() && end.Size > file.Launch.Size && end.sumOfFirst == file.Launch.Sum
	if s.documents == nil { // which nobody has named, and which may hold a key
		file.Start = end.quotedStart(s.secrets)
	}
	if !file.Declared {
		file.Format = guessFormat(name, end.head)
	}
}
