package rules

import (
	"slices"

	"github.com/racewindow/racewindow/scenarios"
)

// Harm is what a broken rule means to a user.
type Harm struct {
	Rule scenarios.Rule
	// Fate says what happened. With a Noun, it says what became of the things that the rule counts.
	Noun, Fate string
	// IfNone says what happened if the rule was broken with nothing to count.
	IfNone string
	// IfDeployed, if set, says what became of the requests that it counts in a reload or a rollout.
	IfDeployed string
	// OfAccepted is set if those things are some of the accepted ids.
	OfAccepted bool
	// Cure is the usual one, for a violation that has none of its own.
	Cure string
	// ExplainedBy has the diagnoses that can name its cause, the most telling first.
	ExplainedBy []string
	Role        Role
}

// Role says whether a violation can be the mere result of another in the same trial.
type Role int

// The roles. A violation follows from one whose role comes earlier, unless either has none.
const (
	NoRole  Role = iota
	Upsets       // the programs were stopped in the wrong order
	Breaks       // a program hung, crashed or lost a process
	Suffers      // work or clients came to harm
)

const (
	finishWork  = "On the signal, take no new work, finish what is under way or put it back, and only then exit."
	closeIntake = "Stop dispatch first of all in the handler, and check for that under the same lock that starts a worker."
)

var slowSignal = []string{"not-forwarded", "no-handler", "trap-deferred"}

// Harms has one for each rule, the worst first.
var Harms = []Harm{
	{
		Rule: lost.name, Noun: "accepted id", Fate: "lost", OfAccepted: true, Role: Suffers,
		Cure: "Acknowledge work only once it is stored, and remove it from its queue only once it is done.",
	},
	{
		Rule: intact.name, Fate: "a file was torn",
		Cure: "Write a new file in the same folder, fsync it, and rename it over the old one.",
	},
	{
		Rule: doubled.name, Noun: "id", Fate: "kept twice",
		Cure: "Record a job's result and its completion in one step, or make the job safe to repeat.",
	},
	{
		Rule: recovers.name, Fate: "the restart failed",
		Cure: "At the start, clear away what a dead process has left, such as its socket or pid file. Prefer flock, which the kernel releases.",
	},
	{Rule: reloads.name, Fate: "the reload failed", Role: Breaks, Cure: "Handle the reload's signal, and go on serving."},
	{Rule: rollsOut.name, Fate: "the rollout did not finish", Role: Breaks, Cure: "Go by what the new replica wrote."},
	{Rule: check.name, Fate: "the check failed", Role: Suffers, Cure: "Go by what the check printed."},
	{Rule: unfinished.name, Noun: "job", Fate: "left unfinished", Role: Suffers, Cure: finishWork},
	{
		Rule: droppedRequests.name, Noun: "request", Fate: "dropped", Role: Suffers, ExplainedBy: []string{"queued-connection-reset"},
		Cure: "On the signal, stop accepting, and exit only once the server's own shutdown has answered the requests under way.",
	},
	{
		Rule: cutStreams.name, Noun: "stream", Fate: "cut", Role: Suffers,
		Cure: "On the signal, end each stream in its protocol's way: finish the response, send a close frame, or return a status.",
	},
	{
		Rule: keepsServing.name, Fate: "serving ended too soon", IfDeployed: "failed", Role: Suffers,
		ExplainedBy: []string{"closed-before-unready", "queued-connection-reset"},
		Cure:        "Go on serving after the signal, for as long as traffic still comes.",
	},
	{
		Rule: endedStreams.name, Noun: "stream", Fate: "ended", Role: Suffers,
		Cure: "Leave the streams that are open with the old configuration until their clients end them, or pass them on to the new.",
	},
	{
		Rule: downtime.name, Fate: "the service was down for too long", Role: Suffers,
		Cure: "Start the new version before the old one stops, or shorten the stop and the start.",
	},
	{Rule: completes.name, Fate: "the Job never completes", Cure: "Have each ordinary container of a Job end by itself."},
	{Rule: loadExit.name, Fate: "the load's command failed", Role: Suffers, Cure: finishWork},
	{
		Rule: crashes.name, Fate: "a process crashed", Role: Breaks,
		Cure: "Have all that uses a resource stop, and wait for that, before the resource is closed.",
	},
	{
		Rule: exitWithin.name, Fate: "the stop hung or took too long", Role: Breaks,
		ExplainedBy: slices.Concat(slowSignal, []string{
			"open-stream-blocks-exit", "busy-connection-blocks-exit", "idle-connection-blocks-exit",
		}),
		Cure: "Have the signal end what it waits for there, or give that wait a deadline.",
	},
	{
		Rule: stoppedInUse.name, Fate: "a program was used after its exit", Role: Upsets,
		Cure: "Have the program that uses the other stop first.",
	},
	{
		Rule: orphans.name, Fate: "a process was left behind", Role: Breaks, ExplainedBy: []string{"step-not-signalled", "not-forwarded"},
		Cure: "Pass the signal on to each child, and wait for it. Block the signal from a fork until the child is recorded.",
	},
	{Rule: exit.name, Fate: "the stop ended in failure", Cure: "Exit with 0 once the shutdown has gone well."},
	{Rule: duplicates.name, Noun: "job", Fate: "started twice", Cure: "Claim a job, in one step, before it is started."},
	{
		Rule: startsAfterSentinel.name, Noun: "job", Fate: "started after the sentinel", IfNone: "the sentinel never came",
		ExplainedBy: slowSignal, Cure: closeIntake,
	},
	{Rule: lateStarts.name, Noun: "job", Fate: "started after the signal", ExplainedBy: slowSignal, Cure: closeIntake},
	{Rule: lastStart.name, Fate: "workers went on starting", ExplainedBy: slowSignal, Cure: closeIntake},
	{Rule: starts.name, Fate: "too many workers started", Cure: closeIntake},
	{
		Rule: leftovers.name, Noun: "file", Fate: "left behind", Role: Suffers,
		Cure: "Install the handler that removes the file before the file is made, and let nothing cut that handler short.",
	},
	{Rule: order.name, Fate: "events came out of order", Cure: "Have the later step wait until the earlier has ended."},
	{Rule: within.name, Fate: "a step took too long", ExplainedBy: slowSignal, Cure: "Shorten what lies between the two events."},
	{
		Rule: window.name, Fate: "the sentinel came late or never", Role: Suffers, ExplainedBy: slowSignal,
		Cure: "Produce the sentinel first of all in the handler.",
	},
	{Rule: readyWithin.name, Fate: "the start took too long", Cure: "Put off what can wait until after it is ready."},
}

// HarmOf returns that of a rule, and its rank from the worst.
func HarmOf(name scenarios.Rule) (harm Harm, rank int) {
	rank = slices.IndexFunc(Harms, func(h Harm) bool { return h.Rule == name })
	return Harms[rank], rank
}
