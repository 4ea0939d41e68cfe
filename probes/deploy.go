package probes

import (
	"slices"
	"time"
)

// Deploy is what a trial does to its programs in place of a plain stop. Its beginning is an event of the same name.
type Deploy string

// The deploys.
const (
	Reload  Deploy = "reload"
	Rollout Deploy = "rollout"
	// Job is a Job of Kubernetes that is left to complete.
	Job Deploy = "job"
)

// Event returns the name of the event with which it begins.
func (d Deploy) Event() Name { return Name(d) }

// Reloaded is the evidence that a reload is done. It is named as its key is.
const Reloaded Name = "reload.until"

// Reloading is what became of a life's processes and listeners, from its first reload on.
type Reloading struct {
	Asked Process `json:"asked"` // its first process, just before
	// Processes is those that it had then, and the first few new ones that lasted.
	Processes []Generation `json:"processes"`
	// Closed is when each of the first few listeners was first missed.
	Closed []time.Duration `json:"listeners_closed_ns,omitempty"`
	// Successor is the process that took the first one's place, if one did.
	Successor *Process `json:"successor,omitempty"`
	// Changed is when it last gained a process or a listener, or lost a listener; 0 if it never did.
	Changed time.Duration `json:"changed_ns,omitempty"`
	Ended   time.Duration `json:"ended_ns"` // when it was no longer followed
	// Lingering is the old processes that had been replaced, and had not left within the grace.
	Lingering []Process `json:"lingering,omitempty"`
}

// Shows reports whether a listener was closed, an old process has ended, or a new one has stayed.
func (r *Reloading) Shows() bool {
	return len(r.Closed) > 0 || slices.ContainsFunc(r.Processes, func(g Generation) bool { return (g.Began == 0) != (g.Ended == 0) })
}

// Generation is the life of one process in a reload.
type Generation struct {
	PID     int           `json:"pid"`
	Name    string        `json:"name"`
	Command string        `json:"command"`
	Began   time.Duration `json:"began_ns,omitempty"` // 0 for an old one
	Ended   time.Duration `json:"ended_ns,omitempty"` // 0 if it had not
}

// Replica says which copy a program is, of one that a rollout replaces.
type Replica struct {
	Of       string `json:"of"`       // the name under which it is declared
	Workload string `json:"workload"` // that it is replaced with, as the containers of a pod are
	Number   int    `json:"number"`   // from 0, in the order in which they are replaced
	New      bool   `json:"new,omitempty"`
}

// Serving is the part that a replica had in a rollout.
type Serving struct {
	// Traffic is when new connections were led to it. To is 0 if that never ended. A program that
	// does not listen has none.
	Traffic Span `json:"traffic,omitzero"`
	// Withdrawn is when its stop began, if it did. Closed is when it was first seen to have no listener
	// any more, if it had one then.
	Withdrawn time.Duration `json:"withdrawn_ns,omitempty"`
	Closed    time.Duration `json:"closed_ns,omitempty"`
	// Waiting counts the connections at its signal that it had yet to accept or to read.
	Waiting int `json:"waiting,omitempty"`
	// Unready says why a new one never got ready.
	Unready string `json:"unready,omitempty"`
}

// IsWith reports whether two programs are of one copy of a workload, or both of none.
func (r *Replica) IsWith(other *Replica) bool {
	if r == nil || other == nil {
		return r == other
	}
	return r.Workload == other.Workload && r.Number == other.Number && r.New == other.New
}
