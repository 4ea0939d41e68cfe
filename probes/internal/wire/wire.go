// Package wire is the protocol between the harness and the probe: one JSON
// document a line, in both directions.
package wire

import "github.com/racewindow/racewindow/probes"

// Request asks for one thing; exactly one field besides ID is set.
type Request struct {
	ID     int
	Open   *probes.Workspace `json:",omitempty"`
	Upload string            `json:",omitempty"` // a tar stream for this path follows the line
	Plan   *probes.Plan      `json:",omitempty"`
	Cancel int               `json:",omitempty"` // the ID of a plan to abandon; gets no reply
}

// Reply answers the request with the same ID.
type Reply struct {
	ID    int
	Host  *Host              `json:",omitempty"`
	Trial *probes.Trial      `json:",omitempty"`
	Error *probes.SetupError `json:",omitempty"`
}

// Host describes where the probe runs.
type Host struct {
	Kernel string
	Inodes []uint64 // of each mount's source, to tell whose files they are
}
