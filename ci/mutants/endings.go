package main

const (
	judgeDir   = "internal/judge/"
	programDir = "probes/internal/run/program/"
)

var endingMutants = []mutant{
	// A failed stop.
	{"failed-stop", judgeDir + "rules/ending.go", "case l.EndedWell():", "case true:", "internal/judge", "status of its own"},
	{"ends-as-shell", judgeDir + "ending.go", "signal = PassedOn(*l.Exit)", `signal = ""`, "internal/judge", "128 plus"},
	{"format-1-ending", judgeDir + "rules/ending.go", "return !s.IsFormat1() },", "return s != nil },", "internal/judge", "format 1"},
	{"second-life-judged", judgeDir + "life.go", "slices.Concat(h.FirstLives(), seconds)", "slices.Concat(h.FirstLives(), seconds[:0])", "internal/judge", "second life has to be killed"},
	{"kill-tests-nothing", judgeDir + "ending.go", "!l.history.Model.Format1 && l.Stop.Signal == probes.Kill", "false", "internal/judge", "no rule under KILL"},
	{"nothing-tested", "internal/analysis/verdict.go", "\ts.checkAnyRule()\n", "", "internal/analysis", "under KILL"},
	{"child-status", programDir + "children.go", "found.Status = spawn.StatusOf(unix.WaitStatus(info.Exit_code))", "_ = spawn.StatusOf", "harness", "by a child's crash"},
	{"cut-off", programDir + "children.go", "found.CutOff = c.processes.init == nil &&", "found.CutOff = false &&", "harness", "cut off with PID 1"},
	{"bare-sleep", judgeDir + "ending.go", "return !l.isTakenBy(p) && !isCleanUp", "return false && !isCleanUp", "internal/judge", "bare sleep"},
	{"wrapped-failure", judgeDir + "ending.go", "if !l.IsShell() ||", "if true ||", "internal/judge", "entry script hides"},
	{"logged-traceback", "probes/wire/evidence/uncaught.go", "return fault, r.unguarded ||", "return fault, true ||", "probes/wire/evidence", "caught and logged"},
	{"usual-exception", judgeDir + "survey.go", "\tv.noteUsualFaults(t)\n", "", "internal/judge", "also comes with no stop"},

	// Use.
	{"declared-order", judgeDir + "rules/use.go", "h.IsPoll(use)", "true", "internal/judge", "none with no stop"},
	{"poll-keeps-beat", judgeDir + "polls.go", "2*use.LatePause >= period", "true", "internal/judge", "between two polls"},
	{"last-write", judgeDir + "polls.go", " && !h.known.addsInStop[pair]", "", "internal/judge", "sends something else"},
	{"unix-use", "probes/internal/watch/intercept/intercept.go", "in.noteUnix(int(call.thread), call.args)", "", "harness", "over a Unix socket"},

	// Being up.
	{"never-idle", programDir + "up.go", " || clock.asleep-lastIdle > enough", " || lastIdle < 0", "harness", "only a moment at a time"},
	{"wait-until-up", "harness/internal/session/up.go", "\ts.ups, s.Template = ups, s.Template.WithUps(ups)\n", "", "harness", "once it has its threads"},
	{"second-life-up", programDir + "up.go", `overdue && lack == ""`, "overdue", "harness", "short of the handler"},
	{"built-in-handler", "harness/internal/session/up.go", "isUp := s.demand(early, name) >=", "isUp := early != nil || s.demand(early, name) >=", "harness", "once Node has a handler"},

	// Absence is no fix.
	{"handler-gone", "internal/analysis/imbalance.go", "&& !after.survey.RanShutdownCode(was.Name):", "&& false:", "internal/analysis", "dies of the signal"},
	{"kill-is-no-fix", "internal/analysis/imbalance.go", "case is.Signal == probes.Kill &&", "case false &&", "internal/analysis", "stopped by KILL"},
	{"unproven-exits-3", "internal/analysis/compare.go", "c.Verdict = scenarios.Worst(c.Verdict, scenarios.Inconclusive)", "", "internal/analysis", "is unproven"},
}
