package reports_test

import (
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
)

// onlyFinding returns that of a sweep whose other point holds.
func onlyFinding(at spot, sources ...store.Source) (reports.Finding, *reports.Summary) {
	GinkgoHelper()
	summary := sweepOf(swept{spots: []spot{at, callOf("read", holds)}, sources: sources})
	Expect(summary.Findings).To(HaveLen(1))
	return summary.Findings[0], summary
}

var _ = Describe("A finding", func() {
	It("has its line, its stack and the source around it", func() {
		f, _ := onlyFinding(lineOf("main.go", 2, panics), mainSource())
		Expect(json.Marshal(f.Whereabouts)).To(MatchJSON(`{
			"at": {"file": "main.go", "line": 2, "function": "main.work", "origin": "own",
				"path": "cmd/app/main.go"},
			"stack": [
				{"file": "main.go", "line": 2, "function": "main.work", "origin": "own"},
				{"file": "main.go", "line": 30, "function": "main.main", "origin": "own"}],
			"source": {"first_line": 1,
				"lines": ["\t\tline 1", "\tline 2", "\t\tline 3", "\tline 4", "\t\tline 5"]}}`))
	})

	It("has no source unless a stored file has its line", func() {
		f, _ := onlyFinding(lineOf("main.go", 31, panics), mainSource())
		Expect(f).To(And(HaveField("At.Line", 31), HaveField("Source", BeNil())))
	})

	It("at a call is at the program's innermost frame, or else in its module", func() {
		library := frame(probes.Standard, "os/file.go", 9, "os.Write")
		f, _ := onlyFinding(
			callOf("write", panics, library, frame(probes.Own, "main.go", 4, "main.log")))
		Expect(f.Explanation).To(ContainElement("That is at main.go:4 in main.log."))
		f, _ = onlyFinding(
			callOf("write", panics, library, probes.Frame{Module: "app", Offset: 0x40}))
		Expect(f.Explanation).To(ContainElement("That is at app+0x40."))
		f, _ = onlyFinding(callOf("write", panics, library))
		Expect(f.At).To(BeNil())
	})

	Describe("in a dependency", func() {
		vendored := store.Source{File: "pool@v1/pool.go", Path: "vendor/pool/pool.go",
			Text: "send\n"}
		inPool := func() spot {
			at := lineOf(vendored.File, 1, panics)
			at.origin = probes.Dependency
			at.stack[0].Origin = probes.Dependency
			return at
		}

		It("names the program's own call, and JUnit points there", func() {
			f, summary := onlyFinding(inPool(), vendored, mainSource())
			Expect(f.Caller).To(And(HaveField("At.Line", 30), HaveField("Source.First", 27)))
			Expect(render(summary, reports.Verbose)).To(And(
				ContainSubstring("called from main.go:30 in main.main"),
				MatchRegexp(`> 30 │ +line 30`)))
			Expect(render(summary, reports.JUnit)).To(
				ContainSubstring(`file="cmd/app/main.go" line="30"`))
		})

		It("is known as such with no stack", func() {
			at := inPool()
			at.stack = nil
			f, summary := onlyFinding(at, vendored)
			Expect(f).To(
				And(HaveField("At.Origin", probes.Dependency), HaveField("Caller", BeNil())))
			Expect(render(summary, reports.JUnit)).NotTo(ContainSubstring(" file="))
		})
	})

	It("counts only the replays that broke its rule in its way", func() {
		side := breaking(1, 2)
		side.replays = []fate{panics, panicsOtherwise, hangs, holds}
		Expect(sweepOf(side).Findings).To(
			ConsistOf(And(HaveField("Replays", 4), HaveField("Reproduced", 1))))
	})

	It("says so if it was not replayed", func() {
		side := breaking(1, 2)
		side.replays = []fate{}
		Expect(render(sweepOf(side), reports.Verbose)).To(
			ContainSubstring("1 of 2 points, not replayed"))
	})

	Describe("at every point", func() {
		withControls := func(controls ...fate) *reports.Summary {
			side := breaking(3, 3)
			side.controls = controls
			return sweepOf(side)
		}

		It("is no narrow race if a plain stop shows it too, and blames no line", func() {
			summary := withControls(panics, holds)
			Expect(summary.Headline).To(HaveSuffix("and this is no narrow race"))
			Expect(summary.Findings).To(ConsistOf(And(
				HaveField("Everywhere", true),
				HaveField("Whereabouts", BeZero()),
				HaveField("Stall", BeZero()),
				HaveField("PanicTrace", Not(BeEmpty())))))
			for _, format := range []reports.Format{reports.Verbose, reports.Markdown, reports.JUnit} {
				Expect(render(summary, format)).To(ContainSubstring("no point or line is to blame"))
				Expect(render(summary, format)).NotTo(MatchRegexp(`main\.go:\d| file=|violated at`))
			}
		})

		It("does not count a point at which the target only died among those that showed it", func() {
			side := breaking(3, 3)
			side.spots[0].fate = dies
			side.controls = []fate{panics, panics, panics}
			Expect(sweepOf(side).Findings).To(ConsistOf(HaveField("Explanation", ContainElement(
				HaveSuffix("it showed wherever the target ran its shutdown, and in 3 of 3 stops at no point.")))))
		})

		It("keeps its line if no plain stop shows it", func() {
			Expect(withControls(holds, holds).Findings).To(ConsistOf(And(
				HaveField("Everywhere", false),
				HaveField("At.Line", 1),
				HaveField("Explanation",
					ContainElement(HaveSuffix("but in 0 of 2 stops at no point."))))))
		})
	})

	type stalls = map[time.Duration][]fate
	const short = time.Millisecond
	DescribeTable("names its stall", func(tried stalls, want time.Duration, sentence string) {
		side := breaking(1, 2)
		side.stalls = tried
		Expect(sweepOf(side).Findings).To(ConsistOf(And(
			HaveField("Stall", want),
			HaveField("Explanation", ContainElement(ContainSubstring(sentence))))))
	},
		Entry("the shortest that mostly shows it",
			stalls{0: {holds, panics}, short: {panics}}, short,
			"in 1 of 1 trial with that, and in 1 of 2 trials with no stall"),
		Entry("none", stalls{0: {panics, panics, holds}}, time.Duration(0), "It needs no stall beyond"),
		Entry("its own, if a shorter one breaks the rule in another way",
			stalls{short: {panicsOtherwise}},
			sweepHold, "in 0 of 1 trial with a stall of 1ms"),
		Entry("its own, if the shorter ones could not tell", stalls{short: {misses, fails}},
			sweepHold, "not known whether a shorter stall would do"),
	)
})

