package main

var survivalMutants = []mutant{
	// Files.
	{"files-by-default", "scenarios/survival.go", "s.Expect.Intact == nil && s.Finishes()", "false", "scenarios", "by default"},
	{"service-documents", "harness/internal/session/session.go", "s.Template.Base.Documents = s.documents", "", "harness", "if one is emptied"},
	{"stamped-file", "internal/judge/undisturbed.go", "return file.isReplaced() || file.heir", "return file.isComparable() || file.heir", "internal/judge", "no runs agree"},
	{"cut-but-for-numbers", "internal/judge/reference.go", "return file.Short", "return false", "internal/judge", "cut short, likewise"},
	{"renamed-and-parses", "internal/judge/intact.go", "undisturbed) && (parses || ", "undisturbed) && (false || ", "internal/judge", "renamed into place and parses"},
	{"own-heir", "internal/judge/moved.go", "kinship >= wanted.kinship &&", "kinship > noKin &&", "internal/judge", "only another's"},
	{"unopened-source", "internal/judge/moved.go", "!source.Opened || ", "", "internal/judge", "never opened"},
	{"logs-are-scratch", "probes/internal/run/files/scratch.go", `{"log", `, "{", "harness", "but for a log"},
	{"leftover-at-launch", "probes/internal/run/trial/aftermath.go", "t.stock.Changed(paths.Find())", "paths.Find()", "harness", "matches leftovers at the launch"},

	// Ids.
	{"skips-seeds", "probes/internal/run/trial/prepare.go", "SkipIDs(t.work.LastSeed())", "SkipIDs(0)", "harness", "neither the test data"},
	{"seeds-prove-nothing", "internal/judge/rules/survival.go", "case work.Seeded > 0:", "case false:", "harness", "accepted again"},
	{"ids-unlike", "internal/judge/rules/survival.go", "case tooMany && work.Unlike:", "case false:", "harness", "in another way"},

	// Second lives.
	{"long-watch", "harness/watches.go", "return planned.WatchedFor(w.long)", "return planned", "harness", "a while later"},
	{"waits-for-ids", "probes/internal/run/actions/recover.go", "return w.read >= w.deadline, nil", "return w.read-w.began >= progress, nil", "harness", "is waited for, in a second life"},
	{"load-again", "probes/internal/clients/again.go", "if served || isUsual(", "if served || result.Status > 0 || isUsual(", "harness", "must serve it"},
	{"second-life-control", "internal/judge/recovery.go", "control == nil || l.Exit == nil", "true || l.Exit == nil", "harness", "with the same words"},
	{"control-last-words", "internal/judge/recovery.go", "control.Recovery.Outcome && saysTheSame", "control.Recovery.Outcome", "harness", "but not with others"},
}
