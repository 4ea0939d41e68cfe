package session

import (
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/wire"
)

// callerLimits returns the resource limits that a program started in place of racewindow
// would have.
var callerLimits = sync.OnceValue(func() map[int]wire.Limit {
	limits := map[int]wire.Limit{}
	for resource := range unix.RLIMIT_RTTIME + 1 {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) == nil {
			limits[resource] = wire.Limit{Soft: limit.Cur, Hard: limit.Max}
		}
	}
	// Go raises this one for itself, and gives back the caller's only to a child.
	text, _ := exec.Command("sh", "-c", "ulimit -Sn").Output()
	if soft, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64); err == nil {
		limits[unix.RLIMIT_NOFILE] = wire.Limit{Soft: soft, Hard: limits[unix.RLIMIT_NOFILE].Hard}
	}
	return limits
})
