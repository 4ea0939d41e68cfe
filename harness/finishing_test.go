package harness_test

import (
	"path/filepath"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/probes"
)

// tool makes a project whose script ends by itself. Its file state holds "old".
func tool(body, rest string) *asuser.Project {
	return asuser.New(asuser.Files{
		"app.sh":     body + "\n",
		"state":      "old\n",
		"state.json": `{"old": 1}`,
		"s.yaml":     "target: {command: bash app.sh}\n" + rest,
	})
}

// sweepCommand sweeps such a script with no scenario, at the calls that name a file of its state.
func sweepCommand(p *asuser.Project, more ...string) asuser.Result {
	flags := []string{"sweep", "--runtime", "local", "--as", "ctrl-c", "--only", "state", "--hold", "0"}
	return p.Run(slices.Concat(flags, more, []string{"--", "bash", "app.sh"})...)
}

var _ = Describe("A program that finishes", func() {
	It("is found out, and stopped all over its run time", func() {
		result := run(tool("sleep 0.3", "stop: {as: ctrl-c}"), "local", 4, "--jobs", "4")
		Expect(result.Summary()).To(And(Hold(), HaveField("Tested", ContainSubstring("from its exec to its own exit"))))
		Expect(result.Summary().Run.Sides[0].RunTime).To(BeNumerically(">=", 300*time.Millisecond))
		Expect(result.Trials()).To(HaveEach(HaveField("Ending", probes.Complete)))
		Expect(result.Trials()).To(ContainElement(HaveField("Delay", BeNumerically(">", 20*time.Millisecond))))
	})

	It("is swept to its exit, beyond the span of a service", func() {
		p := tool("sleep 1.1; echo new >state", "stop: {as: ctrl-c}\nexpect: {check: test -s state}")
		summary := sweep(p, "--only", "openat state", "--budget", "1m", "--jobs", "20").Summary()
		Expect(summary).To(Violate("check"))
	})

	DescribeTable("is inconclusive, with its output, if it fails by itself", func(command string, flags ...string) {
		p := tool("sleep 0.1; echo no such table >&2; exit 3", "stop: {as: ctrl-c}")
		result := p.Run(append([]string{command, "s.yaml", "--runtime", "local"}, flags...)...)
		Expect(result.Summary()).To(And(BeInconclusive(), lacks("fails-alone")))
		Expect(result.Stdout).To(MatchRegexp(`left alone, the target ended with exit status 3:\s+stderr: no such table`))
	},
		Entry(nil, "run", "-n", "1"),
		Entry(nil, "run", "-n", "1", "--set", "target.finishes=true", "--set", "expect.exit=[0, 3, INT]"),
		Entry(nil, "sweep"),
	)

	It("is none that only puts itself in the background", func() {
		summary := run(tool("sleep 600 &", ""), "local", 1).Summary()
		Expect(summary).To(And(Not(HaveField("Verdict", BeEquivalentTo("held"))), lacks("fails-alone")))
	})

	It("is drafted by init, with the files that it replaces", func() {
		p := tool("echo new >state", "")
		Expect(p.Run("init", "--runtime", "local", "--", "bash", "app.sh").Status).To(BeZero())
		Expect(p.Run("sweep", "--runtime", "local", "--only", "openat state").Summary()).To(Violate("intact"))
	})

	It("does not hold on ids that die in its buffer", func() {
		p := tool("exec python3 -S -c 'import time; print(1); time.sleep(0.1); open(\"kept\", \"w\").write(\"1\")'",
			"stop: {signal: KILL}\nrestart: true\nwork: {accepted: {line: '(?P<id>.+)'}, kept: {command: cat kept}}")
		Expect(run(p, "local", 1).Summary()).To(And(BeInconclusive(), HaveDiagnosis("output-buffered")))
	})

	It("is not taken for a service on the one side where it is slower", func() {
		p := tool("echo up; sleep 1.1", "ready: {line: ^up}\nstop: {delay: 0s..900ms, to: group}")
		p.Write(asuser.Files{"old/app.sh": "echo up"})
		sides := p.Run("compare", "s.yaml", "--before", "./old", "--runtime", "local", "-n", "1").Summary().Run.Sides
		Expect(sides[1].RunTime).To(BeNumerically(">=", 900*time.Millisecond))
	})

	DescribeTable("has the files that it replaces checked, in a run of a scenario file", func(body, rest string, want OmegaMatcher) {
		p := tool(body, "ready: {line: ^up}\nstop: {to: group, delay: 0s}\n"+rest)
		p.Write(asuser.Files{"app.log": "old\n"})
		Expect(run(p, "local", 1, "--set", "target.finishes=true").Summary()).To(want)
	},
		Entry("though no two runs agree", "exec 3>state; echo up; sleep 0.1; echo $EPOCHREALTIME >&3", "", breaks("intact", "state was left empty")),
		Entry("but for a log", "exec 3>app.log; echo up; sleep 0.1; echo new >&3", "", Hold()),
		Entry("unless that says to check none", "exec 3>state; echo up; sleep 0.1; echo new >&3", "expect: {intact: []}", Hold()),
	)

	DescribeTable("may fail in its second life as it does after an undisturbed run", func(words string, want OmegaMatcher) {
		p := tool("[ -e done ] && { cat done; exit 1; }; echo "+words+" >done; echo up; sleep 0.05; echo all done >done",
			"ready: {line: ^up}\nstop: {signal: KILL, delay: 0s}\nrestart: true")
		Expect(run(p, "local", 1, "--set", "target.finishes=true").Summary()).To(want)
	},
		Entry("with the same words", "all done", Hold()),
		Entry("but not with others", "locked", Violate("recovers")),
	)

	It("must end well in its second life", func() {
		p := tool("[ -e state.lock ] && exit 1; : >state.lock; rm state.lock", "restart: true\nexpect: {exit: [0, 1, TERM]}")
		Expect(sweep(p, "--only", "openat state.lock").Summary()).To(breaks("recovers", "exit status 1"))
	})
})

