//go:build linux

package stacks

import (
	"debug/buildinfo"
	"encoding/binary"
	"go/version"
	"strings"
)

// Offsets in the runtime's record of a goroutine, runtime.g, that no version has changed.
const (
	gStackLow  = 0
	gStackHigh = 8
	gThread    = 48 // m
	gParkedSP  = 56 // sched.sp
	gParkedPC  = 64 // sched.pc
	gSelf      = 72 // sched.g
	gReadSize  = 192
)

// Distances between fields that no version has changed.
const (
	statusToID     = 8   // from g.atomicstatus to g.goid
	statusToReason = 32  // from there to g.waitreason
	threadIDToG    = 120 // from m.procid to m.curg
)

// goLayout has the offsets that differ by version.
type goLayout struct {
	since      string
	parkedLink int    // g.sched.lr
	callSP     int    // g.syscallsp, which g.syscallpc follows
	stackTop   int    // g.stktopsp
	status     int    // g.atomicstatus
	running    uint64 // m.curg
}

// goLayouts has the newest first. A later version is tried with that, and a layout that does not
// fit gives no goroutine: see [goRuntime.goroutineAt].
var goLayouts = []goLayout{
	{since: "go1.25", parkedLink: 88, callSP: 104, stackTop: 128, status: 144, running: 184},
	{since: "go1.23", parkedLink: 96, callSP: 112, stackTop: 136, status: 152, running: 192},
	{since: "go1.18", parkedLink: 96, callSP: 112, stackTop: 128, status: 144, running: 192},
}

// goStatus is the state of a goroutine, as the runtime numbers them.
type goStatus uint32

const (
	goRunnable  goStatus = 1
	goRunning   goStatus = 2
	goInCall    goStatus = 3 // to the kernel, or to C
	goWaiting   goStatus = 4
	goCopying   goStatus = 8
	goPreempted goStatus = 9
	goLeaked    goStatus = 10
	goScanned   goStatus = 0x1000 // a flag that the collector adds
)

// goRuntime reads the records of the Go runtime in a process.
type goRuntime struct {
	module Loaded
	memory *memory
	layout *goLayout // nil if the version is not known
}

func (p *Process) goRuntime(module Loaded) *goRuntime {
	if p.runtime == nil || p.runtime.module != module {
		p.runtime = &goRuntime{module: module, memory: &p.memory, layout: goLayoutOf(module)}
	}
	return p.runtime
}

func goLayoutOf(module Loaded) *goLayout {
	defer func() { _ = recover() }() // package elf may panic on what is malformed
	_, file := module.ELF()
	info, err := buildinfo.Read(file)
	if err != nil {
		return nil
	}
	release, _, _ := strings.Cut(strings.TrimPrefix(info.GoVersion, "devel "), " ")
	for i, layout := range goLayouts {
		if version.Compare(release, layout.since) >= 0 {
			return &goLayouts[i]
		}
	}
	return nil
}

// goroutine is the runtime's record of one.
type goroutine struct {
	address, id    uint64
	low, high      uint64 // the ends of its stack
	thread         uint64 // the record of the one that runs it
	status         goStatus
	reason         uint8 // for which it waits, as this version numbers them
	parked, inCall savedPlace
}

// savedPlace is where a goroutine goes on.
type savedPlace struct{ pc, sp, link uint64 }

func (g goroutine) hasOnStack(address uint64) bool { return g.low <= address && address < g.high }

// goroutineAt finds none at a record that has no stack, or that stands for a thread's own.
func (rt *goRuntime) goroutineAt(address uint64) (g goroutine, found bool) {
	var record [gReadSize]byte
	if rt.layout == nil || !rt.memory.fill(address, record[:]) {
		return g, false
	}
	word := func(offset int) uint64 { return binary.LittleEndian.Uint64(record[offset:]) }
	g = goroutine{
		address: address,
		id:      word(rt.layout.status + statusToID),
		reason:  record[rt.layout.status+statusToReason],
		low:     word(gStackLow),
		high:    word(gStackHigh),
		thread:  word(gThread),
		status:  goStatus(word(rt.layout.status)) &^ goScanned,
		parked:  savedPlace{pc: word(gParkedPC), sp: word(gParkedSP), link: word(rt.layout.parkedLink)},
		inCall:  savedPlace{pc: word(rt.layout.callSP + wordSize), sp: word(rt.layout.callSP)},
	}
	// The outermost frame begins a few words from the stack's end. That shows that the layout fits.
	const maxSlack = 8 * wordSize
	slack := g.high - word(rt.layout.stackTop)
	return g, word(gSelf) == address && slack > 0 && slack <= maxSlack
}

// runningOn returns the goroutine that a thread is running, given the record of that one or of
// the thread's own stack.
func (rt *goRuntime) runningOn(current uint64) (g goroutine, found bool) {
	if rt.layout == nil || current == 0 || rt.memory.word(current+gSelf) != current {
		return g, false
	}
	thread := rt.memory.word(current + gThread)
	g, found = rt.goroutineAt(rt.memory.word(thread + rt.layout.running))
	return g, found && g.thread == thread
}

// threadOf returns the id of the thread that runs a goroutine, as the process knows it, or 0.
func (rt *goRuntime) threadOf(g goroutine) int {
	running := g.thread + rt.layout.running
	if g.thread == 0 || rt.memory.word(running) != g.address {
		return 0
	}
	return int(rt.memory.word(running - threadIDToG))
}
