package store_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

func TestStore(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "store")
}

const scenarioText = "target: {command: x}\n"

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// begin records a run in a new folder below dir, with a manifest that the changes have edited.
func begin(dir string, changes ...func(*store.Manifest)) (*store.Recorder, string) {
	GinkgoHelper()
	manifest := store.Manifest{Kind: store.Timed, Name: "s.yaml", Sides: []store.Side{{}}}
	for _, change := range changes {
		change(&manifest)
	}
	dir = must(os.MkdirTemp(dir, "run"))
	recorder := must(store.Record(dir, manifest, *must(scenarios.Parse("/s.yaml", []byte(scenarioText))), &mask.Secrets{}))
	DeferCleanup(func() { _ = recorder.Close(manifest) }) // the spec may have
	return recorder, dir
}

func trial(index int, purpose probes.Purpose) *probes.Trial {
	return &probes.Trial{Format: probes.Format, Params: probes.Params{Index: index, Purpose: purpose}}
}

func indices(each func(func(*probes.Trial)) error) (all []int, err error) {
	err = each(func(t *probes.Trial) { all = append(all, t.Index) })
	return all, err
}

func edit(path string, change func(string) string) {
	GinkgoHelper()
	Expect(os.WriteFile(path, []byte(change(string(must(os.ReadFile(path))))), 0o644)).To(Succeed())
}

func replacing(old, with string) func(string) string {
	return func(text string) string { return strings.ReplaceAll(text, old, with) }
}