var _ = Describe("A sweep with no scenario", func() {
	const replace = "put() { echo \"$1\" >state.new; mv state.new state; }; "

	DescribeTable("checks the files that an undisturbed run replaces", func(body string, want OmegaMatcher, said ...string) {
		result := sweepCommand(tool(body, ""))
		Expect(result.Summary()).To(want)
		for _, text := range said {
			Expect(result.Verbose()).To(MatchRegexp(text))
		}
	},
		Entry("written in place", "echo new >state", breaks("intact", "state was left empty"),
			"Size: 0 bytes; at the launch, 4 bytes; undisturbed, 4 bytes", "Torn by: `openat state, O_TRUNC`, at app.sh:1", "Cure: write a new file"),
		Entry("written in place with what it held", "echo old >state", Violate("intact")),
		Entry("overwritten in two steps", asuser.Raced, "exec 3<>state; printf ne >&3; printf w >&3",
			breaks("intact", "was neither"), `Start: "ned\\n"`, "Torn by: writes in place, after `openat state`"),
		Entry("overwritten in two slots, with a sync after each", "exec 3<>state; printf ne >&3; sync state; printf w >&3; sync state", Hold()),
		Entry("written anew in two parts, with a sync after each", "exec 3>state; printf ne >&3; sync state; printf w >&3; sync state", Violate("intact")),
		Entry("moved aside first", "mv state state.old; echo new >state.new; mv state.new state",
			breaks("intact", "state was gone"), "Torn by: `renameat2? state state.old`", "straight over the old one"),
		Entry("renamed into place, twice", replace+"put half; put new", And(Hold(), HaveField("Tested", ContainSubstring("intact (`state`")))),
		Entry("renamed into place before it is complete", "exec 3>state.new; echo 1 >&3; mv state.new state; : <state; echo 2 >&3",
			breaks("intact", "had only the beginning"), "only once it is complete"),
		Entry("replaced by its progress on its way out", replace+"trap 'put half; exit' INT; : <state; put new", Hold()),
		Entry("appended to", "echo 1 >>state; echo 2 >>state", Hold()),
		Entry("with the time in it", replace+"put $EPOCHSECONDS", And(Hold(), lacks("files-unchecked"))),
		Entry("saved as another whole JSON on its way out",
			`put() { echo $1 >state.new; mv state.new state.json; }; trap 'put 1; exit' INT; : <state; put 2`, Hold()),
	)

	DescribeTable("follows a file that is removed to what is made in its place", func(body string, want OmegaMatcher) {
		// The stop comes in the pause, which an undisturbed run goes through.
		const pause = "pause() { echo up; sleep 0.1; }; "
		p := tool(pause+body, "ready: {line: ^up}\nstop: {to: group, delay: 0s}")
		Expect(run(p, "local", 1, "--set", "target.finishes=true").Summary()).To(want)
	}, Label("slow"),
		Entry("which comes too late", `read x <state; rm state; pause; echo "<$x>" >out`, breaks("intact", "state was lost: out")),
		Entry("whatever it is named", `read x <state; echo "<$x>" >out-$EPOCHREALTIME; rm state; pause`, Hold()),
		Entry("unless it was never opened", "rm state; pause; echo new >out", Hold()),
	)

	DescribeTable("tells a file that is pruned from one whose data is moved", func(body string, want OmegaMatcher) {
		p := tool("read x <in/a; "+body, "ready: {line: ^up}\nstop: {to: group, delay: 0s}")
		p.Write(asuser.Files{"in/a": "stale since May\n", "in/b": "fresh\n"})
		Expect(run(p, "local", 1, "--set", "target.finishes=true").Summary()).To(want)
	},
		Entry("if it is chosen, and only its name is kept", "read y <in/b; rm in/a; echo up; sleep 0.1; echo removed in/a >out", Hold()),
		Entry("if its words are kept", `read y <in/b; rm in/a; echo up; sleep 0.1; echo "${x^^}!" >out`, breaks("intact", "in/a was lost: out")),
		Entry("if it is packed", `read y <in/b; rm in/a; echo up; sleep 0.1; gzip -n <<<$x >out`, breaks("intact", "in/a was lost: out")),
		Entry("or says that it cannot", "rm in/a; echo up; sleep 0.1; echo ${#x} >out", isUnsure("nothing shows whether")),
	)

	It("has each thing that its check says told, though they are one finding", func() {
		p := tool("rm state; echo partly >state; : <state; echo new >state", `expect:
  intact: []
  check: 'test -e state || { echo gone >&2; exit 1; }; ! grep partly state >&2'`)
		summary := sweep(p, "--only", "state", "--hold", "0", "--signal", "KILL").Summary()
		Expect(summary.Findings).To(ConsistOf(HaveField("Explanation",
			ContainElements(HaveSuffix("the check failed: gone."), HaveSuffix("the check failed: partly.")))))
	})

	It("saves a case that tears the file again", func() {
		p := tool("echo '[1]' >state.json", "")
		swept := sweepCommand(p)
		Expect(swept.Trials()).To(ContainElement(HaveField("Files.Changed", ContainElement(HaveField("Format", probes.JSON)))))
		replay := p.Run("replay", filepath.Join(swept.Dir(), "cases/1.json"), "-n", "1", "--runtime", "local")
		Expect(replay.Summary().Replay.Reproduced).To(Equal(1))
	})
})

