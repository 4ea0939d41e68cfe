package harness_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/reports"
)

// checkout is a project in which to run the shipped examples, with the compilers that build them.
func checkout() *asuser.Project {
	p := asuser.New(nil)
	p.Dir, p.AsRoot = asuser.Root(), true
	p.Env = []string{"PATH=" + asuser.Path + ":" + os.Getenv("PATH")}
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOPROXY"} {
		p.Env = append(p.Env, name+"="+asuser.Sh("/", `go env "$1"`, name))
	}
	return p
}

func compareTwins(p *asuser.Project, name, runtime string, more ...string) asuser.Result {
	return p.Run(append([]string{
		"compare", "scenarios/examples/" + name + ".yaml", "--before", "fixtures/" + name + "/before", "--runtime", runtime, "--out", filepath.Join(p.Tmp, "out"),
	}, more...)...)
}

// edit replaces a part of one line of a twin, so that all lines keep their numbers.
type edit struct{ old, new string }

// editedTwins makes a project with the folders before and after, from twins that are written in Go.
//
// How often a ticking twin's function still runs after the signal is the scheduler's choice. So
// the profiles can list points of the shutdown that no trial comes to, and among the few points
// of one function those decide the verdict. The edits take that choice away, and leave the
// function itself alone.
func editedTwins(name string, edits []edit) *asuser.Project {
	GinkgoHelper()
	files := asuser.Files{}
	for _, twin := range []string{"before", "after"} {
		source := string(asuser.Must(os.ReadFile(filepath.Join(asuser.Root(), "fixtures", name, twin, "main.go"))))
		for _, e := range edits {
			Expect(strings.Count(source, e.old)).To(Equal(1), e.old)
			source = strings.Replace(source, e.old, e.new, 1)
		}
		files[twin+"/main.go"] = source
	}
	return asuser.New(files)
}

// twoTurnsAtOnce has a twin's loop end before the twin first sleeps. The shutdown that is swept
// begins later in the twin's own time, so the function is in none.
func twoTurnsAtOnce(counter string) []edit {
	return []edit{
		{"5 * time.Millisecond", "0 * time.Millisecond"},
		{"for " + counter + " := 1; ", "for " + counter + " := 1; " + counter + " <= 2 && "},
	}
}

// twoReadsInEveryShutdown has the dispatcher and the handlers each read the queue twice more once
// they are stopped. A sweep keeps two turns of a loop, so every trial comes to every point.
var twoReadsInEveryShutdown = []edit{
	{"dispatcher.Go(func() {", "dispatcher.Go(func() { defer func() { queued(); queued() }()"},
	{"dispatcher.Wait()", `dispatcher.Wait(); for range 2 { http.Head("http://" + server.Addr) }`},
}

func rulesBroken(s *reports.Summary) (rules []string) {
	for _, rule := range slices.Sorted(maps.Keys(s.Violations)) {
		rules = append(rules, string(rule))
	}
	return rules
}

func diagnoses(s *reports.Summary) (codes []string) {
	for _, d := range s.Diagnoses {
		codes = append(codes, d.Code)
	}
	return slices.Compact(codes)
}

