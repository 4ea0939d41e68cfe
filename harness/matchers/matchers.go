// Package matchers has Gomega matchers for the summaries that the harness returns:
//
//	Expect(harness.Run(ctx, harness.Options{}, scenario)).To(Hold())
//
// A failure shows the run's report, with the timeline of a bad trial. Under
// Ginkgo, each summary matched also becomes a report entry of the spec.
//
// No matcher passes on an inconclusive run, negated or not, unless it asks for one.
package matchers

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/onsi/ginkgo/v2"
	ginkgotypes "github.com/onsi/ginkgo/v2/types"
	"github.com/onsi/gomega/gcustom"
	"github.com/onsi/gomega/types"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

// Hold succeeds if every rule was tested and held.
func Hold() types.GomegaMatcher {
	return conclusive("hold", func(s *reports.Summary) (bool, error) { return s.Verdict == scenarios.Held, nil })
}

// Violate succeeds if some trial broke the rule, which is a key under expect.
func Violate(rule scenarios.Rule) types.GomegaMatcher {
	return conclusive("violate "+string(rule), func(s *reports.Summary) (bool, error) {
		isIt := func(r analysis.RuleResult) bool { return r.Rule == rule }
		if s.Runs == nil && !slices.ContainsFunc(s.Rules, isIt) {
			return false, fmt.Errorf("the scenario has no rule %q", rule)
		}
		return s.Violations[rule] > 0, nil
	})
}

// FailCheck succeeds if an audit has found a fault under a check, such as "drain".
func FailCheck(name string) types.GomegaMatcher {
	return conclusive("fail the check "+name, func(s *reports.Summary) (bool, error) {
		checks := slices.DeleteFunc(slices.Clone(s.Checks), func(c reports.Check) bool { return string(c.Name) != name })
		if len(checks) == 0 {
			return false, fmt.Errorf("the %s has no check %q", s.Kind, name)
		}
		return slices.ContainsFunc(checks, func(c reports.Check) bool { return c.Verdict == reports.CheckViolated }), nil
	})
}

// HaveWindowBelow succeeds if the sentinel came in every trial, sooner than limit.
func HaveWindowBelow(limit time.Duration) types.GomegaMatcher {
	return conclusive(fmt.Sprintf("have every window below %v", limit), func(s *reports.Summary) (bool, error) {
		if s.Window.N+s.Window.Missing == 0 {
			return false, errors.New("the run measured no window")
		}
		return s.Window.Missing == 0 && *s.Window.Max < float64(limit)/float64(time.Millisecond), nil
	})
}

// BeFixed succeeds if a comparison shows that before broke a rule and after holds.
func BeFixed() types.GomegaMatcher { return ShowChange(reports.Fixed) }

// ShowChange succeeds if a comparison shows this change.
func ShowChange(change reports.Change) types.GomegaMatcher {
	match := conclusive
	if change == reports.Unproven {
		match = matcher
	}
	return match("be "+string(change), func(s *reports.Summary) (bool, error) {
		if s.Kind != reports.KindCompare {
			return false, fmt.Errorf("a %s is not a comparison", s.Kind)
		}
		return s.Change == change, nil
	})
}

// BeInconclusive succeeds if the run could not test its rules.
func BeInconclusive() types.GomegaMatcher {
	return matcher("be inconclusive", func(s *reports.Summary) (bool, error) { return s.Verdict == scenarios.Inconclusive, nil })
}

// HaveDiagnosis succeeds if the run has a diagnosis with this code.
func HaveDiagnosis(code string) types.GomegaMatcher {
	return matcher("have the diagnosis "+code, func(s *reports.Summary) (bool, error) {
		return slices.ContainsFunc(s.Diagnoses, func(d scenarios.Diagnosis) bool { return d.Code == code }), nil
	})
}

type predicate func(*reports.Summary) (bool, error)

func conclusive(wish string, holds predicate) types.GomegaMatcher {
	return matcher(wish, func(s *reports.Summary) (bool, error) {
		if s.Verdict == scenarios.Inconclusive {
			return false, fmt.Errorf("cannot tell whether the run would %s: it is inconclusive\n\n%s", wish, entry{s})
		}
		return holds(s)
	})
}

func matcher(wish string, holds predicate) types.GomegaMatcher {
	shown := &entry{}
	return gcustom.MakeMatcher(func(s *reports.Summary) (bool, error) {
		if s == nil {
			return false, errors.New("there is no summary")
		}
		shown.Summary = s
		addEntry(s)
		return holds(s)
	}).WithTemplate("Expected the run {{.To}} {{.Data.Wish}}:\n\n{{.Data.Report}}", struct {
		Wish   string
		Report fmt.Stringer
	}{wish, shown})
}

// entry is a summary that prints as its terminal report.
type entry struct{ *reports.Summary }

func (e entry) String() string {
	format := reports.Verbose
	if e.Kind == reports.KindAudit { // the details of all its runs would bury its findings
		format = reports.Text
	}
	var text strings.Builder
	if err := e.Render(&text, format); err != nil {
		return e.Headline
	}
	return text.String()
}

func addEntry(s *reports.Summary) {
	spec := ginkgo.CurrentSpecReport()
	known := slices.ContainsFunc(spec.ReportEntries, func(e ginkgotypes.ReportEntry) bool { return e.GetRawValue() == entry{s} })
	if spec.LeafNodeType != ginkgotypes.NodeTypeInvalid && !known {
		ginkgo.AddReportEntry("racewindow", entry{s}, ginkgo.ReportEntryVisibilityFailureOrVerbose)
	}
}