var _ = DescribeTable("The documents of a service", func(name, before, body, more string, want OmegaMatcher) {
	p := asuser.New(asuser.Files{
		"app.sh": body + "; echo up; read -r <> <(:)\n", "data/" + name: before,
		"s.yaml": "target: {command: bash app.sh}\nready: {line: ^up}\n" + more,
	})
	Expect(run(p, "local", 2).Summary()).To(want)
},
	Entry("are torn if one is emptied", "a.yaml", "- 1", "exec 3>data/a.yaml", "", breaks("intact", "data/a.yaml was left empty")),
	Entry("are torn if one is cut short", "a.json", "[1]", "printf '[2,' >data/a.json", "", breaks("intact", "was not valid json")),
	Entry("are torn by KILL too", "a.json", "[1]", "exec 3>data/a.json", "stop: {signal: KILL}", Violate("intact")),
	Entry("hold if one is whole again", "a.json", "[1]", "echo '[2]' >data/a.json", "", And(Hold(), HaveField("Tested", ContainSubstring("intact (`data/a.json`")))),
	Entry("hold if one is appended to", "a.json", "[1]\n", "echo '[2]' >>data/a.json", "", Hold()),
	Entry("hold if one is removed", "a.json", "[1]", "rm data/a.json", "", Hold()),
	Entry("leave out one that was no document", "a.json", "[1]\n[2]\n", "exec 3>data/a.json", "", Hold()),
	Entry("leave out a log", "log.json", "[1]", "exec 3>data/log.json", "", Hold()),
	Entry("are not torn by racewindow's own KILL", "a.json", "[1]", "trap '' TERM; exec 3>data/a.json", "stop: {grace: 50ms}\nexpect: {exit: [KILL]}", Hold()),
	Entry("are not checked if the scenario says so", "a.json", "[1]", "exec 3>data/a.json", "expect: {intact: []}", Hold()),
)

