package wire

import (
	"path"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

// RootFS is a root of its own, beside the workspace's. Each trial has a fresh one.
type RootFS struct {
	Name string
	// Image is the word by which the process that holds its image is found. With none, it has
	// only the workspace's mounts that name it.
	Image string `json:",omitempty"`
	Dir   bool   `json:",omitempty"` // the workspace's Dir appears in it
	// Mounts are volumes, or parts of the workspace's Dir by their paths from its top.
	Mounts []VolumeMount `json:",omitempty"`
	Hosts  string        `json:",omitempty"` // further lines for its /etc/hosts; one for helpers also has the workspace's
	// OwnMemory gives it a /dev/shm of its own.
	OwnMemory bool `json:",omitempty"`
	// ShmSize, if not 0, is the most that its /dev/shm holds.
	ShmSize probes.Bytes `json:",omitempty"`
	// InMemory is the paths of the mounts whose files count as its program's memory.
	InMemory []string `json:",omitempty"`
	// Ephemeral has each launch find it as the first did, but for its mounts: the kubelet
	// makes a new container each time.
	Ephemeral bool `json:",omitempty"`
	// ReadOnly has it so from the first launch on, but for its mounts and ImageVolumes.
	ReadOnly     bool     `json:",omitempty"`
	ImageVolumes []string `json:",omitempty"`
	// Memory, if not 0, is the limit that it shows in /sys/fs/cgroup.
	Memory probes.Bytes `json:",omitempty"`
	// ForHelpers has the files of the programs appear in it.
	ForHelpers bool `json:",omitempty"`
	// Shell is then theirs.
	Shell Shell `json:",omitzero"`
}

// TargetsName is that of a lone target, in [paths.Programs].
const TargetsName = "target"

// FilesOf returns where helpers find one program's.
func FilesOf(rootfs string) string { return path.Join(paths.Programs, rootfs) }

// HoldCommand is the argument with which the probe only keeps an image within reach.
const HoldCommand = "hold"
