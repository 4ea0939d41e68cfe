package harness

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

const (
	resultsDir = ".racewindow"
	maxJobs    = 32
)

func (s Sides) validate() error {
	changes := []reports.Change{"", reports.Fixed, reports.Regressed, reports.Narrowed, reports.Unchanged, reports.Clean, reports.Unproven}
	switch {
	case s.Before == "":
		return errors.New("a comparison needs --before: a folder, a git ref or image:NAME")
	case !slices.Contains(changes, s.Require):
		return fmt.Errorf("cannot require %q; name a change, such as fixed", s.Require)
	}
	return nil
}

func (o Options) withDefaults() (Options, error) {
	switch {
	case o.Trials < 0 || o.Budget < 0 || o.Hold != nil && *o.Hold < 0:
		return o, errors.New("the number of trials, the budget and the hold cannot be negative")
	case o.Jobs < 0 || o.Jobs > maxJobs:
		return o, fmt.Errorf("jobs must be from 1 to %d", maxJobs)
	case o.Shard != reports.Shard{} && (o.Shard.Index < 1 || o.Shard.Index > o.Shard.Count):
		return o, fmt.Errorf("there is no shard %v", o.Shard)
	case o.Shard.Count > 0: // the shards must agree
		o.Seed = cmp.Or(o.Seed, new(uint64(1)))
	}
	o.Seed, o.Hold = cmp.Or(o.Seed, new(uint64(mathrand.Uint32()))), cmp.Or(o.Hold, new(DefaultHold))
	if o.Log == nil {
		o.Log = func(string) {}
	}
	if o.Progress == nil {
		o.Progress = func(Progress) {}
	}
	if o.Out == "" {
		o.Out = filepath.Join(resultsDir, time.Now().Format("20060102-150405-")+strings.ToLower(rand.Text()[:4]))
	}
	return o, reports.Vacant(o.Out)
}

var notInFolderName = regexp.MustCompile(`[^A-Za-z0-9_.-]+`)

// suite does work once for each scenario and stopper.
func suite(ctx context.Context, o Options, all []*scenarios.Scenario, work func(*job) error) (*reports.Summary, error) {
	o, err := o.withDefaults()
	if err != nil {
		return nil, err
	}
	var jobs []*job
	for _, given := range all {
		scenario := *given
		scenario.Trials = cmp.Or(o.Trials, scenario.Trials)
		if err := scenario.Validate(); err != nil {
			return nil, err
		}
		for _, variant := range scenario.Variants() {
			name := scenario.Name()
			if len(scenario.Stop.As) > 1 {
				name += " as " + string(variant.Stop.As[0])
			}
			jobs = append(jobs, newJob(o, variant, name))
		}
	}
	switch len(jobs) {
	case 0:
		return nil, errors.New("there is no scenario to run")
	case 1:
		return jobs[0].finish(work(jobs[0]))
	}
	var summaries []*reports.Summary
	for i := 0; i < len(jobs) && err == nil; i++ {
		j := jobs[i]
		j.Out = filepath.Join(o.Out, fmt.Sprintf("%03d-%.60s", i+1, notInFolderName.ReplaceAllString(filepath.Base(j.manifest.Name), "-")))
		o.Log(j.manifest.Name)
		var summary *reports.Summary
		if summary, err = j.finish(work(j)); summary != nil {
			summaries = append(summaries, summary)
		}
	}
	if len(summaries) == 0 {
		return nil, err
	}
	whole := reports.Suite(summaries...)
	whole.Dirs = []string{o.Out}
	if left := len(jobs) - len(summaries); left > 0 {
		whole.LeftOut(left)
	}
	return whole, errors.Join(cmp.Or(context.Cause(ctx), err), whole.Save(o.Out))
}