var _ = Describe("A replay", func() {
	replay := func(fates ...fate) *reports.Summary {
		at := lineOf("main.go", 5, panics)
		subject := judge.CrashSubject(at.trial(probes.Params{}, panics).Main().End)
		saved := &store.ReplayedCase{Subject: subject, Point: at.point}
		manifest := store.Manifest{Kind: store.Replay, Rule: "crashes", Case: saved}
		return plainOf(manifest, at, at.aim(sweepHold), fates...)
	}

	It("reproduces its case only by breaking that rule in that way", func() {
		summary := replay(hangs, panicsOtherwise, panics)
		Expect(summary.Headline).To(HavePrefix(
			"violated: 1 of 3 replays reproduced the case, and 2 broke a rule in another way"))
		Expect(summary.Replay).To(
			And(HaveField("At.Line", 5), HaveField("Other", HavePrefix("exit_within"))))
	})

	It("is violated, and names no line, if it breaks only in another way", func() {
		summary := replay(holds, holds, panicsOtherwise)
		Expect(summary.ExitCode()).To(Equal(1))
		Expect(summary.Replay).To(And(HaveField("Reproduced", 0), HaveField("At", BeNil())))
	})
})

var _ = Describe("A plain run", func() {
	run := func(fates ...fate) *reports.Summary {
		return plainOf(store.Manifest{Kind: store.Timed}, lineOf("main.go", 7, holds), nil,
			fates...)
	}

	DescribeTable("shows where it hung and how it panicked", func(format reports.Format) {
		Expect(render(run(holds, hangs, panics), format)).To(And(
			MatchRegexp(`(?s)where trial 1 hung.*main.work │ line 7.*3 goroutines`),
			ContainSubstring("sync.Lock (and 1 within it)"),
			MatchRegexp(`(?s)how trial 2 crashed.*goroutine 1 \[running\]`)))
	}, Entry(nil, reports.Verbose), Entry(nil, reports.Markdown), Entry(nil, reports.HTML),
		Entry(nil, reports.JUnit))

	DescribeTable("says why stacks are missing, at a hang and at a point", func(format reports.Format) {
		at := callOf("write", hangs)
		summary := record(store.Manifest{Kind: store.Timed, Sides: []store.Side{{}}}, func(to *store.Recorder) {
			t := at.trial(probes.Params{}, hangs)
			t.Main().Hang = &probes.Hang{Problem: strings.Repeat("long ", 30) + "; it is too old"}
			Expect(to.Trial(t)).To(Succeed())
		})
		Expect(render(summary, format)).To(ContainSubstring("it is too old"))

		at.stackProblem = "it is too new"
		_, summary = onlyFinding(at)
		Expect(render(summary, format)).To(ContainSubstring("it is too new"))
	}, Entry(nil, reports.Verbose), Entry(nil, reports.Markdown), Entry(nil, reports.HTML),
		Entry(nil, reports.JUnit), Entry(nil, reports.JSON))

	It("has no postmortem if it held", func() {
		Expect(run(holds, holds, holds).Postmortem).To(BeZero())
	})

	It("says what was not seen of a hang, and keeps a JVM's deadlock in a long dump", func() {
		manifest := store.Manifest{Kind: store.Timed, Sides: []store.Side{{}}}
		summary := record(manifest, func(to *store.Recorder) {
			t := spot{}.trial(probes.Params{}, hangs)
			dump := strings.Repeat("a thread\n", 100) + "Found one Java-level deadlock:"
			t.Main().Hang = &probes.Hang{Omitted: 4, Problem: "pid 3 had gone",
				Dump: strings.Split(dump, "\n")}
			Expect(to.Trial(t)).To(Succeed())
		})
		Expect(render(summary, reports.Verbose)).To(And(
			ContainSubstring("Not all was seen: pid 3 had gone."),
			ContainSubstring("4 more were not recorded."),
			ContainSubstring("Found one Java-level deadlock"),
			ContainSubstring("80 more lines in the HTML report")))
		Expect(strings.Count(render(summary, reports.HTML), "a thread\n")).To(Equal(100))
	})
})

