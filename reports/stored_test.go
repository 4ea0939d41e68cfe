package reports_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

const rules = "target: {command: x, dir: /app}\nsentinel: stopping\nworkers: {start: s}\nexpect: {late_starts: 0}\n"

// shape is one written-out trial. A negative window is a missing sentinel.
type shape struct {
	window    float64
	late      int
	failed    bool
	idle      bool // it has no start at all
	tie       bool // its late start is tied with the signal
	text      string
	startedAt []time.Duration // further starts, before the signal
	clients   []probes.Client
}

func (s shape) trial(side string, index int) *probes.Trial {
	t := &probes.Trial{Format: probes.Format, Params: probes.Params{Index: index, Side: side}, Ending: probes.Complete}
	t.Programs = []probes.Program{{Lives: []probes.Life{{End: probes.End{Exit: &probes.Status{}}}}}}
	if s.failed {
		t.Ending, t.Problem = probes.Failed, "it failed"+s.text
	}
	signal := 2*time.Millisecond + time.Duration(index%20)*time.Millisecond
	window := time.Duration(s.window * float64(time.Millisecond))
	add := func(name probes.Name, at time.Duration, text string) {
		t.Events = append(t.Events, probes.Event{Name: name, Text: text, Place: probes.Place{At: at, Seq: len(t.Events)}})
	}
	add(probes.Ready, time.Millisecond, "ready")
	for i, at := range append([]time.Duration{time.Millisecond}, s.startedAt...) {
		if !s.idle {
			add(probes.Start, at, "started/"+strconv.Itoa(i))
		}
	}
	add(probes.Stopped, signal, "TERM")
	if s.tie {
		t.Events[len(t.Events)-1].Spread = 1
	}
	for range s.late {
		add(probes.Start, signal+max(window, 0)/2, "late"+s.text)
	}
	if window >= 0 {
		add(probes.Sentinel, signal+window, "stopping")
	}
	add(probes.Exited, signal+max(window, 0)+time.Millisecond, "exit status 0")
	t.Clients = s.clients
	t.Main().Output = []probes.OutputLine{{At: signal, Stream: "stdout", Text: "bye" + s.text}}
	return t
}

// stored is a run to write out. With one function it is a run, with two a comparison.
type stored struct {
	n     int
	name  string
	seed  uint64
	shard store.Shard
	sides []func(int) shape
}

func (s stored) save() string {
	GinkgoHelper()
	scenario, err := scenarios.Parse("s.yaml", []byte(rules), "trials="+strconv.Itoa(s.n))
	Expect(err).NotTo(HaveOccurred())
	manifest := store.Manifest{
		Kind: store.Timed, Name: "s.yaml" + s.name, Command: "racewindow run" + s.name, Seed: s.seed, Shard: s.shard,
		Runtime: "local", Kernel: "6.1", Version: "v1", Sides: []store.Side{{}},
	}
	if len(s.sides) == 2 {
		manifest.Sides = []store.Side{{Name: "before", Source: "main" + s.name, Commit: "abc"}, {Name: "after"}}
	}
	dir := GinkgoT().TempDir()
	recorder, err := store.Record(dir, manifest, *scenario.WithDefaults(scenarios.Defaults{}), &mask.Secrets{})
	Expect(err).NotTo(HaveOccurred())
	for i := range s.n {
		for side, of := range s.sides {
			if s.shard.HasTrial(i) {
				Expect(recorder.Trial(of(i).trial(manifest.Sides[side].Name, i))).To(Succeed())
			}
		}
	}
	Expect(recorder.Close(manifest)).To(Succeed())
	return dir
}

func open(dirs ...string) *reports.Summary {
	GinkgoHelper()
	summary, err := reports.Open(dirs...)
	Expect(err).NotTo(HaveOccurred())
	return summary
}

func sum(n int, sides ...func(int) shape) *reports.Summary {
	return open(stored{n: n, sides: sides}.save())
}

// side has windows from base to a fifth more, and a late start in its first bad trials.
func side(base float64, bad int) func(int) shape {
	return func(i int) shape {
		return shape{window: base * (1 + float64(i*37%100)/500), late: min(1, max(0, bad-i))}
	}
}

