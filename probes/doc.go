// Package probes defines what the probe is asked to do (a [Plan]) and what it
// saw (a [Trial]). The probe itself is the static program in
// cmd/racewindow-probe. It judges nothing.
package probes

import (
	"embed"
	"io/fs"
)

// Format is the version that every stored file carries.
const Format = 1

//go:embed *.go probe.mod probe.sum cmd internal
var source embed.FS

// Source returns the probe's source tree, from which a harness that was
// installed without prebuilt probes compiles one.
func Source() fs.FS { return source }
