package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/racewindow/racewindow/ci/internal/drive"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// emptyProgram does as little as a target can, so that a whole trial is the harness's cost.
const emptyProgram = `#include <signal.h>
#include <unistd.h>
static void end(int number) { _exit(0); }
int main(void) { signal(SIGTERM, end); write(1, "up\n", 3); for (;;) pause(); }`

// emptyTarget makes a folder with that program among so many files, and returns its scenario.
func emptyTarget(b *drive.Bench, files int) string {
	dir := drive.Must(os.MkdirTemp(b.Dir, "target"))
	for i := range files {
		folder := filepath.Join(dir, strconv.Itoa(i/100))
		drive.Check(os.MkdirAll(folder, 0o755))
		drive.Check(os.WriteFile(filepath.Join(folder, strconv.Itoa(i)), []byte("data"), 0o644))
	}
	compile := exec.Command("cc", "-static", "-w", "-x", "c", "-o", filepath.Join(dir, "empty"), "-")
	compile.Stdin = strings.NewReader(emptyProgram)
	drive.Check(compile.Run())
	scenario := filepath.Join(dir, "s.yaml")
	drive.Check(os.WriteFile(scenario, []byte("target: {command: ./empty}\nready: {line: up}\nstop: {delay: 0}"), 0o644))
	return scenario
}

func cost(b *drive.Bench) {
	small := emptyTarget(b, 100)
	large := emptyTarget(b, 100_000)
	perContainer := containerPerTrial(filepath.Dir(small))
	plain("a new container for each trial, median", perContainer, "ms")
	for _, runtime := range runtimes {
		period := func(scenario string) float64 {
			return trialPeriod(b.Run("run", scenario, "-n", "1000", "--runtime", runtime))
		}
		few := period(small)
		against(runtime+": a whole trial with 100 files, median", few, "ms", "≤", 5)
		against(runtime+": a whole trial with 100,000 files, median", period(large), "ms", "≤", 5)
		against(runtime+": more trials a second than with a container each by", perContainer/few, "×", "≥", 50)
	}
}

// trialPeriod is the median time, in ms, from the launch of one trial to that of the next.
func trialPeriod(run drive.Result) float64 {
	var periods []float64
	var last time.Duration
	run.Each(func(t *probes.Trial) {
		periods = append(periods, words.Milliseconds(t.Epoch-last))
		last = t.Epoch
	})
	return median(periods[1:])
}

func containerPerTrial(dir string) float64 {
	ctx := context.Background()
	image := "racewindow-bench:" + strings.ToLower(rand.Text())
	drive.Check(exec.Command("sh", "-c", `tar -C "$0" -c empty | docker import - "$1"`, dir, image).Run())
	engine := drive.Must(client.New(client.FromEnv))
	defer func() { drive.Must(engine.ImageRemove(ctx, image, client.ImageRemoveOptions{})) }()
	var times []float64
	for range 20 {
		began := time.Now()
		id := drive.Must(engine.ContainerCreate(ctx, client.ContainerCreateOptions{Config: &container.Config{Image: image, Cmd: []string{"/empty"}}})).ID
		drive.Must(engine.ContainerStart(ctx, id, client.ContainerStartOptions{}))
		drive.Must(engine.ContainerStop(ctx, id, client.ContainerStopOptions{}))
		drive.Must(engine.ContainerRemove(ctx, id, client.ContainerRemoveOptions{}))
		times = append(times, words.Milliseconds(time.Since(began)))
	}
	return median(times)
}

func mainJob(*drive.Bench) {
	began := time.Now()
	drive.Check(exec.Command("make", "race-window").Run())
	against("make race-window, once built", time.Since(began).Seconds(), "s", "≤", 20)
}

func scale(b *drive.Bench) {
	scenario := emptyTarget(b, 100)
	measure := func(n int) (perTrial, harness, probe float64) {
		result := b.Watch(func(pid int) {
			harness = max(harness, peakMemory(strconv.Itoa(pid)))
			probe = max(probe, peakOfChildren(pid))
		}, "run", scenario, "-n", strconv.Itoa(n), "--runtime", "local")
		perTrial = words.Milliseconds(result.Took) / float64(n)
		fmt.Printf("%d trials: %.2f ms each, harness %.0f MB, probe %.0f MB\n", result.Trials, perTrial, harness, probe)
		return perTrial, harness, probe
	}
	fewTime, _, fewProbe := measure(10_000)
	manyTime, harness, manyProbe := measure(100_000)
	against("time a trial, 100,000 against 10,000", manyTime/fewTime, "×", "≤", 1.2)
	against("the probe's memory, 100,000 against 10,000", manyProbe/fewProbe, "×", "≤", 1.2)
	against("the harness's memory at 100,000", harness, "MB", "≤", 200)
}

func peakOfChildren(pid int) (megabytes float64) {
	for _, file := range drive.Must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))) {
		children, _ := os.ReadFile(file) // the thread may have ended
		for child := range strings.FieldsSeq(string(children)) {
			megabytes = max(megabytes, peakMemory(child))
		}
	}
	return megabytes
}

func peakMemory(pid string) (megabytes float64) {
	status, _ := os.ReadFile("/proc/" + pid + "/status") // the process may have ended
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &megabytes)
	return megabytes / 1000
}
