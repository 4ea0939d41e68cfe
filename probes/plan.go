package probes

import "time"

// Name says what an event means: one of the constants below, or the name of
// one of the scenario's own events.
type Name string

// The events that every scenario knows.
const (
	Ready    Name = "ready"
	Sentinel Name = "sentinel"
	Start    Name = "start"
	Done     Name = "done"
	PreStop  Name = "pre_stop"
	Stopped  Name = "signal" // the stop: a signal, a stop file or a stop command
	Again    Name = "again"  // any later signal but the final KILL
	Killed   Name = "kill"
	Exited   Name = "exit"
)

// Kind is a kind of evidence.
type Kind string

// The kinds of evidence.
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
type Watch struct {
	Name    Name
	Kind    Kind
	Path    string // a glob; for Line, empty means the target's output
	Regexp  string
	Address string // a URL, or host:port
	Status  int
}

// Scope is whom a signal goes to.
type Scope string

// The scopes of a signal.
const (
	ToProcess Scope = "process"
	ToGroup   Scope = "group"
	ToAll     Scope = "all"
)

// Tracing is how much of a trial ran under ptrace, which slows the target.
type Tracing string

// The levels of tracing, lightest first.
const (
	Untraced     Tracing = ""
	TraceFolders Tracing = "folders" // held while a new folder gets its watch
	TraceForks   Tracing = "forks"   // and forks, execs and markers are followed
	TraceCalls   Tracing = "calls"   // stopped at every system call
)

// Purpose is what a trial is for. Only [Measure] counts in statistics.
type Purpose string

// The purposes of a trial.
const (
	Measure  Purpose = ""
	Rehearse Purpose = "rehearse" // everything up to the launch, to find bad input once
	Build    Purpose = "build"    // run Plan.Setup so that its changes to the target's folder last
	Profile  Purpose = "profile"  // list the steps of Shot.Phase
	Replay   Purpose = "replay"
	Diagnose Purpose = "diagnose" // record the target's Activity
)

// Workspace is what all trials of one probe share.
type Workspace struct {
	Image  bool   // the probe's own root is the target's; else that starts empty
	Dir    string // where the target's files appear; empty for none
	Mounts []Mount
	User   string // name or uid, with an optional :group; empty keeps the probe's
	Groups []int
}

// Mount is a read-only folder or file of a trial.
type Mount struct {
	Source string // as the probe sees it; empty if the content is uploaded
	Link   string // set if Path is a symbolic link instead
	Path   string
}

// Plan is all that the probe needs for one trial.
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

// Shot is the part of a plan that differs from trial to trial.
type Shot struct {
	Index   int            `json:"index"`
	Side    string         `json:"side,omitempty"`
	Purpose Purpose        `json:"purpose,omitempty"`
	Seed    uint32         `json:"seed,omitempty"`
	Delay   time.Duration  `json:"delay_ns"`
	Again   *time.Duration `json:"again_ns,omitempty"`
	Phase   Phase          `json:"phase,omitempty"`
	Aim     *Aim           `json:"aim,omitempty"`
}

// Service is a program that the target depends on.
type Service struct {
	Command []string
	Ready   *Watch
}

// Load is what keeps the target busy from ready on.
type Load struct {
	Command     []string
	URL         string
	Concurrency int
}

// Stop is how the target is asked, and then made, to end.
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
type FollowUp struct {
	After  time.Duration
	Signal Signal
}

// Chaos is the disturbance under which the target runs.
type Chaos struct {
	Neighbours         int
	CPUs               int
	PauseMin, PauseMax time.Duration
}

// SetupError is a fault in what the user asked for, as opposed to one of the
// target or of the harness.
type SetupError struct {
	Key     string // the scenario key at fault, if one is
	Message string
}

func (e *SetupError) Error() string { return e.Message }
