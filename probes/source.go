package probes

import "embed"

// Source is the probe's source tree, for racewindow's own use: a harness that was installed
// without prebuilt probes compiles one from it. Only source files are named, since a whole folder
// would bring along what a test run leaves in it.
//
//go:embed *.go probe.mod probe.sum cmd/*/*.go wire/*.go wire/*/*.go
//go:embed internal/*/*.go internal/*/*/*.go internal/*/*/*.s internal/*/*/*/*.go
//go:embed internal/trace/runtimes/*/*.py internal/trace/runtimes/*/*.cjs
var Source embed.FS
