// Package stack describes several programs that start and stop together. It is only data.
//
// A Compose file, a Kubernetes manifest and a scenario's own programs are all read into a
// [Stack]. From there on, nothing knows where it came from, but for the words of a message.
package stack

import (
	"fmt"
	"io/fs"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// Origin is the kind of file that a stack was read from.
type Origin string

// The origins. The last two are also the names of their stoppers.
const (
	Scenario   Origin = "scenario"
	Compose    Origin = "compose"
	Kubernetes Origin = "kubernetes"
)

// Stack is the programs of a trial, and what they share. It may hold secrets, and so is
// never stored; its [Outline] is.
type Stack struct {
	Origin   Origin
	Programs []Program // in the order in which they were declared
	Volumes  []Volume
	// Secrets are values that must not be recorded, by a name to show in their place.
	Secrets map[string]string
	// Gaps is what its file asks for, and a trial does not honour.
	Gaps []Gap
}

// Gap is something that a trial does otherwise than the file says. It quotes no secret.
type Gap struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// NotHonoured is the code of a gap for what a file asks for.
const NotHonoured = "not-honoured"

// Place is where a file declares something.
type Place struct {
	File string `json:"file,omitempty"` // from the folder of the file that was named
	Line int    `json:"line,omitempty"`
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Program is a service of Compose, a container of a pod, or one of a scenario's programs.
type Program struct {
	Name  string
	Place Place

	// Its files are those of Image, or of what Build makes. With neither, they are the host's.
	Image  string
	Build  *Build
	Mounts []Mount

	// Entrypoint and Command are the image's if nil. As in Docker, an Entrypoint that is not nil
	// also drops the image's Command.
	Entrypoint []string
	Command    []string
	Env        []string // NAME=value, on top of the image's
	Cwd        string   // empty for the image's
	User       string   // USER[:GROUP]; empty for the image's, and ":GROUP" keeps only its user
	Groups     []string // further ones, by name or id
	TTY        bool
	// Init is set if it is not PID 1, but the child of an init that ends when it does.
	Init bool

	Hostname  string   // empty for its name
	Aliases   []string // further names by which the others find it
	Hosts     []Host   // further lines of its /etc/hosts
	NetworkOf string   // the program whose address and loopback it shares, if any
	Ports     []Port

	// Needs are started before it, and the stopper of Compose or systemd stops them after it.
	Needs []string
	// StartsAfter are only started before it.
	StartsAfter []string
	// Sidecar is set if Kubernetes stops it after the ordinary containers, and after the
	// sidecars that are declared later.
	Sidecar bool
	// Finishes is set if it runs to its end, with 0, before those that wait for it start.
	Finishes bool
	// MayFinish is set if an exit with 0 before the stop is no fault.
	MayFinish bool
	// Restarts is set if it is launched again when it fails while the stack starts.
	Restarts bool

	// Probes must each succeed once, in turn, for it to be ready. ReadyWithin, if not 0, is how
	// long its file would wait for that.
	Probes      []Action
	ReadyWithin time.Duration
	PostStart   []Action
	PreStop     []Action

	Signal probes.Signal  // empty for the image's STOPSIGNAL, or TERM
	Grace  *time.Duration // nil for the stopper's own

	// StandIn is set if the host's programs take the place of its image. It keeps its mounts.
	StandIn bool
	ImageID string // once its image has been found or built

	// Only a scenario can give these. Dir is an absolute path, at which it has the trial's files.
	Dir   string
	Make  string // a script that builds it, once
	Setup string // one that runs before each trial
}

// Build is how to make an image. Its paths are absolute.
type Build struct {
	Context    string
	Dockerfile string
	Inline     string // the Dockerfile's text, in place of its path
	Target     string
	Args       map[string]string
}

// Host is a name with a fixed address.
type Host struct{ Name, Address string }

// Port is a TCP port that a program is declared to listen on.
type Port struct {
	Number int
	// Published, if not 0, is the port on localhost that leads there for the load. It is the
	// trial's localhost, never the host's.
	Published int `json:",omitempty"`
}

// Mount puts a volume, or a file or folder of the host, at a path of a program.
type Mount struct {
	Path string // absolute
	// Exactly one of Volume and Host is set. Host is absolute. What a program writes there
	// stays in the trial.
	Volume   string `json:",omitempty"`
	Host     string `json:",omitempty"`
	SubPath  string `json:",omitempty"` // a file or folder of the volume; a folder is made if need be
	ReadOnly bool   `json:",omitempty"`
}

// Volume is a folder that is new in each trial, and that all who mount it share.
type Volume struct {
	Name string
	// Seeded has it begin with what the first program to mount it has at that path, as
	// Docker's do. Else it begins with only Files, and anyone may write to it.
	Seeded bool   `json:",omitempty"`
	Files  []File `json:",omitempty"`
}

// File is one that a volume begins with.
type File struct {
	Name string // a path within the volume
	Data []byte
	Mode fs.FileMode
	// Group, if not 0, is the id of the group that owns it.
	Group int `json:",omitempty"`
}

// Action is a probe or a hook. Exactly one of Command, URL, Port and Sleep is set.
type Action struct {
	// Command runs in the program's files, network and PID namespace. It must exit with 0.
	Command []string `json:",omitempty"`
	User    string   `json:",omitempty"` // empty for the program's
	Cwd     string   `json:",omitempty"` // likewise
	Env     []string `json:",omitempty"` // on top of the program's

	// URL is asked for from the program's own network, where it is localhost. A probe must be
	// answered with 2xx or 3xx.
	URL     string            `json:",omitempty"`
	Headers map[string]string `json:",omitempty"`

	Port  int           `json:",omitempty"` // must accept a connection
	Sleep time.Duration `json:",omitempty"`
}
