package wire

import (
	"net/netip"
	"path"
	"slices"
	"time"
)

// This file has the parts of a workspace and of a plan that only several programs need, or a
// helper on other files than the target's.

// RootFS is a root of its own, beside the workspace's. Each trial has a fresh one.
type RootFS struct {
	Name string
	// Image is the word by which the process that holds its image is found. With none, it has
	// only the workspace's mounts that name it.
	Image string `json:",omitempty"`
	Dir   bool   `json:",omitempty"` // the workspace's Dir appears in it
	// Mounts are volumes, or parts of the workspace's Dir by their paths from its top.
	Mounts []VolumeMount `json:",omitempty"`
	Hosts  string        `json:",omitempty"` // further lines for its /etc/hosts
	// OwnMemory gives it a /dev/shm of its own.
	OwnMemory bool `json:",omitempty"`
	// ForHelpers has the files of the programs appear in it.
	ForHelpers bool `json:",omitempty"`
	// Shell is then theirs.
	Shell Shell `json:",omitzero"`
}

// ProgramsFolder is where helpers find the files of each program that has an image.
const ProgramsFolder = "/dev/programs"

// TargetsName is that of a lone target, in [ProgramsFolder].
const TargetsName = "target"

// FilesOf returns where they find one program's.
func FilesOf(rootfs string) string { return path.Join(ProgramsFolder, rootfs) }

// HoldCommand is the argument with which the probe only keeps an image within reach.
const HoldCommand = "hold"

// Stack is set in a plan whose programs start and stop side by side. After a first [Wait], each
// takes its own steps, in their order.
type Stack struct {
	// Focus, if set, is the program whose signal and exit are the trial's own.
	Focus string `json:",omitempty"`
	// These are frozen or killed just before the first signal, and take no steps.
	Freeze []string `json:",omitempty"`
	Kill   []string `json:",omitempty"`
}

// Member is what a program of a stack has besides.
type Member struct {
	Key    string // what a message blames
	RootFS string `json:",omitempty"`
	// Address is that of its own network, which those with the same one share. Without one, it
	// is on the trial's loopback.
	Address  netip.Addr `json:",omitzero"`
	Hostname string
	Names    []string      `json:",omitempty"` // by which the others find it
	Ports    []PortMapping `json:",omitempty"`
	User     string        `json:",omitempty"` // as that of a [Workspace]; empty for the workspace's
	Groups   []string      `json:",omitempty"`
	// SharesFiles is set if another program can see some of its files.
	SharesFiles bool `json:",omitempty"`

	Setup string `json:",omitempty"`
	// After must be ready before it is launched. The rest is as in a [topology.Program].
	After     []string  `json:",omitempty"`
	Finishes  bool      `json:",omitempty"`
	MayFinish bool      `json:",omitempty"`
	Restarts  bool      `json:",omitempty"`
	Probes    []Handler `json:",omitempty"`
	PostStart []Handler `json:",omitempty"`
}

// Await holds a program's next step back until others have ended.
type Await struct {
	Programs []string
	// Asked has it wait only until they have been asked to stop.
	Asked bool          `json:",omitempty"`
	Limit time.Duration `json:",omitempty"` // 0 for none
	Then  time.Duration `json:",omitempty"` // a further wait
	// InGrace has the time come out of its grace, and the wait end when that does. Limit is
	// then the whole grace.
	InGrace bool          `json:",omitempty"`
	Unit    time.Duration `json:",omitempty"` // as in a [Hook]
}

// RunsHelpers reports whether a service, or a command of the load, runs while the programs do.
func (p Plan) RunsHelpers() bool {
	runsCommand := func(c Client) bool { return c.Calls == nil }
	return len(p.Services) > 0 || slices.ContainsFunc(p.Clients, runsCommand)
}
