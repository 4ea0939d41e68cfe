package wire

import (
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/evidence"
)

// This file has the parts of a plan that look at what a stop has cost.

// Work says where to read which ids were accepted, and which were kept.
type Work struct {
	Accepted, Kept IDs
	// KeptMayWait is set if Kept may list the jobs that wait, beside those that are done.
	KeptMayWait bool `json:",omitempty"`
	// Unseeded is set if Kept is known to have no id at the launch, and so is not read then.
	Unseeded bool `json:",omitempty"`
}

// IDs is a source of ids. The zero IDs has none.
type IDs struct {
	Key     string         // in the scenario
	Served  bool           // those of the requests that were served
	Command string         // a script that prints one a line
	In      string         // the program within which that runs, as it is declared
	Events  probes.Name    // those that these events captured
	Merges  bool           // see [evidence.Traits]
	Files   *evidence.Spec // those that this evidence finds in the files as they are
}

// String says where they come from, for a message.
func (s IDs) String() string {
	switch {
	case s.Served:
		return "the requests that were served"
	case s.Command != "":
		return "`" + s.Command + "`"
	case s.Files != nil:
		return s.Files.String()
	case s.Events != "":
		return "the events of " + s.Key
	}
	return ""
}

// CarriesID reports whether the server is told the id of each request.
func (c Calls) CarriesID() bool {
	carries := strings.Contains(c.URL, IDMark) || strings.Contains(c.Body, IDMark)
	for _, value := range c.Headers {
		carries = carries || strings.Contains(value, IDMark)
	}
	return carries
}

// AcceptedVariable names, in the check's environment, a file with the accepted ids.
const AcceptedVariable = "RACEWINDOW_ACCEPTED"

// Files says which files are read at the launch, and again when the first life is over.
type Files struct {
	Patterns []FilePattern `json:",omitempty"`
	Found    []string      `json:",omitempty"` // further ones, by their absolute paths
	Folders  []string      `json:",omitempty"` // and all that are new in these
	// All has those reported too that are as they were.
	All bool `json:",omitempty"`
	// Search has every file that the life changes listed in [Result.Changes].
	Search bool `json:",omitempty"`
}

// Disk has the first lives traced, to follow what they do to files.
type Disk struct {
	Fault probes.DiskFault
	State probes.DiskState `json:",omitempty"` // none in a profile
	// HoldsEnd has the exit of a program's first process taken for its point, if it has come to no other.
	HoldsEnd bool `json:",omitempty"`
	// HoldsNeed, if not 0, has that one of the calls which need room taken for it.
	HoldsNeed int `json:",omitempty"`
}

// DiskFilled is the text of the stop's event, if that did nothing else.
const DiskFilled = "disk full"

// Document is a file that is whole at the launch, in the format that its extension names.
type Document struct {
	Path   string // absolute
	Launch probes.Content
}

// Changes is what a life did to the files of the whole trial, by their absolute paths.
type Changes struct {
	Replaced []string // were there before, and are there now in another form
	Scratch  []string // likewise, but their names say that they can be done without
	Removed  []string // held something before, and are now gone or empty
	Folders  []string // have a new file
	Made     []string // the first few of those, but for scratch
}

// FilePattern is a glob, with the format of its files if the scenario gives one.
type FilePattern struct {
	Glob   string
	Format probes.FileFormat `json:",omitempty"`
}

func (p FilePattern) String() string {
	if p.Format == "" {
		return p.Glob
	}
	return p.Glob + " as " + string(p.Format)
}

// Body is the bytes of a file that changed. The harness parses them, so that the probe
// need not carry the parsers.
type Body struct {
	Data []byte
	// Beside is the files that belong to it, by what their names add to its own.
	Beside map[string][]byte `json:",omitempty"`
}

// WentIdle is the text of the ready event of a life that had no other way to show it.
const WentIdle = "idle"
