package main

var safetyMutants = []mutant{
	// Secrets.
	{"mask-records", "internal/store/recorder.go", "secrets.Mask(r.secrets.Redactor(), value)", "value", "harness", "scenario or a flag is in no output"},
	{"mask-errors", "harness/job.go", "j.secrets.Error(err)", "err", "harness", "scenario or a flag is in no output"},
	{"mask-programs", "harness/internal/session/topology.go", "\ts.run.Secrets.AddPrograms(s.topology)\n", "", "harness", "several programs is in no output"},
	{"mask-source", "internal/store/sources.go", "r.secrets.Redactor().Code(source.Text)", "source.Text", "internal/store", "secret"},
	{"mask-before-cut", "probes/internal/watch/observe/journal.go", "j.secrets.OnlyKnown().Head(string(line[:maxText]))", "string(line[:maxText])", "harness", "leaves no piece"},
	{"mask-build", "harness/internal/session/build.go", "s.run.Secrets.OfCaller()", "s.run.Secrets.Redactor()", "harness", "build that fails"},
	{"plain-words", "probes/wire/secrets/index.go", " || isPlain(value) || ", " || ", "probes/wire/secrets", "plain word"},
	{"recover-secrets", "harness/replay.go", "scenario = mask.Recover(", "_ = mask.Recover(", "harness", "takes it from its file"},

	// Limits and rights.
	{"memory-limit", "probes/internal/sandbox/guard/guard.go", "case isOver():", "case false:", "harness", "keeps going over"},
	{"shared-memory", "probes/internal/sandbox/guard/guard.go", "if len(pids) == 1 {", "if true {", "harness", "counts once"},
	{"read-only-root", "probes/internal/sandbox/isolate/rights.go", "rootfs == nil || !rootfs.ReadOnly", "true", "harness", "on local.*is gone in the trial"},
}
