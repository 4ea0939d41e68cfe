package harness_test

import (
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
)

// sweepDisk sweeps a tool's script under a fault of the disk.
func sweepDisk(fault, runtime, body, rest string) asuser.Result {
	return tool(body, rest).Run("sweep", "s.yaml", "--runtime", runtime, "--as", fault)
}

// isCuredBy matches a summary whose worst fault has a cure, and remarks, with these in them.
func isCuredBy(cure string, remarks ...string) OmegaMatcher {
	all := []OmegaMatcher{HaveField("Cure", ContainSubstring(cure))}
	for _, remark := range remarks {
		all = append(all, HaveField("Remarks", ContainElement(ContainSubstring(remark))))
	}
	return WithTransform(func(s *reports.Summary) reports.Fault { return append(s.Faults, reports.Fault{})[0] }, And(all...))
}

func notes(code string) OmegaMatcher {
	return HaveField("NotCovered", ContainElement(HaveField("Code", BeEquivalentTo(code))))
}

const ledgerOfIDs = "work: {accepted: {line: '^stored (?P<id>\\d+)'}, kept: {command: cat state}}\nexpect: {intact: []}"

// keeper is a service that rewrites state.json as it stops.
func keeper(save string) *asuser.Project {
	return asuser.New(asuser.Files{
		"app.py":     python + "touch('ready'); signal.sigwait([signal.SIGTERM])\n" + save,
		"state.json": `{"old": 1}`,
		"s.yaml":     "target: {command: python3 app.py, finishes: false}\nready: ready\nstop: {delay: 10ms}\nrestart: {watch: 0s}",
	})
}

const (
	savesUnsynced = "f = os.open('new', os.O_CREAT | os.O_WRONLY); os.write(f, b'{}'); os.rename('new', 'state.json')"
	savesSynced   = "f = os.open('new', os.O_CREAT | os.O_WRONLY); os.write(f, b'{}'); os.fsync(f); os.rename('new', 'state.json')"
)

var _ = onBothRuntimes("A fault of the disk", func(runtime string) {
	It("loses what gzip has packed, in a sweep, a run and a replay, and not with --synchronous", func() {
		p := tool("exec gzip state", "stop: {as: power-cut}")
		swept := p.Run("sweep", "s.yaml", "--runtime", runtime)
		Expect(swept.Summary()).To(And(Violate("intact"), isCuredBy("fsync on state.gz before `unlink", "state.gz with 0 of its", "ext4 and XFS can both")))
		Expect(swept.Summary().Findings).To(HaveExactElements(HaveField("Reproduced", 20)))
		Expect(run(p, runtime, 1).Summary()).To(Violate("intact"))
		saved := filepath.Join(swept.Dir(), "cases/1.json")
		Expect(p.Run("replay", saved, "--runtime", runtime).Summary()).To(Violate("intact"))

		p.Write(asuser.Files{"app.sh": "exec gzip --synchronous state"})
		Expect(p.Run("replay", saved, "--runtime", runtime).Summary()).To(Hold())
		Expect(p.Run("sweep", "s.yaml", "--runtime", runtime).Summary()).To(Hold())
	})

	It("names the write whose failure a script has ignored", func() {
		summary := sweepDisk("full-disk", runtime, "echo new >new; mv new state", "").Summary()
		Expect(summary).To(And(Violate("intact"), isCuredBy("keep the old", "no room for `write new`, at app.sh:1", "That was ignored")))
		Expect(sweepDisk("full-disk", runtime, "echo new >new && mv new state", "").Summary()).To(Hold())
	})
})

