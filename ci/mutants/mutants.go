package main

var mutants = []mutant{
	// Order and time.
	{"second-fence", "probes/internal/observe/observer.go", "act()\n\to.queue.fences[1].raise()", "o.queue.fences[1].raise()\n\tact()", "probes", "between the fences"},
	{"packet-pipes", "probes/internal/observe/stream.go", "|unix.O_DIRECT", "", "probes", "places each line"},
	{"overflow", "probes/internal/observe/observer.go", "case e.mask&unix.IN_Q_OVERFLOW != 0:", "case false:", "probes", "overflow"},
	{"hold-mkdir", "probes/internal/trial/launch.go", "newFolders || p.HoldFolders", "false", "harness", "on local.*lived for microseconds"},
	{"rewind-call", "probes/internal/trace/aim.go", "if !t.signals() {", "if true {", "harness", "lost wake-up"},

	// Isolation.
	{"recursive-read-only", "probes/internal/isolate/mount.go", "unix.AT_RECURSIVE", "0", "harness", "on local.*below a mount"},
	{"drop-capabilities", "probes/internal/isolate/launch.go", "\tb.dropPrivileges(p)\n", "", "harness", "on local.*no privilege"},
	{"close-descriptors", "probes/cmd/racewindow-probe/main.go", "CloseRange(3,", "CloseRange(999,", "harness", "on local.*no privilege"},
	{"fresh-files", "probes/internal/isolate/root.go", "if o.KeepFiles {", "if true {", "harness", "on local.*fresh files"},
	{"refuse-sockets", "harness/internal/hostfs/hostfs.go", "d.Type()&fs.ModeSocket != 0", "d == nil", "harness", "on local.*holds a socket"},
	{"redact-secrets", "probes/internal/trial/trial.go", "\tr.scrub()\n", "", "harness", "never stores"},

	// Waits and kills.
	{"look-for-orphans", "probes/internal/trial/stop.go", "r.trial.Orphans = r.orphans(ctx)", "r.orphans(ctx)", "harness", "detached on"},
	{"kill-the-build", "harness/internal/session/build.go", "kill -KILL 0", ":", "harness", "ends a build"},
	{"remove-abandoned", "harness/internal/engine/engine.go", "\te.removeAbandoned(ctx)\n", "", "harness", "killed before starting"},
	{"spare-live-scratch", "harness/internal/scratch/scratch.go", "unix.LOCK_EX|flags", "unix.LOCK_SH|flags", "harness", "on local.*live run's stay"},

	// No false pass.
	{"ties", "probes/trial.go", "p.Seq+p.Spread < q.Seq", "p.Seq < q.Seq", "scenarios", "judge"},
	{"missing-sentinel", "scenarios/history.go", `h.missing = h.Blind[probes.Sentinel] == ""`, "h.window = new(time.Duration)", "scenarios", "judge"},
	{"time-held", "scenarios/history.go", "total -= max(0,", "total -= 0 * max(0,", "scenarios", "time held"},
	{"inconclusive-tenth", "reports/side.go", "inconclusiveOneIn = 10", "inconclusiveOneIn = 2", "reports", "above a tenth"},
	{"unfinished-run", "reports/summarize.go", "if done >= planned {", "if true {", "reports", "torn last line"},
	{"significance", "reports/compare.go", "significant && (", "(significant || true) && (", "reports", "identical sides"},
	{"shard-seed", "reports/open.go", "x.Seed == y.Seed", "true", "reports", "mismatched shard"},

	// Escapes.
	{"terminal-escapes", "reports/plain.go", "case unicode.IsGraphic(r):", "case unicode.IsGraphic(r) || r == 0x1b:", "reports", "no terminal escape"},
	{"markdown-fence", "reports/markdown.go", "least = max(least, len(run)+1)", "_ = run", "reports", "only in code"},
	{"csv-formula", "reports/csv.go", `return "'" + text`, "return text", "reports", "no formula"},
	{"annotation-newline", "ci/action/runner.go", "escapeData.Replace(reports.Plain(message))", "message", "ci/action", "escaped annotation"},
}
