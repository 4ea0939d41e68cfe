// Package doctor finds out what works on this machine, by trying it.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/racewindow/racewindow/harness/internal/engine"
	"github.com/racewindow/racewindow/harness/internal/probebin"
	"github.com/racewindow/racewindow/harness/internal/scratch"
	"github.com/racewindow/racewindow/harness/internal/session"
	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// The timing errors, in µs, above which a machine is too noisy for short windows.
const goodMedian, goodP99 = 100, 500

// Report is all that was found.
type Report struct {
	Usable bool    `json:"usable"` // at least one runtime works
	Checks []Check `json:"checks"`
}

// Check is one thing tried.
type Check struct {
	Name   string  `json:"name"`
	OK     bool    `json:"ok"`
	Seen   string  `json:"seen"`
	Remedy string  `json:"remedy,omitempty"`
	Timing *Timing `json:"timing,omitempty"`
}

// Timing is the probe's error against a target that stamps the truth itself, in µs.
type Timing struct {
	Trials     int     `json:"trials"`
	Median     float64 `json:"median_us"`
	P99        float64 `json:"p99_us"`
	PollGapP99 float64 `json:"poll_gap_p99_us"`
}

func (r *Report) add(name, seen string, err error, remedy string) bool {
	c := Check{Name: name, OK: err == nil, Seen: seen}
	if err != nil {
		c.Seen, c.Remedy = err.Error(), remedy
	}
	r.Checks = append(r.Checks, c)
	return c.OK
}

// Examine tries both runtimes.
func Examine(ctx context.Context, trials int, log func(string)) Report {
	var r Report
	if e, err := engine.Connect(ctx); err != nil {
		r.add("docker engine", "", err, "Start Docker, pick its context or set DOCKER_HOST, or join the docker group. "+
			"On Linux, the local runtime needs no engine.")
	} else {
		r.add("docker engine", e.String(), e.Close(), "")
		r.examine(ctx, session.Docker, e.Arch, trials, log)
	}
	r.examine(ctx, session.Local, runtime.GOARCH, trials, log)
	return r
}

func (r *Report) examine(ctx context.Context, where, arch string, trials int, log func(string)) {
	group, remove, err := open(ctx, where, arch, log)
	defer remove()
	if !r.add(where+" namespaces", "trials can be isolated", err, "") {
		return
	}
	defer group.Close()
	r.Usable = true
	s := group.Sessions[0]
	if s.HostUnseen {
		r.add(where+" programs", "", errors.New("the engine cannot see this machine's programs"),
			"Give the target an image or a Dockerfile. On Linux, auto takes the local runtime for one that has neither.")
	}
	_, err = s.Run(ctx, s.Template.Diagnostic(plan.Diagnosis{}))
	r.add(where+" ptrace", "the target can be traced", err,
		"Timed runs work without it. For sweeps, lift the restriction or use the other runtime.")

	timing, err := measure(ctx, s, trials)
	seen := fmt.Sprintf("error: median %.0f µs, p99 %.0f µs; gap between polls: p99 %.0f µs (%s)",
		timing.Median, timing.P99, timing.PollGapP99, words.Count(trials, "trial"))
	if err == nil && (timing.Median > goodMedian || timing.P99 > goodP99) {
		err = errors.New(seen)
	}
	r.add(where+" timing", seen, err,
		"Free a core, or take windows as good only to this error. Order and counts do not depend on it.")
	r.Checks[len(r.Checks)-1].Timing = &timing
}

// open readies the probe's own stamp mode as the target, which runs in any root.
func open(ctx context.Context, where, arch string, log func(string)) (_ *session.Group, remove func(), err error) {
	remove = func() {}
	probe, err := probebin.Get(ctx, arch, func() { log("compiling the probe; this happens once") })
	if err != nil {
		return nil, remove, err
	}
	work, err := scratch.New()
	if err != nil {
		return nil, remove, err
	}
	remove = func() { _ = work.Remove() } // what is left goes with the next run
	if err := os.WriteFile(filepath.Join(work.Path, "probe"), probe, 0o755); err != nil {
		return nil, remove, err
	}
	scenario := &scenarios.Scenario{
		Target: scenarios.Target{Command: scenarios.Command{"./probe", "stamp"}, Dir: work.Path},
		Ready:  &scenarios.Evidence{Line: "^ready"}, Sentinel: &scenarios.Evidence{File: "sentinel"},
	}
	group, err := session.Open(ctx, session.Config{Scenario: scenario, Runtime: where, Sides: []store.Side{{}}, Static: true, Log: log})
	return group, remove, err
}

func measure(ctx context.Context, s *session.Session, trials int) (Timing, error) {
	var errs, gaps []float64
	for i := range trials {
		delay := 2*time.Millisecond + time.Duration(i%10)*100*time.Microsecond
		trial, err := s.Run(ctx, s.Template.Timed(probes.Params{Delay: delay}))
		if err != nil {
			return Timing{}, err
		}
		seen, ok := trial.First(probes.Sentinel)
		var truth time.Duration
		if !ok || len(trial.Main().Output) != 2 {
			return Timing{}, errors.New("the sentinel of a known target was not seen")
		}
		if _, err := fmt.Sscanf(trial.Main().Output[1].Text, "made %d", &truth); err != nil {
			return Timing{}, err
		}
		errs = append(errs, float64((trial.Epoch+seen.At-truth).Abs())/float64(time.Microsecond))
		for gap, n := range trial.Poll.Gaps {
			gaps = append(gaps, slices.Repeat([]float64{float64(gap)}, n)...)
		}
	}
	return Timing{trials, quantile(errs, 0.5), quantile(errs, 0.99), quantile(gaps, 0.99)}, nil
}

func quantile(values []float64, q float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return stat.Quantile(q, stat.Empirical, values, nil)
}
