package stacks_test

import (
	"runtime"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
)

// reading is what was read at one system call.
type reading struct {
	site  probes.Frame
	stack []probes.Frame
	lack  error
}

// trace gives a line to a target that waits for one, and reads its first thread as it enters each
// call of the given numbers, until it exits. One Process reads them all, as in the probe.
func (t *target) trace(numbers ...int) (readings []reading) {
	GinkgoHelper()
	const callStop = unix.SIGTRAP | 0x80
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	stop := func() (status unix.WaitStatus) {
		must(unix.Wait4(t.pid, &status, unix.WALL, nil))
		Expect(status.Stopped()).To(BeTrue(), "it has ended with %#x", status)
		return status
	}
	asleep(t.pid)
	Expect(unix.PtraceSeize(t.pid)).To(Succeed())
	Expect(unix.PtraceInterrupt(t.pid)).To(Succeed())
	stop()
	Expect(unix.PtraceSetOptions(t.pid, unix.PTRACE_O_TRACESYSGOOD)).To(Succeed())
	must(t.input.Write([]byte("\n")))

	process := stacks.Open(procs, t.pid, t.dir)
	var pending unix.Signal
	for inCall := false; ; {
		Expect(unix.PtraceSyscall(t.pid, int(pending))).To(Succeed())
		if pending = stop().StopSignal(); pending != callStop {
			continue
		}
		pending = 0
		inCall = !inCall
		switch number, _ := procs.Call(t.pid); {
		case number == unix.SYS_EXIT_GROUP:
			Expect(unix.PtraceDetach(t.pid)).To(Succeed())
			return readings
		case inCall && slices.Contains(numbers, number):
			r := must(stacks.RegistersOf(t.pid))
			stack, lack := process.Stack(r, false)
			readings = append(readings, reading{process.Site(r), stack, lack})
		}
	}
}

func sites(readings []reading) (places []string) {
	for _, r := range readings {
		places = append(places, r.site.String())
	}
	return places
}
