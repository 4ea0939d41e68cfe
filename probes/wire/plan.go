package wire

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/evidence"
)

// Plan is all that the probe needs for one trial. It does, in this order:
//
//  1. start the Services, and run Setup;
//  2. take the actions of Start;
//  3. start the Clients, and take those of Loaded;
//  4. end whatever still runs, and then the Clients; leave the Disk in its state, and look at the Files;
//  5. take the actions of Aftermath;
//  6. look for Leftovers, read the Work that was kept, and run the Check.
//
// If the Drain is of a deploy, then 4 begins with the end of the Clients, the Check and the Work, and
// the actions of Closing.
//
// Package plan makes them.
type Plan struct {
	Network bool // more than loopback
	Pod     bool `json:",omitempty"` // the programs share the [PodAddress]
	// MovableFolders is set if a verdict may rest on a folder being renamed in one step.
	MovableFolders bool         `json:",omitempty"`
	Shell          Shell        // for services, scripts and client commands
	Interception   Interception `json:",omitzero"`

	// Memory, if not 0, is how much each program may use in place of [DefaultMemory]; the helpers share as much.
	Memory probes.Bytes `json:",omitempty"`
	// Naming, if set, has calls named as they were when a case of format 1 was saved: with just
	// these values replaced, each by its reference.
	Naming map[string]string `json:",omitzero"`

	Services []Service
	Setup    string
	Programs []Program
	Focus    string `json:",omitempty"` // see [probes.Trial]
	Watches  []Watch
	Clients  []Client
	Drain    Drain
	Chaos    Chaos

	Deploy    probes.Deploy `json:",omitempty"`
	Start     Phase
	Loaded    []Phase
	Closing   Closing `json:",omitzero"`
	Aftermath []Phase `json:",omitempty"`

	Disk        *Disk      `json:",omitempty"`
	Files       *Files     `json:",omitempty"`
	Documents   []Document `json:",omitempty"` // are read if they are written, in a plan with no Files
	Work        *Work      `json:",omitempty"`
	Leftovers   []string   // globs
	Check       string
	CheckRootFS string `json:",omitempty"`
	CheckIn     string `json:",omitempty"` // the program within which it runs, as that is declared

	Inquiry *Inquiry `json:",omitempty"` // takes the place of all from 3 on
}

// Interception is how calls are paused until what they make is watched.
type Interception struct {
	// Folders pauses whoever makes a folder, even if all watched ones exist at the launch.
	Folders bool `json:",omitempty"`
	// ByPtrace has that done by the tracer, and leaves ports to the poll alone.
	ByPtrace bool `json:",omitempty"`
	// Children has the programs traced, to see how their children end.
	Children bool `json:",omitempty"`
	// Untagged pauses no connections, and so may leave open which of the programs that share an
	// address made one.
	Untagged bool `json:",omitempty"`
}

// Shell is the working folder and the environment of a command.
type Shell struct {
	Cwd string
	Env []string
}

// Service is a program that the others depend on. It is never signalled or counted.
type Service struct {
	Key     string // in the scenario, as in "services.0"
	Command []string
	Ready   *evidence.Spec
	Build   string   `json:",omitempty"` // a script, for [Request.Prepare]
	Env     []string `json:",omitempty"` // on top of the plan's
	RootFS  string   `json:",omitempty"` // empty for the target's files
	User    string   `json:",omitempty"` // as that of a [Workspace]; empty for the target's
}

// Program is a program under test. It has a PID namespace, streams and a tracer of its own, anew in
// each of its lives. What it leaves unset is the workspace's.
type Program struct {
	Name    string // empty for a lone target
	Command []string
	Shell   Shell
	Base    string `json:",omitempty"` // where the relative paths of its evidence and its stop file start
	TTY     bool   `json:",omitempty"`
	PID1    bool   `json:",omitempty"`
	// IsStep has the command run by a shell, as the script of a step in GitHub Actions is.
	IsStep bool `json:",omitempty"`

	RootFS string `json:",omitempty"`
	// Address is that of its own network, which those with the same one share. Without one, it
	// is on the trial's loopback.
	Address netip.Addr `json:",omitzero"`
	// Replica is set if a rollout replaces it, or by it. The others then find all its replicas at
	// Front, which is as Address.
	Replica  *probes.Replica `json:",omitempty"`
	Front    netip.Addr      `json:",omitzero"`
	Hostname string          `json:",omitempty"`
	Names    []string        `json:",omitempty"` // by which the others find it
	Ports    []PortMapping   `json:",omitempty"`
	User     string          `json:",omitempty"` // as that of a [Workspace]
	Groups   []string        `json:",omitempty"`
	// SharesFiles is set if another program can see some of its files.
	SharesFiles  bool         `json:",omitempty"`
	Restrictions Restrictions `json:",omitzero"`

	Setup string `json:",omitempty"`
	// The rest is as in a scenario's topology.
	Finishes  bool      `json:",omitempty"`
	MayFinish bool      `json:",omitempty"`
	Restarts  bool      `json:",omitempty"`
	Probes    []Handler `json:",omitempty"`
	PostStart []Handler `json:",omitempty"`
}

