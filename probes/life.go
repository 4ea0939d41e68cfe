package probes

import (
	"time"
)

// Program is one program under test. That of a lone target has no name.
type Program struct {
	Name  string `json:"name,omitempty"`
	Lives []Life `json:"lives"`
}

// Life is one launch of a program, up to the end of its last process. Its events are among the
// trial's, with its program's name and its own place among that one's lives.
type Life struct {
	Launched time.Duration `json:"launched_ns,omitempty"`
	// Relaunches counts the times that it failed while the others started, and was launched again.
	Relaunches int `json:"relaunches,omitempty"`
	// Recovery is set in a life after a restart, unless another's failure cut the wait for it short.
	Recovery *Recovery `json:"recovery,omitempty"`

	Reloading *Reloading `json:"reloading,omitempty"`
	Serving   Serving    `json:"serving,omitzero"`

	Output  []OutputLine `json:"output,omitempty"` // its first and last lines
	Omitted int          `json:"omitted_lines,omitempty"`
	Paused  []Span       `json:"paused,omitempty"` // when the probe itself kept it, or a thread of it, from running
	// Sockets is the Unix sockets that it listened on, and that another program could reach.
	// What goes over them is not seen.
	Sockets []string `json:"unix_sockets,omitempty"`

	// HookEnded is when its last hook did. HookFault says how one failed, if one did. A lone
	// target's hook is among the trial's helpers instead.
	HookEnded time.Duration `json:"hook_ended_ns,omitempty"`
	HookFault string        `json:"hook_fault,omitempty"`
	AtSignal  *Process      `json:"at_signal,omitempty"` // its first process, just before the signal
	// Deadline is when its grace was to end, if it was signalled.
	Deadline time.Duration `json:"deadline_ns,omitempty"`

	End   `json:"end,omitzero"`
	Trace Trace `json:"trace,omitzero"`
}

// End is how a life ended.
type End struct {
	Reason EndReason `json:"reason,omitempty"`
	Exit   *Status   `json:"exit,omitempty"` // nil if the trial's own end killed it

	AtKill *Process `json:"at_kill,omitempty"` // set if it had to be killed
	// GivenUp is set if that was before its grace had ended, as the kernel had thrown its signal away.
	GivenUp bool `json:"given_up,omitempty"`
	// Hang is where it stood then, unless the scenario allows a KILL.
	Hang *Hang `json:"hang,omitempty"`

	OverLimit *OverLimit `json:"over_memory_limit,omitempty"`

	// Only the first few orphans are listed, and all are counted.
	Orphans     []Process `json:"orphans,omitempty"`
	OrphanCount int       `json:"orphan_count,omitempty"`

	Panic string `json:"panic,omitempty"` // the first line of output that began one
	// PanicTrace is that line and the first that followed it.
	PanicTrace []string `json:"panic_trace,omitempty"`
	// Uncaught is the first few and the last faults that a runtime reported, before the stop or in it.
	Uncaught   []Uncaught `json:"uncaught,omitempty"`
	Casualties []Casualty `json:"casualties,omitempty"` // the first few
	// StderrUnseen is set if it had sent its stderr where a panic could not be read.
	StderrUnseen bool `json:"stderr_unseen,omitempty"`
}

// EndReason is why a life ended.
type EndReason string

// The reasons.
const (
	ByStopper     EndReason = ""
	RanToEnd      EndReason = "finished" // it had done its job
	QuitUnasked   EndReason = "quit"     // it ended before its own signal
	FrozenByChaos EndReason = "frozen"
	KilledByChaos EndReason = "killed"
	QuitInDeploy  EndReason = "quit-in-deploy" // it should have run on
	LeftRunning   EndReason = "running"        // only the trial's end killed it
	NeverFinished EndReason = "never-finished" // it lay idle, and so kept its Job from completing
)

// Recovery is how the wait for a life after a restart came out. The life's events tell how far
// it had come.
type Recovery struct {
	Outcome RecoveryOutcome `json:"outcome"`
	Decided time.Duration   `json:"decided_ns"` // when the wait ended
	// Problem says why one of several programs did not get ready.
	Problem string `json:"problem,omitempty"`
	// Leftover is what the life before left at the path of the evidence that this one then
	// failed to show. LeftoverFolder is set if that is a folder, which cannot be written anew.
	Leftover       string `json:"leftover,omitempty"`
	LeftoverFolder bool   `json:"leftover_folder,omitempty"`
	// Behind is set if it was still making up for missing ids when its time ran out.
	Behind bool `json:"behind,omitempty"`
	// Overdue is set if any were missing then.
	Overdue bool `json:"overdue,omitempty"`
	// Watched is for how long it ran once all were ready, if there was nothing to wait for.
	Watched time.Duration `json:"watched_ns,omitempty"`
	// Unserved is set if it was stuck for that.
	Unserved *Unserved `json:"unserved,omitempty"`
}

// Unserved is a client that was served before the stop and not after the restart, with what became
// of its last request.
type Unserved struct {
	Key     string `json:"key"`
	Program string `json:"program,omitempty"`
	Fate    Fate   `json:"fate,omitzero"`
	// Failure is set in its place for a command, and is how that ended.
	Failure *Status `json:"failure,omitempty"`
}

// RecoveryOutcome is a way for that wait to end.
type RecoveryOutcome string

// The outcomes.
const (
	Recovered RecoveryOutcome = "recovered" // it did all that was waited for
	Quit      RecoveryOutcome = "quit"      // it ended with nobody asking
	Stuck     RecoveryOutcome = "stuck"     // the time ran out
)
