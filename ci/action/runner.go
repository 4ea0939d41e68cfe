package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports"
)

// level is the kind of an annotation.
type level string

const (
	levelError   level = "error"
	levelWarning level = "warning"
	levelNotice  level = "notice"
)

// maxAnnotations is one less than GitHub shows of each level in a step, to leave room
// for the Action's own.
const maxAnnotations = 9

var (
	escapeData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// runner speaks to GitHub's runner through the log.
type runner struct {
	out io.Writer
}

// annotation is a message that GitHub shows beside the job, and in its file if it has one.
type annotation struct {
	level   level
	file    string // from the root of the repository
	line    int    // 0 for the whole file
	title   string
	message string
}

// command escapes as GitHub's toolkit does, so that no text ends a property or the line.
func (a annotation) command() string {
	properties := "title=" + escapeProperty.Replace(words.Plain(a.title))
	if a.file != "" {
		properties += ",file=" + escapeProperty.Replace(words.Plain(a.file))
	}
	if a.line > 0 {
		properties += fmt.Sprintf(",line=%d", a.line)
	}
	message := escapeData.Replace(words.Plain(a.message))
	return fmt.Sprintf("::%s %s::%s", a.level, properties, message)
}

// tell writes an annotation of the Action's own.
func (r *runner) tell(l level, message string) {
	fmt.Fprintln(r.out, annotation{level: l, title: "racewindow", message: message}.command())
}

// annotate writes the first few of each level.
func (r *runner) annotate(all []annotation) {
	given := map[level]int{}
	for _, a := range all {
		given[a.level]++
		if given[a.level] <= maxAnnotations {
			fmt.Fprintln(r.out, a.command())
		}
	}
}

func verdictOf(s *reports.Summary) annotation {
	verdict := annotation{level: levelNotice, title: "racewindow", message: s.Headline}
	if s.ExitCode() != 0 {
		verdict.level = levelError
	} else if s.Change == reports.Regressed || s.Change == reports.Unproven {
		verdict.level = levelWarning
	}
	return verdict
}

// annotationsOf returns the verdict of a comparison, then those on lines, and then the rest.
func annotationsOf(s *reports.Summary, scenario string, onLines []annotation) (all []annotation) {
	add := func(l level, title, message string) {
		all = append(all, annotation{level: l, file: scenario, title: title, message: message})
	}
	verdict := verdictOf(s)
	add(verdict.level, verdict.title, verdict.message)
	all = append(all, onLines...)
	for _, run := range append([]*reports.Summary{s}, s.Runs...) {
		for _, rule := range run.Rules {
			if rule.Broken > 0 {
				title := fmt.Sprintf("%s violated in %d of %d", rule.Rule, rule.Broken, rule.Of)
				add(levelError, title, rule.Example)
			}
		}
	}
	for _, d := range s.Diagnoses {
		add(levelWarning, d.Code, d.Message+"\n"+d.Next)
	}
	return all
}

// publish writes the job summary and the outputs.
func publish(s *reports.Summary, markdown, dir string) error {
	// None of the outputs holds the target's text, or a line break.
	outputs := fmt.Sprintf("verdict=%s\nchange=%s\nheadline=%s\ndir=%s\n",
		s.Verdict, s.Change, s.Headline, dir)
	return errors.Join(
		appendTo("GITHUB_STEP_SUMMARY", markdown), appendTo("GITHUB_OUTPUT", outputs))
}

func appendTo(variable, text string) error {
	file, err := os.OpenFile(os.Getenv(variable), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return fmt.Errorf("write to $%s: %w", variable, err)
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
