package probes

import "time"

// Params is how one trial differs from the others of its run.
type Params struct {
	Index   int            `json:"index"`
	Side    string         `json:"side,omitempty"`
	Purpose Purpose        `json:"purpose,omitempty"`
	Seed    uint32         `json:"seed,omitempty"`
	Delay   time.Duration  `json:"delay_ns"`           // from ready to the stop
	Again   *time.Duration `json:"again_ns,omitempty"` // from there to a second signal
	Phase   Phase          `json:"phase,omitempty"`    // the phase that a profile lists
	Aim     *Aim           `json:"aim,omitempty"`
	Order   *Order         `json:"order,omitempty"` // in a timed trial of several programs
	// DiskState is as in an [Aim], for a timed trial. AtEnd has its power cut come at [OwnEnd].
	DiskState DiskState `json:"disk_state,omitempty"`
	AtEnd     bool      `json:"at_end,omitempty"`
	// FullAt, if not 0, takes the place of the delay: the disk fills at that one of the calls which need room.
	FullAt int `json:"full_at,omitempty"`
}

// Purpose is the label under which a trial is stored. The probe never sees it.
type Purpose string

// The purposes of a trial. Only Measure counts in statistics.
const (
	Measure  Purpose = ""
	Profile  Purpose = "profile"  // it lists the steps of Params.Phase
	Replay   Purpose = "replay"   // it repeats a finding's case
	Diagnose Purpose = "diagnose" // it records the target's Activity
	// OnPipe and OnTerminal come in pairs, to find out whether the target buffers its lines.
	OnPipe     Purpose = "on-pipe"
	OnTerminal Purpose = "on-terminal"
	// Inspect repeats the trial of its index, which has hung, to ask the program's runtime what it waits for.
	Inspect Purpose = "inspect"
	// Settled is stopped late, to find out whether the target ever handles the signal.
	Settled Purpose = "settled"
	// Watched is that in which programs with no ready were watched, to find out when they are up.
	Watched Purpose = "watched"
	// Stall repeats a finding's case with a shorter hold, to find out how long a one it takes.
	Stall Purpose = "stall"
	// Control is stopped at no point, to find out whether a finding needs one.
	Control Purpose = "control"
	// Undisturbed is left to end by itself or, if the target does not, is stopped plainly. It
	// shows how long the target takes, and what it leaves in its files.
	Undisturbed Purpose = "undisturbed"
)

// Order is the order that a trial gives to programs whose stopper leaves it open.
type Order struct {
	// First goes ahead of all that nothing orders against it. If it is empty, none does.
	First string `json:"first,omitempty"`
	// Those wait for its exit, but no longer than Within, and then for Linger.
	Within time.Duration `json:"within_ns,omitempty"`
	Linger time.Duration `json:"linger_ns,omitempty"`
}
