// Package reports sums up stored runs, and renders the summaries.
//
// [Open] returns the [Summary] of a run's folder, as package harness does of a run that
// it has just made. The verdicts and findings in it come from the one analysis that also
// steered the run. This package starts no process.
package reports

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/reports/internal/bench"
	"github.com/racewindow/racewindow/reports/internal/junit"
	"github.com/racewindow/racewindow/reports/internal/markdown"
	"github.com/racewindow/racewindow/reports/internal/page"
	"github.com/racewindow/racewindow/reports/internal/sheet"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/reports/internal/terminal"
)

type (
	// Summary is the result of a run, as summary.json holds it; docs/compare.md lists its fields.
	// Its method Render writes a report, Save the reports of a run's folder, ExitCode gives the
	// status that racewindow exits with, and Require asks a comparison for one change.
	Summary = summary.Summary
	// Finding is one way in which a sweep or an order broke a rule, and its best case.
	Finding = summary.Finding
	// Fault is one way in which one program broke a rule, with its cause, its place and its cure.
	Fault = summary.Fault
	// Check is one line of an audit.
	Check = summary.Check
	// Shard is part Index, from 1, of Count. The zero Shard is the whole.
	Shard = store.Shard
	// Kind is what a summary is of.
	Kind = store.Kind
	// Change is what a comparison shows.
	Change = store.Change
	// Format is a kind of report.
	Format = summary.Format
)

// The kinds of summary.
const (
	KindRun     = store.Timed
	KindCompare = store.Comparison
	KindSweep   = store.Sweep
	KindReplay  = store.Replay
	KindSuite   = store.SuiteOfRuns
	KindAudit   = store.AuditOfRuns
)

// The verdicts of an audit's check.
const (
	CheckHeld          = summary.CheckHeld
	CheckViolated      = summary.CheckViolated
	CheckInconclusive  = summary.CheckInconclusive
	CheckAdvice        = summary.CheckAdvice
	CheckNotApplicable = summary.CheckNotApplicable
)

// The changes, which docs/compare.md explains.
const (
	Fixed     = store.Fixed
	Regressed = store.Regressed
	Narrowed  = store.Narrowed
	Unchanged = store.Unchanged
	Clean     = store.Clean
	Unproven  = store.Unproven
)

// The formats.
const (
	Text     = summary.Text
	Verbose  = summary.Verbose // text, with all the details
	JSON     = summary.JSON
	Markdown = summary.Markdown
	HTML     = summary.HTML
	JUnit    = summary.JUnit
	CSV      = summary.CSV
	Bench    = summary.Bench
)

func init() {
	summary.InColour = map[Format]summary.Renderer{Text: terminal.Short(true), Verbose: terminal.Verbose(true)}
	summary.Renderers = map[Format]summary.Renderer{
		Text:     terminal.Short(false),
		Verbose:  terminal.Verbose(false),
		JSON:     summary.WriteJSON,
		Markdown: markdown.Write,
		HTML:     page.Write,
		JUnit:    junit.Write,
		CSV:      sheet.Write,
		Bench:    bench.Write,
	}
}

// ParseFormat checks a format's name.
func ParseFormat(name string) (Format, error) { return summary.ParseFormat(name) }

// ParseShard reads I/N.
func ParseShard(text string) (Shard, error) {
	index, count, _ := strings.Cut(text, "/")
	i, errI := strconv.Atoi(index)
	n, errN := strconv.Atoi(count)
	if errI != nil || errN != nil || i < 1 || i > n {
		return Shard{}, fmt.Errorf(
			"%q is not a shard; write I/N with I from 1 to N, such as 2/4", text)
	}
	return Shard{Index: i, Count: n}, nil
}

// Suite sums up several runs; its verdict is the worst of theirs.
func Suite(runs ...*Summary) *Summary { return summary.Suite(runs...) }
