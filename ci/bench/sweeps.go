package main

import (
	"fmt"
	"slices"

	"github.com/racewindow/racewindow/ci/internal/drive"
	"github.com/racewindow/racewindow/scenarios"
)

// twins are a broken and a fixed program under fixtures, and the rule that tells them apart.
type twins struct {
	name string
	rule scenarios.Rule
}

var (
	// callTwins race next to a system call.
	callTwins = []twins{
		{"check-then-act", "starts_after_sentinel"},
		{"early-signal", "leftovers"},
		{"lost-wakeup", "exit_within"},
		{"unrecorded-child", "orphans"},
		{"respawn", "starts_after_sentinel"},
		{"second-signal", "leftovers"},
	}
	// loadedTwins do so in a threaded server under load.
	loadedTwins = []twins{{"dispatcher", "starts_after_sentinel"}}
	// lineTwins race between two lines.
	lineTwins = []twins{
		{"closed-channel", "crashes"},
		{"reused-waitgroup", "starts_after_sentinel"},
		{"stop-deadlock", "exit_within"},
		{"two-stalls", "crashes"},
	}
)

// fixed returns the arguments that pick the fixed twin, and then more.
func (t twins) fixed(more ...string) []string {
	return append([]string{"scenarios/examples/" + t.name + ".yaml"}, more...)
}

// broken is like fixed, for the broken twin.
func (t twins) broken(more ...string) []string {
	return append(t.fixed("--set", "target.dir=../../fixtures/"+t.name+"/before"), more...)
}

// sweeps prints what a sweep with no flag makes of each pair of twins.
func sweeps(b *drive.Bench) {
	fmt.Println("Targets: first finding within 10 s; 19 replays of 20; a full sweep within 60 s; " +
		"no finding in the fixed twin.")
	fmt.Println("| Twin | Random timing | First finding | Replays | Broken: points, time | Fixed: points, time |")
	fmt.Println("|---|---|---|---|---|---|")
	for _, t := range slices.Concat(callTwins, loadedTwins, lineTwins) {
		random := b.Run("run", t.broken("-n", "100")...)
		before := b.Run("sweep", t.broken()...)
		after := b.Run("sweep", t.fixed()...)
		first, replays := before.Finding(t.rule)
		fmt.Printf("| %s | %d of %d | %s | %s | %s | %s |\n", t.name, random.Violations[t.rule], random.Trials,
			first, replays, pointsAndTime(before), pointsAndTime(after))
	}
}

func pointsAndTime(sweep drive.Result) string {
	p := sweep.Points
	return fmt.Sprintf("%d of %d (%d reached), %.1f s", p.Violated, p.Total, p.Reached, sweep.Took.Seconds())
}
