package wire

import (
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// This file has the actions of reloads, rollouts and Jobs.

// MainPIDVariable names, in the environment of a reload's command, the process to reload. Systemd's is so named.
const MainPIDVariable = "MAINPID"

// Settle waits until a program that is ready has started all its workers, which would else pass for new
// ones: until it has so many Processes, if that is not 0, or has gained none for Quiet.
type Settle struct {
	Processes int `json:",omitempty"`
	Quiet     time.Duration
}

// Reload asks the program to reload, by Signal or by Command. From then on a successor may take the
// place of its first process.
type Reload struct {
	Signal  probes.Signal `json:",omitempty"`
	Command string        `json:",omitempty"` // run by sh, among the program's own processes
	// IsInterrupted is set if a further request is to come, for which the program's pid file is looked for.
	IsInterrupted bool `json:",omitempty"`
}

// Follow lets a reload run until it is done: until the watch named [probes.Reloaded] has fired, if there
// is one, the program has gained no process or listener for Watch, and what was replaced has left.
type Follow struct {
	Watch  time.Duration
	Within time.Duration // from the reload, after which only Watch is waited out
	// Begins is how long after the reload it is followed at least, for as long as nothing shows of it.
	Begins time.Duration `json:",omitempty"`
	// For, if set, ends it so long after the reload, or at the point of an aim that sends a second signal.
	For *time.Duration `json:",omitempty"`
}

// Route has new connections led to a new replica or, after Lag, no longer to an old one. The first
// phase that has one is the rollout.
type Route struct {
	Lag time.Duration `json:",omitempty"`
	// UntilGone has an old one keep its traffic until the life has ended.
	UntilGone bool `json:",omitempty"`
}

// Serve ends a rollout. It waits until each client has been served again, and then lets all run for Watch.
type Serve struct {
	Within, Watch time.Duration
}

// Complete waits for a container of a Job to end by itself.
type Complete struct {
	Within time.Duration
	// Once one of Others has ended, this one is given up when it has lain idle for Idle or, if it
	// listens on a port, for IdleIfListens.
	Others              []string
	Idle, IdleIfListens time.Duration
}

// Closing is the plain stop of what a deploy has left running. What it leaves out is killed.
type Closing struct {
	Actions Phase `json:",omitempty"`
	// IfOwed has them taken only if some work or the end of a reload is missing, which a stop may bring out.
	IfOwed bool `json:",omitempty"`
}

// Launches reports whether a program is launched at all.
func (p Plan) Launches(program string) bool {
	launches := func(a Action) bool { return a.Launch != nil && a.Program == program }
	return slices.ContainsFunc(slices.Concat(p.Start, slices.Concat(p.Loaded...)), launches)
}
