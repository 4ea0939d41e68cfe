package main

var draftMutants = []mutant{
	// Judging again.
	{"same-trials", "internal/store/alike.go", "ran[key].value != wanted[key].value", "ran[key].value != wanted[key].value && false", "reports", "differs in what is run"},
	{"dropped-key", "internal/store/alike.go", "\t\tkeys = append(keys, r.Manifest.FileKeys...)\n", "", "reports", "a key that it drops"},
	{"key-from-flag", "scenarios/internal/document/origin.go", "return n.Line > 0", "return true", "reports", "without what flags gave"},
	{"todays-rules", "reports/open.go", "= probes.Format, masked.Expect", "= min(changed.Format, probes.Format), masked.Expect", "harness/internal/cli", "today's defaults"},

	// Drafts.
	{"no-last-words", "harness/internal/draft/guess.go", "!slices.ContainsFunc(trials, diedBadly)", "diedBadly != nil", "harness/internal/draft", "its last words"},
	{"no-traceback", "harness/internal/draft/guess.go", " && !trouble.MatchString(line.Text)", "", "harness/internal/draft", "logged traceback"},
	{"ready-when-up", "harness/internal/draft/guess.go", "len(trials) && c.cameWhenUp(start)", "len(trials)", "harness/internal/draft", "before the program was up"},
	{"as-late", "harness/internal/draft/draft.go", "if len(seen.faults) > 0 {", "if false {", "harness/internal/draft", "as late as"},
	{"each-port", "harness/internal/draft/serving.go", "i, port := range ports[:min(len(ports), mostClients)] {", "i, port := range ports[:min(1, len(ports))] {", "harness/internal/draft", "each port"},
	{"late-port", "probes/internal/clients/inquiry/ports.go", "!inquiry.AreUp && len(opened) < mostPorts {", "!inquiry.AreUp && len(opened) < 1 {", "harness", "opens long after"},
}
