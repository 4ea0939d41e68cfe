package store

import (
	"fmt"
	"path/filepath"

	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/evidence"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/scenarios"
)

// Case is one finding, with all that it takes to run it again.
type Case struct {
	Format   int            `json:"format"`
	Rule     scenarios.Rule `json:"rule"`
	Subject  string         `json:"subject,omitempty"`
	Params   probes.Params  `json:"shot"`
	Source   Side           `json:"source"`
	Dir      string         `json:"dir,omitempty"` // target.dir, from the case's own folder
	Scenario string         `json:"scenario"`
	// File is that of the scenario, likewise, if secrets have been taken out which it may still have.
	File string `json:"file,omitempty"`
	// Variables is the names of the secrets that its Compose file was given.
	Variables []string `json:"variables,omitempty"`
	Replayed  Rate     `json:"replayed,omitzero"`
}

// Rate is how often a case showed its finding.
type Rate struct {
	Trials     int `json:"trials"`
	Reproduced int `json:"reproduced"`
}

// CaseOf returns one of a scenario, with no finding yet.
func CaseOf(ran *scenarios.Scenario, secrets *mask.Secrets) (c Case, err error) {
	masked := secrets.Scenario(ran)
	if len(masked.Secrets) > 0 && masked.File() != "" {
		c.File, _ = filepath.Abs(masked.File()) // without it, they are asked for
	}
	text, err := masked.YAML()
	c.Scenario = string(text)
	return c, err
}

// ReadCase reads a case file, and the scenario in it.
func ReadCase(path string, overrides ...string) (Case, *scenarios.Scenario, error) {
	var c Case
	if err := readJSON(path, &c); err != nil {
		return c, nil, err
	}
	if isOrder := c.Params.Aim == nil && c.Params.Order != nil; c.Rule == "" || !isOrder && !isWhole(c.Params.Aim) {
		return c, nil, fmt.Errorf(
			"cannot read %s: it is damaged, or not a case: it lacks a rule or a whole point", path)
	}
	c.Subject = evidence.WithoutRecovery(c.Subject) // format 1 has that
	scenario, err := scenarios.Parse(path+" (its scenario)", []byte(c.Scenario),
		append([]string{fmt.Sprint("format=", c.Format)}, overrides...)...)
	return c, scenario, err
}

func isWhole(aim *probes.Aim) bool {
	if aim == nil {
		return false
	}
	hasCall := (aim.Name != "" || aim.IsLine()) && aim.N >= 1
	hasEdge := aim.Edge == probes.Entry || aim.Edge == probes.Exit
	hasPhase := aim.Phase == probes.Running || aim.Phase == probes.Shutdown
	hasPartner := aim.Then == probes.Partner{} || aim.IsPair() && aim.Then.Site.Line > 0 && aim.Then.Wait > 0
	return hasPartner && hasCall && hasEdge && hasPhase && aim.Wait > 0 && aim.Hold >= 0
}

// caseName returns the path of a case, counted from 1, within its run's folder.
func caseName(number int) string { return filepath.Join(casesDir, fmt.Sprintf("%d.json", number)) }

// SavedCase is a case, and where it lies.
type SavedCase struct {
	Case
	Name string // from the run's folder
	Path string
}

// Cases returns the folder's cases. One that cannot be read is noted as damage.
func (f *Folder) Cases() (cases []SavedCase) {
	for number := 1; ; number++ {
		name := caseName(number)
		path := filepath.Join(f.Dir, name)
		if loss := f.lossOf(name); loss != "" {
			f.noteDamage(loss)
		} else if !paths.Exists(path) {
			return cases
		} else if c, _, err := ReadCase(path); err != nil {
			f.noteDamage(err.Error())
		} else {
			cases = append(cases, SavedCase{Case: c, Name: name, Path: path})
		}
	}
}
