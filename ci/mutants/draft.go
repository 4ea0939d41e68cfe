package main

var draftMutants = []mutant{
	// Judging again.
	{"same-trials", "internal/store/alike.go", "ran[key].value != wanted[key].value", "ran[key].value != wanted[key].value && false", "reports", "differs in what is run"},
	{"dropped-key", "internal/store/alike.go", "\t\tkeys = append(keys, r.Manifest.FileKeys...)\n", "", "reports", "a key that it drops"},
	{"key-from-flag", "scenarios/internal/document/origin.go", "return n.Line > 0", "return true", "reports", "without what flags gave"},
}
