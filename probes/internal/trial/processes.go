//go:build linux

package trial

import (
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

const (
	maxProcesses  = 2_000
	guardInterval = 20 * time.Millisecond
)

// overLimit ends a trial that would harm the machine.
type overLimit string

func (o overLimit) Error() string { return string(o) }

// targetPIDs lists the target's processes, as they number themselves. It may
// be called from any thread.
func (r *run) targetPIDs() []int {
	return slices.DeleteFunc(r.procs.PIDs(), func(pid int) bool {
		return pid == 1 && r.init != nil || r.plan.Stop.PreStop+r.plan.Stop.Command != "" && r.isHook(r.procs.Status(pid).ID("NSsid"))
	})
}

func (r *run) isHook(session int) bool {
	_, is := r.hookSessions.Load(session)
	return is
}

func (r *run) describeTarget() *probes.Process { return r.procs.Describe(r.pid) }

// describeAll returns the target's processes that are alive.
func (r *run) describeAll() []probes.Process {
	var all []probes.Process
	for pids := r.targetPIDs(); len(pids) > 0; {
		for _, pid := range pids {
			if p := r.procs.Describe(pid); p != nil && r.procs.Alive(pid) {
				all = append(all, *p)
			}
		}
		// One that forks and exits in between must not pass for none.
		newest := pids[len(pids)-1]
		if pids = nil; len(all) == 0 {
			pids = slices.DeleteFunc(r.targetPIDs(), func(pid int) bool { return pid <= newest })
		}
	}
	return all
}

// groups lists the target's process groups, as the probe numbers them. It may
// be called from any thread.
func (r *run) groups() []int {
	namespace := r.procs.Link(1, "ns/pid")
	var groups []int
	for _, pid := range r.box.Proc.PIDs() {
		if namespace == "" || r.box.Proc.Link(pid, "ns/pid") != namespace {
			continue
		}
		// The init, like a hook, is in a session that the target did not begin.
		status := r.box.Proc.Status(pid)
		if session := status.InnerID("NSsid"); session != 0 && !r.isHook(session) && !slices.Contains(groups, status.ID("NSpgid")) {
			groups = append(groups, status.ID("NSpgid"))
		}
	}
	return groups
}

// guard ends the trial if the target forks without end. No resource limit
// does that for root, and a limit on the container would starve the probe too.
func (r *run) guard() {
	tick := time.NewTicker(guardInterval)
	defer tick.Stop()
	for {
		select {
		case <-r.over:
			return
		case <-tick.C:
		}
		if len(r.procs.PIDs()) > maxProcesses {
			r.abort(overLimit(fmt.Sprintf("the target had more than %d processes, and was killed", maxProcesses)))
			if r.init != nil {
				r.init.Signal(unix.SIGKILL)
			}
			r.target.Signal(unix.SIGKILL)
			return
		}
	}
}
