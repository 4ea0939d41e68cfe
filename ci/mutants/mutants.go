package main

var mutants = []mutant{
	// Order and time.
	{"second-fence", "probes/internal/observe/fence.go", "act()\n\to.queue.closing.raise()", "o.queue.closing.raise()\n\tact()", "probes/internal/observe", "between the fences"},
	{"packet-pipes", "probes/internal/observe/stdio.go", "|unix.O_DIRECT", "", "probes/internal/observe", "places each line"},
	{"overflow", "probes/internal/observe/observer.go", "case e.has(unix.IN_Q_OVERFLOW):", "case false:", "probes/internal/observe", "overflow"},
	{"hold-mkdir", "probes/internal/program/program.go", "wanted.Folders || p.setting.NewFolders", "false", "harness", "on local.*lived for microseconds"},
	{"rewind-call", "probes/internal/trace/aim.go", "if !t.signals() {", "if true {", "harness", "lost wake-up"},

	// Isolation.
	{"recursive-read-only", "probes/internal/isolate/mount.go", "unix.AT_RECURSIVE", "0", "harness", "on local.*below a mount"},
	{"drop-capabilities", "probes/internal/isolate/launch.go", "\tb.dropPrivileges(p)\n", "", "harness", "on local.*no privilege"},
	{"close-descriptors", "probes/cmd/racewindow-probe/main.go", "CloseRange(3,", "CloseRange(999,", "harness", "on local.*no privilege"},
	{"fresh-files", "probes/internal/isolate/root.go", "if o.KeepFiles {", "if true {", "harness", "on local.*fresh files"},
	{"refuse-sockets", "harness/internal/hostfs/hostfs.go", "d.Type()&fs.ModeSocket != 0", "d == nil", "harness", "on local.*holds a socket"},
	{"redact-secrets", "probes/internal/trial/trial.go", "\tredact.New(plan.Secrets).Result(result)\n", "", "harness", "never stores"},

	// Waits and kills.
	{"look-for-orphans", "probes/internal/steps/stop.go", "s.life.FindOrphans(ctx, step.Settle)", "_ = step", "harness", "detached on"},
	{"kill-the-build", "harness/internal/session/build.go", "kill -KILL 0", ":", "harness", "ends a build"},
	{"remove-abandoned", "harness/internal/engine/engine.go", "\te.removeAbandoned(ctx)\n", "", "harness", "killed before starting"},
	{"spare-live-scratch", "harness/internal/scratch/scratch.go", "unix.LOCK_EX|flags", "unix.LOCK_SH|flags", "harness", "on local.*live run's stay"},

	// No false pass.
	{"ties", "probes/event.go", "p.Seq+p.Spread < q.Seq", "p.Seq < q.Seq", "scenarios", "judge"},
	{"missing-sentinel", "internal/judge/history.go", `h.SentinelMissing = h.Blind[probes.Sentinel] == ""`, "h.Window = new(time.Duration)", "scenarios", "judge"},
	{"time-held", "internal/judge/history.go", "total -= max(0,", "total -= 0 * max(0,", "scenarios", "time held"},
	{"inconclusive-tenth", "internal/analysis/verdict.go", "inconclusiveOneIn = 10", "inconclusiveOneIn = 2", "reports", "above a tenth"},
	{"unfinished-run", "internal/analysis/verdict.go", "if done >= planned {", "if true {", "reports", "torn last line"},
	{"significance", "reports/compare.go", "significant && (", "(significant || true) && (", "reports", "identical sides"},
	{"shard-seed", "internal/store/run.go", "x.Seed == y.Seed", "true", "reports", "mismatched shard"},
	{"live-survey", "internal/analysis/live.go", "\tl.survey.Add(t)\n", "", "internal/analysis", "live"},
	{"settled-count", "harness/sweep.go", "settle(stored.Violated)", "settle(j.progress.now.Violated)", "harness", "only what its report calls violated"},
	{"suite-cut-short", "reports/open.go", " && len(found.NotRun) == 0", "", "harness", "never calls a suite held"},
	{"runs-left-out", "reports/suite.go", "\t\ts.LeftOut(given.NotRun)\n", "", "reports", "left runs out"},

	// Programs, lives and steps.
	{"hook-time", "probes/internal/steps/stop.go", "step.Grace-s.hookTook", "step.Grace+time.Minute", "probes/internal/serve", "hook's time"},
	{"paused-grace", "probes/internal/steps/stop.go", " + s.life.PausedSince(s.asked.At)", "", "probes/internal/serve", "chaos paused"},
	{"exiting-target", "probes/internal/program/stop.go", `Cwd != "" ||`, `Cwd != "?" ||`, "probes/internal/serve", "exited during the hook"},
	{"number-lives", "probes/internal/observe/watch.go", "e.Life = life.number", "_ = life", "probes/internal/serve", "second life"},
	{"own-proc", "probes/internal/program/stop.go", "if !l.processes.sharedProc {", "if false {", "probes/internal/serve", "its own processes"},
	{"dial-inside", "probes/internal/isolate/dial.go", "; inside {", "; inside || true {", "probes/internal/isolate", "dialled"},

	// What was released.
	{"released-name", "reports/deprecated.go", "func (s Shard) HasPoint(", "func (s Shard) OwnsPoint(", "ci/released", "Go API"},
	{"released-field", "probes/point.go", `json:"hold_ns,omitempty"`, `json:"pause_ns,omitempty"`, "ci/released", "release stored"},
	{"released-point", "probes/internal/trace/naming/naming.go", "name.N = counts[name]", "name.N = counts[name] + 1", "ci/released", "replays"},

	// Escapes.
	{"terminal-escapes", "internal/words/plain.go", "case unicode.IsGraphic(r):", "case unicode.IsGraphic(r) || r == 0x1b:", "reports", "no terminal escape"},
	{"markdown-fence", "reports/markdown.go", "least = max(least, len(run)+1)", "_ = run", "reports", "only in code"},
	{"csv-formula", "reports/csv.go", `return "'" + text`, "return text", "reports", "no formula"},
	{"annotation-newline", "ci/action/runner.go", "escapeData.Replace(words.Plain(message))", "message", "ci/action", "escaped annotation"},
}
