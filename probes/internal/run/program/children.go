//go:build linux

package program

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/guard"
	"github.com/racewindow/racewindow/probes/internal/sandbox/mono"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/sandbox/spawn"
)

// Only a parent is told how its child ended, and it may tell nobody. Since Linux 6.15, whoever has a
// pidfd of the child can ask too, and the program is not slowed by that. So from the stop on, each
// process that is found gets one. A tracer, if there is one, knows as much on any kernel.

const (
	mostCasualties = 50
	// A new process is described again at so many looks, as it may not have had its exec yet.
	youngLooks = 20
	// A long stop is looked at less and less often.
	longestChildLook = 5 * time.Millisecond
)

// children is the processes of a life, but for its first. It is safe for concurrent use.
type children struct {
	processes *processes
	// firstAlive is the latest look that found the first process running, on the probe's clock.
	firstAlive atomic.Int64

	mu         sync.Mutex
	known      map[int]*child // by the ids that they know themselves by; nil until the stop
	ended      []*child       // only those that may be casualties
	over       bool
	withoutEnd bool // the kernel did not say how one ended
}

type child struct {
	probes.Casualty
	pidfd     int  // -1 if there is none
	looks     int  // that have described it
	isEarlier bool // it had ended before the stop
	isNew     bool // it began after the signal
	hasStatus bool
}

// WatchChildren follows its other processes from now on. It comes before each step of a stop up to
// the signal, so those that are found later are new.
func (l *Life) WatchChildren() {
	c := l.children
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.over {
		return
	}
	isFirstLook := c.known == nil
	if isFirstLook {
		c.known = map[int]*child{}
		go c.follow()
	}
	c.look()
	for pid, found := range c.known {
		found.isNew, found.Late = false, false
		found.isEarlier = found.isEarlier || isFirstLook && !c.processes.inner.Alive(pid)
	}
}

func (c *children) follow() {
	const share = 1000 // of the time so far
	began := mono.Now()
	for over := false; !over; {
		now := mono.Now()
		mono.SleepUntil(now + min(max(lookInterval, (now-began)/share), longestChildLook))
		c.mu.Lock()
		if over = c.over; !over {
			c.look()
		}
		c.mu.Unlock()
	}
}

func (c *children) look() {
	if now := mono.Now(); c.processes.first != nil && !c.processes.main().Ended() {
		c.firstAlive.Store(int64(now))
	}
	pids := slices.DeleteFunc(c.processes.pids(), func(pid int) bool { return pid == c.processes.main().innerPID })
	for pid := range c.known {
		if _, isThere := slices.BinarySearch(pids, pid); !isThere {
			c.forget(pid)
		}
	}
	for _, pid := range pids {
		if c.known[pid] == nil {
			c.known[pid] = &child{isNew: true, pidfd: c.processes.inner.OpenPidfd(pid), Casualty: probes.Casualty{Process: probes.Process{PID: pid}}}
		}
		c.describe(c.known[pid])
	}
}

// describe keeps a handler that a process once had, as many are taken off during the stop.
func (c *children) describe(found *child) {
	if found.looks++; found.looks > youngLooks {
		return
	}
	inner := c.processes.inner
	wasAsleep := inner.IsAsleep(found.PID)
	now := inner.Describe(found.PID)
	if now == nil || now.Command == "" && found.Name != "" { // it is ending
		return
	}
	if inner.IsFreshFork(found.PID) { // which has its parent's for a moment
		now.Handled = 0
	} else {
		now.Late = found.Late || found.isNew && now.Parent == c.processes.main().innerPID
	}
	if !wasAsleep || !inner.IsAsleep(found.PID) { // any program blocks signals for a moment, as around a fork
		now.Blocked = 0
	}
	if now.Command == found.Command {
		now.Handled |= found.Handled
		now.Blocked |= found.Blocked
	}
	found.Process = *now
}

// noteExit records the end of the first process. The looks of a stop tell if that was seen late.
func (l *Life) noteExit(status probes.Status) {
	place := l.events.Mark()
	if alive := l.children.firstAlive.Load(); alive != 0 {
		place = place.Since(time.Duration(alive) - l.events.Epoch())
	}
	l.events.NoteAt(probes.Exited, status.String(), place)
}

// withHandlers gives some processes the handlers that they have been seen to have, in place of those of one look.
func (c *children) withHandlers(processes []probes.Process) []probes.Process {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known == nil || len(processes) == 0 {
		return processes
	}
	c.look()
	for i, p := range processes {
		if found := c.known[p.PID]; found != nil {
			processes[i].Handled, processes[i].Blocked, processes[i].Late = found.Handled, found.Blocked, found.Late
		}
	}
	return processes
}

// forget takes in the end of a process that has been reaped.
func (c *children) forget(pid int) {
	found := c.known[pid]
	delete(c.known, pid)
	if found.pidfd >= 0 {
		info := unix.PidfdInfo{Mask: unix.PIDFD_INFO_EXIT}
		found.hasStatus = unix.IoctlPidfdInfo(found.pidfd, &info) == nil && info.Mask&unix.PIDFD_INFO_EXIT != 0
		found.Status = spawn.StatusOf(unix.WaitStatus(info.Exit_code))
		_ = unix.Close(found.pidfd)
	}
	if found.isEarlier {
		return
	}
	c.withoutEnd = c.withoutEnd || !found.hasStatus && !proc.TellsExits()
	found.CutOff = c.processes.init == nil && c.processes.gone()
	if (!found.hasStatus || found.isCasualty()) && len(c.ended) < guard.MostProcesses {
		c.ended = append(c.ended, found)
	}
}

func (c *child) isCasualty() bool {
	return c.Status.Code != 0 || c.Status.Signal.IsFault() || c.Status.Signal == probes.Kill
}

// end is called once no process of the life is left, and before its /proc is closed.
func (c *children) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.over = true
	for _, pid := range slices.Sorted(maps.Keys(c.known)) {
		c.forget(pid)
	}
}

// report takes the ends that a tracer has seen, if there was one.
func (c *children) report(record *probes.End, traced []probes.Casualty) {
	all := c.ended
	for _, seen := range traced {
		if i := slices.IndexFunc(all, func(found *child) bool { return found.PID == seen.PID }); i >= 0 {
			all[i].Status = seen.Status
		} else {
			all = append(all, &child{Casualty: seen})
		}
	}
	// A signal says more than a status, of which a script may have many.
	slices.SortStableFunc(all, func(a, b *child) int { return min(a.Status.Code, 1) - min(b.Status.Code, 1) })
	for _, found := range all {
		isOurs := found.Status.Signal == probes.Kill && (record.Reason == probes.LeftRunning || record.Reason == probes.QuitInDeploy)
		if found.isCasualty() && !isOurs && len(record.Casualties) < mostCasualties {
			found.CutOff = found.CutOff && found.Status.Signal == probes.Kill
			record.Casualties = append(record.Casualties, found.Casualty)
		}
	}
}
