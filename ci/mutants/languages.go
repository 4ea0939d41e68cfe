package main

const runtimesDir = "probes/internal/trace/runtimes/"

var languageMutants = []mutant{
	{"held-through-exit", runtimesDir + "jvm/session.go", "s.conn.Suspend(thread)", "_ = thread", "harness", "held through the exit"},
	{"late-reply", runtimesDir + "node/node.go", "n.poll.isHeld = true", "", "harness", "make a reply late"},
	{"passes-by-caller", runtimesDir + "python/points.go", "point.Within = frames[1].String()", "_ = frames", "harness", "count for each caller"},
	{"no-agent-frames", runtimesDir + "python/hooks.py", "raised.__traceback__ = raised.__traceback__.tb_next", "break", "harness", "no trace in a traceback"},
	{"unseen-is-shortfall", "internal/analysis/sweepscope.go", "code = gap.LinesUnseen", "code = gap.NoLineTable", "harness", "debugger of its own"},
}
