package main

import (
	"fmt"
	"log"
	"path/filepath"
	"strconv"

	"github.com/racewindow/racewindow/ci/internal/drive"
)

func disks(b *drive.Bench) {
	const rounds = 5
	packing := filepath.Join(folderWith(b, map[string]string{"s.yaml": "target: {command: gzip numbers, setup: seq 100000 > numbers}"}), "s.yaml")
	var cut, killed []float64
	for range rounds {
		cut = append(cut, b.Run("sweep", packing, "--as", "power-cut").Took.Seconds())
		killed = append(killed, b.Run("sweep", packing, "--signal", "KILL").Took.Seconds())
	}
	plain("a sweep of gzip under KILL", median(killed), "s")
	plain("under a power cut, with the replays of its finding", median(cut), "s")
	against("the one against the other", median(cut)/median(killed), "×", "≤", 3)

	for _, how := range []struct{ name, flags string }{{"appended", "oflag=append"}, {"overwritten", ""}} {
		fewTime, fewMemory := costOfWriting(b, how.name, how.flags, 10)
		manyTime, manyMemory := costOfWriting(b, how.name, how.flags, 100)
		against(how.name+": time, 100 MB against 10", manyTime/fewTime, "×", "≤", 12)
		against(how.name+": memory, 100 MB against 10", manyMemory/fewMemory, "×", "≤", 12)
	}
}

// costOfWriting returns the time of a power cut's trial, and the probe's memory, for a tool that writes to a file of the same size.
func costOfWriting(b *drive.Bench, name, flags string, megabytes int) (ms, memory float64) {
	const trials, blocksInOne = 6, 16
	scenario := fmt.Sprintf(`target:
  command: dd if=source of=data bs=62500 count=%d conv=notrunc status=none %s
  build: head -c %dMB /dev/urandom > source && yes | head -c %[3]dMB > data
stop: {as: power-cut, delay: 1m}
expect: {intact: [], check: "true"}`, megabytes*blocksInOne, flags, megabytes)
	args := []string{filepath.Join(folderWith(b, map[string]string{"s.yaml": scenario}), "s.yaml"), "--runtime", "local"}
	run := b.Watch(func(pid int) { memory = max(memory, peakOfChildren(pid)) }, "run", append(args, "-n", strconv.Itoa(trials))...)
	if run.ExitCode() != 0 {
		log.Panic(run.Headline)
	}
	ms = timeOfATrial(b, 5*trials, args...)
	plain(fmt.Sprintf("a trial with %d MB %s", megabytes, name), ms, "ms")
	plain("the probe's memory", memory, "MB")
	return ms, memory
}