var _ = Describe("A power cut", func() {
	DescribeTable("tears a file", func(body, cure string, remarks ...string) {
		Expect(sweepDisk("power-cut", "local", body, "").Summary()).To(And(Violate("intact"), isCuredBy(cure, remarks...)))
	},
		Entry("that is renamed over another with no sync", "echo new >new\nmv new state", "fsync on new before `rename", "at app.sh:1", "ext4 does not"),
		Entry("that is renamed to a new name", "echo new >new; mv new fresh", "fsync on new before", "ext4 and XFS can both"),
		Entry("that is synced only after its rename", "echo new >new; mv new state; sync state .", "fsync on new before"),
		Entry("that lies in a folder which is renamed", "mkdir new; echo 1 >new/part; mv new out", "fsync on new/part before"),
		Entry("that is written in place, which no sync mends", "echo new >state; sync state", "Write a new file", "KILL alone"),
		Entry("that is written again after its sync", "exec 3>new; sync new; echo new >&3; mv new state", "written again after its fsync"),
		Entry("that is synced only in part, and gets a new name", "exec 3>new; echo 1 >&3; sync new; echo 2 >&3; mv new fresh", "written again after its fsync"),
		Entry("to which a link is swapped", "mkdir v2; echo 1 >v2/part; ln -s v2 next; mv -T next current", "fsync on v2/part before `rename"),
		Entry("that a manifest lists", "echo 1 >part.2; echo part.2 >new; sync new; mv new state", "fsync on part.2 before `rename"),
		Entry("whose copy is not synced when it is emptied", "cat state >state.1; : >state", "fsync on state.1 before `openat state`"),
	)

	DescribeTable("does no harm", func(body string) {
		Expect(sweepDisk("power-cut", "local", body, "").Summary()).To(Hold())
	},
		Entry("to a file that is synced before its rename", "echo new >new; sync new; mv new state"),
		Entry("to one that is synced before its manifest is renamed", "echo 1 >part.2; echo part.2 >new; sync part.2 new; mv new state"),
		Entry("to a log or a cache", "echo 1 >>run.log; mv run.log old.log; echo 1 >new; mv new cache"),
		Entry("to a program that was written, and is run", "cp /bin/true new; ./new; rm new"),
	)

	DescribeTable("loses work that was acknowledged", func(body, cure string, remarks ...string) {
		Expect(sweepDisk("power-cut", "local", body, ledgerOfIDs).Summary()).To(And(Violate("lost"), isCuredBy(cure, remarks...)))
	},
		Entry("with no sync", "echo 7 >>state; echo stored 7", "fsync on state after `write state`"),
		Entry("before its sync", "echo 7 >>state; echo stored 7; sync state", "fsync on state after `write state`"),
		Entry("with no sync of its folder", "echo 7 >new; sync new; mv new state; echo stored 7", "fsync on the folder of state after `rename"),
		Entry("with the sync of another file in place of that", "echo 7 >new; sync new; mv new state; echo 1 >>state.json; sync state.json; echo stored 7",
			"fsync on the folder", "nothing promises it"),
	)

	It("loses none that was synced first, and takes no id that is cut short for another", func() {
		Expect(sweepDisk("power-cut", "local", "for id in 1 12; do echo $id >>state; sync state; echo stored $id; done", ledgerOfIDs).Summary()).To(Hold())
	})

	It("leaves whole a database of SQLite that is half way through its checkpoint", func() {
		asuser.Need("sqlite3")
		p := asuser.New(asuser.Files{"s.yaml": `target:
  command: sqlite3 shop.db "insert into orders values (zeroblob(20000))"
  setup: sqlite3 shop.db "pragma journal_mode = wal; create table orders (note)"
expect: {intact: [shop.db]}`})
		Expect(sweep(p, "--as", "power-cut", "--only", "pwrite64 shop.db").Summary()).To(Hold())
	})

	It("can keep a later file, and lose an earlier one", func() {
		result := sweepDisk("power-cut", "local", "echo 1 >data; echo 1 >mark", "expect: {check: 'test ! -s mark || test -s data'}")
		Expect(result.Summary().Findings).To(HaveExactElements(HaveField("Aim.Disk", probes.LastKept)))
	})

	It("tries at most five states at a point, and counts the others", func() {
		result := sweepDisk("power-cut", "local", "for name in a b c; do seq 3000 >$name; done", "")
		atEnd := slices.DeleteFunc(result.Trials(), func(t *probes.Trial) bool { return t.Aim.Point != probes.OwnEnd })
		const prefixes, ofEachFile = 4, 3
		Expect(atEnd).To(And(HaveLen(5), HaveEach(HaveField("Disk.LeftOut", prefixes*ofEachFile*ofEachFile*ofEachFile-5))))
		Expect(result.Summary()).To(And(Hold(), notes("states-left"), notes("loss-unjudged")))
	})

	It("comes after a service's own stop too, and within that", func() {
		Expect(run(keeper(savesUnsynced), "local", 1, "--as", "power-cut").Summary()).To(Violate("intact"))
		Expect(sweep(keeper(savesUnsynced+"; os.fsync(f)"), "--as", "power-cut").Summary()).To(Violate("intact"))
		Expect(sweep(keeper(savesSynced), "--as", "power-cut").Summary()).To(Hold())
	})

	It("tears any file of a service that is replaced with no sync", func() {
		p := keeper(strings.ReplaceAll(savesUnsynced, "state.json", "counter"))
		Expect(run(p, "local", 1, "--as", "power-cut").Summary()).To(And(Hold(), notes("loss-unjudged")))
		p.Write(asuser.Files{"counter": "1"})
		Expect(run(p, "local", 1, "--as", "power-cut").Summary()).To(Violate("intact"))
	})

	DescribeTable("and a file of a service that has no format", func(body string, want OmegaMatcher) {
		p := keeper("")
		p.Write(asuser.Files{"counter": "1", "app.py": python + "def put(mode): f = open('counter', mode); f.write('2'); f.flush(); return f\n" +
			strings.Replace(body, "wait", "touch('ready'); signal.sigwait([signal.SIGTERM])", 1)})
		Expect(run(p, "local", 1, "--as", "power-cut").Summary()).To(want)
	},
		Entry("tear it if it is written anew, and read at the start", "open('counter').read(); wait; put('w')", breaks("intact", "the next start reads it")),
		Entry("leave it if it is never read", "wait; put('w')", Hold()),
		Entry("leave it if it is written first", "put('w').close(); open('counter').read(); wait; put('w')", Hold()),
		Entry("leave it if it is a log that is begun anew", "open('counter').read(); log = put('a'); os.fsync(log); wait; put('w')", Hold()),
	)

	DescribeTable("and a tool that overwrites slots of four pages", func(slots string, want OmegaMatcher) {
		p := tool(`for slot in `+slots+`; do dd if=/dev/urandom of=state bs=16k count=1 seek=$slot conv=notrunc,fsync status=none; done`, "")
		p.Write(asuser.Files{"state": strings.Repeat("x", len(slices.Compact(strings.Fields(slots)))<<14)})
		Expect(sweep(p, "--as", "power-cut").Summary()).To(want)
	},
		Entry("tear the only one", "0 0", breaks("intact", "written in place")),
		Entry("leave one of two whole", "0 1", Hold()),
	)

	It("starts a service again, unless told not to", func() {
		p := script("test -s state || test ! -e state || exit 1; test -e state || echo 1 >state"+idle, "stop: {as: power-cut}")
		Expect(run(p, "local", 1).Summary()).To(And(Violate("recovers"), isCuredBy("fsync on state")))
		Expect(run(p, "local", 1, "--set", "restart=false").Summary()).To(And(Hold(), HaveField("Restarts", BeNil())))
	})

	It("comes to several programs at once", func() {
		p := asuser.New(asuser.Files{
			"app.sh": patient + `test -s $1 || test ! -e $1 || exit 1; test -e $1 || echo 1 >$1; $2 $1; echo up; while true; do sleep 0.01; done`,
			"s.yaml": "programs:\n  safe: {command: bash app.sh a sync, ready: {line: up}}\n  rash: {command: bash app.sh b true, ready: {line: up}, needs: [safe]}\nrestart: {watch: 0s}",
		})
		result := run(p, "local", 2, "--as", "power-cut")
		Expect(result.Summary().Faults).To(ContainElement(And(HaveField("Program", "rash"), HaveField("Cure", ContainSubstring("fsync on b")))))
		Expect(p.Run("replay", filepath.Join(result.Dir(), "cases/1.json"), "--runtime", "local", "-n", "1").Summary()).To(Violate("recovers"))
	})

	DescribeTable("is inconclusive", func(body, code string) {
		Expect(run(tool(body, ""), "local", 2, "--as", "power-cut").Summary()).To(And(BeInconclusive(), lacks(code)))
	},
		Entry("if no file is written", "cat state", "disk-unused"),
		Entry("if writes cannot be followed", `echo 1 >new; exec python3 -c 'import ctypes, platform; ctypes.CDLL(None).syscall({"x86_64": 209}.get(platform.machine(), 2), 0, 0, 0)'`, "trials-unjudged"),
	)

	It("is refused beside a second signal or a reload", func() {
		p := tool("", "stop: {as: power-cut}")
		Expect(run(p, "local", 1, "--set", "stop.again=1ms")).To(refusal("a second signal cannot go with a power cut"))
		Expect(run(p, "local", 1, "--reload", "HUP")).To(refusal("a reload or a rollout cannot go with a power cut"))
	})
})

