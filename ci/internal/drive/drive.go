// Package drive runs the built command for the benchmarks and the track record.
package drive

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

// Must ends the program on an error: a figure from a broken run is worth nothing.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Check is Must for a bare error.
func Check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// Bench is a scratch folder, and a built command.
type Bench struct {
	Dir    string
	Binary string
	Cwd    string // where the command runs; by default, here
	runs   int
}

// New makes a Bench for the command that `make build` left in bin. The caller removes its Dir.
func New() *Bench {
	return &Bench{Dir: Must(os.MkdirTemp("", "racewindow-bench-")), Binary: Must(filepath.Abs("bin/racewindow"))}
}

// Command returns racewindow with the system's own interpreters first on PATH.
func (b *Bench) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(b.Binary, args...)
	cmd.Dir = b.Cwd
	cmd.Env = append(os.Environ(), "PATH=/usr/bin:/usr/sbin:"+os.Getenv("PATH"))
	return cmd
}

// Result is a finished run.
type Result struct {
	*reports.Summary
	Dir    string
	Took   time.Duration
	stderr []byte
}

// Run runs a subcommand that saves a run.
func (b *Bench) Run(subcommand string, args ...string) Result {
	return b.Watch(func(int) {}, subcommand, args...)
}

// Watch is Run, and calls sample with the command's pid every 50 ms.
func (b *Bench) Watch(sample func(pid int), subcommand string, args ...string) Result {
	b.runs++
	r := Result{Summary: &reports.Summary{}, Dir: filepath.Join(b.Dir, "run-"+strconv.Itoa(b.runs))}
	cmd := b.Command(append([]string{subcommand, "--out", r.Dir, "--format", "json"}, args...)...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	began := time.Now()
	done := make(chan error)
	Check(cmd.Start())
	go func() { done <- cmd.Wait() }()
	var ended error
	for running, tick := true, time.Tick(50*time.Millisecond); running; {
		select {
		case ended = <-done: // its status is the verdict, which the summary has
			running = false
		case <-tick:
			sample(cmd.Process.Pid)
		}
	}
	r.Took = time.Since(began)
	r.stderr = stderr.Bytes()
	if err := json.Unmarshal(stdout.Bytes(), r.Summary); err != nil {
		log.Panicf("%v: %v: %s", cmd.Args, ended, r.stderr)
	}
	return r
}

// Each visits the run's trials.
func (r Result) Each(visit func(*probes.Trial)) {
	file := Must(os.Open(filepath.Join(r.Dir, "trials.jsonl")))
	defer file.Close()
	for trials := json.NewDecoder(bufio.NewReader(file)); trials.More(); {
		trial := &probes.Trial{}
		Check(trials.Decode(trial))
		visit(trial)
	}
}

// FirstFound returns how long a sweep had run when it first broke the rule, if it did.
func (r Result) FirstFound(rule scenarios.Rule) (after time.Duration, found bool) {
	match := regexp.MustCompile(`found after (\S+) s: ` + string(rule) + ` at`).FindSubmatch(r.stderr)
	if match == nil {
		return 0, false
	}
	return Must(time.ParseDuration(string(match[1]) + "s")), true
}

// FindingOf returns a sweep's first finding that breaks the rule, if it has one.
func (r Result) FindingOf(rule scenarios.Rule) (finding reports.Finding, found bool) {
	for _, f := range r.Findings {
		if f.Rule == rule {
			return f, true
		}
	}
	return reports.Finding{}, false
}

// Finding words when a sweep first broke the rule, and how well that replays.
func (r Result) Finding(rule scenarios.Rule) (first, replays string) {
	first, replays = "none", "–"
	if after, found := r.FirstFound(rule); found {
		first = fmt.Sprintf("%.1f s", after.Seconds())
	}
	if f, found := r.FindingOf(rule); found {
		replays = fmt.Sprintf("%d of %d", f.Reproduced, f.Replays)
	}
	return first, replays
}
