package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/racewindow/racewindow/ci/internal/drive"
	"github.com/racewindow/racewindow/probes/wire/words"
)

const turns = 12

// otherCommit is the version that today's is set beside, if any is.
var otherCommit = os.Getenv("AGAINST")

// measures are the figures of one version in one runtime, one for each turn.
type measures struct {
	trial       []float64 // ms
	wholeRun    []float64 // ms, with its start and its reports
	errorMedian []float64 // µs
	errorP99    []float64
}

// againstCommit measures today's command and that of another commit in turn, so that drift of the
// machine falls on both alike.
func againstCommit(today *drive.Bench) {
	if otherCommit == "" {
		fmt.Println("left out: name a commit as AGAINST")
		return
	}
	other := buildOther(today)
	scenario := emptyTarget(today, 100)
	versions := []*drive.Bench{today, other}
	seen := map[*drive.Bench]map[string]*measures{}
	for _, version := range versions {
		seen[version] = map[string]*measures{"docker": {}, "local": {}}
	}
	for range turns {
		slices.Reverse(versions)
		for _, version := range versions {
			takeTurn(version, scenario, seen[version])
		}
	}
	for _, runtime := range runtimes {
		now := seen[today][runtime]
		then := seen[other][runtime]
		beside(runtime+": a trial", "ms", now.trial, then.trial)
		beside(runtime+": a run of 600 trials", "ms", now.wholeRun, then.wholeRun)
		beside(runtime+": window error, median", "µs", now.errorMedian, then.errorMedian)
		beside(runtime+": window error, p99", "µs", now.errorP99, then.errorP99)
	}
}

// buildOther builds that command, in a folder of its own.
func buildOther(today *drive.Bench) *drive.Bench {
	source := folderWith(today, nil)
	const build = `git archive "$1" | tar -x -C "$0" && make -s -C "$0" build VERSION="$1"`
	runIn(".", "sh", "-c", build, source, otherCommit)
	return &drive.Bench{Dir: source, Binary: filepath.Join(source, "bin/racewindow")}
}

func takeTurn(version *drive.Bench, scenario string, byRuntime map[string]*measures) {
	for runtime, timing := range doctorTimings(version, 200) {
		m := byRuntime[runtime]
		m.errorMedian = append(m.errorMedian, timing.Median)
		m.errorP99 = append(m.errorP99, timing.P99)
		run := version.Run("run", scenario, "-n", "600", "--runtime", runtime)
		m.trial = append(m.trial, trialPeriod(run))
		m.wholeRun = append(m.wholeRun, words.Milliseconds(run.Took))
	}
}

func beside(what, unit string, now, then []float64) {
	plain(what+", at "+otherCommit, median(then), unit)
	plain(what+", today", median(now), unit)
	against(what+", today against then", median(now)/median(then), "×", "≤", 1.1)
}
