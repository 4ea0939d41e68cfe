//go:build linux

package program

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/helper"
)

// This file follows which processes and listeners come and go in a reload.

const (
	mostGenerations = 64 // that are recorded, and as many closed listeners
	// shortestGeneration is how long a new process must last to be recorded.
	shortestGeneration = 50 * time.Millisecond
)

// reload is what has been seen since the first request to reload.
type reload struct {
	probes.Reloading
	processes *processes
	at        time.Duration // of the latest request
	command   *helper.Helper

	running   map[int]*probes.Generation
	ended     []probes.Generation
	before    map[string]int // how many processes had each name
	left      map[string]int // and how many of those have ended
	arrivals  int            // how many more new processes count as a change
	brought   []int          // and those that did
	departed  time.Duration  // when an old one last ended
	ports     []int
	listeners map[string]int
}

func newReload(p *processes) *reload {
	r := &reload{
		processes: p, running: map[int]*probes.Generation{}, before: map[string]int{}, left: map[string]int{},
		ports: p.listeningPorts(),
	}
	for _, process := range p.describeAll() {
		r.running[process.PID] = &probes.Generation{PID: process.PID, Name: process.Name, Command: process.Command}
		r.before[process.Name]++
	}
	r.listeners = r.findListeners()
	return r
}

// ask begins a request's own count, which is bounded as a server may fork for each connection.
func (r *reload) ask(at time.Duration) { r.at, r.arrivals = at, 2*len(r.running)+2 }

// findListeners returns those on the ports that the program had.
func (r *reload) findListeners() map[string]int {
	if len(r.ports) == 0 {
		return nil
	}
	pids := r.processes.pids()
	for _, pid := range pids {
		if listeners := r.processes.inner.TCPListeners(pid); r.processes.inner.Alive(pid) {
			maps.DeleteFunc(listeners, func(_ string, port int) bool { return !slices.Contains(r.ports, port) })
			return listeners
		}
	}
	return nil
}

func (r *reload) look(now time.Duration) {
	inner := r.processes.inner
	pids := slices.DeleteFunc(r.processes.pids(), func(pid int) bool { return !inner.Alive(pid) })
	for pid, g := range r.running {
		if !slices.Contains(pids, pid) {
			r.noteEnd(g, now)
		}
	}
	for _, pid := range pids {
		g := r.running[pid]
		if g == nil {
			g = &probes.Generation{PID: pid, Began: now}
			r.running[pid] = g
			if r.arrivals--; r.arrivals >= 0 {
				r.Changed, r.brought = now, append(r.brought, pid)
			}
		}
		if name := inner.Name(pid); g.Began != 0 && name != "" { // it may have had its exec since
			g.Name, g.Command = name, cmp.Or(inner.Command(pid), g.Command)
		}
	}
	listeners := r.findListeners()
	for link := range r.listeners {
		if listeners[link] == 0 && len(r.Closed) < mostGenerations {
			r.Closed = append(r.Closed, now)
		}
	}
	if !maps.Equal(listeners, r.listeners) {
		r.listeners, r.Changed = listeners, now
	}
}

func (r *reload) noteEnd(g *probes.Generation, now time.Duration) {
	delete(r.running, g.PID)
	if g.Ended = now; g.Began == 0 {
		r.left[g.Name]++
		r.departed = now
	}
	if len(r.ended) < mostGenerations && (g.Began == 0 || now-g.Began >= shortestGeneration) {
		r.ended = append(r.ended, *g)
	}
}

// rival returns a new process that runs the program anew and listens, or 0. A worker is a mere fork.
func (r *reload) rival() int {
	for _, pid := range slices.Sorted(maps.Keys(r.running)) {
		g := r.running[pid]
		if g.Began != 0 && (g.Name == r.Asked.Name || g.Command == r.Asked.Command) && !r.processes.inner.IsMereFork(pid) && r.processes.listens(pid) {
			return pid
		}
	}
	return 0
}

// lingering returns the processes that have been replaced, and have not left: the first, once it has
// a successor, and of each name as many as are too many. One that is meant to stay, such as a master
// or a helper, has no new one in its place.
func (r *reload) lingering() (pids []int) {
	main := r.processes.main().innerPID
	if first := r.Asked.PID; r.running[first] != nil && main != first {
		pids = append(pids, first)
	}
	now := map[string]int{}
	for _, g := range r.running {
		now[g.Name]++
	}
	for _, pid := range slices.Backward(slices.Sorted(maps.Keys(r.running))) {
		g := r.running[pid]
		surplus := now[g.Name] - r.before[g.Name]
		workers := r.before[g.Name]
		if g.Name == r.Asked.Name {
			workers--
		}
		// A pool that only grows has replaced nobody.
		isReplaced := r.before[g.Name] > 0 && surplus > 0 && (r.left[g.Name] > 0 || surplus >= workers)
		if g.Began <= r.at && pid != main && pid != r.Asked.PID && isReplaced {
			pids = append(pids, pid)
			now[g.Name]--
		}
	}
	slices.Sort(pids)
	return pids
}

// awaitsHandOver reports whether the reload has brought a process that has replaced none so far. That may be a
// successor which is slow to start.
func (r *reload) awaitsHandOver() bool {
	if r.running[r.Asked.PID] == nil {
		return false
	}
	come := map[string]int{}
	for _, pid := range r.brought {
		if g := r.running[pid]; g != nil {
			if come[g.Name]++; come[g.Name] > r.left[g.Name] {
				return true
			}
		}
	}
	return false
}

// isPartial reports whether only some of the old workers of a name have gone, as between two steps of a phased restart.
func (r *reload) isPartial() bool {
	for pid, g := range r.running {
		if g.Began == 0 && pid != r.Asked.PID && r.left[g.Name] > 0 {
			return true
		}
	}
	return false
}

// record returns what has been seen up to now.
func (r *reload) record(now time.Duration) *probes.Reloading {
	record := r.Reloading
	record.Ended, record.Processes = now, slices.Clone(r.ended)
	for _, g := range r.running {
		record.Processes = append(record.Processes, *g)
	}
	slices.SortFunc(record.Processes, func(a, b probes.Generation) int { return a.PID - b.PID })
	record.Processes = record.Processes[:min(len(record.Processes), mostGenerations)]
	return &record
}
