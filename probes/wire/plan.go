package wire

import (
	"strconv"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/evidence"
)

// Plan is all that the probe needs for one trial. It does, in this order:
//
//  1. start the Services, and run Setup;
//  2. launch each of the Programs, and wait until it is ready;
//  3. start the Clients;
//  4. take the Steps;
//  5. end whatever still runs, and then the Clients; look at the Files;
//  6. Restart a program, and stop it again;
//  7. look for Leftovers, read the Work that was kept, and run the Check.
//
// Package plan makes them.
type Plan struct {
	Network bool // more than loopback
	// MovableFolders is set if a verdict may rest on a folder being renamed in one step.
	MovableFolders bool              `json:",omitempty"`
	Secrets        map[string]string // values to replace by ${NAME} in all that is recorded
	Shell          Shell             // for services, scripts, hooks and client commands

	Services    []Service
	Setup       string
	Programs    []Program
	Watches     []Watch
	Clients     []Client
	Drain       Drain
	Steps       []Step
	Chaos       Chaos
	Files       *Files   `json:",omitempty"`
	Restart     *Restart `json:",omitempty"`
	Work        *Work    `json:",omitempty"`
	Leftovers   []string // globs
	Check       string
	CheckRootFS string `json:",omitempty"`

	Stack *Stack `json:",omitempty"`

	Inquiry *Inquiry `json:",omitempty"` // takes the place of 3, 4, 6 and 7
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

// Program is a program under test. It has a PID namespace, streams and a
// tracer of its own, anew in each of its lives.
type Program struct {
	Name    string // empty for a scenario's lone target
	Command []string
	Shell   Shell
	TTY     bool
	PID1    bool

	// A program is ready at its exec if ReadyAtExec is set; else when its watch
	// named "ready" first fires or, with none, when it first goes idle.
	ReadyAtExec  bool
	ReadyTimeout time.Duration

	Trace Trace

	Member *Member `json:",omitempty"` // set in a stack
}

// Trace says what a program is traced for. The probe picks the lightest
// tracing that serves, which for the zero Trace is usually none.
type Trace struct {
	// Folders holds whoever makes a folder, even if all watched ones exist at launch.
	Folders bool `json:",omitempty"`
	// NoInterceptor has that done by ptrace, and leaves ports to the poll alone.
	NoInterceptor bool `json:",omitempty"`
	// Untagged has its connections go unheld, though it shares an address with another program.
	Untagged bool `json:",omitempty"`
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
	// Aim is the point at which to act.
	Aim *probes.Aim `json:",omitempty"`
	// AfterHook has the running phase begin at the Point step, and not at ready.
	AfterHook bool `json:",omitempty"`
}

// LongestWitnessWait is how much longer than its hold a thread can be kept at a line, for a Go
// program to take the signal.
const LongestWitnessWait = 100 * time.Millisecond

// Watch is one piece of evidence, and the name under which it is recorded.
type Watch struct {
	Name     probes.Name
	Program  string // whose output or execs are matched, and whose event it is; in a stack, empty for anyone's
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
}

// ServiceKey returns the key of one of a scenario's services.
func ServiceKey(i int) string { return "services." + strconv.Itoa(i) }