var _ = Describe("Two sweeps", func() {
	// ending gives the last point another fate, in a function of that name.
	ending := func(side swept, f fate, function string) swept {
		last := &side.spots[len(side.spots)-1]
		last.fate = f
		last.point.Site.Function = function
		return side
	}

	DescribeTable("give the change", func(before, after swept, want reports.Change) {
		Expect(sweepOf(before, after).Change).To(Equal(want))
	},
		Entry("some points, then none", breaking(2, 30), breaking(0, 30), reports.Fixed),
		Entry("far fewer", breaking(6, 30), breaking(2, 30), reports.Narrowed),
		Entry("far more", breaking(2, 30), breaking(6, 30), reports.Regressed),
		Entry("over a third as many", breaking(11, 30), breaking(4, 30), reports.Unchanged),
		Entry("only three fewer", breaking(4, 30), breaking(1, 30), reports.Unchanged),
		Entry("far fewer, unless those left are bad",
			breaking(6, 30), ending(breaking(2, 30), isUnmade, "main.other"), reports.Unchanged),
		Entry("far fewer, unless an unreached line of the bad function is one that moved",
			breaking(6, 30), ending(breaking(2, 30), misses, "main.work"), reports.Unchanged),
		Entry("far fewer, with an unreached line elsewhere",
			breaking(6, 30), ending(breaking(2, 30), misses, "main.other"), reports.Narrowed),
		Entry("far fewer, but all that there are", breaking(9, 30), breaking(2, 2),
			reports.Unchanged),
	)
})

