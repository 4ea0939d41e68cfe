// These are the plain uses of each name under "What is supported" in docs/go-api.md.
package harness_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/fixtures"
	"github.com/racewindow/racewindow/harness"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func local(trials int) harness.Options {
	return harness.Options{Runtime: harness.Local, Trials: trials, Out: GinkgoT().TempDir()}
}

var _ = Describe("Running", func() {
	It("sweeps, and replays a case", func(ctx SpecContext) {
		scenario := must(scenarios.Load("../scenarios/examples/lost-wakeup.yaml", "target.dir=../../fixtures/lost-wakeup/before"))
		options := local(0)
		options.Holds = []time.Duration{harness.DefaultHold}
		options.Budget = harness.DefaultBudget
		options.Points = []harness.PointKind{harness.Calls}
		options.Only = []string{"pause"}
		swept := must(harness.Sweep(ctx, options, scenario))
		Expect(swept).To(Violate("exit_within"))
		saved := harness.Case{Path: filepath.Join(options.Out, swept.Findings[0].Case)}
		Expect(harness.Replay(ctx, local(1), saved)).To(Violate("exit_within"))
	})

	It("compares the demo's twins, and requires a change", func(ctx SpecContext) {
		twins := GinkgoT().TempDir()
		Expect(os.CopyFS(twins, must(fs.Sub(fixtures.Watcher, "watcher")))).To(Succeed())
		after := filepath.Join(twins, "after")
		scenario := must(scenarios.Parse("demo", []byte(scenarios.Demo), "target.dir="+after))
		// Three trials a side can never show a difference, which more would by chance in one comparison of twenty.
		summary := must(harness.Compare(ctx, local(3), harness.Sides{Before: after, After: after, Require: reports.Fixed}, scenario))
		Expect(summary).To(ShowChange(reports.Clean))
		Expect(summary.Before).To(Hold())
		Expect(summary.After).To(HaveWindowBelow(time.Minute))
		Expect(summary.ExitCode()).To(Equal(1))
	})

	It("runs a scenario that is built in code, and diagnoses it", func(ctx SpecContext) {
		grace := scenarios.Duration(100 * time.Millisecond)
		scenario := &scenarios.Scenario{
			Target: scenarios.Target{Command: scenarios.Command{"sleep", "600"}, Dir: GinkgoT().TempDir()},
			Stop:   scenarios.Stop{As: scenarios.Stoppers{"docker"}, Grace: &grace},
		}
		Expect(scenario.Validate()).To(Succeed())
		summary := must(harness.Run(ctx, local(1), scenario))
		Expect(summary).To(And(Violate("exit_within"), HaveDiagnosis("no-handler"), Not(BeInconclusive())))
	})

	It("returns bad input as an error", func(ctx SpecContext) {
		scenario := must(scenarios.Load("racewindow.yaml", "target.command=no-such-program"))
		Expect(harness.Run(ctx, local(1), scenario)).Error().To(MatchError(ContainSubstring("target.command")))
	})

	It("has a type for such an error", func() {
		var bad *probes.SetupError
		Expect(errors.As(errors.Join(&probes.SetupError{Key: "target.cwd", Message: "no folder"}), &bad)).To(BeTrue())
		Expect(bad).To(And(MatchError("no folder"), HaveField("Key", "target.cwd")))
	})
})

var _ = Describe("A scenario", func() {
	It("is parsed, and gets its defaults", func() {
		scenario := must(scenarios.Parse("app.yaml", []byte("target: {command: ./app}"), "trials=7"))
		filledIn := scenario.WithDefaults(scenarios.Defaults{})
		Expect(filledIn.Trials).To(Equal(7))
		Expect(filledIn.Stop.Signal).To(Equal(probes.SignalOf(15)))
		Expect(string(must(filledIn.YAML()))).To(ContainSubstring("signal: TERM"))
	})

	It("has a schema", func() {
		var schema struct{ Properties map[string]json.RawMessage }
		Expect(json.Unmarshal(must(scenarios.Schema()), &schema)).To(Succeed())
		Expect(schema.Properties).To(HaveKey("target"))
	})

	It("can be the shop's Compose file", func() {
		shop := GinkgoT().TempDir()
		Expect(os.CopyFS(shop, fixtures.Shop)).To(Succeed())
		Expect(must(scenarios.Load(filepath.Join(shop, "shop/after/compose.yaml"))).From).To(HaveSuffix("compose.yaml"))
	})
})

var _ = Describe("A stored run", func() {
	It("is opened, merged, judged again, rendered and saved", func(ctx SpecContext) {
		var shards []string
		for _, part := range []string{"1/2", "2/2"} {
			options := local(4)
			options.Shard = must(reports.ParseShard(part))
			Expect(harness.Run(ctx, options, must(scenarios.Load("racewindow.yaml")))).To(HaveField("Trials", 2))
			shards = append(shards, options.Out)
		}
		Expect(reports.OpenShard(shards[0])).To(Hold())
		Expect(reports.Open(shards[0])).To(BeInconclusive())
		var whole *reports.Summary = must(reports.Open(shards...))
		Expect(whole).To(And(Hold(), HaveField("Trials", 4)))
		stricter := must(reports.Rejudge(must(scenarios.Load("racewindow.yaml", "expect.starts=0")), shards...))
		Expect(stricter).To(Violate("starts"))

		suite := reports.Suite(whole, stricter)
		Expect(suite.Verdict).To(Equal(scenarios.Worst(whole.Verdict, stricter.Verdict)))
		Expect(suite.Verdict).To(Equal(scenarios.Violated))
		Expect([]int{whole.ExitCode(), suite.ExitCode()}).To(Equal([]int{0, 1}))

		var junit strings.Builder
		Expect(whole.Render(&junit, must(reports.ParseFormat("junit")))).To(Succeed())
		Expect(junit.String()).To(ContainSubstring("<testsuite"))
		saved := GinkgoT().TempDir()
		Expect(whole.Save(saved)).To(Succeed())
		for _, name := range []string{"summary.json", "report.md", "report.html"} {
			Expect(filepath.Join(saved, name)).To(BeARegularFile())
		}
	})

	It("has a trial on each line of trials.jsonl", func(ctx SpecContext) {
		options := local(2)
		Expect(harness.Run(ctx, options, must(scenarios.Load("racewindow.yaml")))).To(Hold())
		var indices []int
		for line := range bytes.Lines(must(os.ReadFile(filepath.Join(options.Out, "trials.jsonl")))) {
			var trial probes.Trial
			Expect(json.Unmarshal(line, &trial)).To(Succeed())
			Expect(trial.Format).To(Equal(probes.Format))
			Expect(trial.Side).To(BeEmpty())
			Expect(trial.Ending).To(Equal(probes.Complete))
			Expect(trial.Events).To(ContainElement(HaveField("Name", probes.Sentinel)))
			indices = append(indices, trial.Index)
		}
		Expect(indices).To(ConsistOf(0, 1))
	})
})
