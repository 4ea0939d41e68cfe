package main

import (
	"log"
	"os"
	"path/filepath"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/racewindow/racewindow/ci/internal/drive"
	"github.com/racewindow/racewindow/scenarios"
)

// A subject is a folder, GROUP/NAME. It has a scenario, whose key x-record says what the program
// is and what is known of it; and for a Go module, a driver with a go.mod of its own.

const (
	home         = "ci/track-record"
	scenarioName = "racewindow.yaml"
)

// group is a folder of subjects, and a table of the track record.
type group string

const (
	bugs      group = "bugs"      // each has a public report
	libraries group = "libraries" // the newest releases of Go modules
	tools     group = "tools"     // programs that rewrite files, and finish
	services  group = "services"  // programs that run until they are stopped
	disks     group = "disks"     // programs that keep data, under a power cut or a full disk; some have a report
)

// subject is one unmodified program.
type subject struct {
	Program string
	// Module or Debian names what is tested. The module of Go's own library is "std".
	Module string
	Debian string
	// Needs is the further Debian packages that its scenario uses.
	Needs []string
	// SeenIn is the Debian suite that has the bug, if this machine's has not.
	SeenIn string `yaml:"seen_in"`
	// FixedIn is the Debian suite that has the fix. That of a module is in the folder's fixed.mod.
	FixedIn string `yaml:"fixed_in"`

	// A reported bug counts as reproduced only if Rule is broken, and what racewindow says of that
	// matches the regexp Shows. Missed records that it is not, and ByLuck that it is only in some runs.
	Report string
	Rule   scenarios.Rule
	Shows  string
	Missed bool
	ByLuck bool `yaml:"by_luck"`
	// ShowsBlind stands in for Shows if a blind audit, which has other rules, sees the bug in another way.
	ShowsBlind string `yaml:"shows_blind"`

	Trials int           // of `run`
	Budget time.Duration // of `sweep`; with 0s there is none
	// Settings are tried in place of the scenario as it is.
	Settings []setting

	group group
	dir   string
}

// setting is one way to run a subject.
type setting struct {
	Title string
	Flags []string
	Fixes bool // it keeps the reported bug from showing
}

func (s subject) name() string { return filepath.Base(s.dir) }

func (s subject) scenario() string { return filepath.Join(s.dir, scenarioName) }

// packages returns all that must be installed to run it.
func (s subject) packages() []string {
	if s.Debian == "" {
		return s.Needs
	}
	return append([]string{s.Debian}, s.Needs...)
}

// subjects reads those of the group whose names are wanted.
func (g group) subjects(wanted func(name string) bool) (all []subject) {
	for _, path := range drive.Must(filepath.Glob(filepath.Join(home, string(g), "*", scenarioName))) {
		var file struct {
			Record subject `yaml:"x-record"`
		}
		file.Record = subject{Trials: 100, Budget: time.Minute, group: g, dir: filepath.Dir(path)}
		if !wanted(file.Record.name()) && !wanted(string(g)) {
			continue
		}
		if err := yaml.Unmarshal(drive.Must(os.ReadFile(path)), &file); err != nil {
			log.Panicf("%s: %v", path, err)
		}
		s := file.Record
		if g == bugs && (s.Report == "" || s.Rule == "" || s.Shows == "") {
			log.Panicf("%s: the x-record of a bug needs report, rule and shows", path)
		}
		all = append(all, s)
	}
	return all
}
