package main

import (
	"fmt"
	"path/filepath"

	"github.com/racewindow/racewindow/ci/internal/drive"
)

// pond sweeps a driver of alitto/pond v1.7.0, with no scenario and no flag, and stops it at random too.
func pond(b *drive.Bench) {
	const rule = "crashes"
	dir := folderWith(b, nil)
	driver := filepath.Join(dir, "driver")
	runIn("ci/bench/pond", "go", "build", "-o", driver, ".")
	besideDriver := &drive.Bench{Dir: folderWith(b, nil), Binary: b.Binary, Cwd: dir}
	random := besideDriver.Run("run", "-n", "300", "--", "./driver")
	plain("stops at random that broke a rule, of 300", float64(random.Violated), "")
	sweep := besideDriver.Run("sweep", "--", "./driver")
	fmt.Println("points violated, and whole time:", pointsAndTime(sweep))

	againstFirst("first finding", sweep, rule, 10)
	finding, _ := sweep.FindingOf(rule) // with none, nothing was reproduced
	what := fmt.Sprintf("replays that reproduce it, of %d", finding.Replays)
	against(what, float64(finding.Reproduced), "", "≥", 19)
}
