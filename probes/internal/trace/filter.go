//go:build linux

package trace

import (
	"slices"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

// The instructions of a seccomp filter, which reads a struct seccomp_data.
var (
	loadNumber = bpf.LoadAbsolute{Off: 0, Size: 4}
	loadArch   = bpf.LoadAbsolute{Off: 4, Size: 4}
	allow      = bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}
	stop       = bpf.RetConstant{Val: unix.SECCOMP_RET_TRACE}
)

// loadArgument loads the lower half of one of the call's arguments.
func loadArgument(i int) bpf.Instruction { return bpf.LoadAbsolute{Off: uint32(16 + 8*i), Size: 4} }

// when runs body only if the loaded value passes the test.
func when(test bpf.JumpTest, value uint32, body ...bpf.Instruction) []bpf.Instruction {
	jump := bpf.JumpIf{Cond: test, Val: value, SkipFalse: uint8(len(body))}
	return append([]bpf.Instruction{jump}, body...)
}

// Filter returns the seccomp program that stops the target at the few calls that
// the options need, whatever else the tracer lets pass. With none, it is empty.
func (o Options) Filter() ([]bpf.RawInstruction, error) {
	var stops []bpf.Instruction
	for name, s := range shapes {
		if number, exists := native.SyscallNames[name]; exists {
			stops = append(stops, o.stopsAt(uint32(number), s)...)
		}
	}
	if len(stops) == 0 {
		return nil, nil
	}
	return bpf.Assemble(slices.Concat(
		[]bpf.Instruction{loadArch},
		when(bpf.JumpNotEqual, uint32(native.ID), allow),
		[]bpf.Instruction{loadNumber},
		stops,
		[]bpf.Instruction{allow},
	))
}

func (o Options) stopsAt(number uint32, s shape) []bpf.Instruction {
	switch {
	case s.flags != 0 && o.attributes(probes.Created):
		ifCreating := slices.Concat(
			[]bpf.Instruction{loadArgument(s.flags)},
			when(bpf.JumpBitsSet, unix.O_CREAT, stop),
			[]bpf.Instruction{allow},
		)
		return when(bpf.JumpEqual, number, ifCreating...)
	case s.folder && o.Folders, o.attributes(s.action):
		return when(bpf.JumpEqual, number, stop)
	default:
		return nil
	}
}

// attributes reports whether an action can write a start marker whose writer is wanted.
func (o Options) attributes(action probes.Action) bool { return slices.Contains(o.Markers, action) }
