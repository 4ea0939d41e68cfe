//go:build linux

package stacks

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
)

// maxWalked bounds the time for a program that leaks goroutines. Further ones have no stack.
const maxWalked = 100_000

// goroutineReader reads all goroutines of a stopped process.
type goroutineReader struct {
	process *Process
	runtime *goRuntime
	reasons waitReasons
	// threads has those that run no goroutine read so far, by their ids in the process.
	threads map[int]Registers
	// stacks has those that were made, by their addresses. Most goroutines are alike.
	stacks map[string][]probes.Frame
}

// Why goroutines, or their stacks, are missing.
var (
	errNoList       = goroutinesUnread(errors.New("the runtime's list of them was not found"))
	errUnknownState = errors.New("some goroutines are in a state that is not known")
	errCutShort     = errors.New("the stacks of some goroutines could not be followed to their end")
	errTooMany      = fmt.Errorf("only the stacks of the first %d goroutines were read", maxWalked)
)

func goroutinesUnread(cause error) error {
	return fmt.Errorf("a Go program's goroutines cannot be read: %w", cause)
}

// goroutines also returns the threads that run no goroutine, and why some or all are missing.
func (p *Process) goroutines(module Loaded, threads []Registers) (all []probes.Blocked, others []Registers, lack error) {
	if err := module.GoError(); err != nil {
		return nil, threads, err
	}
	rt, err := p.goRuntime(module)
	if err != nil {
		return nil, threads, err
	}
	addresses := rt.allGoroutines()
	if len(addresses) == 0 {
		return nil, threads, errNoList
	}
	reader := goroutineReader{
		process: p,
		runtime: rt,
		reasons: rt.waitReasons(),
		threads: map[int]Registers{},
		stacks:  map[string][]probes.Frame{},
	}
	for _, r := range threads {
		reader.threads[p.procs.Status(r.Thread).InnerID("NSpid")] = r
	}
	for _, address := range addresses {
		g, found := rt.goroutineAt(address)
		if !found || g.status == goIdle || g.status == goDead || g.status == goSpare {
			continue
		}
		blocked := probes.Blocked{Kind: probes.Goroutine, Count: 1, State: reader.stateOf(g)}
		switch {
		case blocked.State == "": // what is saved of it may be stale
			lack = errUnknownState
		case len(all) >= maxWalked:
			lack = errTooMany
		default:
			route := reader.routeOf(g)
			if route.isOfRuntime() {
				continue
			}
			if !route.isWhole() && len(route.spots) < maxDepth {
				lack = errCutShort
			}
			blocked.Stack = reader.stackOf(route)
		}
		all = append(all, blocked)
	}
	for _, r := range reader.threads {
		others = append(others, r)
	}
	slices.SortFunc(others, func(a, b Registers) int { return cmp.Compare(a.Thread, b.Thread) })
	return all, others, lack
}

// stateOf words it as Go's traces do. It returns "" for a state that is not known.
func (r *goroutineReader) stateOf(g goroutine) string {
	switch g.status {
	case goRunnable, goPreempted:
		return "runnable"
	case goRunning, goCopying:
		return "running"
	case goInCall:
		return "syscall"
	case goWaiting, goLeaked:
		return cmp.Or(r.reasons.text(g.reason), "waiting")
	default:
		return ""
	}
}

// route is the spots of a stack, the innermost first.
type route struct {
	spots []*spot
	key   []byte // their addresses
}

func routeOf(w *walk) (r route) {
	for w.next() {
		r.spots = append(r.spots, w.spot)
		r.key = binary.LittleEndian.AppendUint64(r.key, w.address())
	}
	return r
}

// isWhole reports whether it goes to where a goroutine began.
func (r route) isWhole() bool {
	return len(r.spots) > 0 && r.spots[len(r.spots)-1].function() == "runtime.goexit"
}

// isOfRuntime reports whether it is that of a system goroutine. The one that runs finalizers is
// the program's for as long as it runs one.
func (r route) isOfRuntime() bool {
	for _, s := range r.spots {
		if !isInGoRuntime(s.function()) || s.function() == "runtime.main" {
			return false
		}
	}
	return r.isWhole()
}

func isInGoRuntime(function string) bool {
	return strings.HasPrefix(function, "runtime.") || strings.HasPrefix(function, "internal/runtime/")
}

// routeOf chooses between the goroutine's thread and the places that the runtime has saved for it.
// Those are stale while it runs, and have nothing of C code that it has called.
func (r *goroutineReader) routeOf(g goroutine) route {
	var live route
	id := r.runtime.threadOf(g)
	if registers, found := r.threads[id]; found && id != 0 {
		delete(r.threads, id)
		_, exact := r.process.callOf(registers)
		live = routeOf(r.process.walk(registers, exact))
	}
	if live.isWhole() || g.status == goRunning || g.status == goCopying {
		return live
	}
	saved := g.parked
	if g.inCall.sp != 0 {
		saved = g.inCall
	}
	w := &walk{process: r.process}
	if !g.hasStack() || !w.enter(g, saved) {
		return live
	}
	return routeOf(w)
}

// stackOf leaves out the runtime's inner functions, as Go's traces do: the state says as much.
func (r *goroutineReader) stackOf(route route) []probes.Frame {
	if stack, known := r.stacks[string(route.key)]; known {
		return stack
	}
	var stack []probes.Frame
	for _, s := range route.spots {
		stack = s.appendFrames(stack)
	}
	if shown := slices.DeleteFunc(slices.Clone(stack), isHiddenByGo); len(shown) > 0 {
		stack = shown
	}
	stack = Shorten(stack)
	r.stacks[string(route.key)] = stack
	return stack
}

func isHiddenByGo(frame probes.Frame) bool {
	name, isRuntime := strings.CutPrefix(frame.Function, "runtime.")
	return isRuntime && !token.IsExported(name) && name != "gopanic"
}