var _ = Describe("A run's folder", func() {
	var (
		recorder    *store.Recorder
		dir, trials string
	)
	open := func() *store.Run { return must(store.OpenAlone(dir)) }

	BeforeEach(func() {
		recorder, dir = begin(GinkgoT().TempDir())
		trials = filepath.Join(dir, "trials.jsonl")
		for i := range 3 {
			Expect(recorder.Trial(trial(i, probes.Measure))).To(Succeed())
		}
	})

	It("can be read before it is closed, with the trials that no statistic counts apart", func() {
		Expect(indices(open().EachExtra)).To(BeEmpty())
		Expect(recorder.Trial(trial(7, probes.Replay))).To(Succeed())
		run := open()
		Expect(indices(run.EachTrial)).To(Equal([]int{0, 1, 2}))
		Expect(indices(run.EachExtra)).To(Equal([]int{7}))
		Expect(run).To(And(HaveField("Manifest.Format", probes.Format), HaveField("IsDamaged()", false)))
	})

	It("has no secret in its source, or in any text of a trial", func() {
		failed := trial(3, probes.Measure)
		failed.Problem, failed.Leftovers = "dial pg://u:hunter2@db", map[string][]string{"*": {"token=hunter2"}}
		Expect(recorder.Trial(failed)).To(Succeed())
		Expect(recorder.Sources("", []store.Source{{File: "a.go", Text: `password := "hunter2"`}})).To(Succeed())
		for _, name := range []string{"trials.jsonl", "sources.jsonl"} {
			Expect(os.ReadFile(filepath.Join(dir, name))).To(And(ContainSubstring("***"), Not(ContainSubstring("hunter2"))))
		}
	})

	DescribeTable("loses only a bad line, and says so once however often it is read",
		func(damage func(string) string, kept []int, warning string) {
			edit(trials, damage)
			run := open()
			for range 2 {
				Expect(indices(run.EachTrial)).To(Equal(kept))
			}
			Expect(run.IsDamaged()).To(BeTrue())
			Expect(run.Warnings()).To(ConsistOf(ContainSubstring(warning)))
		},
		Entry("torn", func(text string) string { return text[:len(text)-9] }, []int{0, 1}, ":3 was left out: the last line is torn"),
		Entry("damaged", replacing(`"index":1`, `"index":"`), []int{0, 2}, ":2 was left out: it is damaged"),
		Entry("another program's", func(text string) string { return "{}\n\n" + text }, []int{0, 1, 2}, ":1 was left out: it has no format"),
	)

	It("is refused if a trial or its manifest has a newer format, whatever its shape", func() {
		newer := func(string) string { return fmt.Sprintf(`{"format":%d,"events":7,"sides":7}`, probes.Format+1) }
		edit(trials, newer)
		Expect(indices(open().EachTrial)).Error().To(MatchError(MatchRegexp("trials.jsonl:1.*upgrade racewindow")))
		edit(filepath.Join(dir, "run.json"), newer)
		Expect(store.Open(dir)).Error().To(MatchError(MatchRegexp("run.json.*upgrade racewindow")))
	})

	Describe("once it is closed", func() {
		BeforeEach(func() {
			one := store.Case{Rule: "exit", Params: probes.Params{Order: &probes.Order{}}, Scenario: scenarioText}
			Expect(errors.Join(recorder.Trial(trial(7, probes.Replay)), recorder.Points(store.PointList{}),
				recorder.Sources("", []store.Source{{}}), recorder.Cases([]store.Case{one, one}, ""),
				recorder.Close(store.Manifest{Sides: []store.Side{{}}}))).To(Succeed())
		})
		readAll := func() *store.Run {
			run := open()
			run.Folders[0].Cases()
			Expect(errors.Join(run.EachTrial(func(*probes.Trial) {}), run.EachExtra(func(*probes.Trial) {}),
				run.EachPointList(func(*store.PointList) {}), run.EachSource(func(*store.Source) {}))).To(Succeed())
			return run
		}

		DescribeTable("tells of a file that is emptied or missing", func(name string) {
			Expect(readAll().Warnings()).To(BeEmpty())
			Expect(os.Truncate(filepath.Join(dir, name), 0)).To(Succeed())
			Expect(readAll().Warnings()).To(ConsistOf(ContainSubstring(name + " is cut short: it has 0 of its")))
			Expect(os.Remove(filepath.Join(dir, name))).To(Succeed())
			Expect(readAll().Warnings()).To(ConsistOf(HaveSuffix(name + " is missing")))
		}, Entry(nil, "trials.jsonl"), Entry(nil, "extras.jsonl"), Entry(nil, "points.jsonl"), Entry(nil, "sources.jsonl"), Entry(nil, "cases/1.json"))

		It("counts once the trials that a copy has doubled", func() {
			edit(trials, func(text string) string { return text + text })
			Expect(indices(open().EachTrial)).To(Equal([]int{0, 1, 2}))
			Expect(readAll().Warnings()).To(ConsistOf(ContainSubstring("trials.jsonl has some lines twice")))
		})

		It("is refused if its scenario is cut short, though the rest parses", func() {
			edit(filepath.Join(dir, "scenario.yaml"), func(string) string { return scenarioText })
			Expect(store.Open(dir)).Error().To(MatchError(MatchRegexp("scenario.yaml is cut short.*another copy")))
		})

		It("is not passed over among others if its manifest is missing", func() {
			begin(filepath.Dir(dir))
			Expect(os.Remove(filepath.Join(dir, "run.json"))).To(Succeed())
			Expect(store.Open(filepath.Dir(dir))).Error().To(MatchError(ContainSubstring("run.json is missing")))
		})
	})

	It("is refused if its manifest has no side", func() {
		edit(filepath.Join(dir, "run.json"), replacing(`"sides"`, `"other"`))
		Expect(store.Open(dir)).Error().To(MatchError(ContainSubstring("it has 0 sides")))
	})

	It("is never overwritten, nor is a user's file that has the name of one of its own", func() {
		Expect(store.Vacant(dir)).To(MatchError(ContainSubstring("holds a run already")))
		Expect(store.Record(dir, store.Manifest{}, scenarios.Scenario{}, &mask.Secrets{})).Error().To(MatchError(os.ErrExist))
		Expect(indices(open().EachTrial)).To(HaveLen(3))

		other := GinkgoT().TempDir()
		Expect(os.WriteFile(filepath.Join(other, "notes.md"), nil, 0o644)).To(Succeed())
		Expect(store.Vacant(other)).To(Succeed())
		Expect(store.Vacant(filepath.Join(other, "new"))).To(Succeed())
		Expect(os.WriteFile(filepath.Join(other, "report.md"), nil, 0o644)).To(Succeed())
		Expect(store.Vacant(other)).To(MatchError(ContainSubstring("its own report.md")))
	})

	Describe("with cases", func() {
		ofRules := func(rules ...scenarios.Rule) (cases []store.Case) {
			for _, rule := range rules {
				cases = append(cases, store.Case{Rule: rule, Params: probes.Params{Order: &probes.Order{}}, Scenario: scenarioText})
			}
			return cases
		}

		It("has only the latest that were stored, each with the way to its target", func() {
			Expect(recorder.Cases(ofRules("exit", "orphans", "crashes"), "")).To(Succeed())
			Expect(recorder.Cases(ofRules("crashes"), filepath.Dir(dir))).To(Succeed())
			Expect(open().Folders[0].Cases()).To(ConsistOf(And(
				HaveField("Name", "cases/1.json"), HaveField("Rule", scenarios.Rule("crashes")), HaveField("Dir", "../.."))))
			Expect(recorder.Cases(nil, "")).To(Succeed())
			Expect(filepath.Join(dir, "cases")).NotTo(BeAnExistingFile())
		})

		It("notes one that has no whole point, and reads on", func() {
			cases := ofRules("exit", "orphans")
			cases[0].Params.Aim = &probes.Aim{}
			Expect(recorder.Cases(cases, "")).To(Succeed())
			run := open()
			Expect(run.Folders[0].Cases()).To(ConsistOf(HaveField("Name", "cases/2.json")))
			Expect(run.Warnings()).To(ConsistOf(MatchRegexp("1.json.*lacks a rule or a whole point")))
		})
	})
})