var _ = Describe("A sweep's report", func() {
	DescribeTable("matches its golden file", func(format reports.Format) {
		summary := sweepOf(everyResult())
		matchGolden("sweep."+string(format),
			strings.ReplaceAll(render(summary, format), summary.Dirs[0], "run"))
	}, Entry(nil, reports.Text), Entry(nil, reports.Verbose), Entry(nil, reports.Markdown), Entry(nil, reports.CSV))

	It("counts a line as held only if all its points held", func() {
		Expect(render(sweepOf(everyResult()), reports.Verbose)).To(ContainSubstring(
			"7 lines: 2 violated, 1 held, 1 partly held, 1 inconclusive, 1 unreached, 1 left"))
	})

	It("counts no line that makes calls as held while a call with no known line was left", func() {
		tally := func(other fate) string {
			known := callOf("write", holds, frame(probes.Own, "app.sh", 4, "main"))
			return render(sweepOf(swept{spots: []spot{known, callOf("read", other)}}), reports.Verbose)
		}
		Expect(tally(holds)).To(ContainSubstring("1 line: 1 held"))
		Expect(tally(isUnmade)).To(ContainSubstring("1 line: 1 partly held"))
	})

	Describe("of hostile text", func() {
		DescribeTable("holds no terminal escape or workflow command", func(format reports.Format) {
			Expect(render(sweepOf(hostileSweep()), format)).To(And(
				ContainSubstring("octocat"), Not(MatchRegexp(`[\x00\x1b\r]|##\[|(?m)^\s*::`))))
		}, Entry(nil, reports.Text), Entry(nil, reports.Verbose), Entry(nil, reports.JSON), Entry(nil, reports.Markdown),
			Entry(nil, reports.HTML), Entry(nil, reports.JUnit), Entry(nil, reports.CSV))

		It("has it only in code, in Markdown", func() {
			var html strings.Builder
			markdown := []byte(render(sweepOf(hostileSweep()), reports.Markdown))
			likeGitHub := goldmark.New(goldmark.WithExtensions(extension.GFM))
			Expect(likeGitHub.Convert(markdown, &html)).To(Succeed())
			prose := regexp.MustCompile(`(?s)<code.*?</code>`).ReplaceAllString(html.String(), "")
			Expect(prose).To(And(ContainSubstring("finding 2"), Not(MatchRegexp("PWN|octocat"))))
		})

		It("has no formula, in CSV", func() {
			text := render(sweepOf(hostileSweep()), reports.CSV)
			rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
			Expect(err).NotTo(HaveOccurred())
			Expect(rows).To(HaveLen(4))
			Expect(rows[1]).To(ContainElement(HavePrefix("'=PWN")))
			Expect(rows).To(HaveEach(Not(ContainElement(HavePrefix("=")))))
		})

		It("has it as a file's name, in JUnit", func() {
			var parsed struct {
				Cases []struct {
					File string `xml:"file,attr"`
				} `xml:"testsuite>testcase"`
			}
			text := render(sweepOf(hostileSweep()), reports.JUnit)
			Expect(xml.Unmarshal([]byte(text), &parsed)).To(Succeed())
			Expect(parsed.Cases).To(
				ContainElement(HaveField("File", ContainSubstring("</script><img"))))
		})
	})
})
