package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports"
)

// post comments on behalf of a run that could not, as one for a fork. This job has a token that
// can write, and the run was stored by the fork's code. So nothing of it is run or logged, its
// report is made anew from its trials, and only GitHub says which pull request it is of.
func post(ctx context.Context, in inputs, e event, r *runner) error {
	if !isCommit(e.WorkflowRun.HeadSHA) {
		return errors.New("the input post is for a workflow that workflow_run triggers")
	}
	summary, err := reports.Open(in.post)
	if err != nil {
		return err
	}
	if in.sides.Require != "" {
		summary.Require(in.sides.Require)
	}
	markdown, err := quoteReport(summary, e.WorkflowRun.HeadSHA)
	if err != nil {
		return err
	}
	github := newAPI(in.token)
	numbers, err := github.pullRequestsOf(ctx, e.WorkflowRun)
	switch {
	case err != nil:
		return err
	case len(numbers) != 1:
		r.tell(levelNotice, "No comment was posted: the run's commit is the last of no open pull request, or of several.")
		return nil
	default:
		return comments{github, numbers[0]}.keep(ctx, in.commentKey(), markdown)
	}
}

// quoteReport gives the whole report as one block of code. The Markdown report quotes only the
// target's text, but here any field may have been forged, to mention people or to link.
func quoteReport(summary *reports.Summary, commit string) (string, error) {
	const (
		indent   = "\n    "
		mostText = 60_000 // of GitHub's 65,536 characters
	)
	var text strings.Builder
	if err := summary.WriteText(&text, false); err != nil {
		return "", err
	}
	block := strings.ReplaceAll("\n"+words.Plain(strings.TrimSpace(text.String())), "\n", indent)
	result := cmp.Or(string(summary.Change), string(summary.Verdict))
	return fmt.Sprintf("**%s**, by what the pull request's own run stored for %s:\n%s\n",
		result, commit, words.Clip(block, mostText)), nil
}
