package reports

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/racewindow/racewindow/internal/words"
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
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
	Output  string      `xml:"system-out"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit makes a test of each rule, so that the file fails exactly when
// the command does. A comparison is represented by its after side.
func writeJUnit(s *Summary, w io.Writer) error {
	var all junitSuites
	for _, run := range s.parts() {
		var report strings.Builder
		if err := run.WriteText(&report, false); err != nil {
			return err
		}
		suite := junitSuite{Name: words.OneLine(run.Name), Output: report.String()}
		add := func(c junitCase) {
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
		for _, r := range run.Rules {
			c := junitCase{Name: string(r.Rule)}
			if r.Broken > 0 {
				message := words.OneLine(r.describe(false) + ": " + r.Example)
				c.Failure = &junitMessage{message, suite.Output}
			} else if r.Tested == 0 {
				c.Skipped = &junitMessage{Message: words.OneLine(r.Untested)}
			}
			add(c)
		}
		conclusive := junitCase{Name: "conclusive"}
		if run.Verdict == scenarios.Inconclusive {
			conclusive.Error = &junitMessage{run.Headline, suite.Output}
		}
		add(conclusive)
		if run.required() != "" {
			required := junitCase{Name: fmt.Sprintf("change is %s", run.required())}
			if run.unmet() {
				required.Failure = &junitMessage{Message: run.Headline}
			}
			add(required)
		}
		all.Suites = append(all.Suites, suite)
		all.Tests += suite.Tests
		all.Failures += suite.Failures
		all.Errors += suite.Errors
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}
