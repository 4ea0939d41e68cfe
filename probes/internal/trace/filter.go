//go:build linux

package trace

import (
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

// Filter returns the seccomp program that stops the target at the few calls
// that the options need, whatever else the tracer lets pass.
func (o Options) Filter() []unix.SockFilter {
	const (
		numberAt, archAt, argsAt = 0, 4, 16 // in struct seccomp_data
		load, equal, anyOf       = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_JMP | unix.BPF_JSET
	)
	allow := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}
	stop := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_TRACE}
	program := []unix.SockFilter{
		{Code: load, K: archAt}, {Code: equal, K: uint32(native.ID), Jt: 1}, allow, {Code: load, K: numberAt},
	}
	for name, s := range shapes {
		number, exists := native.SyscallNames[name]
		switch {
		case !exists:
		case s.flags != 0 && o.attributes(probes.Created):
			program = append(program, unix.SockFilter{Code: equal, K: uint32(number), Jf: 4},
				unix.SockFilter{Code: load, K: uint32(argsAt + 8*s.flags)}, unix.SockFilter{Code: anyOf, K: unix.O_CREAT, Jf: 1}, stop, allow)
		case s.folder && o.Folders, s.action != "" && o.attributes(s.action):
			program = append(program, unix.SockFilter{Code: equal, K: uint32(number), Jf: 1}, stop)
		}
	}
	if len(program) == 4 {
		return nil
	}
	return append(program, allow)
}

// attributes reports whether an action can write a start marker whose writer is wanted.
func (o Options) attributes(action probes.Action) bool {
	switch o.Markers {
	case probes.File:
		return action == probes.Created || action == probes.MadeDir
	case probes.Gone:
		return action == probes.Removed
	case probes.Line, probes.Changed:
		return action == probes.Wrote
	default:
		return false
	}
}