var _ = Describe("A stored run", func() {
	shard := func(index int, seed uint64) string {
		return stored{n: 30, seed: seed, shard: store.Shard{Index: index, Count: 3}, sides: []func(int) shape{side(5, 0)}}.save()
	}

	It("merges from its shards into the whole", func() {
		merged := open(shard(3, 1), shard(1, 1), shard(2, 1))
		Expect(merged.Tally).To(Equal(sum(30, side(5, 0)).Tally))
		Expect(merged.Verdict).To(Equal(scenarios.Held))
	})

	It("names a missing, a repeated and a mismatched shard", func() {
		Expect(open(shard(1, 1), shard(3, 1))).To(And(HaveField("Verdict", scenarios.Inconclusive), HaveField("Warnings", ConsistOf("Missing shards: 2/3."))))
		Expect(reports.Open(shard(1, 1), shard(1, 1))).Error().To(MatchError(ContainSubstring("shard 1/3 is repeated")))
		Expect(reports.Open(shard(1, 1), shard(2, 2))).Error().To(MatchError(ContainSubstring("differ in the seed")))
	})

	It("has its manifest in the summary, whole", func() {
		dir := shard(2, 7)
		file, err := os.ReadFile(filepath.Join(dir, "run.json"))
		Expect(err).NotTo(HaveOccurred())
		sizes := regexp.MustCompile(`,\s*"sizes": \{[^}]*\}`) // those are of the folder, and not of the run
		Expect(json.Marshal(open(dir).Run)).To(MatchJSON(sizes.ReplaceAll(file, nil)))
	})

	It("loses only a torn last line, and says so", func() {
		dir := stored{n: 5, sides: []func(int) shape{side(5, 0)}}.save()
		info, _ := os.Stat(filepath.Join(dir, "trials.jsonl"))
		Expect(os.Truncate(filepath.Join(dir, "trials.jsonl"), info.Size()-9)).To(Succeed())
		Expect(open(dir)).To(And(HaveField("Trials", 4), HaveField("Verdict", scenarios.Inconclusive), HaveField("Warnings", ConsistOf(ContainSubstring("trials.jsonl:5")))))
	})

	It("can be judged again by other rules", func() {
		dir := stored{n: 10, sides: []func(int) shape{side(5, 3)}}.save()
		rejudged := func(expect string) *reports.Summary {
			other, err := scenarios.Parse("other.yaml", []byte(rules), "expect="+expect)
			Expect(err).NotTo(HaveOccurred())
			summary, err := reports.Rejudge(other, dir)
			Expect(err).NotTo(HaveOccurred())
			return summary
		}
		Expect(rejudged("{late_starts: 1}").Verdict).To(Equal(scenarios.Held))
		Expect(rejudged("{window: 1ms}").Violations).To(Equal(map[scenarios.Rule]int{"window": 10}))
		Expect(rejudged("{check: 'true'}").Verdict).To(Equal(scenarios.Inconclusive))
	})

	// The folders under testdata/format-N are never regenerated: every later version must open them.
	It("opens whole if format 1 stored it", func() {
		timed, swept := open("testdata/format-1/compare"), open("testdata/format-1/sweep")
		Expect(timed).To(And(HaveField("Before.Trials", 6), HaveField("Change", reports.Fixed), HaveField("Warnings", BeEmpty())))
		Expect(timed.Before.Diagnoses).To(ConsistOf(HaveField("Code", "not-forwarded")))
		Expect(swept.Findings).To(ContainElement(And(HaveField("Rule", BeEquivalentTo("exit_within")), HaveField("Reproduced", 20))))
		Expect(render(swept, reports.Verbose)).To(And(ContainSubstring("before `pause`"), ContainSubstring("··X")))
	})
})

func FuzzReadCase(f *testing.F) {
	saved, err := os.ReadFile("testdata/format-1/sweep/cases/1.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(saved))
	f.Fuzz(func(t *testing.T, text string) {
		path := filepath.Join(t.TempDir(), "case.json")
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		if c, _, err := store.ReadCase(path); err == nil && (c.Params.Aim == nil || !strings.Contains(text, "target")) {
			t.Errorf("accepted a case with no point or target")
		}
	})
}
