package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/racewindow/racewindow/internal/words"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

// level is the kind of an annotation.
type level string

const (
	levelError   level = "error"
	levelWarning level = "warning"
	levelNotice  level = "notice"
)

// maxAnnotations is one less than GitHub shows of each level in a step, to leave room for the Action's own.
const maxAnnotations = 9

var (
	escapeData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// runner speaks to GitHub's runner, through the log and its files.
type runner struct {
	out   io.Writer
	given map[level]int
}

func (r *runner) annotate(l level, file, title, message string) {
	properties := "title=" + escapeProperty.Replace(words.Plain(title))
	if file != "" {
		properties += ",file=" + escapeProperty.Replace(words.Plain(file))
	}
	fmt.Fprintf(r.out, "::%s %s::%s\n", l, properties, escapeData.Replace(words.Plain(message)))
}

func (r *runner) annotateSome(l level, file, title, message string) {
	if r.given == nil {
		r.given = map[level]int{}
	}
	if r.given[l]++; r.given[l] <= maxAnnotations {
		r.annotate(l, file, title, message)
	}
}

// publish writes the annotations, the job summary and the outputs.
func (r *runner) publish(s *reports.Summary, markdown string, in inputs) error {
	overall := levelNotice
	if s.ExitCode() != 0 {
		overall = levelError
	} else if s.Change == reports.Regressed || s.Change == reports.Unproven {
		overall = levelWarning
	}
	r.annotateSome(overall, in.scenario, "racewindow", s.Headline)
	for _, run := range append([]*reports.Summary{s}, s.Runs...) {
		for _, rule := range run.Rules {
			if rule.Broken > 0 {
				r.annotateSome(levelError, in.scenario, fmt.Sprintf("%s %s in %d of %d", rule.Rule, scenarios.Violated, rule.Broken, rule.Of), rule.Example)
			}
		}
	}
	for _, d := range s.Diagnoses {
		r.annotateSome(levelWarning, in.scenario, d.Code, d.Message+"\n"+d.Next)
	}
	// None of the outputs holds the target's text, or a line break.
	outputs := fmt.Sprintf("verdict=%s\nchange=%s\nheadline=%s\ndir=%s\n", s.Verdict, s.Change, s.Headline, in.options.Out)
	return errors.Join(appendTo("GITHUB_STEP_SUMMARY", markdown), appendTo("GITHUB_OUTPUT", outputs))
}

func appendTo(variable, text string) error {
	file, err := os.OpenFile(os.Getenv(variable), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return fmt.Errorf("write to $%s: %w", variable, err)
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
