package released_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.yaml.in/yaml/v3"

	"github.com/racewindow/racewindow/harness"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

// projectHome is where each release's project lay when its files were stored.
const projectHome = "/srv/app"

// losses lists what a released JSON or YAML document has and today's lacks or
// has changed. Today's may have more keys, and more rules after the others.
func losses(released, today []byte) []string {
	GinkgoHelper()
	var before, now any // a document of any shape
	Expect(yaml.Unmarshal(released, &before)).To(Succeed())
	Expect(yaml.Unmarshal(today, &now)).To(Succeed())
	return lostBelow("", before, now)
}

func lostBelow(path string, before, now any) (lost []string) {
	oldKeys, isMapping := before.(map[string]any)
	newKeys, stillMapping := now.(map[string]any)
	if isMapping && stillMapping {
		for key, value := range oldKeys {
			lost = append(lost, lostBelow(path+"."+key, value, newKeys[key])...)
		}
		return lost
	}
	oldItems, isList := before.([]any)
	newItems, stillList := now.([]any)
	mayGrow := strings.HasSuffix(path, ".rules") && len(newItems) > len(oldItems) // by a new default
	if isList && stillList && (len(oldItems) == len(newItems) || mayGrow) {
		for i := range oldItems {
			lost = append(lost, lostBelow(fmt.Sprint(path, ".", i), oldItems[i], newItems[i])...)
		}
		return lost
	}
	if !reflect.DeepEqual(before, now) {
		return []string{fmt.Sprintf("%s was %v, and is %v", path, before, now)}
	}
	return nil
}

// correction is one entry of a release's corrections.yaml: what was wrong in the release, and why.
type correction struct {
	Why    string
	Values map[string]map[string]any  // run → path in its summary → a value of any shape
	Words  []struct{ Was, Is string } // in any report
	// Sentences names the keys that only put other values into words, and are now worded otherwise.
	Sentences []string
}

func correctionsOf(release string) (corrections []correction) {
	GinkgoHelper()
	Expect(yaml.Unmarshal(read(filepath.Join(release, "corrections.yaml")), &corrections)).To(Succeed())
	return corrections
}

// reworded returns a released report in the words that have been put right since.
func reworded(release, report string) string {
	GinkgoHelper()
	for _, correction := range correctionsOf(release) {
		for _, words := range correction.Words {
			report = strings.ReplaceAll(report, words.Was, words.Is)
		}
	}
	return report
}

// corrected returns a released summary with the values that were wrong in it put right.
func corrected(release, run string, summary []byte) []byte {
	GinkgoHelper()
	var document any
	Expect(yaml.Unmarshal(summary, &document)).To(Succeed())
	for _, correction := range correctionsOf(release) {
		for path, value := range correction.Values[run] {
			put(document, strings.Split(path, "."), value)
		}
	}
	for _, correction := range correctionsOf(release) {
		drop(document, correction.Sentences)
	}
	return must(yaml.Marshal(document))
}

func drop(document any, keys []string) {
	switch parent := document.(type) {
	case []any:
		for _, item := range parent {
			drop(item, keys)
		}
	case map[string]any:
		for key, value := range parent {
			if drop(value, keys); slices.Contains(keys, key) {
				delete(parent, key)
			}
		}
	}
}

// sentences matches what a text report has of headline and tested. It keeps the verdict, and the number of trials.
var sentences = regexp.MustCompile(`(?m)^([A-Z]+: ).*\n\z|^(\d+ (?:trial|replay)s?\b).*(?:\n  .*)*`)

func put(document any, path []string, value any) {
	switch parent := document.(type) {
	case []any:
		if i := must(strconv.Atoi(path[0])); len(path) == 1 {
			parent[i] = value
		} else {
			put(parent[i], path[1:], value)
		}
	case map[string]any:
		if len(path) == 1 {
			parent[path[0]] = value
		} else {
			put(parent[path[0]], path[1:], value)
		}
	}
}

