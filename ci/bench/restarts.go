package main

import (
	"fmt"
	"log"
	"path/filepath"

	"github.com/racewindow/racewindow/ci/internal/drive"
)

func restarts(b *drive.Bench) {
	trial := timeOfATrial(b, 30, "scenarios/examples/early-ack.yaml", "--runtime", "docker")
	against("a trial with PostgreSQL, a Python server, its load and psql", trial, "ms", "≤", 500)

	for _, ids := range []int{10_000, 100_000, 300_000, 1_000_000} {
		plain(fmt.Sprintf("a trial with %d ids", ids), timeOfIDs(b, ids), "ms")
	}
}

// timeOfATrial takes the difference between two runs, and so leaves out what is done once.
func timeOfATrial(b *drive.Bench, trials int, args ...string) (ms float64) {
	one := b.Run("run", append(args, "-n", "1")...)
	more := b.Run("run", append(args, "-n", fmt.Sprint(1+trials))...)
	if more.ExitCode() != 0 {
		log.Panicf("%v: %s", args, more.Headline)
	}
	return float64((more.Took - one.Took).Milliseconds()) / float64(trials)
}

// timeOfIDs has every id accepted and kept, in opposite orders.
func timeOfIDs(b *drive.Bench, ids int) (ms float64) {
	scenario := fmt.Sprintf(`target: {command: sleep 60, finishes: false}
work: {accepted: {command: seq %d}, kept: {command: seq %[1]d | tac}}`, ids)
	folder := folderWith(b, map[string]string{"s.yaml": scenario})
	return timeOfATrial(b, 10, filepath.Join(folder, "s.yaml"), "--runtime", "local")
}
