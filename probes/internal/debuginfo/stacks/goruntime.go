//go:build linux

package stacks

// goStatus is the state of a goroutine, as the runtime numbers them. It keeps its numbers for
// the sake of debuggers, and gives a new state a new one.
type goStatus uint32

const (
	goIdle      goStatus = 0 // it has not been set up
	goRunnable  goStatus = 1
	goRunning   goStatus = 2
	goInCall    goStatus = 3 // to the kernel, or to C
	goWaiting   goStatus = 4
	goDead      goStatus = 6
	goCopying   goStatus = 8
	goPreempted goStatus = 9
	goLeaked    goStatus = 10
	goSpare     goStatus = 11     // it is kept for a thread of C that may call Go
	goScanned   goStatus = 0x1000 // a flag that the collector adds
)

// goRuntime reads the records of the Go runtime in a process.
type goRuntime struct {
	module Loaded
	memory *memory
	layout *goLayout
}

// goRuntime returns an error if the layout of those records is not known.
func (p *Process) goRuntime(module Loaded) (*goRuntime, error) {
	rt := &goRuntime{module: module, memory: &p.memory}
	known := &codeOf(module.Module).goLayout
	if rt.layout = known.Load(); rt.layout != nil {
		return rt, nil
	}
	// A failure is kept only for this process, which may have died while it was read.
	if err := p.unknownLayouts[module]; err != nil {
		return nil, err
	}
	var err error
	if rt.layout, err = rt.findLayout(); err != nil {
		p.unknownLayouts[module] = goroutinesUnread(err)
		return nil, p.unknownLayouts[module]
	}
	known.Store(rt.layout)
	return rt, nil
}

// goroutine is the runtime's record of one.
type goroutine struct {
	address        uint64
	low, high      uint64 // the ends of its stack
	top            uint64 // where its outermost frame begins, or began
	thread         uint64 // the record of the one that runs it
	status         goStatus
	reason         uint64 // for which it waits, as this version numbers them
	parked, inCall savedPlace
}

// savedPlace is where a goroutine goes on.
type savedPlace struct{ pc, sp, link uint64 }

func (g goroutine) hasOnStack(address uint64) bool { return g.low <= address && address < g.high }

// hasStack reports whether the outermost frame begins a few words from the stack's end. That also
// shows that the fields still mean what they did.
func (g goroutine) hasStack() bool {
	const maxSlack = 8 * wordSize
	return g.hasOnStack(g.top) && g.high-g.top <= maxSlack
}

// isRecord reports whether an address is that of a runtime.g, which points to itself.
func (rt *goRuntime) isRecord(address uint64) bool {
	return address != 0 && rt.read(address, rt.layout.self) == address
}

// goroutineAt finds none at a record that stands for a thread's own stack.
func (rt *goRuntime) goroutineAt(address uint64) (g goroutine, found bool) {
	if !rt.isRecord(address) {
		return g, false
	}
	at := rt.layout
	read := func(f goField) uint64 { return rt.read(address, f) }
	g = goroutine{
		address: address,
		reason:  read(at.reason),
		low:     read(at.low),
		high:    read(at.high),
		top:     read(at.stackTop),
		thread:  read(at.thread),
		status:  goStatus(read(at.status)) &^ goScanned,
		parked:  savedPlace{pc: read(at.parkedPC), sp: read(at.parkedSP), link: read(at.parkedLink)},
		inCall:  savedPlace{pc: read(at.callPC), sp: read(at.callSP)},
	}
	return g, g.top != 0
}

// runningOn returns the goroutine that a thread is running, given the record of that one or of
// the thread's own stack.
func (rt *goRuntime) runningOn(current uint64) (g goroutine, found bool) {
	if !rt.isRecord(current) {
		return g, false
	}
	thread := rt.read(current, rt.layout.thread)
	g, found = rt.goroutineAt(rt.read(thread, rt.layout.running))
	return g, found && g.hasStack() && g.thread == thread
}

// threadOf returns the id of the thread that runs a goroutine, as the process knows it, or 0.
func (rt *goRuntime) threadOf(g goroutine) int {
	if g.thread == 0 || rt.read(g.thread, rt.layout.running) != g.address {
		return 0
	}
	return int(rt.read(g.thread, rt.layout.threadID))
}
