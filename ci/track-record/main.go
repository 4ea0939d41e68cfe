// Command track-record runs racewindow on real, unmodified programs, and prints
// the tables of docs/track-record.md. Run it through `make track-record`; ONLY
// picks by name, and KEEP names a folder to keep the runs in.
package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/ci/internal/drive"
)

func main() {
	b := drive.New()
	defer os.RemoveAll(b.Dir)
	b.Dir = cmp.Or(os.Getenv("KEEP"), b.Dir)
	wanted := func(name string) bool { return len(os.Args) == 1 || slices.Contains(os.Args[1:], name) }
	printSweeps(b, wanted)
	printServers(b, wanted)
}

func printSweeps(b *drive.Bench, wanted func(name string) bool) {
	fmt.Println("| Program | Rule | Random timing | Points | First finding | Replays |\n|---|---|---|---|---|---|")
	var explanations []string
	for _, s := range subjects {
		if !wanted(s.name) {
			continue
		}
		args := []string{"ci/track-record/programs/" + s.name + ".yaml"}
		if s.versions != "" {
			args = append(args, "--set", "target.env.VERSIONS="+string(s.versions))
		}
		title := s.name + " " + s.version()
		if s.signal != "" {
			args = append(args, "--signal", s.signal)
			title += ", by " + s.signal
		}
		random := b.Run("run", append(args, "-n", s.trials)...)
		swept := b.Run("sweep", append(args, "--budget", "3m", "--jobs", cmp.Or(s.jobs, "2"))...)
		rule := s.rule
		broken := random.Violations[s.rule]
		if rule == "" {
			if broken = random.Violated; len(swept.Findings) > 0 {
				rule = swept.Findings[0].Rule
			}
		}
		first, replays := swept.Finding(rule)
		p := swept.Points
		fmt.Printf("| %s | %s | %d of %d | %d of %d (%d reached) | %s | %s |\n", title, rule, broken, random.Trials-random.Inconclusive, p.Violated, p.Total, p.Reached, first, replays)
		for _, f := range swept.Findings {
			explanations = append(explanations, fmt.Sprintf("%s, %s (%d points, %d of %d): %s", title, f.Rule, f.Points, f.Reproduced, f.Replays, strings.Join(f.Explanation, " ")))
		}
	}
	fmt.Println("\n" + strings.Join(explanations, "\n"))
}
