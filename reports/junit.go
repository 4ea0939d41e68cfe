package reports

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Skipped    int         `xml:"skipped,attr"`
	Properties []fact      `xml:"properties>property"`
	Cases      []junitCase `xml:"testcase"`
	Output     string      `xml:"system-out"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (suite *junitSuite) add(c junitCase) {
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

func (all *junitSuites) add(suite junitSuite) {
	all.Suites = append(all.Suites, suite)
	all.Tests += suite.Tests
	all.Failures += suite.Failures
	all.Errors += suite.Errors
}

// junitSuiteOf makes a test of each rule. A comparison is represented by its after side.
func junitSuiteOf(run *Summary) (junitSuite, error) {
	var report strings.Builder
	if err := run.WriteText(&report, false); err != nil {
		return junitSuite{}, err
	}
	suite := junitSuite{Name: words.OneLine(run.Name), Properties: run.scope(), Output: report.String()}
	for _, r := range run.Rules {
		c := junitCase{Name: string(r.Rule)}
		if r.Broken > 0 {
			message := r.describe(false) + ": " + r.Worst
			where := run.whereaboutsOf(r.Rule)
			if where.At != nil {
				message += fmt.Sprintf("; it has a finding at %v", where.At)
			}
			if own := where.own(); own != nil && own.Path != "" {
				c.File = words.OneLine(own.Path)
				c.Line = own.Line
			}
			c.Failure = &junitMessage{words.OneLine(message), suite.Output}
		} else if r.Tested == 0 {
			c.Skipped = &junitMessage{Message: words.OneLine(r.Untested)}
		}
		suite.add(c)
	}
	conclusive := junitCase{Name: "conclusive"}
	if run.Verdict == scenarios.Inconclusive {
		conclusive.Error = &junitMessage{run.Headline, suite.Output}
	}
	suite.add(conclusive)
	if run.required() != "" {
		required := junitCase{Name: fmt.Sprintf("change is %s", run.required())}
		if run.unmet() {
			required.Failure = &junitMessage{Message: run.Headline}
		}
		suite.add(required)
	}
	return suite, nil
}

// whereaboutsOf returns those of the rule's first finding that has a place.
func (t Tally) whereaboutsOf(rule scenarios.Rule) Whereabouts {
	for _, f := range t.Findings {
		if f.Rule == rule && f.At != nil {
			return f.Whereabouts
		}
	}
	return Whereabouts{}
}

// writeJUnit writes a file that fails exactly when the command does.
func writeJUnit(s *Summary, w io.Writer) error {
	var all junitSuites
	for _, run := range s.parts() {
		suite, err := junitSuiteOf(run)
		if err != nil {
			return err
		}
		all.add(suite)
	}
	if s.NotRun > 0 {
		rest := junitSuite{Name: "suite", Properties: s.scope()}
		rest.add(junitCase{Name: "every run was made", Error: &junitMessage{Message: s.Headline}})
		all.add(rest)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}
