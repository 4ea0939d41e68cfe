package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"time"

	"github.com/racewindow/racewindow/ci/internal/drive"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
)

const (
	tracedRounds = 9
	// aimedFile is the file at whose opening an aimed trial is stopped.
	aimedFile = "finished"

	manyCalls = "for i in $(seq 5000); do [ -e /usr/$i ]; echo >&2; done 2>/dev/null"
	manyForks = "for i in $(seq 100); do /bin/true; done"
)

// traced times a sweep's trial on its way to a point at the end of a workload:
// one whose calls are all in the aimed process, and one whose are mostly in children.
func traced(b *drive.Bench) {
	besideStrace(b, "many calls", manyCalls, 0.5)
	besideStrace(b, "many forks", manyForks, 1)
}

func besideStrace(b *drive.Bench, name, work string, target float64) {
	dir := folderWith(b, map[string]string{"work.sh": work + "; : >" + aimedFile})
	saved := saveCase(dir, "sh", fmt.Sprintf("target: {command: sh work.sh, dir: %q}", dir))
	var ours, theirs []float64
	for range tracedRounds {
		ours = append(ours, timesTo(probes.Stopped, b.Run("replay", saved, "-n", "2", "--runtime", "local"))...)
		strace := exec.Command("strace", "-f", "-o", os.DevNull, "sh", "work.sh")
		strace.Dir = dir
		strace.Env = []string{"PATH=/usr/bin"}
		began := time.Now()
		drive.Check(strace.Run())
		theirs = append(theirs, words.Milliseconds(time.Since(began)))
	}
	plain(name+": under strace -f, median", median(theirs), "ms")
	against(name+": traced, against strace", median(ours)/median(theirs), "×", "≤", target)
}

// saveCase writes, beside a folder, a case that aims at a process's opening of aimedFile.
// It returns the case's path.
func saveCase(dir, process, scenario string) string {
	call := probes.Call{Process: process, Name: "openat", Detail: aimedFile, N: 1}
	point := probes.Point{Phase: probes.Running, Call: call, Edge: probes.Entry}
	saved := store.Case{
		Format:   probes.Format,
		Rule:     "orphans",
		Params:   probes.Params{Aim: &probes.Aim{Point: point, Wait: time.Minute}},
		Scenario: scenario,
	}
	path := dir + ".json"
	drive.Check(os.WriteFile(path, drive.Must(json.Marshal(saved)), 0o644))
	return path
}

// timesTo returns the time, in ms, from each trial's launch to an event. Every trial must
// have got as far as its signal, or one that missed its point would be timed as if aimed.
func timesTo(name probes.Name, run drive.Result) (times []float64) {
	run.Each(func(t *probes.Trial) {
		if _, signalled := t.First(probes.Stopped); !signalled {
			log.Panicf("a trial ended as %q, before its signal: %s", t.Ending, run.Headline)
		}
		event, _ := t.First(name)
		times = append(times, words.Milliseconds(event.At))
	})
	return times
}
