package harness_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// medium is a way to show something: the Python that does it, and the evidence for it.
// In both, NAME stands for what is shown.
type medium struct{ code, evidence string }

var media = []medium{
	{`touch("NAME")`, `{file: "NAME"}`},
	{`os.makedirs("new/deep", exist_ok=True); touch("new/deep/NAME")`, `{file: "new/deep/NAME"}`},
	{`touch("tmp"); os.rename("tmp", "NAME")`, `{file: "NAME"}`},
	{`say("NAME")`, `{line: "^NAME$"}`},
	{`os.write(2, b"NAME\n")`, `{line: "^NAME$"}`},
	{`os.write(reopened, b"NAME\n")`, `{line: "^NAME$"}`},
	{`os.write(log, b"NAME\n")`, `{line: "^NAME$", in: app.log}`},
}

const openMedia = `reopened = os.open("/dev/stdout", os.O_WRONLY | os.O_APPEND)
log = os.open("app.log", os.O_CREAT | os.O_WRONLY | os.O_APPEND)
`

// generated is a target whose true order of events is known, and so what it breaks.
type generated struct {
	code, scenario string
	breaks         map[scenarios.Rule]bool
}

func generate(random *rand.Rand, name string) generated {
	by := map[string]medium{}
	for _, what := range []string{"start", "sentinel", "a", "b"} {
		by[what] = media[random.IntN(len(media))]
	}
	shutdown := slices.Concat([]string{"sentinel", "a", "b"}, slices.Repeat([]string{"start"}, random.IntN(4)))
	random.Shuffle(len(shutdown), func(i, j int) { shutdown[i], shutdown[j] = shutdown[j], shutdown[i] })

	code := python + openMedia + strings.ReplaceAll(by["start"].code, "NAME", "start-first") + "\nstopped()\n"
	for i, what := range shutdown {
		shown := what
		if what == "start" {
			shown = fmt.Sprint("start-", i)
		}
		noise := []string{"pass", `say("noise")`, `os.write(log, b"noise\n")`, "time.sleep(0.001)"}
		code += strings.ReplaceAll(by[what].code, "NAME", shown) + "; " + noise[random.IntN(len(noise))] + "\n"
	}

	evidence := func(what, pattern string) string { return strings.ReplaceAll(by[what].evidence, "NAME", pattern) }
	starts := evidence("start", "start-.*")
	if strings.HasPrefix(starts, "{file") {
		starts = evidence("start", "start-{id}")
	}
	const lateStarts = 1
	at := func(what string) int { return slices.Index(shutdown, what) }
	return generated{
		code: code,
		scenario: fmt.Sprintf("target: {command: python3 -S %s.py}\nready: ready\n%ssentinel: %s\nworkers: {start: %s}\n"+
			"events: {a: %s, b: %s}\nexpect: {late_starts: %d, starts_after_sentinel: 0, order: [a, b]}",
			name, thenCONT, evidence("sentinel", "sentinel"), starts, evidence("a", "a"), evidence("b", "b"), lateStarts),
		breaks: map[scenarios.Rule]bool{
			"late_starts":           len(shutdown)-3 > lateStarts,
			"starts_after_sentinel": slices.Contains(shutdown[at("sentinel"):], "start"),
			"order":                 at("b") < at("a"),
		},
	}
}

var _ = Describe("A generated target", func() {
	DescribeTable("that writes to two streams in turn, as fast as it can, has no line out of place", func(second, evidence string) {
		asuser.Need("cc")
		const turns = 3000
		p := asuser.New(asuser.Files{
			"s.yaml": "target: {command: ./app}\nready: ready\nworkers: {start: {line: start}, done: " + evidence + "}",
			"app.c": fmt.Sprintf(`#include <fcntl.h>
#include <unistd.h>
int main() {
  int second = %s;
  for (int i = 0; i < %d; i++) write(1, "start\n", 6), write(second, "done\n", 5);
  creat("ready", 0644); pause();
}`, second, turns),
		})
		asuser.Sh(p.Dir, "cc -o app app.c")
		for _, trial := range run(p, "local", 4).Trials() {
			byLine := func(a, b probes.Event) int { return a.Line - b.Line }
			starts := slices.SortedFunc(slices.Values(trial.Named(probes.Start)), byLine)
			done := slices.SortedFunc(slices.Values(trial.Named(probes.Done)), byLine)
			Expect([]int{len(starts), len(done)}).To(HaveEach(turns))
			for i := 1; i < turns; i++ {
				if done[i].Before(starts[i].Place) || starts[i].Before(done[i-1].Place) {
					Fail(fmt.Sprintf("%+v is not between %+v and %+v", starts[i].Place, done[i-1].Place, done[i].Place))
				}
			}
		}
	},
		Entry("two pipes", "2", "{line: done}"),
		Entry("a pipe and a log", `open("log", O_CREAT | O_WRONLY | O_APPEND, 0644)`, "{line: done, in: log}"),
	)

	It("is never judged against its true order of starts, sentinel, lines and files", func() {
		const targets = 16
		random := rand.New(rand.NewPCG(1, 2))
		p := asuser.New(nil)
		truth := map[string]generated{}
		for i := range targets {
			name := fmt.Sprint("t", i)
			target := generate(random, name)
			truth[name+".yaml"] = target
			p.Write(asuser.Files{name + ".py": target.code, name + ".yaml": target.scenario})
		}
		runs := p.Run("run", ".", "--runtime", "local", "-n", "4").Summary().Runs
		Expect(runs).To(HaveLen(targets))
		for _, run := range runs {
			target := truth[run.Name]
			Expect(run.Diagnoses).NotTo(ContainElement(HaveField("Code", "output-buffered")), target.code)
			for _, r := range run.Rules {
				wanted := 0
				if target.breaks[r.Rule] {
					wanted = r.Tested
				}
				Expect(r.Broken).To(Equal(wanted), "%s of\n%s\n%s", r.Rule, target.code, target.scenario)
			}
			// The starts before the signal and those after it have a fence between them.
			Expect(run.Rules).To(ContainElement(And(HaveField("Rule", BeEquivalentTo("late_starts")), HaveField("Tested", 4))), target.code)
		}
	})
})
