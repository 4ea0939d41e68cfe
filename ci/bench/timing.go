package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/racewindow/racewindow/ci/internal/drive"
)

func timing(b *drive.Bench) {
	var report struct {
		Checks []struct {
			Name   string
			Timing *struct {
				Median float64 `json:"median_us"`
				P99    float64 `json:"p99_us"`
				Gap    float64 `json:"poll_gap_p99_us"`
			}
		}
	}
	drive.Check(json.Unmarshal(drive.Must(drive.Command("doctor", "-n", "400", "--format", "json").Output()), &report))
	loop := shellLoopError(b)
	plain("shell loop: window error, median", loop, "µs")
	for _, c := range report.Checks {
		if runtime, t := strings.Fields(c.Name)[0], c.Timing; t != nil {
			against(runtime+": window error, median", t.Median, "µs", "≤", 100)
			against(runtime+": window error, p99", t.P99, "µs", "≤", 500)
			against(runtime+": poll gap, p99", t.Gap, "µs", "≤", 1200)
			against(runtime+": error smaller than the shell loop's by", loop/t.Median, "×", "≥", 30)
		}
	}
}

// shellLoopError is the median error, in µs, of the loop that people write.
func shellLoopError(b *drive.Bench) float64 {
	var errors []float64
	for i := range 150 {
		file := filepath.Join(b.Dir, fmt.Sprint("sentinel-", i))
		var seen strings.Builder
		loop := exec.Command("bash", "-c", `until [ -e "$0" ]; do sleep 0.001; done; date +%s%N`, file)
		loop.Stdout = &seen
		drive.Check(loop.Start())
		time.Sleep(10*time.Millisecond + rand.N(5*time.Millisecond))
		truth := time.Now()
		drive.Check(os.WriteFile(file, nil, 0o644))
		drive.Check(loop.Wait())
		errors = append(errors, float64(drive.Must(strconv.ParseInt(strings.TrimSpace(seen.String()), 10, 64))-truth.UnixNano())/1000)
	}
	return median(errors)
}