var _ = Describe("A full disk", func() {
	DescribeTable("breaks a rule", func(body, rest, rule, remark string) {
		summary := sweepDisk("full-disk", "local", body, rest).Summary()
		Expect(rulesBroken(summary)).To(ConsistOf(rule))
		Expect(summary).To(isCuredBy("", remark))
	},
		Entry("if a file is truncated first", "echo new >state", "", "intact", "gone by then"),
		Entry("if a tool ends well without its output", "echo 1 >out; true", "", "intact", "ended with exit status 0"),
		Entry("if it clears away what it could not replace", "echo 1 >new.tmp && mv new.tmp state; rm -f new.tmp", "", "intact", "ended with exit status 0"),
		Entry("if it clears away what it could not make", "cat state >copy || rm copy", "", "intact", "ended with exit status 0"),
		Entry("if work is acknowledged", "echo 7 >>state; echo stored 7", ledgerOfIDs, "lost", "no room for `write state`"),
		Entry("if a short write is taken for a whole one", `exec python3 -c 'import os; os.write(os.open("new", os.O_CREAT | os.O_WRONLY), bytes(9000)); os.rename("new", "state")'`,
			"", "intact", "only a part of `write new`"),
		Entry("if a tool crashes", "echo 1 >new || kill -SEGV $$", "", "crashes", "no room"),
	)

	DescribeTable("lets a tool", func(body string) {
		Expect(sweepDisk("full-disk", "local", body, "").Summary()).To(Hold())
	},
		Entry("fail with an exception", `exec python3 -c 'import os, pathlib; pathlib.Path("new").write_text("new"); os.rename("new", "state")'`),
		Entry("do without a file that it would have removed", "echo 1 >spill; rm spill"),
		Entry("do without its log", "echo 1 >>run.log; true"),
		Entry("overwrite what has room already", "printf new | dd of=state conv=notrunc status=none || : >state; echo 1 >out"),
	)

	It("is inconclusive if a tool waits for room", func() {
		result := run(tool("until echo 1 >new; do sleep 0.01; done", "stop: {grace: 100ms}"), "local", 1, "--as", "full-disk")
		Expect(result.Summary()).To(And(BeInconclusive(), HaveField("Causes", HaveKey(ContainSubstring("waited for room")))))
	})

	It("fills at the last write of a tool, in a run", func() {
		Expect(run(tool("set -e; for n in $(seq 200); do echo $n; done >new; echo end >>new || true; mv new state", ""), "local", 1, "--as", "full-disk").Summary()).To(Violate("intact"))
	})

	It("fills in the shutdown of a service, which may fail", func() {
		const inPlace = "os.write(os.open('state.json', os.O_TRUNC | os.O_WRONLY), b'{}')"
		Expect(sweep(keeper(inPlace), "--as", "full-disk").Summary()).To(Violate("intact"))
		Expect(run(keeper(inPlace), "local", 1, "--as", "full-disk").Summary()).To(Violate("intact"))
		Expect(sweep(keeper(savesSynced), "--as", "full-disk").Summary()).To(And(Hold(), HaveField("Restarts.Recovered", 1)))
	})
})

var _ = Describe("The audit's check of the disk", func() {
	diskOf := func(body string) []reports.Check {
		checks := tool(body, "").Run("audit", "--runtime", "local", "--", "bash", "app.sh").Summary().Checks
		return slices.DeleteFunc(checks, func(c reports.Check) bool { return c.Name != "disk" })
	}

	It("advises on a missing sync", func() {
		Expect(diskOf("echo new >new && exec mv new state")).To(HaveExactElements(And(
			HaveField("Verdict", reports.CheckAdvice), HaveField("Headline", "After a power cut, state was left empty."))))
	})

	It("advises on a new file that a full disk has cost", func() {
		Expect(diskOf("cat state >copy || rm copy")).To(HaveExactElements(HaveField("Headline", HavePrefix("On a full disk, copy was not written"))))
	})

	It("does not apply if nothing is written", func() {
		Expect(diskOf("exec sleep 0.05")).To(HaveExactElements(HaveField("Verdict", reports.CheckNotApplicable)))
	})
})
