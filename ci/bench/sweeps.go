package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/racewindow/racewindow/ci/internal/drive"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/internal/words"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

func sweeps(b *drive.Bench) {
	fmt.Println("Targets: first finding within 10 s; 19 replays of 20; a full sweep within 60 s; no finding in the fixed twin.")
	fmt.Println("| Twin | Random timing | First finding | Replays | Broken: points, time | Fixed: points, time |\n|---|---|---|---|---|---|")
	for _, twin := range []struct {
		name string
		rule scenarios.Rule
	}{
		{"check-then-act", "starts_after_sentinel"}, {"early-signal", "leftovers"}, {"lost-wakeup", "exit_within"},
		{"unrecorded-child", "orphans"}, {"respawn", "starts_after_sentinel"}, {"second-signal", "leftovers"},
	} {
		scenario := "scenarios/examples/" + twin.name + ".yaml"
		broken := "target.dir=../../fixtures/" + twin.name + "/before"
		random := b.Run("run", scenario, "--set", broken, "-n", "100")
		before := b.Run("sweep", scenario, "--set", broken)
		after := b.Run("sweep", scenario)
		first, replays := before.Finding(twin.rule)
		points := func(r drive.Result) string {
			return fmt.Sprintf("%d of %d (%d reached), %.0f s", r.Points.Violated, r.Points.Total, r.Points.Reached, r.Took.Seconds())
		}
		fmt.Printf("| %s | %d of %d | %s | %s | %s | %s |\n", twin.name, random.Violations[twin.rule], random.Trials, first, replays, points(before), points(after))
	}
}

// traced times a sweep's trial on its way to a point at the end of a workload:
// one whose calls are all in the aimed process, and one whose are mostly in children.
func traced(b *drive.Bench) {
	const rounds = 9
	for name, work := range map[string]string{
		"many calls": "for i in $(seq 5000); do [ -e /usr/$i ]; echo >&2; done 2>/dev/null",
		"many forks": "for i in $(seq 100); do /bin/true; done",
	} {
		dir := drive.Must(os.MkdirTemp(b.Dir, "traced"))
		drive.Check(os.WriteFile(filepath.Join(dir, "work.sh"), []byte(work+"; : >finished"), 0o644))
		end := probes.Point{Phase: probes.Running, Call: probes.Call{Process: "sh", Name: "openat", Detail: "finished", N: 1}, Edge: probes.Entry}
		saved := store.Case{
			Format: probes.Format, Rule: "orphans", Shot: probes.Shot{Aim: &probes.Aim{Point: end, Wait: time.Minute}},
			Scenario: fmt.Sprintf("target: {command: sh work.sh, dir: %q}", dir),
		}
		drive.Check(os.WriteFile(dir+".json", drive.Must(json.Marshal(saved)), 0o644))
		var ours, theirs []float64
		for range rounds {
			b.Run("replay", dir+".json", "-n", "2", "--runtime", "local").Each(func(t *probes.Trial) {
				if signal, hit := t.First(probes.Stopped); hit {
					ours = append(ours, words.Milliseconds(signal.At))
				}
			})
			strace := exec.Command("strace", "-f", "-o", os.DevNull, "sh", "work.sh")
			strace.Dir = dir
			strace.Env = []string{"PATH=/usr/bin"}
			began := time.Now()
			drive.Check(strace.Run())
			theirs = append(theirs, words.Milliseconds(time.Since(began)))
		}
		plain(name+": under strace -f, median", median(theirs), "ms")
		against(name+": traced, against strace", median(ours)/median(theirs), "×", "≤", 1)
	}
}
