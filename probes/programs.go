package probes

import "time"

// This file has what a trial of several programs records besides.

// Of returns the name that an event of one program has among several, as in "db.exit". Those
// are its ready, pre_stop, signal, again, kill and exit.
func (n Name) Of(program string) Name { return Name(program) + "." + n }

// Relaunched is the end of a program that failed while the others started, and was launched again.
const Relaunched Name = "relaunched"

// Order is how far a trial leans on what the stopper leaves open.
type Order struct {
	// First goes ahead of all that nothing orders against it. If it is empty, none does.
	First string `json:"first,omitempty"`
	// Those wait for its exit, but no longer than Within, and then for Linger.
	Within time.Duration `json:"within_ns,omitempty"`
	Linger time.Duration `json:"linger_ns,omitempty"`
}

// Course is how a program came to its end, if not by the stopper.
type Course string

// The other courses.
const (
	RanToEnd      Course = "finished" // it had done its job before the stop began
	QuitUnasked   Course = "quit"     // it ended during the stop, before its own signal
	FrozenByChaos Course = "frozen"
	KilledByChaos Course = "killed"
)

// Program is what became of one of several programs. Its fields are as those of a [Trial] with one.
type Program struct {
	Name   string `json:"name"`
	Course Course `json:"course,omitempty"`
	// Deadline is when its grace was to end, if it was signalled.
	Deadline time.Duration `json:"deadline_ns,omitempty"`
	// HookEnded is when its last hook did. HookFault says how one failed, if one did.
	HookEnded time.Duration `json:"hook_ended_ns,omitempty"`
	HookFault string        `json:"hook_fault,omitempty"`
	// Relaunches counts the times that it failed while the others started, and was launched again.
	Relaunches int `json:"relaunches,omitempty"`

	AtSignal     *Process  `json:"at_signal,omitempty"`
	AtKill       *Process  `json:"at_kill,omitempty"`
	Exit         *Status   `json:"exit,omitempty"`
	Orphans      []Process `json:"orphans,omitempty"`
	OrphanCount  int       `json:"orphan_count,omitempty"`
	Panic        string    `json:"panic,omitempty"`
	PanicTrace   []string  `json:"panic_trace,omitempty"`
	StderrUnseen bool      `json:"stderr_unseen,omitempty"`
	Hang         *Hang     `json:"hang,omitempty"`

	// Sockets is the Unix sockets that it listened on, and that another program could reach.
	// What goes over them is not seen.
	Sockets []string `json:"unix_sockets,omitempty"`
}

// Use is all that one program sent to one port of another, on connections that it had begun.
// Answers are no use of the one who asked.
type Use struct {
	From string `json:"from"` // empty if it is not known which program that was
	To   string `json:"to"`
	Port int    `json:"port"`
	UDP  bool   `json:"udp,omitempty"`

	// Count is of the attempts to connect, and of the packets with data.
	Count int           `json:"count"`
	First time.Duration `json:"first_ns"`
	Last  time.Duration `json:"last_ns"`

	// Late counts those that came after To had exited, and FirstLate is the first of them.
	Late      int      `json:"late,omitempty"`
	FirstLate *Contact `json:"first_late,omitempty"`
	// Rebuffed is when To, in its stop, first refused or reset a connection that From was still
	// there for. A write to a connection that was reset sends nothing, and so is not seen.
	Rebuffed *Contact `json:"rebuffed,omitempty"`
}

// Contact is one attempt to connect, or one packet.
type Contact struct {
	At      time.Duration `json:"at_ns"`
	Connect bool          `json:"connect,omitempty"`
}
