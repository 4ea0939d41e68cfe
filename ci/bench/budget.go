package main

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/racewindow/racewindow/ci/internal/drive"
)

// budget times whole sweeps of programs with more points than their budget has room for.
// The watcher is the broken one, so that its findings have to be picked and replayed too.
func budget(b *drive.Bench) {
	scenario := fmt.Sprintf("target: {command: java Service, dir: %q}\nready: {line: ^up}", javaService(b))
	jvm := filepath.Join(folderWith(b, map[string]string{"s.yaml": scenario}), "s.yaml")
	for _, allowed := range []time.Duration{10 * time.Second, 20 * time.Second} {
		sweepWithin(b, "a JVM", allowed, jvm)
		sweepWithin(b, "a bash watcher", allowed, twins{name: "watcher"}.broken()...)
	}
}

func sweepWithin(b *drive.Bench, name string, allowed time.Duration, args ...string) {
	sweep := b.Run("sweep", append(args, "--budget", allowed.String())...)
	what := fmt.Sprintf("%s, --budget %v", name, allowed)
	fmt.Printf("%s: %s, %d left\n", what, pointsAndTime(sweep), sweep.Points.Left)
	against(what+": whole time, against it", sweep.Took.Seconds()/allowed.Seconds(), "×", "≤", 1.1)
}
