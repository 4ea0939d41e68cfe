package probes

import (
	"time"

	"github.com/racewindow/racewindow/internal/glob"
)

// This file holds names that were released and that racewindow itself no longer
// uses. They keep working, through package client, and gain nothing new.

// Kind is a kind of evidence.
//
// Deprecated: Describe a trial in a scenario, and run it with package harness.
type Kind string

// The kinds of evidence.
//
// Deprecated: Describe a trial in a scenario, and run it with package harness.
const (
	File    Kind = "file"
	Changed Kind = "changed"
	Gone    Kind = "gone"
	Line    Kind = "line"
	Exec    Kind = "exec"
	TCP     Kind = "tcp"
	Closed  Kind = "closed"
	HTTP    Kind = "http"
)

// Watch is one piece of evidence and the name under which it is recorded.
//
// Deprecated: Describe a trial in a scenario, and run it with package harness.
type Watch struct {
	Name    Name
	Kind    Kind
	Path    string // a glob; for Line, empty means the target's output
	Regexp  string
	Address string // a URL, or host:port
	Status  int
}

// The purposes that only package client knows.
//
// Deprecated: Describe a trial in a scenario, and run it with package harness.
const (
	Rehearse Purpose = "rehearse" // everything up to the launch, to find bad input once
	Build    Purpose = "build"    // run Plan.Setup so that its changes to the target's folder last
)

// Workspace is what all trials of one probe share.
//
// Deprecated: Describe a trial in a scenario, and run it with package harness.
type Workspace struct {
	Image  bool   // the probe's own root is the target's; else that starts empty
	Dir    string // where the target's files appear; empty for none
	Mounts []Mount
	User   string // name or uid, with an optional :group; empty keeps the probe's
	Groups []int
}

// Mount is a read-only folder or file of a trial.
//
// Deprecated: Describe a trial in a scenario, and run it with package harness.
type Mount struct {
	Source string // as the probe sees it; empty if the content is uploaded
	Link   string // set if Path is a symbolic link instead
	Path   string
}

// Plan is all that the probe needs for one trial.
//
// Deprecated: Describe a trial in a scenario, and run it with package harness.
type Plan struct {
	Shot
	Command []string
	Cwd     string
	Env     []string
	Secrets map[string]string // values to replace by ${NAME} in all that is recorded
	TTY     bool
	Network bool

	Services     []Service
	Setup        string
	Watches      []Watch // without one named Ready, the target is ready when idle
	ReadyAtExec  bool
	ReadyTimeout time.Duration
	Load         Load
	Stop         Stop
	Chaos        Chaos
	Leftovers    []string
	Check        string

	HoldFolders bool // trace folders even if all watched ones exist at launch
	FollowForks bool // record which process wrote each start marker, and its fork
}

// Service is a program that the target depends on.
//
// Deprecated: Describe a trial in a scenario, and run it with package harness.
type Service struct {
	Command []string
	Ready   *Watch
}

// Load is what keeps the target busy from ready on.
//
// Deprecated: Describe a trial in a scenario, and run it with package harness.
type Load struct {
	Command     []string
	URL         string
	Concurrency int
}

// Stop is how the target is asked, and then made, to end.
//
// Deprecated: Describe a trial in a scenario, and run it with package harness.
type Stop struct {
	Signal  Signal `json:",omitempty"`
	File    string
	Command string
	To      Scope
	PID1    bool
	PreStop string
	Then    []FollowUp
	Grace   time.Duration // counts from the start of PreStop
	Least   time.Duration // the grace that is left however long PreStop took
	Settle  time.Duration
}

// FollowUp is a signal that a stopper sends after its first.
//
// Deprecated: Describe a trial in a scenario, and run it with package harness.
type FollowUp struct {
	After  time.Duration
	Signal Signal
}

// Chaos is the disturbance under which the target runs.
//
// Deprecated: Describe a trial in a scenario, and run it with package harness.
type Chaos struct {
	Neighbours         int
	CPUs               int
	PauseMin, PauseMax time.Duration
}

// Glob is an absolute path pattern that can be matched one folder at a time.
// {id} matches one or more characters of a name and captures them.
//
// Deprecated: Put the pattern in a scenario. An [Event] has what {id} captured.
type Glob struct{ glob glob.Glob }

// ParseGlob anchors pattern at the folder base, which is taken literally.
//
// Deprecated: See [Glob].
func ParseGlob(base, pattern string) (Glob, error) {
	parsed, err := glob.Parse(base, pattern)
	return Glob{parsed}, err
}

func (g Glob) String() string { return g.glob.String() }

// Match reports whether the absolute path p matches, and what {id} captured.
func (g Glob) Match(p string) (id string, ok bool) { return g.glob.Match(p) }

// Below tells which entries of the folder dir can match or lead to a match:
// those in literals or, if wild, any. With neither, dir is of no interest.
func (g Glob) Below(dir string) (literals []string, wild bool) { return g.glob.Below(dir) }

// Folder returns the one folder that holds every match; ok is false if the
// pattern can match in several.
func (g Glob) Folder() (dir string, ok bool) { return g.glob.Folder() }
