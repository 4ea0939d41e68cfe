package main

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strconv"

	"github.com/racewindow/racewindow/harness"
	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

// This file audits the checkout, instead of comparing it.

func audit(ctx context.Context, in inputs, e event) (*reports.Summary, error) {
	scenario, err := scenarios.Find(in.scenario)
	if err != nil {
		return nil, err
	}
	code := workspace.findTested(ctx, "")
	if err := errors.Join(e.checkHead(ctx, code, ""), e.checkCommit(ctx, code, harness.Sides{})); err != nil {
		return nil, err
	}
	command := scenarios.Command{"racewindow", "audit", in.scenario, "--seed", strconv.FormatUint(*in.options.Seed, 10)}
	if in.options.Budget > 0 {
		command = append(command, "--budget", in.options.Budget.String())
	}
	if in.options.Strict {
		command = append(command, "--strict")
	}
	in.options.Command = command.String()
	return harness.Audit(ctx, in.options, scenario)
}

// checkAnnotations returns one for each fault and each piece of advice, on its line if that is in the repository.
func checkAnnotations(ctx context.Context, s *reports.Summary, e event) (all []annotation) {
	for _, c := range s.Checks {
		if !c.IsFinding() {
			continue
		}
		a := annotation{level: levelWarning, title: string(c.Name), message: c.Headline + "\n" + c.Cure}
		if c.Verdict == reports.CheckViolated {
			a.level = levelError
		}
		if f := cmp.Or(c.Fault, &reports.Fault{}); f.At != nil {
			commit, isOurs := shownCommit(ctx, s.Runs[0].Run.Sides[0], e)
			if text, isThere := shownFile(ctx, commit, f.At); isOurs && isThere {
				a.file = f.At.Path
				a.line = findLine(margins.ReplaceAllString(text, ""), f.At.Line, &analysis.Excerpt{First: f.At.Line, Lines: []string{f.Code}})
			}
		}
		all = append(all, a)
	}
	return all
}

// margins matches what a fault's line of code is given without.
var margins = regexp.MustCompile(`(?m)^[ \t]+|[ \t\r]+$`)