var _ = Describe("The twins", long, func() {
	DescribeTable("under timed trials: the broken one is caught and explained, the fixed one is not", func(name, runtime, trials, rules, diagnosis string, more ...string) {
		asuser.Need(runtime)
		summary := compareTwins(checkout(), name, runtime, append(more, "-n", trials)...).Summary()
		Expect(rulesBroken(summary.Before)).To(ConsistOf(strings.Fields(rules)))
		Expect(diagnoses(summary.Before)).To(ConsistOf(strings.Fields(diagnosis)))
		Expect(summary.Before.ExitCode()).NotTo(BeZero())
		Expect(summary.After).To(Hold())
		Expect(summary.After.Diagnoses).To(BeEmpty())
	},
		EntryDescription("%s on %s%.0s%.0s%.0s"),
		// With so many slots, the broken watcher starts several workers in every clean-up.
		Entry("watcher on docker", asuser.Raced, "watcher", "docker", "20", "late_starts", "", "--set", "target.env.SLOTS=8"),
		Entry(nil, "own-markers", "local", "10", "starts_after_sentinel", ""),
		Entry(nil, "entrypoint", "docker", "2", "exit orphans window", "not-forwarded"),
		Entry(nil, "pid1", "docker", "1", "exit_within", "no-handler"),
		Entry(nil, "deferred-trap", "local", "1", "exit_within", "trap-deferred"),
		Entry(nil, "buffered", "local", "3", "", "output-buffered"),
		Entry(nil, "wrong-folder", "local", "2", "window", "sentinel-elsewhere"),
		Entry(nil, "wrong-log", "local", "2", "window", "evidence-silent"),
		Entry(nil, "stale-sentinel", "local", "2", "", "stale-evidence"),
		Entry(nil, "stop-file", "docker", "1", "exit_within", "stop-file-elsewhere"),
		Entry(nil, "detached", "docker", "2", "orphans", ""),
		Entry(nil, "lock-order", "local", "1", "exit leftovers order within", ""),
		Entry(nil, "retry", "local", "2", "duplicates last_start starts", ""),
		Entry(nil, "own-client", "local", "1", "load_exit", ""),
		Entry(nil, "unsynced-ack", "local", "2", "lost", ""),
		Entry(nil, "slow-start", "local", "1", "ready_within", ""),
	)

	It("of a server: the broken one drops requests and closes too soon, the fixed one does not", func() {
		asuser.Need("docker")
		const inFlight = "stop.pre_stop=until [ -e polled ]; do sleep 0.01; done"
		// The broken twin never serves again, so no limit is too long to show that.
		before := runTwin("server", "before", "docker", "--set", inFlight, "--set", "expect.keeps_serving=1h").Summary()
		Expect(rulesBroken(before)).To(ConsistOf("dropped_requests", "keeps_serving", "order"))
		Expect(before).To(HaveDiagnosis("closed-before-unready"))
		after := runTwin("server", "after", "docker", "--set", inFlight, "-n", "3").Summary()
		Expect(after).To(And(Hold(), HaveField("Diagnoses", BeEmpty())))
	})

	DescribeTable("of a Redis worker, stopped as a command starts", func(command, runtime, rule string) {
		asuser.Need(runtime, "redis-server")
		summary := compareTwins(checkout(), "redis-worker", runtime, "-n", "4", "--ready", "exec:^redis-cli "+command, "--delay", "0").Summary()
		Expect(rulesBroken(summary.Before)).To(ContainElement(rule))
		Expect(rulesBroken(summary.Before)).To(HaveEach(BeElementOf("check", "unfinished")))
		// Stopped in its first job, it may never write a marker. Its trap waits for the command, however long that takes.
		Expect([]string{"evidence-silent", "trap-deferred"}).To(ContainElements(diagnoses(summary.Before)))
		Expect(summary.Before.ExitCode()).NotTo(BeZero())
		Expect(summary.After).To(Hold())
		Expect([]string{"trap-deferred"}).To(ContainElements(diagnoses(summary.After)))
	},
		Entry("loses the job that it was taking", "lpop", "docker", "check"),
		Entry("leaves unfinished the job that it was recording", "sadd", "local", "unfinished"),
	)

	// A point of a single thread forces its race, so it replays every time. With more threads
	// or processes, the finding must be one that a comparison relies on: every other time.
	const always, reliably = 20, 10

	DescribeTable("under a sweep: the broken one has a finding that replays, the fixed one holds", func(name, runtime, rule string, replays int, more ...string) {
		asuser.Need(runtime, "node", "cc")
		summary := compareTwins(checkout(), name, runtime, append(more, "--sweep")...).Summary()
		Expect(summary.Before.Findings).To(ContainElement(And(
			HaveField("Rule", BeEquivalentTo(rule)), HaveField("Replays", 20), HaveField("Reproduced", BeNumerically(">=", replays)))))
		Expect(summary.After).To(Hold())
		Expect(summary).To(BeFixed())
	},
		// On a busy machine a traced turn outlasts this twin's tick. It then never sleeps, and its
		// own time all but stands still. So the span is that of its first turns.
		Entry("Go: a start after the sentinel", Label("slow"), "check-then-act", "docker", "starts_after_sentinel", reliably, "--hold", "20ms", "--delay", "0s..5ms"),
		Entry("Python: a signal before the handler", "early-signal", "local", "leftovers", always),
		Entry("C: a lost wake-up", "lost-wakeup", "docker", "exit_within", always),
		Entry("Python: a second signal in clean-up", "second-signal", "local", "leftovers", always),
		Entry("Python: a rename with no sync", "unsynced-rename", "local", "intact", always),
		Entry("C: a close that is not checked", "unchecked-close", "docker", "intact", always),
		// Random timing finds this one often, but only a hold forces it.
		Entry("Go: the watcher", Label("slow"), "watcher-go", "local", "order", reliably, "--points", "calls", "--hold", "100ms", "--set", "target.env.LONG_TASKS=1"),
		// The points of these two depend on how their threads and children are scheduled, so
		// they do not share the machine with other specs.
		// They have hundreds of points, so here a shard stands for all; `make bench` sweeps them whole.
		Entry("bash: a child not yet recorded", Serial, Label("slow"), "unrecorded-child", "local", "orphans", reliably, "--shard", "1/6", "--hold", "20ms", "--delay", "0s..600ms"),
		Entry("Node: a respawn", Serial, Label("slow"), "respawn", "local", "starts_after_sentinel", reliably, "--shard", "1/8", "--hold", "20ms", "--delay", "0s..600ms"),
	)

	// Only a hold forces these, and a long one does so on a busy machine too.
	DescribeTable("under a sweep of one function: the broken one's finding names its line, the fixed one holds", func(name string, edits []edit, function, rule string, line OmegaMatcher, more ...string) {
		twins := editedTwins(name, edits)
		p := checkout()
		summary := p.Run(append([]string{
			"compare", "scenarios/examples/" + name + ".yaml", "--before", twins.Path("before"), "--after", twins.Path("after"),
			"--runtime", "local", "--out", filepath.Join(p.Tmp, "out"), "--sweep", "--only", function, "--hold", "100ms", "--jobs", "8",
		}, more...)...).Summary()
		Expect(summary.Before.Findings).To(ContainElement(And(
			HaveField("Rule", BeEquivalentTo(rule)), HaveField("At.File", "main.go"), HaveField("At.Line", line),
			HaveField("Reproduced", BeNumerically(">=", reliably)))))
		Expect(summary.After).To(Hold())
		Expect(summary).To(BeFixed())
	},
		Entry("a send on a closed channel", asuser.Raced, "closed-channel", twoTurnsAtOnce("job"), "submit", "crashes", BeElementOf(29, 32)),
		Entry("a reused WaitGroup", "reused-waitgroup", twoTurnsAtOnce("id"), "admit", "starts_after_sentinel", BeElementOf(36, 39)),
		// Only the deadlock is to use up the grace, and not eight trials that wait for two cores.
		Entry("a deadlock at Stop", "stop-deadlock", twoTurnsAtOnce("sample"), ").add", "exit_within", BeElementOf(26, 27), "--grace", "1s"),
		Entry("a server under load, by its calls", "dispatcher", twoReadsInEveryShutdown, "openat queue", "starts_after_sentinel", Equal(30), "--points", "calls", "--delay", "0s..5ms"),
	)

	It("need a pair of holds if one thread ends the program as soon as it has closed", func() {
		twins := editedTwins("two-stalls", []edit{{"for result := 0; ;", "for result := 0; result < 2;"}, {"5 * time.Millisecond", "0 * time.Millisecond"}})
		p := checkout()
		result := p.Run("compare", "scenarios/examples/two-stalls.yaml", "--before", twins.Path("before"), "--after", twins.Path("after"),
			"--runtime", "local", "--out", filepath.Join(p.Tmp, "out"), "--sweep", "--hold", "100ms", "--points", "lines")
		Expect(result.Summary().Before.Findings).To(HaveExactElements(And(
			HaveField("At.Function", "main.(*pool).enter"), HaveField("Partner.At.Line", 47), HaveField("Reproduced", BeNumerically(">=", reliably)))))
		Expect(result.Verbose()).To(MatchRegexp(`(?s)in the order that breaks:.*> 30 │ p.busy.Add\(1\).*│ TERM comes.*│ +46 │ +close\(p.results\)`))
		Expect(result.Summary()).To(BeFixed())
	})

	DescribeTable("output-buffered", func(body string, buffered bool) {
		summary := run(pythonScript(body, "sentinel: {line: stopping}"), "local", 2).Summary()
		if buffered {
			Expect(summary).To(And(BeInconclusive(), HaveDiagnosis("output-buffered"), HaveField("Window.N", 0)))
		} else {
			Expect(summary).To(And(Hold(), HaveField("Diagnoses", BeEmpty())))
		}
	},
		Entry("fires on a line that died in the buffer", `stopped(); print("stopping"); os._exit(0)`, true),
		Entry("fires on blocks", `stopped(); print("stopping"); [print("x" * 60) for _ in range(300)]`, true),
		Entry("is silent on a last line that was flushed", `stopped(); say("stopping")`, false),
		Entry("is silent on two lines written at once", `stopped(); say("stopping\nbye")`, false),
	)

	// An early stop keeps it from its line on a pipe alone, as can happen by chance.
	It("does not blame a buffer for a line that the stop came too soon for", func() {
		p := pythonScript(`
touch("ready")
early = signal.sigtimedwait([signal.SIGTERM], 0.1)
if not early or os.isatty(1): say("start 1")
if not early: signal.sigwait([signal.SIGTERM])`, "workers: {start: {line: start}}")
		Expect(run(p, "local", 1, "--delay", "0s").Summary()).NotTo(HaveDiagnosis("output-buffered"))
	})

	It("does not blame a slow clean-up on the short wait before its trap", func() {
		summary := run(script("trap 'sleep 2; exit' TERM; : >ready; while true; do sleep 0.1; done", "stop: {delay: 30ms}"), "local", 1).Summary()
		Expect(summary).To(And(Hold(), HaveField("Diagnoses", BeEmpty())))
	})

	It("does not blame the wait before a trap for an event that never came", func() {
		p := script("trap ': >flushed; exit' TERM; : >ready; while true; do sleep 0.1; done",
			"events: {flushed: flushed, unlocked: unlocked}\nexpect: {within: [{from: flushed, to: unlocked, max: 5s}]}")
		summary := run(p, "local", 1).Summary()
		Expect(summary).To(And(Violate("within"), Not(HaveDiagnosis("trap-deferred"))))
	})

	It("gives a buffering target its window back on a terminal", func() {
		p := pythonScript(`stopped(); print("\x1b[1mstopping\x1b[0m"); os._exit(0)`, "sentinel: {line: ^stopping$}")
		Expect(run(p, "local", 2, "--set", "target.tty=true").Summary()).To(And(Hold(), HaveField("Window.N", 2)))
	})
})
