//go:build !linux

package session

import "github.com/racewindow/racewindow/probes/wire"

// callerLimits returns none, as those of another system mean nothing to Linux. The target
// has those of the engine's containers.
func callerLimits() map[int]wire.Limit { return nil }
