// Package junit renders a summary as the results of tests.
package junit

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/reports/internal/terminal"
	"github.com/racewindow/racewindow/scenarios"
)

type counts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type testSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	counts
	Suites []testSuite `xml:"testsuite"`
}

type testSuite struct {
	Name string `xml:"name,attr"`
	counts
	Skipped    int           `xml:"skipped,attr"`
	Properties []layout.Fact `xml:"properties>property"`
	Cases      []testCase    `xml:"testcase"`
	Output     string        `xml:"system-out"`
}

type testCase struct {
	Class   string   `xml:"classname,attr"`
	Name    string   `xml:"name,attr"`
	File    string   `xml:"file,attr,omitempty"`
	Line    int      `xml:"line,attr,omitempty"`
	Failure *outcome `xml:"failure"`
	Error   *outcome `xml:"error"`
	Skipped *outcome `xml:"skipped"`
}

type outcome struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (suite *testSuite) add(c testCase) {
	c.Class = suite.Name
	suite.Cases = append(suite.Cases, c)
	suite.Tests++
	switch {
	case c.Failure != nil:
		suite.Failures++
	case c.Error != nil:
		suite.Errors++
	case c.Skipped != nil:
		suite.Skipped++
	}
}

func (all *testSuites) add(suite testSuite) {
	all.Suites = append(all.Suites, suite)
	all.Tests += suite.Tests
	all.Failures += suite.Failures
	all.Errors += suite.Errors
}

// suiteOf makes a test of each rule. A comparison is represented by its after side.
func suiteOf(run *summary.Summary) (testSuite, error) {
	var report strings.Builder
	if err := terminal.Verbose(false)(&report, run); err != nil {
		return testSuite{}, err
	}
	suite := testSuite{Name: words.OneLine(run.Name), Properties: layout.Scope(run), Output: report.String()}
	for _, r := range run.Rules {
		if r.NotApplicable && !r.Asked {
			continue
		}
		c := testCase{Name: string(r.Rule)}
		if r.Broken > 0 {
			message := layout.Rate(r, false) + ": " + r.Worst
			where := whereaboutsOf(run, r.Rule)
			if where.At != nil {
				message += fmt.Sprintf("; it has a finding at %v", where.At)
			}
			if own := ownPlace(where); own != nil && own.Path != "" {
				c.File = words.OneLine(own.Path)
				c.Line = own.Line
			}
			c.Failure = &outcome{words.OneLine(message), suite.Output}
		} else if r.Tested == 0 {
			c.Skipped = &outcome{Message: words.OneLine(r.Untested)}
		}
		suite.add(c)
	}
	conclusive := testCase{Name: "conclusive"}
	if run.Verdict == scenarios.Inconclusive {
		conclusive.Error = &outcome{run.Headline, suite.Output}
	}
	suite.add(conclusive)
	if run.Run != nil && run.Run.Require != "" {
		required := testCase{Name: fmt.Sprintf("change is %s", run.Run.Require)}
		if summary.Unmet(run) {
			required.Failure = &outcome{Message: run.Headline}
		}
		suite.add(required)
	}
	return suite, nil
}

// auditSuite makes a test of each line of an audit.
func auditSuite(s *summary.Summary) testSuite {
	suite := testSuite{Name: words.OneLine(s.Name), Properties: layout.Scope(s)}
	isStrict := s.Verdict == scenarios.Violated && len(s.Violations) == 0
	for _, check := range s.Checks {
		var text strings.Builder
		_ = terminal.Check(&text, check, false) // a builder takes all
		c := testCase{Name: words.OneLine(strings.TrimSpace(string(check.Name) + " " + check.Program))}
		result := &outcome{words.OneLine(check.Headline), text.String()}
		switch {
		case check.Verdict == summary.CheckViolated, check.Verdict == summary.CheckAdvice && isStrict:
			c.Failure = result
		case check.Verdict == summary.CheckInconclusive && !check.IsExtra:
			c.Error = result
		case check.Verdict != summary.CheckHeld:
			c.Skipped = result
		}
		if f := check.Fault; f != nil && f.At != nil && f.At.Path != "" {
			c.File, c.Line = words.OneLine(f.At.Path), f.At.Line
		}
		suite.add(c)
	}
	return suite
}

// whereaboutsOf returns those of the rule's first finding that has a place.
func whereaboutsOf(s *summary.Summary, rule scenarios.Rule) analysis.Whereabouts {
	for _, f := range s.Findings {
		if f.Rule == rule && f.At != nil {
			return f.Whereabouts
		}
	}
	return analysis.Whereabouts{}
}

// Write writes a file that fails exactly when the command does.
func Write(w io.Writer, s *summary.Summary) error {
	var all testSuites
	runs := summary.Runs(s)
	if s.Kind == store.AuditOfRuns {
		runs = nil
		all.add(auditSuite(s))
	}
	for _, run := range runs {
		suite, err := suiteOf(run)
		if err != nil {
			return err
		}
		all.add(suite)
	}
	if s.NotRun > 0 {
		rest := testSuite{Name: "suite", Properties: layout.Scope(s)}
		rest.add(testCase{Name: "every run was made", Error: &outcome{Message: s.Headline}})
		all.add(rest)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

// ownPlace returns the nearest place that is not a dependency's, or nil.
func ownPlace(w analysis.Whereabouts) *analysis.Place {
	switch {
	case w.Caller != nil:
		return w.Caller.At
	case w.At != nil && w.At.Origin != probes.Dependency && w.At.Origin != probes.Standard:
		return w.At
	default:
		return nil
	}
}