var _ = Describe("A run that never began", func() {
	var (
		recorder  *store.Recorder
		root, dir string
	)
	end := func() { Expect(recorder.Close(store.Manifest{Sides: []store.Side{{}}})).To(Succeed()) }
	put := func(name string) { Expect(os.WriteFile(filepath.Join(dir, name), nil, 0o644)).To(Succeed()) }
	left := func() []string { return must(fs.Glob(os.DirFS(dir), "*")) }

	BeforeEach(func() {
		root = GinkgoT().TempDir()
		recorder, dir = begin(root)
		Expect(recorder.Points(store.PointList{})).To(Succeed())
	})

	It("makes way for the next once it has ended, and takes no other file along", func() {
		put("notes.md")
		Expect(store.Vacant(dir)).To(MatchError(ContainSubstring("holds a run already")))
		end()
		Expect(store.Vacant(dir)).To(Succeed())
		Expect(left()).To(ConsistOf("notes.md"))
	})

	It("stays if it was reported, as a shard with no trial is", func() {
		end()
		put(store.SummaryFile)
		Expect(store.Vacant(dir)).NotTo(Succeed())
		Expect(left()).To(HaveLen(5))
	})

	It("is not taken to own a scenario unless it has its manifest", func() {
		dir = GinkgoT().TempDir()
		put("trials.jsonl")
		Expect(store.Vacant(dir)).To(Succeed())
		put("trials.jsonl")
		put("scenario.yaml")
		Expect(store.Vacant(dir)).NotTo(Succeed())
		Expect(left()).To(HaveLen(2))
	})

	DescribeTable("takes its suite along, unless another of that has a trial", func(trials, entries int) {
		other, otherDir := begin(root)
		for i := range trials {
			Expect(other.Trial(trial(i, probes.Measure))).To(Succeed())
		}
		Expect(other.Close(store.Manifest{Sides: []store.Side{{}}})).To(Succeed())
		end()
		Expect(store.Suite{Folders: []string{filepath.Base(otherDir), filepath.Base(dir), "3"}}.Save(root)).To(Succeed())
		Expect(store.Vacant(root) == nil).To(Equal(trials == 0))
		Expect(os.ReadDir(root)).To(HaveLen(entries))
	}, Entry(nil, 0, 0), Entry(nil, 1, 3))
})

var _ = Describe("Folders of runs", func() {
	var root string
	shard := func(index int, changes ...func(*store.Manifest)) string {
		ofThree := func(m *store.Manifest) { m.Shard = store.Shard{Index: index, Count: 3} }
		recorder, dir := begin(root, append(changes, ofThree)...)
		Expect(recorder.Trial(trial(index-1, probes.Measure))).To(Succeed())
		return dir
	}

	BeforeEach(func() { root = GinkgoT().TempDir() })

	It("put shards together, and name those that are missing", func() {
		first := shard(1)
		shard(3)
		runs := must(store.Open(root)).Runs
		Expect(runs).To(HaveLen(1))
		Expect(indices(runs[0].EachTrial)).To(ConsistOf(0, 2))
		Expect(runs[0].MissingShards()).To(Equal([]string{"2/3"}))
		Expect([]bool{runs[0].HasTrial(3), runs[0].HasTrial(4), runs[0].HasTrial(5)}).To(Equal([]bool{true, false, true}))
		Expect(must(store.OpenAlone(first)).MissingShards()).To(BeEmpty())
	})

	It("refuse a shard that is repeated", func() {
		Expect(store.Open(shard(1), shard(1))).Error().To(MatchError(ContainSubstring("shard 1/3 is repeated")))
	})

	DescribeTable("refuse a mismatched shard", func(what string, change func(*store.Manifest)) {
		Expect(store.Open(shard(1), shard(2, change))).Error().To(MatchError(ContainSubstring("differ in " + what)))
	},
		Entry(nil, "the seed", func(m *store.Manifest) { m.Seed = 9 }),
		Entry(nil, "the command", func(m *store.Manifest) { m.Kind = store.Sweep }),
		Entry(nil, "the target's commit", func(m *store.Manifest) { m.Sides[0].Commit = "abc" }),
	)

	It("tell which runs a suite never began", func() {
		_, made := begin(root)
		suite := store.Suite{Folders: []string{filepath.Base(made), "2"}, Names: []string{"a.yaml", "b.yaml"}}
		Expect(suite.Save(root)).To(Succeed())
		Expect(store.Open(root)).To(And(HaveField("Runs", HaveLen(1)), HaveField("NotRun", []string{"b.yaml"})))
	})

	It("are refused if they hold none", func() {
		Expect(store.Open(root)).Error().To(MatchError(ContainSubstring("holds no run")))
	})
})
