// Package topology describes several programs that start and stop together. It is only data.
//
// A Compose file, a Kubernetes manifest and a scenario's own programs are all read into a
// [Topology]. From there on, nothing knows where it came from, but for the words of a message.
package topology

import (
	"fmt"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/secrets"
)

// Origin is the kind of file that a topology was read from.
type Origin string

// The origins. The last two are also the names of their stoppers.
const (
	Scenario   Origin = "scenario"
	Compose    Origin = "compose"
	Kubernetes Origin = "kubernetes"
)

// Topology is the programs of a trial, and what they share. It may hold secrets, and so is
// never stored; its [Outline] is.
type Topology struct {
	Origin   Origin
	Programs []Program // in the order in which they were declared
	Volumes  []wire.Volume
	// Workloads is how its file has the programs replaced. Once it is Rolled, it has only those that are.
	Workloads []Workload
	Rolled    bool
	// Secrets are those that only its reader can tell, by where they came from.
	Secrets secrets.Set
	// DefaultSeccomp is set if all the containers of a pod ask for the runtime's seccomp profile.
	DefaultSeccomp bool
	// Unset is the variables that its file reads, and that have no value.
	Unset []string
	// Gaps is what its file asks for, and a trial does not honour.
	Gaps []Gap
}

// Gap is something that a trial does otherwise than the file says. It quotes no secret.
type Gap struct {
	Code    GapCode `json:"code"`
	Message string  `json:"message"`
}

// GapCode is a kind of gap.
type GapCode string

// The codes.
const (
	NotHonoured   GapCode = "not-honoured"   // what a file asks for
	StandIn       GapCode = "stand-in"       // the host's programs, for an image
	OrderUnheeded GapCode = "order-unheeded" // by the stopper
	NoRollout     GapCode = "no-rollout"     // of a workload that has one
)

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
	Name    string
	Place   Place
	Replica *probes.Replica // set if a rollout replaces it, or by it

	// Its files are those of Image, or of what Build makes. With neither, they are the host's.
	Image  string
	Build  *Build
	Mounts []wire.VolumeMount

	// As in Docker, Entrypoint is the image's if it is nil, and Command is if both are empty.
	Entrypoint []string
	Command    []string
	Env        []string // NAME=value, on top of the image's
	Cwd        string   // empty for the image's
	User       string   // USER[:GROUP]; empty for the image's, and ":GROUP" keeps only its user
	Groups     []string // further ones, by name or id
	TTY        bool
	// ReadOnly is set if it can write only to its mounts, and to ImageVolumes once its image is known.
	ReadOnly     bool
	ImageVolumes []string
	Restrictions wire.Restrictions
	ShmSize      probes.Bytes // 0 for the runtime's
	NonRoot      bool         // it is not started unless its user is a number other than 0
	// Init is set if it is not PID 1, but the child of an init that ends when it does.
	Init bool

	Hostname  string   // empty for its name
	Aliases   []string // further names by which the others find it
	Hosts     []Host   // further lines of its /etc/hosts
	NetworkOf string   // the program whose address and loopback it shares, if any
	Ports     []wire.PortMapping

	// Needs are started before it, and the stopper of Compose or systemd stops them after it.
	Needs []string
	// StartsAfter are only started before it. In a pod, they need not be ready by then.
	StartsAfter []string
	// Sidecar is set if Kubernetes stops it after the ordinary containers, and after the
	// sidecars that are declared later.
	Sidecar bool
	// Finishes is set if it runs to its end, with 0, before those that wait for it start.
	Finishes bool
	// MayFinish is set if an exit with 0 before the stop is no fault.
	MayFinish bool
	// Restarts is set if it is launched again when it fails while the topology starts.
	Restarts bool

	// Probes must each succeed once, in turn, for it to be ready. ReadyWithin, if not 0, is how
	// long its file would wait for that.
	Probes      []wire.Handler
	ReadyWithin time.Duration
	FirstProbe  time.Duration // how long the kubelet would wait before it asks
	PostStart   []wire.Handler
	PreStop     []wire.Handler

	Signal probes.Signal  // empty for the image's STOPSIGNAL, or TERM
	Grace  *time.Duration // nil for the stopper's own
	// WrittenGrace, if not 0, is what its file says, and its stopper cuts down to Grace.
	WrittenGrace time.Duration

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

// Locator returns where one side has a file of the working tree.
type Locator func(path string) string
