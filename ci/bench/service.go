package main

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"github.com/racewindow/racewindow/ci/internal/drive"
	"github.com/racewindow/racewindow/scenarios"
)

// lostCancel is a worker with large imports, whose wait_for loses a cancel that comes with its result before Python 3.12.
const lostCancel = `import argparse, asyncio, decimal, email.message, http.server, json, logging, signal, sqlite3, unittest

async def feed(jobs):
    while True:
        await asyncio.sleep(0.05)
        jobs.put_nowait(1)

async def work(jobs):
    while True:
        print(await asyncio.wait_for(jobs.get(), 60), flush=True)

async def main():
    jobs = asyncio.Queue()
    tasks = [asyncio.create_task(part(jobs)) for part in (work, feed)]
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, tasks[0].cancel)
    await asyncio.wait(tasks[:1])

asyncio.run(main())
`

// service sweeps a service under load, with and without its fault, and a Python worker, with no flag but the load.
func service(b *drive.Bench) {
	dir := folderWith(b, map[string]string{"worker.py": lostCancel})
	beside := &drive.Bench{Dir: folderWith(b, nil), Binary: b.Binary, Cwd: dir}
	sweepMeter := func(tags string) drive.Result {
		runIn("ci/bench/meter", "go", "build", "-tags", tags, "-o", filepath.Join(dir, "meter"), ".")
		return beside.Run("sweep", "--load", "http://localhost:8080/usage/{id}", "--set", "load.method=POST", "--", "./meter")
	}
	whole := sweepMeter("")
	fmt.Printf("%s; %d pairs; %d more steps with --points all\n", whole.Headline, whole.Points.Pairs, whole.Points.Spared)
	seconds := math.Inf(1)
	if whole.Verdict == scenarios.Held {
		seconds = whole.Took.Seconds()
	}
	against("a whole sweep that holds", seconds, "s", "≤", 60)

	broken := sweepMeter("broken")
	againstFirst("with its fault, the first finding", broken, "dropped_requests", 15)
	finding, _ := broken.FindingOf("dropped_requests")
	fmt.Println("it names the line:", strings.Contains(strings.Join(finding.Explanation, " "), "It panicked at batcher.go:"))
	against(fmt.Sprintf("replays that reproduce it, of %d", finding.Replays), float64(finding.Reproduced), "", "≥", 19)

	worker := beside.Run("sweep", "--grace", "1s", "--", "/usr/bin/python3", "worker.py")
	againstFirst("a Python worker with no ready, the first finding", worker, "exit_within", 10)
}

func againstFirst(what string, sweep drive.Result, rule scenarios.Rule, target float64) {
	seconds := math.Inf(1)
	if after, found := sweep.FirstFound(rule); found {
		seconds = after.Seconds()
	}
	against(what, seconds, "s", "≤", target)
}
