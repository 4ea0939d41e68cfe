package main

import "slices"

var mutants = slices.Concat(coreMutants, endingMutants, clientMutants, survivalMutants, deployMutants, languageMutants, draftMutants, safetyMutants, diskMutants)

var coreMutants = []mutant{
	// Order and time.
	{"second-fence", "probes/internal/watch/observe/fence.go", "act()\n\to.queue.closing.raise()", "o.queue.closing.raise()\n\tact()", "probes/internal/watch/observe", "between the fences"},
	{"overflow", "probes/internal/watch/observe/observer.go", "case e.has(unix.IN_Q_OVERFLOW):", "case false:", "probes/internal/watch/observe", "overflow"},
	{"hold-mkdir", "probes/internal/run/program/program.go", "p.setting.Plan.Interception.Folders || p.setting.NewFolders", "false", "harness", "on local.*lived for microseconds"},
	{"rewind-call", "probes/internal/trace/injection.go", "if !in.signals() {", "if true {", "probes/internal/trace", "before a call"},

	// Isolation.
	{"recursive-read-only", "probes/internal/sandbox/isolate/mount.go", "unix.AT_RECURSIVE", "0", "harness", "on local.*below a mount"},
	{"drop-capabilities", "probes/internal/sandbox/isolate/launch.go", "\tdropPrivileges(p, cmp.Or(c.User, &s.user), c.Site.Restrictions)\n", "\t_ = cmp.Or(c.User)\n", "harness", "on local.*no privilege"},
	{"close-descriptors", "probes/cmd/racewindow-probe/main.go", "CloseRange(3,", "CloseRange(999,", "harness", "on local.*no privilege"},
	{"fresh-files", "probes/internal/sandbox/isolate/root.go", "case o.KeepFiles:", "case true:", "harness", "on local.*fresh files"},
	{"refuse-sockets", "harness/internal/hostfs/hostfs.go", "d.Type()&fs.ModeSocket != 0", "d == nil", "harness", "on local.*holds a socket"},

	// Waits and kills.
	{"look-for-orphans", "probes/internal/run/actions/stop.go", "s.life.FindOrphans(ctx, action.Settle)", "_ = action", "harness", "detached on"},
	{"kill-the-build", "harness/internal/session/build.go", "kill -KILL 0", ":", "harness", "ends a build"},
	{"remove-abandoned", "harness/internal/engine/engine.go", "\te.removeAbandoned(ctx)\n", "", "harness", "killed before starting"},
	{"spare-live-scratch", "harness/internal/scratch/scratch.go", "unix.LOCK_EX|flags", "unix.LOCK_SH|flags", "harness", "on local.*live run's stay"},

	// Clients.
	{"health-check", "probes/internal/clients/monitor.go", "l.client.HealthCheck()", "_ = l", "harness", "knocks while every"},
	{"read-is-not-raced", "probes/internal/clients/ledger/fate.go", "case e.Reused && l.ClosedBefore(e.attempt.offset):", "case true:", "probes/internal/clients", "had read by the signal"},
	{"goaway-promise", "probes/internal/clients/http2/conn.go", "if id > frame.LastStreamID {", "if id > 1 {", "probes/internal/clients", "a GOAWAY below it"},
	{"cut-stream", "probes/internal/clients/http1/http1.go", "case err != nil, end.isMissing:", "case err != nil && end.isMissing:", "probes/internal/clients", "half a body"},
	{"under-the-hook", "probes/internal/run/actions/stop.go", "\ts.load.tell(s.program.Name, (*clients.Group).Hooking)\n", "\t_ = (*clients.Group).Hooking\n", "harness", "while the hook runs"},
	{"upload", "probes/internal/clients/http1/http1.go", "NewWriterSize(nil, request.FirstPart)", "NewWriterSize(nil, request.LongestBody)", "probes/internal/clients", "takes an upload"},
	{"rare-fate", "probes/internal/clients/ledger/sample.go", "\tpick(s.examples)\n", "", "probes/internal/clients/ledger", "100,000"},

	// Restarts, work and files.
	{"new-pids", "probes/internal/run/program/launch.go", "if l.Number() == 0 || l.program.PID1 {", "if true {", "harness", "on local.*old pid file"},
	{"first-life-only", "probes/query.go", "e.Name == name && e.Life == life", "e.Name == name", "harness", "no part of the first life"},
	{"read-is-not-renewed", "probes/internal/watch/observe/leftover.go", "err == nil && info.Size() == 0", "err == nil && info != nil", "harness", "only opened"},
	{"accepted-at-launch", "probes/internal/run/work/work.go", "\ta.accepted.add(ids...)\n", "\t_ = ids\n", "harness", "takes it away"},
	{"failing-kept", "probes/internal/run/work/read.go", "case script.Failed():", "case script.Failed():\n\t\treturn nil, \"\", nil\n\tcase false:", "harness", "kept fails"},
	{"nothing-accepted", "internal/judge/rules/survival.go", "case work.Accepted.Count == 0 &&", "case false &&", "harness", "nothing accepted"},
	{"fails-alone", "harness/internal/session/undisturbed.go", "s.keepIfFailure(trial, mustFinish)", "_ = mustFinish", "harness", "fails by itself"},
	{"renamed-versions", "internal/judge/reference.go", "slices.Concat(file.Versions, ", "slices.Concat(nil, ", "harness", "into place, twice"},
	{"movable-folders", "probes/internal/sandbox/isolate/copy.go", "return o.MovableFolders &&", "return false && o.MovableFolders &&", "harness", "on local.*rename in one step"},
	{"sqlite-journal", "probes/internal/run/files/read.go", "body.Beside[suffix] = take(name + suffix)", "_ = suffix", "harness", "with a journal"},

	// No false pass.
	{"ties", "probes/event.go", "p.Seq+p.Spread < q.Seq", "p.Seq < q.Seq", "internal/judge", "judge"},
	{"missing-sentinel", "internal/judge/history.go", `h.SentinelMissing = h.Blind[probes.Sentinel] == "" && !h.EndedEarly() && !h.KilledAsAsked()`, "h.Window = new(time.Duration)", "internal/judge", "judge"},
	{"time-held", "internal/judge/took.go", "\t\treturn OnlyOurs", "\t\treturn Ruling{Outcome: Kept}", "internal/judge", "was paused"},
	{"inconclusive-tenth", "internal/analysis/verdict.go", "lackingOneIn = 10", "lackingOneIn = 2", "reports", "above a tenth"},
	{"unfinished-run", "internal/analysis/verdict.go", "done < planned {", "done < planned && false {", "harness", "on local.*keeps and reports"},
	{"significance", "internal/analysis/compare.go", "significant && (", "(significant || true) && (", "reports", "identical sides"},
	{"shard-seed", "internal/store/run.go", "x.Seed == y.Seed", "true", "reports", "mismatched shard"},
	{"live-survey", "internal/analysis/live.go", "l.survey.Add(t)\n\tl.endings", "l.endings", "internal/analysis", "live"},
	{"settled-count", "harness/sweep.go", "settle(stored.Violated)", "settle(w.progress.now.Violated)", "harness", "only what its report calls violated"},
	{"suite-cut-short", "reports/open.go", " && len(found.NotRun) == 0", "", "harness", "never calls a suite held"},
	{"runs-left-out", "reports/internal/summary/suite.go", "s.leaveOut(g)", "_ = g", "reports", "left runs out"},

	// Held is earned.
	{"tied-start", "internal/judge/rules/workers.go", "+len(c.Tied) > limit", " > limit", "internal/judge", "wider ties"},
	{"tied-order", "internal/judge/rules/order.go", "ruling = tied(earlier, later)", "ruling = kept", "internal/judge", "wider ties"},
	{"kinds-of-work", "probes/internal/trace/search.go", "if name.N > 1 && firstOfKind", "if false && firstOfKind", "harness", "each kind of work"},
	{"late-exit", "probes/internal/trace/injection.go", "in.hit != nil && in.aim.LateExit &&", "false &&", "harness", "holds the exit"},
	{"late-announcement", "probes/internal/watch/observe/place.go", "\tif s.doubted > 0 {", "\tif false {", "harness", "two streams in turn"},
	{"short-pairs", "internal/judge/pairs.go", "s.pairsWithLineAfterSignal() < v.pairs", "false", "harness", "came too soon for"},
	{"one-pair", "internal/judge/pairs.go", "s.tellingPairs() < agreeingPairs &&", "v.pairs < agreeingPairs &&", "internal/judge", "pairs of trials"},
	{"undone-pairs", "internal/judge/pairs.go", "case s.tellingPairs() >= agreeingPairs:", "case false:", "internal/judge", "pairs of trials"},
	{"missing-is-slow", "internal/judge/survey.go", "!violation.NeverCame", "true", "harness", "an event that never came"},
	{"lost-lines", "internal/judge/pairs.go", "return someDied", `return ""`, "harness", "only its late start dies"},
	{"lost-events", "internal/judge/history.go", `case h.Blind[name] != "":`, "case false:", "internal/judge", "loses events"},
	{"count-orphans", "probes/internal/run/program/stop.go", "OrphanCount = len(left)", "OrphanCount = len(l.record.Orphans)", "harness", "more orphans"},
	{"crashes", "scenarios/defaults.go", "cmp.Or(s.Expect.Crashes, new(0))", "s.Expect.Crashes", "harness", "crashes in its"},
	{"violation-stands", "internal/judge/fitness.go", ", t.CutShort:", ":", "internal/judge", "no later fault"},
	{"one-done-each", "internal/judge/starts.go", "answers[start.ID] = left\n", "", "internal/judge", "unfinished"},
	{"waiting-worker", "probes/internal/trace/waits.go", "p.Waited = p.Fork != nil", "p.Waited = false", "probes/internal/trace", "has waited if it slept"},
	{"last-read", "probes/internal/watch/observe/audit.go", "s.log.unread = true", "_ = s", "harness", "through a mapping"},
	{"written-again", "probes/internal/watch/observe/watch.go", "if !w.countsWorkers() {", "if true {", "harness", "marker is written again"},
	{"port-by-call", "probes/internal/run/program/poll.go", "if p.matcher.Traits.Port == 0 {", "if true {", "harness", "microsecond too soon"},
	{"dead-service", "probes/internal/run/trial/services.go", "if ended.Died {", "if false {", "harness", "service has died"},
	{"terminal-trial", "harness/extras.go", "pair, wanted := s.analysis.NextPair()", "pair, wanted := plan.Diagnosis{}, false", "harness", "waits for the exit in a buffer"},
	{"died-too-soon", "internal/analysis/verdict.go", "range s.survey.DiedTooSoon() {", "range s.survey.DiedTooSoon()[:0] {", "harness", "before it has its handler"},
	{"none-served", "internal/analysis/verdict.go", "\ts.checkLoad()\n", "", "harness", "a wrong request"},
	{"load-ends-first", "probes/internal/clients/command/command.go", "grace = 5 * time.Second", "grace = 0", "harness", "asks a command to end"},
	{"ties-over-half", "internal/analysis/verdict.go", "case tied > r.Tested:", "case tied < 0:", "reports", "over half"},
	{"less-tested", "internal/analysis/imbalance.go", "leastShare = 10 ", "leastShare = 100 ", "reports", "a tenth as often"},
	{"one-judge", "harness/internal/session/group.go", "\tg.Unlike = g.findUnlike()\n", "", "harness", "only the after side has"},
	{"whole-shutdown", "harness/profiles.go", "limit: w.budget.whole / profileShare,", "limit: 2 * time.Second,", "harness", "late in a long shutdown"},
	{"own-time", "internal/plan/plan.go", "wire.Point{Own: params.Delay}", "wire.Point{Within: params.Delay}", "harness", "behind a long loop"},
	{"chance-in-span", "harness/internal/sweep/profile.go", "if took < at {", "if took < at || true {", "harness/internal/sweep", "covered the span"},
	{"gaps-shown", "reports/internal/layout/sections.go", "all = append(all, GapSections(s)...)", "", "reports", "in every format"},

	// Sweeps of lines.
	{"untraced-child", "probes/internal/trace/family.go", "flags &^= unix.CLONE_UNTRACED", "flags |= 0", "harness", "asks not to be traced"},
	{"trap-from-start", "probes/internal/trace/lines/lines.go", "len(p.modules) > 0 && b.usesTrap(p)", "false", "harness", "SIGTRAP from its start"},
	{"trap-later", "probes/internal/trace/traps.go", "t.lines.SetsTrapAction(th.process.id, peekWord(th.id, args[1]))", "", "harness", "once it has breakpoints"},
	{"frozen-hold", "probes/internal/trace/injection.go", "in.hit.Frozen = frozen", "in.hit.Frozen = false", "probes/internal/trace", "is frozen"},
	{"moved-race", "harness/follow.go", "shown != nil {", "shown != nil && false {", "harness", "follow a case's line"},
	{"pairs", "harness/pairs.go", "len(w.restOf(chain)) > 0 {", "false {", "harness", "need a pair of holds"},
	{"loader", "probes/internal/trace/start.go", "return !c.isQuiet(), false", "return true, false", "probes/internal/trace", "no step in the loader"},
	{"guilty-place", "internal/analysis/imbalance.go", "after.Sweep == nil || after.Model.Format1", "true", "harness", "has lost its lines"},
	{"lucky-replay", "harness/replay.go", "n < mostReplays &&", "false &&", "harness", "as its own rate calls for"},
	{"case-when-found", "harness/points.go", "w.findings.Add(1) <= maxCases", "w.findings.Add(1) < 0", "harness", "saved the case of what it had found"},
	{"abandoned-trial", "internal/analysis/sweep.go", "w.lists.Abandoned; n > 0", "w.lists.Abandoned; n < 0", "harness", "under way when its budget ends"},

	// Nothing is disturbed.
	{"ordinary-pipe", "probes/internal/watch/observe/stdio.go", "unix.Pipe2(ends[:], unix.O_CLOEXEC)", "unix.Pipe2(ends[:], unix.O_CLOEXEC|unix.O_DIRECT)", "harness", "on local.*thousands of lines"},
	{"no-ptrace", "harness/internal/session/runner.go", "mostInterruptions = 3", "mostInterruptions = 0", "harness", "on local.*untraced, though"},
	{"ignored-signal", "probes/internal/trace/interrupt.go", "c.result != -int64(unix.EINTR)", "true", "harness", "on local.*no wait cut short"},
	{"callers-limits", "harness/internal/session/workspace.go", ", Limits: callerLimits()", "", "harness", "on local.*caller's limits"},

	// Programs, lives and steps.
	{"hook-time", "probes/internal/run/actions/stop.go", "action.Grace-s.spent", "action.Grace+time.Minute", "probes/internal/run/serve", "hook's time"},
	{"paused-grace", "probes/internal/run/actions/stop.go", " + s.life.Chaos.PausedSince(s.asked.At)", "", "probes/internal/run/serve", "chaos paused"},
	{"exiting-target", "probes/internal/run/program/stop.go", `Cwd != "" ||`, `Cwd != "?" ||`, "probes/internal/run/serve", "exited during the hook"},
	{"number-lives", "probes/internal/watch/observe/watch.go", "e.Life = w.life", "e.Life = 0", "probes/internal/run/serve", "second life"},
	{"own-proc", "probes/internal/run/program/hooks.go", "if !h.processes.sharedProc && ", "if false && ", "probes/internal/run/serve", "its own processes"},
	{"dial-inside", "probes/internal/sandbox/isolate/dial.go", "; !inside ||", "; !inside && false ||", "probes/internal/sandbox/isolate", "dialled"},

	// Several programs.
	{"lean-on-order", "internal/plan/order.go", "if o.Skew > 0 {", "if o.Skew < 0 {", "harness", "go first in turn"},
	{"sidecars-last", "scenarios/topology/stoppers.go", "case !other.Sidecar:", "case false:", "harness", "stops sidecars last"},
	{"hook-outside-grace", "internal/compile/actions.go", "Free: stopper.HookHasOwnGrace}", "Free: false}", "harness", "whole grace after a hook"},
	{"survivors", "internal/compile/actions.go", "if stopper.WaitsForSurvivors(m.To) {", "if false {", "harness", "survivors signalled again"},
	{"sent-again", "probes/internal/watch/capture/capture.go", "int32(p.sequence+uint32(p.data)-f.sent) > 0:", "true:", "probes/internal/watch/capture", "sends them again"},
	{"hooks-use", "probes/internal/run/program/hooks.go", "if !options.Needed() {", "if true {", "harness", "hook is the user"},
	{"shared-loopback", "probes/internal/run/trial/uses.go", "if p.SharesNetwork() && ", "if false && ", "harness", "share a network"},
	{"lost-packets", "internal/judge/rules/use.go", `case h.UsesUnseen != "":`, "case false:", "internal/judge", "packets were lost"},
	{"reset-is-suspect", "internal/judge/rules/use.go", "use.Refused != nil && limit == 0:", "false:", "internal/judge", "after a reset"},

	// What was released.
	{"released-field", "probes/point.go", `json:"hold_ns,omitempty"`, `json:"pause_ns,omitempty"`, "ci/released", "release stored"},
	{"released-point", "probes/internal/trace/naming/naming.go", "name.N = counts[name]", "name.N = counts[name] + 1", "ci/released", "replays"},

	// Escapes.
	{"terminal-escapes", "probes/wire/words/plain.go", "case unicode.IsGraphic(r):", "case unicode.IsGraphic(r) || r == 0x1b:", "reports", "no terminal escape"},
	{"markdown-fence", "reports/internal/markdown/markdown.go", "least = max(least, len(run)+1)", "_ = run", "reports", "only in code"},
	{"csv-formula", "reports/internal/sheet/sheet.go", `return "'" + cell`, "return cell", "reports", "no formula"},
	{"annotation-newline", "ci/action/runner.go", "escapeData.Replace(words.Plain(a.message))", "a.message", "ci/action", "escaped annotation"},

	// Programs and lives.
	{"own-halt", "probes/internal/run/actions/actions.go", "ctx, giveUp := context.WithCancel(ctx)", "ctx, giveUp := context.WithCancel(failure)", "probes/internal/run/serve", "only waiting"},
	{"restart-all", "internal/compile/actions.go", "if life == 0 && p.isHarmed(m.Name) {", "if p.isHarmed(m.Name) {", "internal/plan", "restarts all"},
	{"again-for-each", "internal/plan/actions.go", `ask != nil && ask.Signal != ""`, "ask != nil && action.Program == t.lead()", "internal/plan", "sends each"},
	{"stop-file-inside", "probes/internal/run/program/stopfile.go", "if p.site.RootFS != nil {", "if false {", "harness", "on local.*file among its own"},
	{"replaced-of-several", "internal/judge/reference.go", "(r.isExact() || r.finished == 0)", "r.isExact()", "harness", "on local.*one program replaces"},
	{"migrate-restart", "probes/format1.go", "second.AtKill = &Process{}", "_ = second", "ci/released", "format 1"},
	{"migrate-focus", "probes/format1.go", "t.Focus = lead", "_ = lead", "ci/released", "format 1"},
}
