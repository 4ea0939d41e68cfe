package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/racewindow/racewindow/ci/internal/drive"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
)

// This file audits a reported bug with no hint.

// launch is all that a blind audit is told of a program.
type launch struct {
	Dir     string    `yaml:"dir"`
	Command yaml.Node `yaml:"command"`
	Build   string    `yaml:"build,omitempty"`
	Setup   string    `yaml:"setup,omitempty"`
}

// blindScenario writes one that says only how to build, launch and reload the subject, and the services that it needs.
func (s subject) blindScenario(b *drive.Bench) string {
	var file struct {
		Target   launch                 `yaml:"target"`
		Services []map[string]yaml.Node `yaml:"services,omitempty"`
		Reload   struct {
			Signal  string `yaml:"signal,omitempty"`
			Command string `yaml:"command,omitempty"`
		} `yaml:"reload,omitempty"`
	}
	drive.Check(yaml.Unmarshal(drive.Must(os.ReadFile(s.scenario())), &file))
	file.Target.Dir = drive.Must(filepath.Abs(filepath.Join(s.dir, file.Target.Dir)))
	path := filepath.Join(b.Dir, s.name()+".yaml")
	drive.Check(os.WriteFile(path, drive.Must(yaml.Marshal(file)), 0o644))
	return path
}

// blindAudit is one of the release that has the bug.
type blindAudit struct {
	drive.Result
	found *reports.Check // the first fault that shows the bug
}

func (s subject) auditBlind(b *drive.Bench) *blindAudit {
	audit := &blindAudit{Result: b.Run("audit", append(s.releases()[0].flags, s.blindScenario(b))...)}
	shows := regexp.MustCompile(cmp.Or(s.ShowsBlind, s.Shows))
	for _, c := range audit.Checks {
		if c.Verdict == reports.CheckViolated && audit.found == nil && shows.Match(evidenceOfCheck(c)) {
			audit.found = &c
		}
	}
	return audit
}

// evidenceOfCheck returns a fault, what its run has found, and the trials of that run which break its rule.
func evidenceOfCheck(c reports.Check) []byte {
	run := drive.Result{Dir: filepath.Dir(c.Scenario)}
	side, summary := analysed(run), drive.Must(reports.Open(run.Dir))
	evidence := append(drive.Must(json.Marshal(c)), drive.Must(json.Marshal(summary.Findings))...)
	run.Each(func(t *probes.Trial) {
		if violation, isBroken := side.Judge(t).Violation(c.Fault.Rule); isBroken {
			evidence = append(append(evidence, violation.Reason...), drive.Must(json.Marshal(t))...)
		}
	})
	return evidence
}

// cell names the check that found the bug. It is empty if no audit was made.
func (a *blindAudit) cell() string {
	switch {
	case a == nil:
		return ""
	case a.found == nil:
		return "missed"
	default:
		return fmt.Sprintf("`%s`", a.found.Name)
	}
}

func (a *blindAudit) notes(title string) []string {
	notes := []string{fmt.Sprintf("%s, blind, in %.0f s: %s (%s)", title, a.Took.Seconds(), a.Headline, a.Dir)}
	for _, c := range a.Checks {
		if c.IsFinding() || c.Verdict == reports.CheckInconclusive {
			notes = append(notes, fmt.Sprintf("  %s, %s: %s", c.Name, c.Verdict, c.Headline))
		}
	}
	return notes
}
