package cli_test

import (
	"encoding/json"
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	"github.com/racewindow/racewindow/harness/internal/cli"
)

func report(run string, flags ...string) asuser.Result {
	return racewindow(nil, append([]string{"report", asuser.Released("dc96838", run)}, flags...)...)
}

var _ = Describe("report", func() {
	DescribeTable("exits by the verdict, in every format", func(run, verdict string, status int) {
		Expect(report(run).Stdout).To(ContainSubstring("\n" + verdict + ": "))
		for _, format := range []string{"text", "verbose", "json", "markdown", "html", "junit", "csv", "bench"} {
			Expect(report(run, "--format", format).Status).To(Equal(status), format)
		}
	},
		Entry(nil, "paused", "HELD", 0),
		Entry(nil, "hang", "VIOLATED", 1),
		Entry(nil, "lines-c", "VIOLATED", 1),
		Entry(nil, "stale", "INCONCLUSIVE", 3),
		Entry(nil, "restart-compare", "CLEAN", 0),
	)

	DescribeTable("prints the format that is asked for", func(format, mark string) {
		Expect(report("orphans", "--format", format).Stdout).To(ContainSubstring(mark))
	},
		Entry(nil, "json", `"verdict": "violated"`),
		Entry(nil, "markdown", "| "),
		Entry(nil, "html", "<html"),
		Entry(nil, "junit", "<failure"),
	)

	It("prints no colour into a pipe", func() {
		Expect(report("hang").Stdout).To(And(ContainSubstring("VIOLATED"), Not(ContainSubstring("\x1b"))))
	})

	It("keeps warnings out of a format that has no place for them", func() {
		result := racewindow(nil, "report", asuser.Released("2b3cfe0", "run"), "--format", "csv")
		Expect(result.Stderr).To(HavePrefix("warning: The observer was starved"))
		Expect(result.Stdout).NotTo(ContainSubstring("starved"))
	})

	It("merges shards, and does not pass with one missing", func() {
		shards := asuser.Released("2b3cfe0", "shards")
		first, second := filepath.Join(shards, "1"), filepath.Join(shards, "2")
		merged := racewindow(nil, "report", first, second, "--format", "json")
		var summary struct{ Trials int }
		Expect(json.Unmarshal([]byte(merged.Stdout), &summary)).To(Succeed())
		Expect([]int{merged.Status, summary.Trials}).To(Equal([]int{0, 6}))
		Expect(racewindow(nil, "report", first).Status).To(Equal(3))
	})

	DescribeTable("judges again by another scenario's rules", func(run, mode, expect string, status int) {
		files := asuser.Files{"other.yaml": "target: {command: sh app.sh " + mode + "}\nexpect: " + expect}
		result := racewindow(files, "report", asuser.Released("dc96838", run), "--scenario", "other.yaml")
		Expect(result.Status).To(Equal(status), result.Stdout+result.Stderr)
	},
		Entry("that are stricter", "hook", "unheard", "{exit: [7]}", 1),
		Entry("that are more lenient", "orphans", "orphans", "{orphans: 100}", 0),
		Entry("that need what was not recorded", "hook", "unheard", "{leftovers: [app.lock]}", 3),
	)

	It("judges a run of format 1 by today's defaults only if it is given a scenario", func() {
		own := filepath.Join(asuser.Released("dc96838", "programs-quit"), "scenario.yaml")
		Expect(report("programs-quit").Status).To(Equal(3))
		Expect(report("programs-quit", "--scenario", own).Stdout).To(ContainSubstring("VIOLATED: the stop ended in failure in 2 of 3 trials (exit)"))
	})

	It("refuses a scenario that differs in what is run, with the keys and the next step", func() {
		files := asuser.Files{"other.yaml": "target: {command: sh app.sh orphans}\nstop: {signal: INT, again: 5ms}"}
		Expect(racewindow(files, "report", asuser.Released("dc96838", "orphans"), "--scenario", "other.yaml")).To(refusal(
			`stop.again is "5ms" there, and was unset in the run`, `stop.signal is "INT" there, and was "TERM"`, "racewindow run other.yaml"))
	})

	DescribeTable("counts the points that were tried, if their list is lost", func(damage string) {
		p := asuser.New(nil)
		asuser.Sh(p.Dir, `cp -r "$1" run; cd run; `+damage, asuser.Released("dc96838", "lines-c"))
		broke := regexp.MustCompile(`VIOLATED: .* at \d+ points? \(\w+\); \d+ of \d+ points`).FindString(report("lines-c").Stdout)
		Expect(broke).NotTo(BeEmpty())
		Expect(p.Call(cli.Main, "report", "run").Stdout).To(And(ContainSubstring(broke), ContainSubstring("points.jsonl lacks points")))
	},
		Entry("torn", "truncate -s 100 points.jsonl"),
		Entry("empty", ": >points.jsonl"),
		Entry("missing", "rm points.jsonl"),
	)

	It("refuses what is no run, no format and no scenario", func() {
		Expect(racewindow(nil, "report")).To(refusal("at least 1 arg"))
		Expect(racewindow(asuser.Files{"notes/todo": ""}, "report", "notes")).To(refusal("notes"))
		Expect(report("hang", "--format", "pdf")).To(refusal("pdf", "markdown"))
		Expect(report("hang", "--scenario", "none.yaml")).To(refusal("none.yaml"))
	})
})
