// Package wire is the protocol between the harness and the probe: one JSON
// document a line, in both directions.
//
// A request says what to do, and never what for. The probe knows no scenario,
// rule or stopper; it is given programs to launch, evidence to watch for and
// actions to take. Both ends are built from the same source, so nothing here is
// stored or promised, and any of it may change.
package wire

import (
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/secrets"
)

// Request asks for one thing: exactly one field besides ID is set.
type Request struct {
	ID int

	// Open prepares the workspace. It comes first, and once.
	Open *Workspace `json:",omitempty"`
	// Upload names the workspace's Dir, or the key of a mount with no source. Its content
	// follows the request's line, as a tar stream.
	Upload string `json:",omitempty"`
	// Build runs a script whose changes to the workspace's Dir last.
	Build *Build `json:",omitempty"`
	// Prepare runs the builds of a plan's services. Every later trial starts from what they leave.
	Prepare *Plan `json:",omitempty"`
	// Rehearse does all of a plan up to the launch, to find bad input once.
	Rehearse *Plan `json:",omitempty"`
	// Run runs one trial.
	Run *Plan `json:",omitempty"`
	// Idle is answered once the machine has room for another trial.
	Idle *Idle `json:",omitempty"`
	// Cancel is the ID of a request to abandon. It gets no reply of its own.
	Cancel int `json:",omitempty"`
}

// Idle asks for one free core or, with Wholly, for all.
type Idle struct{ Wholly bool }

// Reply answers the request with the same ID.
type Reply struct {
	ID int

	Host      *Host      `json:",omitempty"` // for Open
	Rehearsal *Rehearsal `json:",omitempty"` // for Rehearse
	Result    *Result    `json:",omitempty"` // for Run
	Error     *Refusal   `json:",omitempty"`
}

// Workspace is what all trials of one probe share.
type Workspace struct {
	Image  bool   // the probe's own root is the target's; else that starts empty
	Dir    string // where the target's files appear; empty for none
	Mounts []Mount
	User   string // name or uid, with an optional :group; empty keeps the probe's
	Groups []int
	Limits map[int]Limit // the caller's, by Linux's number for the resource
	// NoIOUring has it refused to all that the probe starts, as in a container of Docker 25 or later.
	NoIOUring bool `json:",omitempty"`
	// Secrets are taken out of any text before it is cut.
	Secrets secrets.Set

	Roots   []RootFS `json:",omitempty"`
	Volumes []Volume `json:",omitempty"`
	Hosts   string   `json:",omitempty"` // further lines for every /etc/hosts
}

// Limit is a resource limit.
type Limit struct{ Soft, Hard uint64 }

// Mount is a read-only folder or file of a trial.
type Mount struct {
	Source string // as the probe sees it; empty if the content is uploaded
	Link   string // set if Path is a symbolic link instead
	Path   string
	RootFS string `json:",omitempty"` // the one that it is for, if it is not for the workspace's own root
}

// Key tells it from the other mounts, and from the workspace's Dir.
func (m Mount) Key() string { return m.RootFS + m.Path }

// Host describes where the probe runs.
type Host struct {
	Kernel string
	Inodes []uint64 // of each mount's source, to tell whose files they are
}

// Build is a script to run once, with the network, before any trial.
type Build struct {
	Key    string // in the scenario
	Script string
	RootFS string `json:",omitempty"`
	Shell  Shell
}

// Rehearsal is what a trial of the plan would need.
type Rehearsal struct {
	NewFolders bool // evidence may appear in folders that do not exist at the launch
	// FixedFolders is set if the plan asks for movable folders, and cannot have them.
	FixedFolders bool
	// Seeded is set if some ids of the work are kept before the launch.
	Seeded bool
	// Documents is those in the folder of a lone target.
	Documents []Document `json:",omitempty"`
}

// Result is what one trial showed.
type Result struct {
	// Trial has no Params: only the harness knows what it was for.
	Trial probes.Trial
	// CPUShare is the time that the whole machine needs for the computing that the traced
	// programs did.
	CPUShare time.Duration `json:",omitempty"`
	// Interrupted is set if a call that the interceptor paused may have failed for that. What the
	// program did next may then be racewindow's doing.
	Interrupted bool `json:",omitempty"`
	// Disturbed is like that, for an interceptor that paused connections.
	Disturbed bool `json:",omitempty"`
	// ChildrenUnseen is set if the kernel did not tell how a child ended, which a tracer would know.
	ChildrenUnseen bool `json:",omitempty"`
	// Startups has, by program, what each [WatchStart] saw.
	Startups map[string]Startup `json:",omitempty"`
	// Answers is what the plan's inquiry found, if it got that far.
	Answers *Answers `json:",omitempty"`
	// Bodies has, by their places in the trial's list of changed files, those that are to be parsed.
	Bodies map[int]Body `json:",omitempty"`
	// Changes is what the life did to the files, if the plan searches.
	Changes Changes `json:",omitzero"`
}

// Refusal is a fault in what was asked for, as opposed to one of the target or
// of the connection.
type Refusal struct {
	Key     string // the scenario key at fault, if one is
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// Unwrap gives the refusal as the type that users of the Go API can name.
func (r *Refusal) Unwrap() error { return &probes.SetupError{Key: r.Key, Message: r.Message} }
