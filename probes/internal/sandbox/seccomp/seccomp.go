//go:build linux

// Package seccomp writes the filters that pick a few system calls out of a program's
// many, for the tracer or the interceptor to see. All other calls run at full speed.
package seccomp

import (
	"slices"

	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// Native is the table of this architecture, which is one that the probe is built for.
var Native, _ = arch.GetInfo("")

// Pick is a call to pick out: always, or only if one of its arguments passes a test.
type Pick struct {
	Call string // one that this architecture lacks is left out
	If   *Test
}

// Test is a test of the lower half of an argument.
type Test struct {
	Argument int
	Is       bpf.JumpTest
	Value    uint32
}

// The instructions of a filter, which reads a struct seccomp_data.
var (
	loadNumber = bpf.LoadAbsolute{Off: 0, Size: 4}
	loadArch   = bpf.LoadAbsolute{Off: 4, Size: 4}
	allow      = bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}
)

func loadArgument(i int) bpf.Instruction { return bpf.LoadAbsolute{Off: uint32(16 + 8*i), Size: 4} }

// when runs body only if the loaded value passes the test.
func when(test bpf.JumpTest, value uint32, body ...bpf.Instruction) []bpf.Instruction {
	jump := bpf.JumpIf{Cond: test, Val: value, SkipFalse: uint8(len(body))}
	return append([]bpf.Instruction{jump}, body...)
}

// Filter returns the program that gives the picked calls an action, or nil if there are none.
func Filter(action uint32, picks []Pick) (*unix.SockFprog, error) {
	var body []bpf.Instruction
	for _, pick := range picks {
		if number, exists := Native.SyscallNames[pick.Call]; exists {
			body = append(body, when(bpf.JumpEqual, uint32(number), pick.decide(action)...)...)
		}
	}
	if len(body) == 0 {
		return nil, nil
	}
	program, err := bpf.Assemble(slices.Concat(
		[]bpf.Instruction{loadArch},
		when(bpf.JumpNotEqual, uint32(Native.ID), allow),
		[]bpf.Instruction{loadNumber},
		body,
		[]bpf.Instruction{allow},
	))
	if err != nil {
		return nil, err
	}
	var filter []unix.SockFilter
	for _, raw := range program {
		filter = append(filter, unix.SockFilter{Code: raw.Op, Jt: raw.Jt, Jf: raw.Jf, K: raw.K})
	}
	return &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}, nil
}

// decide leaves the call's number loaded if the test fails, for a later pick of the same call.
func (p Pick) decide(action uint32) []bpf.Instruction {
	act := bpf.RetConstant{Val: action}
	if p.If == nil {
		return []bpf.Instruction{act}
	}
	return slices.Concat(
		[]bpf.Instruction{loadArgument(p.If.Argument)},
		when(p.If.Is, p.If.Value, act),
		[]bpf.Instruction{loadNumber},
	)
}