// enterProjectOf makes a run's project the working folder for the length of the spec. It returns
// the release's folder, and the name by which the release knew the run.
func enterProjectOf(run string) (release, name string) {
	GinkgoHelper()
	release = must(filepath.Abs(filepath.Join(run, "../../..")))
	DeferCleanup(os.Chdir, must(os.Getwd()))
	Expect(os.Chdir(filepath.Join(release, "project"))).To(Succeed())
	return release, filepath.Join("runs", filepath.Base(run))
}

var _ = Describe("The comparison of documents", func() {
	It("allows a new key, and nothing else", func() {
		released := []byte(`{"a": 1, "b": [{"c": 2}], "d": [3]}`)
		Expect(losses(released, []byte(`{"a": 1, "b": [{"c": 2, "new": 0}], "d": [3]}`))).To(BeEmpty())
		Expect(losses(released, []byte(`{"b": [{"c": 9}], "d": []}`))).To(HaveLen(3))
	})
})

var _ = Describe("What a release stored", func() {
	for _, checked := range stored("*/project/checked/*.yaml") {
		It("means the same: the scenario of "+checked, func() {
			name := filepath.Base(checked)
			typed := read(filepath.Join(filepath.Dir(checked), "..", name))
			variants := must(scenarios.Parse(filepath.Join(projectHome, name), typed)).Variants()
			filledIn := bytes.Split(read(checked), []byte("---\n"))
			Expect(variants).To(HaveLen(len(filledIn)))
			for i, variant := range variants {
				today := must(variant.WithDefaults(scenarios.Defaults{}).YAML())
				Expect(losses(filledIn[i], today)).To(BeEmpty())
			}
		})
	}

	for _, summaryFile := range stored("*/project/runs/*/summary.json") {
		run := filepath.Dir(summaryFile)
		It("opens to the same summary, in every format: "+run, func() {
			released := read(summaryFile)
			release, name := enterProjectOf(run)
			summary := must(reports.Open(name))
			if summary.Kind == reports.KindSuite {
				summary.Dirs = []string{name} // only the command that ran a suite names its folder
			}
			Expect(losses(corrected(release, name, released), must(json.Marshal(summary)))).To(BeEmpty())
			for format := range strings.FieldsSeq("text verbose markdown html junit csv bench") {
				Expect(summary.Render(io.Discard, reports.Format(format))).To(Succeed())
			}
		})
	}

	for _, reportFile := range stored("*/project/runs/*/report.txt") {
		It("is reported in the same words: "+reportFile, func() {
			released := string(read(reportFile))
			release, name := enterProjectOf(filepath.Dir(reportFile))
			var today strings.Builder
			Expect(must(reports.Open(name)).Render(&today, reports.Verbose)).To(Succeed())
			Expect(sentences.ReplaceAllString(today.String(), "$1$2")).To(BeComparableTo(sentences.ReplaceAllString(reworded(release, released), "$1$2")))
		})
	}

	for _, caseFile := range stored("*/project/runs/*/cases/*.json") {
		It("replays: "+caseFile, wholeRun, func(ctx SpecContext) {
			var saved struct {
				Rule   scenarios.Rule
				Source struct{ Source string }
			}
			Expect(json.Unmarshal(read(caseFile), &saved)).To(Succeed())
			again := harness.Case{Path: caseFile}
			// The side of a comparison does not move with its project: a user names it anew.
			if side, isFolder := strings.CutPrefix(saved.Source.Source, projectHome); isFolder {
				again.On = filepath.Join(filepath.Dir(caseFile), "../../..", side)
			}
			options := harness.Options{Runtime: harness.Local, Trials: 2, Out: GinkgoT().TempDir()}
			summary := must(harness.Replay(ctx, options, again))
			Expect(summary).To(Violate(saved.Rule))
			Expect(summary.Violations[saved.Rule]).To(Equal(2))
		})
	}
})
