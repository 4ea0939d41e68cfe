package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"

	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

var notInFolderName = regexp.MustCompile(`[^A-Za-z0-9_.-]+`)

// suite does work once for each scenario and stopper.
func suite(
	ctx context.Context, o Options, all []*scenarios.Scenario, work func(*job) error,
) (*reports.Summary, error) {
	o, err := o.withDefaults()
	if err != nil {
		return nil, err
	}
	if !paths.Exists(o.Out) {
		defer syscall.Rmdir(o.Out) //nolint:errcheck // it goes only if nothing was stored
	}
	jobs, err := jobsFor(o, all)
	if err != nil {
		return nil, err
	}
	if len(jobs) == 1 {
		return jobs[0].do(work)
	}

	makeSuiteOf(jobs, o.Out)
	var summaries []*reports.Summary
	var notRun []string
	for _, j := range jobs {
		var summary *reports.Summary
		if err == nil {
			o.Log(j.manifest.Name)
			summary, err = j.do(work)
		}
		if summary != nil {
			summaries = append(summaries, summary)
		} else {
			notRun = append(notRun, j.manifest.Name)
		}
	}
	if len(summaries) == 0 {
		store.RemoveUnbegun(o.Out)
		return nil, err
	}
	whole := reports.Suite(summaries...)
	whole.Dirs = []string{o.Out}
	whole.NeverRan(notRun...)
	return whole, errors.Join(cmp.Or(context.Cause(ctx), err), whole.Save(o.Out))
}

// makeSuiteOf gives each job a folder within dir.
func makeSuiteOf(jobs []*job, dir string) {
	var planned store.Suite
	save := sync.OnceValue(func() error { return planned.Save(dir) })
	for i, j := range jobs {
		name := notInFolderName.ReplaceAllString(filepath.Base(j.manifest.Name), "-")
		folder := fmt.Sprintf("%03d-%.60s", i+1, name)
		planned.Folders = append(planned.Folders, folder)
		planned.Names = append(planned.Names, j.manifest.Name)
		j.Out = filepath.Join(dir, folder)
		j.storeSuite = save
	}
}

// jobsFor validates every scenario before any is run.
func jobsFor(o Options, all []*scenarios.Scenario) (jobs []*job, err error) {
	for _, given := range all {
		scenario := *given
		scenario.Trials = cmp.Or(o.Trials, scenario.Trials)
		if scenario.IsFormat1() { // new trials are judged by today's rules
			scenario.Format = probes.Format
		}
		whole, err := mask.Supply(&scenario)
		if err != nil {
			return nil, err
		}
		title := mask.Of(whole).Scenario(whole).Name()
		for _, variant := range whole.Variants() {
			name := title
			if len(scenario.Stop.As) > 1 {
				name += " as " + string(variant.Stop.As[0])
			}
			jobs = append(jobs, newJob(o, variant, name))
		}
	}
	if len(jobs) == 0 {
		return nil, errors.New("there is no scenario to run")
	}
	return jobs, nil
}
