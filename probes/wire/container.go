package wire

import (
	"io/fs"
	"net/netip"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// This file has what a container has besides its command: ports, volumes, probes and hooks.

// PodAddress is the address of a pod, which its containers have besides the trial's loopback.
var PodAddress = netip.MustParseAddr("10.89.1.2")

// PortMapping is a TCP port that a program is declared to listen on.
type PortMapping struct {
	Number int
	// Published, if not 0, is the port on localhost that leads there for the load. It is the
	// trial's localhost, never the host's.
	Published int `json:",omitempty"`
}

// VolumeMount puts a volume, or a file or folder of the host, at a path of a program.
type VolumeMount struct {
	Path string // absolute
	// Exactly one of Volume and Host is set. Host is absolute. What a program writes there
	// stays in the trial.
	Volume   string `json:",omitempty"`
	Host     string `json:",omitempty"`
	SubPath  string `json:",omitempty"` // a file or folder of the volume; a folder is made if need be
	ReadOnly bool   `json:",omitempty"`
	// Temporary has it emptied between two lives, as a container's tmpfs is.
	Temporary bool `json:",omitempty"`
	NoExec    bool `json:",omitempty"`
}

// Volume is a folder that is new in each trial, and that all who mount it share.
type Volume struct {
	Name string
	// Seeded has it begin with what the first program to mount it has at that path, as
	// Docker's do. Else it begins with only Files, and anyone may write to it.
	Seeded bool         `json:",omitempty"`
	Files  []VolumeFile `json:",omitempty"`
	// Tmpfs is set if it is in memory outside a trial too.
	Tmpfs *Tmpfs `json:",omitempty"`
}

// Tmpfs is the options of one.
type Tmpfs struct {
	Size probes.Bytes `json:",omitempty"` // 0 for no limit
	// Mode is 0 for that of the image's folder which it covers, as runc has it. With none, anyone may write.
	Mode     uint32 `json:",omitempty"`
	UID, GID int    `json:",omitempty"`
}

// VolumeFile is one that a volume begins with.
type VolumeFile struct {
	Name string // a path within the volume
	Data []byte
	Mode fs.FileMode
	// Group, if not 0, is the id of the group that owns it.
	Group int `json:",omitempty"`
}

// Handler is a probe or a hook. Exactly one of Command, URL, Address and Sleep is set.
type Handler struct {
	Role Role `json:",omitempty"`

	// Command runs in the program's files, network and PID namespace. It must exit with 0.
	Command []string `json:",omitempty"`
	User    string   `json:",omitempty"` // empty for the program's
	Cwd     string   `json:",omitempty"` // likewise
	Env     []string `json:",omitempty"` // on top of the program's

	// URL is asked for from the program's own network, in the way of the kubelet.
	URL     string            `json:",omitempty"`
	Headers map[string]string `json:",omitempty"`

	Address string        `json:",omitempty"` // a host:port that must accept a connection
	Sleep   time.Duration `json:",omitempty"`
}

// Role is what sets a handler of a pod apart from a plain probe, which has none.
type Role string

// The roles.
const (
	LifecycleHook  Role = "hook"      // any answer to its URL will do
	AwaitedProbe   Role = "awaited"   // its program has not [Started] before it passes
	ReadinessProbe Role = "readiness" // its URL is also watched in the stop
)
