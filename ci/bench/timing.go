package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/racewindow/racewindow/ci/internal/drive"
)

// windowError is what `racewindow doctor` measures of one runtime, in µs.
type windowError struct {
	Median float64 `json:"median_us"`
	P99    float64 `json:"p99_us"`
	Gap    float64 `json:"poll_gap_p99_us"`
}

// doctorTimings returns the error of each runtime that works.
func doctorTimings(b *drive.Bench, trials int) map[string]windowError {
	var report struct {
		Checks []struct {
			Name   string
			Timing *windowError
		}
	}
	doctor := b.Command("doctor", "-n", strconv.Itoa(trials), "--format", "json")
	drive.Check(json.Unmarshal(drive.Must(doctor.Output()), &report))
	byRuntime := map[string]windowError{}
	for _, check := range report.Checks {
		if check.Timing != nil {
			byRuntime[strings.Fields(check.Name)[0]] = *check.Timing
		}
	}
	return byRuntime
}

func timing(b *drive.Bench) {
	timings := doctorTimings(b, 400)
	loop := shellLoopError(b)
	plain("shell loop: window error, median", loop, "µs")
	for _, runtime := range slices.Sorted(maps.Keys(timings)) {
		t := timings[runtime]
		against(runtime+": window error, median", t.Median, "µs", "≤", 100)
		against(runtime+": window error, p99", t.P99, "µs", "≤", 500)
		against(runtime+": poll gap, p99", t.Gap, "µs", "≤", 1200)
		against(runtime+": error smaller than the shell loop's by", loop/t.Median, "×", "≥", 30)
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
