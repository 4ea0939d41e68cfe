//go:build linux

package trace

import (
	"slices"
	"strings"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/seccomp"
)

// Filter returns the seccomp program that stops the target at the few calls that
// the options need, whatever else the tracer lets pass.
func (o Options) Filter() (*unix.SockFprog, error) {
	picks := interruptiblePicks()
	for name, s := range shapes {
		switch {
		case s.flags != 0 && o.attributes(probes.Created):
			creating := &seccomp.Test{Argument: s.flags, Is: bpf.JumpBitsSet, Value: unix.O_CREAT}
			picks = append(picks, seccomp.Pick{Call: name, If: creating})
		case s.folder && o.Folders, o.attributes(s.action):
			picks = append(picks, seccomp.Pick{Call: name})
		}
	}
	if o.Aim != nil && o.Aim.Far {
		since, _, _ := strings.Cut(o.Aim.Since, " ")
		if since == "" {
			since = o.Aim.Name
		}
		picks = append(picks, seccomp.Pick{Call: since})
	}
	return seccomp.Filter(unix.SECCOMP_RET_TRACE, picks)
}

// attributes reports whether an action can write a start marker whose writer is wanted.
func (o Options) attributes(action probes.Action) bool { return slices.Contains(o.Markers, action) }
