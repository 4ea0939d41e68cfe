//go:build linux

// Package guard keeps the processes of a trial from taking the machine's memory, or forking
// without end.
//
// It polls. No resource limit bounds what a tree of processes has in memory, or how often root
// forks. A cgroup would, but the local runtime has none, and one would also be charged with the
// trial's files, which are in memory only here.
package guard

import (
	"fmt"
	"path"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/wire"
)

// MostProcesses is how many a PID namespace may have.
const MostProcesses = 2_000

const (
	interval      = 20 * time.Millisecond
	closeInterval = 5 * time.Millisecond // for a limit of its own, which may be passed only briefly
	// The machine is short of memory once what is left is less than this part of what has gone.
	leastLeft = 8
)

// Excess is a cause to abort a trial.
type Excess struct{ Problem string }

func (e *Excess) Error() string { return e.Problem }

// Guard watches the processes of one PID namespace.
type Guard struct {
	Title string // what a message calls them
	Proc  proc.FS
	PIDs  func() []int
	// Launcher is the probe's id in Proc, which is 0 if it is outside.
	Launcher int
	Memory   probes.Bytes // the scenario's limit
	Own      wire.Restrictions
	RootFS   *isolate.RootFS // or nil

	Kill  func()
	Abort func(error) // the trial
	// OverLimit is told, before any Kill, that they have gone over their own memory limit.
	OverLimit func(probes.OverLimit)

	available probes.Bytes // on the machine, at the first look
	nextExact time.Time

	nameless     probes.Bytes
	nextNameless time.Time
}

// Run returns once over is closed, or it has killed them.
func (g *Guard) Run(over <-chan struct{}) {
	every := interval
	if g.Own.Memory > 0 {
		every = closeInterval
	}
	tick := time.NewTicker(every)
	defer tick.Stop()
	for {
		select {
		case <-over:
			return
		case <-tick.C:
		}
		if g.mustKill() {
			g.Kill()
			return
		}
	}
}

func (g *Guard) mustKill() bool {
	all := g.PIDs()
	if len(all) > MostProcesses {
		return g.abort("%s had more than %d processes, and was killed", g.Title, MostProcesses)
	}
	pids, used := g.roughly(all)
	files := g.files(pids)
	most := max(g.Memory, g.Own.Memory)
	isOverOwn := func() bool { return g.Own.Memory > 0 && used.Private+files > g.Own.Memory }
	isOver := func() bool { return used.Private+max(used.Shared, files) > most } // a file may be mapped
	if isOver() || isOverOwn() {
		used = g.exactly(pids, used)
	}
	available := g.Proc.AvailableMemory()
	g.available = max(g.available, available)
	switch {
	case isOverOwn():
		limit := probes.OverLimit{Limit: g.Own.Memory, Spared: g.selfSizing(pids)}
		g.OverLimit(limit)
		g.Memory, g.Own.Memory = most, 0
		return limit.Spared == ""
	case isOver():
		return g.abort("%s used more than %v of memory, and was killed; if it needs that much, raise target.memory", g.Title, most)
	case available*leastLeft < g.available-available:
		return g.abort("%s was killed, as the machine was running out of memory: %v had gone since its launch", g.Title, g.available-available)
	case g.Own.Tasks > 0 && used.Threads > g.Own.Tasks:
		return g.abort("%s had more processes and threads than its pids_limit of %d, past which it could start none, and was killed",
			g.Title, g.Own.Tasks)
	}
	return false
}

func (g *Guard) abort(format string, args ...any) bool {
	g.Abort(&Excess{fmt.Sprintf(format, args...)})
	return true
}

// roughly leaves out the probe's own forks, an init or a hook before its exec, which have the probe's memory.
func (g *Guard) roughly(all []int) (counted []int, used proc.Usage) {
	for _, pid := range all {
		isFork := g.Proc.IsMereFork(pid) // first, as an exec may come between the two looks
		if status := g.Proc.Status(pid); !isFork || status.ID("PPid") != g.Launcher {
			counted, used = append(counted, pid), used.Plus(status.Usage())
		}
	}
	return counted, used
}

// files returns what lies in their files that are in memory anywhere. To find those with no name takes
// a look at each descriptor, so that is done for a small part of the time only.
func (g *Guard) files(pids []int) probes.Bytes {
	const rest = 100
	if began := time.Now(); began.After(g.nextNameless) {
		g.nameless = g.Proc.NamelessFiles(pids)
		g.nextNameless = time.Now().Add(rest * time.Since(began))
	}
	return g.nameless + g.RootFS.InMemory()
}

// exactly counts once what forked processes share. That is slow, and stalls them, so it is done
// for a small part of the time only. In between it counts no memory.
func (g *Guard) exactly(pids []int, rough proc.Usage) proc.Usage {
	const rest = 10
	if len(pids) == 1 {
		return rough
	}
	used := proc.Usage{Threads: rough.Threads}
	if began := time.Now(); began.After(g.nextExact) {
		for _, pid := range pids {
			used = used.Plus(g.Proc.Share(pid))
		}
		g.nextExact = time.Now().Add(rest * time.Since(began))
	}
	return used
}

// runtimes has, by their libraries, those that read their limit from a mounted cgroup, and size their
// heap by the whole machine if there is none.
var runtimes = map[string]string{"libjvm.so": "a JVM", "libcoreclr.so": ".NET"}

func (g *Guard) selfSizing(pids []int) string {
	for _, pid := range pids {
		for _, code := range g.Proc.Code(pid) {
			if name := runtimes[path.Base(code.Path)]; name != "" {
				return name
			}
		}
	}
	return ""
}
