//go:build linux

package program

import "github.com/racewindow/racewindow/probes/internal/sandbox/proc"

// Activity returns what its threads are doing. Any goroutine may ask.
func (l *Life) Activity() proc.Activity {
	if l.Gone() { // its time stands still
		return proc.Activity{Busy: 1}
	}
	activity := l.processes.inner.Activity(l.processes.pids())
	if tracer := l.processes.tracer; tracer != nil {
		activity.Tracing = tracer.CPUTime()
	}
	return activity
}