var _ = Describe("The files under intact", func() {
	// A service that has done its damage by the time that it is ready.
	damaged := func(body, intact string) asuser.Result {
		p := tool(body+"; echo up; read -r <> <(:)", "ready: {line: ^up}\nexpect: {intact: "+intact+"}")
		return run(p, "local", 1, "--set", "target.finishes=false")
	}

	DescribeTable("of a service", func(body, intact string, want OmegaMatcher) {
		Expect(damaged(body, intact).Summary()).To(want)
	},
		Entry("written again as at the launch", "cp state new; mv new state", "[state]", Hold()),
		Entry("never written", ":", "[state]", And(BeInconclusive(), lacks("files-untouched"))),
		Entry("whole in their format", `echo '[1]' >state`, "[{file: state, as: json}]", Hold()),
		Entry("whole in that of their name", `echo '[1]' >state.json`, "state.json", Hold()),
		Entry("cut short", `echo '[1' >state.json`, "state.json", breaks("intact", "was not valid json")),
		Entry("empty, though that is YAML", ": >state", "{file: state, as: yaml}", breaks("intact", "was left empty")),
		Entry("new, and cut short", `echo '<a>' >new.xml`, "[{file: '*.xml', as: xml}]", breaks("intact", "new.xml was not valid xml")),
		Entry("changed, with nothing to go by", "echo new >state", "state", isUnsure("give its format")),
		Entry("misspelt", ":", "[state, stat.json]", And(BeInconclusive(), lacks("no-file"))),
	)

	It("are looked at before a second life can mend them", func() {
		p := twoLives(": >state.json; up; rest", "echo 1 >state.json; up; rest", "restart: {watch: 0s}\nexpect: {intact: state.json}")
		Expect(run(p, "local", 1).Summary()).To(Violate("intact"))
	})

	It("are not whole for parsing, if they are only the beginning of what is meant", func() {
		p := tool("echo 'a: 1' >state.new; exec 3>>state.new; trap 'mv state.new state; exit' TERM; : <state; echo 'b: 2' >&3; mv state.new state",
			"expect: {intact: {file: state, as: yaml}}")
		Expect(sweep(p, "--only", "openat state", "--hold", "0").Summary()).To(breaks("intact", "had only the beginning"))
	})

	DescribeTable("are not whole for having their full size, if a part was never written", func(commit, how string) {
		p := tool("truncate -s 100 state.new; trap '"+commit+"; exit' TERM; : <state; printf %0100d 1 1<>state.new; "+commit, "")
		Expect(sweep(p, "--only", "openat state", "--hold", "0").Summary()).To(breaks("intact", how))
	},
		Entry("when they are renamed into place", "mv state.new state", "had holes"),
		Entry("when their source is removed", "rm state", "was unfinished"),
	)

	It("store no secret", func() {
		p := tool(`echo "{\"key\": \"$KEY" >state.json; echo up; read -r <> <(:)`, "ready: {line: ^up}\nexpect: {intact: state.json}")
		p.Env = append(p.Env, "KEY=hunter2")
		result := run(p, "local", 1, "--set", "target.env.KEY=${KEY}", "--set", "target.finishes=false")
		Expect(result.Stdout).To(ContainSubstring("${KEY}"))
		Expect(asuser.Sh(result.Dir(), "grep -rl hunter2 . || true")).To(BeEmpty())
	})

	DescribeTable("of SQLite, killed in a transaction that has spilt into the file", func(journal string, want OmegaMatcher) {
		asuser.Need("sqlite3")
		p := asuser.New(asuser.Files{"s.yaml": `target:
  setup: sqlite3 app.db 'create table t (a, b); create index i on t (a); insert into t select value, zeroblob(100) from generate_series(1, 3000)'
  finishes: false
  command: [sqlite3, app.db, 'pragma journal_mode = ` + journal + `', 'pragma cache_size = 2; begin; update t set a = -a', '.shell echo up; sleep 600']
ready: {line: ^up}
stop: {signal: KILL}
expect: {intact: app.db}`})
		result := run(p, "local", 1)
		Expect(result.Summary()).To(want)
		Expect(result.Trials()[0].Files.Changed).To(HaveLen(1))
	},
		Entry("with a journal", "delete", Hold()),
		Entry("with a log", "wal", Hold()),
		Entry("with neither", "off", breaks("intact", "was not valid sqlite")),
	)
})