// IsLone reports whether it is a lone target. That has the sandbox's own /proc, and its failure to
// get ready or to stay up is a trial's result. The failure of one of several is bad input.
func (p Program) IsLone() bool { return p.Name == "" }

// IsNew reports whether a rollout launches it.
func (p Program) IsNew() bool { return p.Replica != nil && p.Replica.New }

// Declared returns the name that the scenario knows it by.
func (p Program) Declared() string {
	if p.Replica != nil {
		return p.Replica.Of
	}
	return p.Name
}

// Key returns what a message about it blames.
func (p Program) Key() string {
	if p.IsLone() {
		return "target.command"
	}
	return "programs." + p.Name
}

// Trace says what a life is traced for. The probe picks the lightest
// tracing that serves, which for the zero Trace is usually none.
type Trace struct {
	// Forks records which process wrote each start marker, and its fork.
	Forks bool `json:",omitempty"`
	// Activity records the files that it touches, and what becomes of its processes.
	Activity bool `json:",omitempty"`
	// Changes records by which calls it replaces the plan's Files.
	Changes bool `json:",omitempty"`
	// Profile lists the system calls of this phase, unless NoCalls is set, and its source
	// lines if Lines is.
	Profile probes.Phase `json:",omitempty"`
	NoCalls bool         `json:",omitempty"`
	Lines   bool         `json:",omitempty"`
	Callers bool         `json:",omitempty"` // and where in the source each call is made
	// EveryLine has it list also the lines of dependencies that can seldom matter, where that costs much.
	EveryLine bool `json:",omitempty"`
	// Agents puts one into each runtime that takes one, as in any sweep, to tell where it hangs.
	Agents bool `json:",omitempty"`
	// Aim is the point at which to act.
	Aim *probes.Aim `json:",omitempty"`
	// Signal is that of the stop, if it is sent there with no hold.
	Signal probes.Signal `json:",omitempty"`
	// AfterHook has the running phase begin at the Point action, and not at ready.
	AfterHook bool `json:",omitempty"`
}

// LongestWitnessWait is how much longer than its hold a thread can be kept at a line, for a Go
// program to take the signal, or for a JVM to begin its shutdown.
const LongestWitnessWait = 100 * time.Millisecond

// LongestHold returns how long the hold of an aim can last, once it has begun to count.
func LongestHold(aim probes.Aim) time.Duration {
	const slowdown, leeway = 5, 100 * time.Millisecond
	if aim.Pinned && aim.Hold > 0 {
		return slowdown*aim.Hold + leeway
	}
	return aim.Hold
}

// LongestPause returns for how long in all the tracer may keep threads still for an aim.
func LongestPause(aim probes.Aim) time.Duration {
	pause := LongestHold(aim) + 2*aim.Then.Wait
	if aim.LateExit {
		pause += LongestHold(aim)
	}
	if aim.IsLine() && aim.Hold > 0 {
		pause += LongestWitnessWait
	}
	return pause
}

// Watch is one piece of evidence, and the name under which it is recorded.
type Watch struct {
	Name     probes.Name
	Program  string // whose output or execs are matched, and whose event it is; of several, empty for anyone's
	Base     string `json:",omitempty"` // where a relative path starts, if not where the plan's do
	Evidence evidence.Spec
	// Renewed is set if a restart waits for it. A file that the life before has left then
	// counts once it is written anew.
	Renewed bool `json:",omitempty"`
}

// Chaos is the disturbance under which the programs run.
type Chaos struct {
	Neighbours int // busy processes
	CPUs       int // the cores that they and the programs are pinned to
	PauseMin   time.Duration
	PauseMax   time.Duration
	Seed       uint32 // for the moments of the pauses

	// These programs are frozen or killed just before the first signal.
	Freeze []string `json:",omitempty"`
	Kill   []string `json:",omitempty"`
}

// ServiceKey returns the key of one of a scenario's services.
func ServiceKey(i int) string { return "services." + strconv.Itoa(i) }

// RunsHelpers reports whether a service, or a command of the load, runs while the programs do.
func (p Plan) RunsHelpers() bool {
	runsCommand := func(c Client) bool { return c.Calls == nil }
	return len(p.Services) > 0 || slices.ContainsFunc(p.Clients, runsCommand)
}

// MemoryLimit returns [Plan.Memory], or its default.
func (p Plan) MemoryLimit() probes.Bytes { return cmp.Or(p.Memory, DefaultMemory) }
