// Package version says which racewindow this is.
package version

import (
	"runtime/debug"
	"slices"
)

const module = "github.com/racewindow/racewindow"

// stamped is set by the Makefile, through the linker.
var stamped string

// String returns the release, the module's version, or "devel".
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range slices.Concat([]*debug.Module{&info.Main}, info.Deps) {
			if m.Path == module && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return "devel"
}
