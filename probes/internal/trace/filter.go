//go:build linux

package trace

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/seccomp"
)

// Filter returns the seccomp program that stops the target at the few calls that
// the options need, whatever else the tracer lets pass.
func (o Options) Filter() (*unix.SockFprog, error) {
	picks := interruptiblePicks()
	for name, s := range shapes {
		switch {
		case s.flags != 0 && o.stopsAt(probes.Created):
			creating := &seccomp.Test{Argument: s.flags, Is: bpf.JumpBitsSet, Value: unix.O_CREAT}
			picks = append(picks, seccomp.Pick{Call: name, If: creating})
		case s.folder && o.Folders, o.stopsAt(s.action), name == "listen" && o.Listens:
			picks = append(picks, seccomp.Pick{Call: name})
		}
	}
	if o.Aim != nil && !o.Aim.IsLine() {
		picks = append(picks, seccomp.Pick{Call: o.countedCall()})
	}
	return seccomp.Filter(unix.SECCOMP_RET_TRACE, slices.Concat(picks, o.changePicks(), o.guardPicks()))
}

// countedCall returns the call that is counted on the way to the aim's point: its own or,
// for a minor one, that from which it is counted.
func (o Options) countedCall() string {
	since, _, _ := strings.Cut(o.Aim.Since, " ")
	return cmp.Or(since, o.Aim.Name)
}

func (o Options) stopsAt(action probes.Action) bool {
	return o.attributes(action) || slices.Contains(o.Ready, action)
}

// attributes reports whether an action can write a start marker whose writer is wanted.
func (o Options) attributes(action probes.Action) bool { return slices.Contains(o.Markers, action) }
