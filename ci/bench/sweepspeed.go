package main

import (
	"fmt"
	"time"

	"github.com/racewindow/racewindow/ci/internal/drive"
)

// sweepSpeed sets today's sweeps beside the released command's, on the work that both can
// do: calls only, and one hold. The two take turns, and each sweep is timed whole.
func sweepSpeed(today *drive.Bench) {
	released := buildReleased(today)
	fmt.Printf("| Twin | At %s: points, time | Today: points, time | Faster by |\n", releasedCommit)
	fmt.Println("|---|---|---|---|")
	var allThen, allNow time.Duration
	compare := func(name string, args []string) {
		then := released.Run("sweep", args...)
		now := today.Run("sweep", append(args, "--points", "calls")...)
		allThen += then.Took
		allNow += now.Took
		fmt.Printf("| %s | %s | %s | %.2f× |\n", name, pointsAndTime(then), pointsAndTime(now),
			then.Took.Seconds()/now.Took.Seconds())
	}
	for _, t := range callTwins {
		compare(t.name+", broken", t.broken("--hold", "20ms"))
		compare(t.name+", fixed", t.fixed("--hold", "20ms"))
	}
	plain("all the sweeps, at "+releasedCommit, allThen.Seconds(), "s")
	plain("all the sweeps, today", allNow.Seconds(), "s")
	against("all the sweeps, faster today by", allThen.Seconds()/allNow.Seconds(), "×", "≥", 2)
}
