package probes

import "time"

// Casualty is a process, other than the first of its life, that ended badly once the stop had begun:
// of a fault or of KILL, or with a status other than 0.
type Casualty struct {
	Process
	Status Status `json:"status"`
	// CutOff is set if it was still running when PID 1 ended, and was killed for that.
	CutOff bool `json:"cut_off,omitempty"`
}

// Runtime is what reports a fault that the program has not caught.
type Runtime string

// The runtimes whose reports are read, besides Go's.
const (
	Python Runtime = "python"
	Node   Runtime = "node"
	JVM    Runtime = "jvm"
	Rust   Runtime = "rust"
	Shell  Runtime = "shell" // of a command that died of a signal
)

// Uncaught is such a report, in the output of any process or thread of a life.
type Uncaught struct {
	At      time.Duration `json:"at_ns"`
	Runtime Runtime       `json:"runtime"`
	Message string        `json:"message"`
	Lines   []string      `json:"lines"`
	// Status, if not 0, is what its process has ended with, unless the fault was caught and logged after all.
	Status int `json:"status,omitempty"`
}
