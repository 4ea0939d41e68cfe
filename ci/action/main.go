// Command action is the logic of the GitHub Action; action.yml only builds and runs it.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	containerlog "github.com/testcontainers/testcontainers-go/log"

	"github.com/racewindow/racewindow/harness"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

const exitBadInput = 2

func main() {
	containerlog.SetDefault(log.New(io.Discard, "", 0))
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // the next signal ends it, whatever it is doing
	r := &runner{out: os.Stdout}
	status, err := run(ctx, r)
	stop()
	if err != nil {
		r.tell(levelError, err.Error())
		if status == 0 {
			status = exitBadInput
		}
	}
	os.Exit(status)
}

func run(ctx context.Context, r *runner) (status int, err error) {
	in, err := readInputs()
	if err != nil {
		return 0, err
	}
	event, err := readEvent()
	if err != nil {
		return 0, err
	}
	if in.post != "" {
		return 0, post(ctx, in, event, r)
	}
	if in.options.Out, err = os.MkdirTemp(os.Getenv("RUNNER_TEMP"), "racewindow-"); err != nil {
		return 0, err
	}
	var summary *reports.Summary
	in.options.Log = func(message string) { fmt.Fprintln(r.out, words.Plain(message)) }
	switch {
	case in.merge != "":
		summary, err = merge(in)
	case in.audit:
		summary, err = audit(ctx, in, event)
	default:
		summary, err = compare(ctx, in, event, r)
	}
	if summary == nil {
		return 0, err
	}
	var markdown strings.Builder
	err = errors.Join(err,
		summary.WriteText(r.out, false),
		summary.Render(&markdown, reports.Markdown),
		publish(summary, markdown.String(), in.options.Out))
	if in.audit {
		r.annotate(append([]annotation{verdictOf(summary)}, checkAnnotations(ctx, summary, event)...))
	} else {
		r.annotate(annotationsOf(summary, in.scenario, lineAnnotations(ctx, summary, event)))
	}
	if in.comment && event.PullRequest.Number != 0 && in.options.Shard.Count == 0 {
		// The comment is a convenience: without it the job still passes or fails as it should.
		thread := comments{newAPI(in.token), event.PullRequest.Number}
		err := thread.keep(ctx, in.commentKey(), markdown.String())
		if errors.Is(err, errReadOnly) {
			r.tell(levelNotice,
				"No comment was posted: "+err.Error()+". The report is in the job summary; "+
					"a second workflow can comment with the input post.")
		} else if err != nil {
			r.tell(levelWarning, "No comment was posted: "+err.Error())
		}
	}
	return summary.ExitCode(), err
}

func compare(ctx context.Context, in inputs, event event, r *runner) (*reports.Summary, error) {
	scenario, err := scenarios.Load(in.scenario)
	if err != nil {
		return nil, err
	}
	if in.sides, err = event.sides(ctx, in, scenario, r); err != nil {
		return nil, err
	}
	if in.options.Shard.Count > 0 { // only all shards together can show a change
		in.sides.Require = ""
	}
	in.options.Command = in.command().String()
	return harness.Compare(ctx, in.options, in.sides, scenario)
}

func merge(in inputs) (*reports.Summary, error) {
	summary, err := reports.Open(in.merge)
	if err != nil {
		return nil, err
	}
	if in.sides.Require != "" {
		summary.Require(in.sides.Require)
	}
	return summary, summary.Save(in.options.Out)
}
