package judge_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
)

// holding stands for a file's bytes.
func holding(text string) probes.Content {
	return probes.Content{Size: int64(len(text)), Sum: "#" + text}
}

func leaving(files ...probes.FileState) func(*probes.Trial) {
	return func(t *probes.Trial) {
		t.Files = &probes.Files{Looked: len(files)}
		for _, file := range files {
			file.Found = true
			t.Files.Changed = append(t.Files.Changed, file)
		}
	}
}

// intactAfter rules on a stop of a tool, whose undisturbed runs each left some files.
func intactAfter(undisturbed [][]probes.FileState, stopped ...probes.FileState) judge.Outcome {
	survey := surveyOf("target: {command: x, finishes: true}")
	for _, files := range undisturbed {
		survey.Add(history("", leaving(files...), func(t *probes.Trial) { t.Purpose, t.Ending = probes.Undisturbed, probes.Finished }))
	}
	return rulingOn("intact", survey.Judge(history("signal", leaving(stopped...)))).Outcome
}

var _ = Describe("A file that a tool replaces", func() {
	const agreeing, stamped = "new", "new at 2"

	DescribeTable("is", func(second string, by probes.ChangeKind, left probes.FileState, want judge.Outcome) {
		result := func(text string) []probes.FileState {
			return []probes.FileState{{Path: "f", Launch: holding("old"), End: holding(text), Format: left.Format, Change: &probes.Change{Kind: by}}}
		}
		left.Path, left.Launch = "f", holding("old")
		Expect(intactAfter([][]probes.FileState{result("new"), result(second)}, left)).To(Equal(want))
	},
		Entry("torn if it is emptied, though no runs agree", stamped, probes.Truncated, probes.FileState{End: holding("")}, judge.Broken),
		Entry("torn if it is gone, likewise", stamped, probes.RenamedOver, probes.FileState{}, judge.Broken),
		Entry("torn if it is cut short, likewise", stamped, probes.Truncated, probes.FileState{End: holding("n"), Short: true}, judge.Broken),
		Entry("whole with another time in it", stamped, probes.Truncated, probes.FileState{End: holding("new at 3")}, judge.Kept),
		Entry("whole if it is renamed into place and parses", agreeing, probes.RenamedOver,
			probes.FileState{End: holding("n"), Format: probes.YAML, Cut: true}, judge.Kept),
		Entry("torn if that does not parse", agreeing, probes.RenamedOver,
			probes.FileState{End: holding("{"), Format: probes.JSON, Fault: "it ends"}, judge.Broken),
		Entry("torn if only its beginning is renamed into place", agreeing, probes.RenamedOver, probes.FileState{End: holding("n"), Cut: true}, judge.Broken),
		Entry("whole if it is written anew with other numbers", agreeing, probes.Truncated, probes.FileState{End: holding("3"), Alike: true}, judge.Kept),
		Entry("torn if only some are written over", agreeing, probes.Opened, probes.FileState{End: holding("3"), Alike: true}, judge.Broken),
		Entry("not in doubt for want of a parser", agreeing, probes.Opened,
			probes.FileState{End: holding("db"), Format: probes.SQLite, Problem: "no sqlite3"}, judge.Kept),
	)
})

var _ = DescribeTable("A file that a tool overwrites and syncs is", func(commits int, left string, want judge.Outcome) {
	file := func(text string) probes.FileState {
		return probes.FileState{Path: "f", Launch: holding("00"), End: holding(text), Change: &probes.Change{Kind: probes.Opened}}
	}
	result := file("12")
	result.Commits, result.Versions = commits, []string{holding("12").Sum, holding("10").Sum}[:commits]
	Expect(intactAfter([][]probes.FileState{{result}, {result}}, file(left))).To(Equal(want))
},
	Entry("whole as it was at a commit", 2, "10", judge.Kept),
	Entry("in doubt between two", 2, "1?", judge.Suspect),
	Entry("torn before its only one", 1, "10", judge.Broken),
)

var _ = Describe("A file that a tool reads and removes", func() {
	gone := func(path string) probes.FileState {
		return probes.FileState{Path: path, Launch: holding(path), Opened: true}
	}
	made := func(path, text string) probes.FileState { return probes.FileState{Path: path, End: holding(text)} }
	packs := []probes.FileState{gone("a"), gone("b"), made("a.gz", "1"), made("b.gz", "2")}
	merges := []probes.FileState{gone("a"), gone("b"), made("all", "12")}

	DescribeTable("is", func(undisturbed []probes.FileState, want judge.Outcome, left ...probes.FileState) {
		Expect(intactAfter([][]probes.FileState{undisturbed, undisturbed}, left...)).To(Equal(want))
	},
		Entry("safe in its namesake, though the next is not begun", packs, judge.Kept, gone("a"), made("a.gz", "1")),
		Entry("lost if only another's is there", packs, judge.Broken, gone("a"), gone("b"), made("a.gz", "1")),
		Entry("lost if that is empty", packs, judge.Broken, gone("a"), made("a.gz", "")),
		Entry("lost if that does not parse", packs, judge.Broken, gone("a"), probes.FileState{Path: "a.gz", End: holding("?"), Fault: "it ends"}),
		Entry("safe under any other name", packs, judge.Kept, gone("a"), made("aside", "a")),
		Entry("safe in a part of what stands for several", merges, judge.Kept, gone("a"), probes.FileState{Path: "all", End: holding("1"), Cut: true}),
		Entry("lost if only a log is written", merges, judge.Broken, gone("a"), probes.FileState{Path: "x.log", End: holding("1"), Scratch: true}),
		Entry("not judged if it was never opened", []probes.FileState{{Path: "a", Launch: holding("a")}, made("all", "1")}, judge.NotApplicable, gone("a")),
		Entry("not judged if nothing is made of it", merges[:2], judge.NotApplicable, gone("a")),
	)

	DescribeTable("and of which the results have no trace, is", func(result string, isChosen bool, want judge.Outcome) {
		source := gone("a")
		source.Traceless, source.Chosen = true, isChosen
		undisturbed := []probes.FileState{source, made(result, "1")}
		Expect(intactAfter([][]probes.FileState{undisturbed, undisturbed}, gone("a"))).To(Equal(want))
	},
		Entry("not judged if it was chosen among others", "summary", true, judge.NotApplicable),
		Entry("in doubt if all were taken", "summary", false, judge.Suspect),
		Entry("lost all the same if one has its name", "a.sum", true, judge.Broken),
	)
})
