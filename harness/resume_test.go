package harness_test

import (
	"bytes"
	"os"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/probes"
)

var _ = Describe("A run that was cut short", func() {
	// keepFirst leaves a finished run as a KILL would have: with some trials, and the beginning of the next.
	keepFirst := func(p *asuser.Project, n int) []byte {
		lines := bytes.SplitAfter(asuser.Must(os.ReadFile(p.Path("out/trials.jsonl"))), []byte("\n"))
		kept := bytes.Join(lines[:n], nil)
		Expect(os.Truncate(p.Path("out/trials.jsonl"), int64(len(kept)+20))).To(Succeed())
		return kept
	}

	It("gets only the points that it lacks, and its case", func() {
		p := cProgram(halfDone, exitsWell)
		whole := sweep(p, "--out", "out").Summary()
		kept := keepFirst(p, 2)
		Expect(os.RemoveAll(p.Path("out/cases"))).To(Succeed())
		resumed := p.Run("sweep", "--resume", "out").Summary()
		Expect(resumed).To(And(Violate("exit"), HaveField("Points", whole.Points), HaveField("Trials", whole.Trials), HaveField("Warnings", BeEmpty())))
		Expect(resumed.Findings).To(HaveExactElements(HaveField("At.Line", 6)))
		Expect(os.ReadFile(p.Path("out/trials.jsonl"))).To(HavePrefix(string(kept)))
		Expect(p.Run("sweep", "--resume", "out").Summary().Findings).To(Equal(resumed.Findings))
	})

	It("gets its points once it has the time for a profile", func() {
		p := pythonScript(`touch("ready"); touch("a"); signal.sigwait([signal.SIGTERM])`, "stop: {delay: 20ms}")
		Expect(sweep(p, "--out", "out", "--budget", "1ms").Summary()).To(BeInconclusive())
		Expect(p.Run("sweep", "--resume", "out").Summary()).To(Hold())
	})

	It("gets the same timed trials, on both sides", func() {
		p := script(idle, "")
		delays := func(result asuser.Result) (all []probes.Params) {
			for _, trial := range result.Trials() {
				all = append(all, trial.Params)
			}
			return all
		}
		whole := delays(p.Run("compare", "s.yaml", "--before", ".", "--runtime", "local", "-n", "3", "--out", "out"))
		keepFirst(p, 3)
		Expect(delays(p.Run("compare", "--resume", "out"))).To(Equal(whole))
	})

	It("is refused once a program outside its folder has been written", func() {
		p := script(idle, "")
		p.Write(asuser.Files{"../outer.sh": idle})
		run(p, "local", 1, "--out", "out", "--set", "target.command=bash "+p.Path("../outer.sh"))
		time.Sleep(time.Second) // a run knows its beginning only to the second
		p.Write(asuser.Files{"../outer.sh": "exit 1"})
		Expect(p.Run("run", "--resume", "out")).To(refusal("outer.sh was written since it began"))
	})

	It("is refused while it is under way, with other flags, and once the target has changed", func() {
		p := script(idle, "")
		session := asuser.Start(p.Command("run", "s.yaml", "--runtime", "local", "-n", "100000", "--out", "out"))
		Eventually(os.ReadFile).WithArguments(p.Path("out/trials.jsonl")).ShouldNot(BeEmpty())
		Expect(p.Run("run", "--resume", "out")).To(refusal("is still under way"))
		p.Finish(session.Signal(syscall.SIGKILL))
		Expect(p.Run("run", "--resume", "out", "-n", "3")).To(refusal("leave out --trials"))
		p.Write(asuser.Files{"app.sh": "exit 1"})
		Expect(p.Run("run", "--resume", "out")).To(refusal("the target's files have changed since it began"))
	})
})
