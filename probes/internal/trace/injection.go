//go:build linux

package trace

import (
	"fmt"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
	"github.com/racewindow/racewindow/probes/internal/trace/lines"
	"github.com/racewindow/racewindow/probes/internal/trace/naming"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/secrets"
)

// injection acts at the aim's point: it pauses the thread that has come there, has any signal
// sent, and keeps the thread paused for the aim's hold.
type injection struct {
	aim     *probes.Aim
	signal  probes.Signal // see [wire.Trace]
	now     clock
	secrets secrets.Redactor
	atPoint func() // returns once any signal is sent

	reached *thread      // the thread that came to the point
	next    string       // the call that it was about to make
	rewind  func() error // set between a cancelled call's entry and its exit
	hit     *probes.Hit  // set once the tracer has acted there
	stack   []probes.Frame
	lack    error // why that is not whole

	paused      *thread // the thread that is kept at the point now
	pausedFrom  time.Duration
	pausedUntil time.Duration
	pauses      []probes.Span
	// awaitsHandling is set until a Go program whose thread is paused at a line has taken the signal.
	awaitsHandling bool
	signalled      bool // a signal has come to the paused thread's process

	awaitsStack bool // it has not acted yet, as a runtime is reading stacks
	handlers    map[probes.Signal]probes.Frame
	isCold      bool // see [runtimes.Stand]

	longest time.Duration // the time past which pausedUntil is not put off
	looked  time.Duration // when a pinned hold last looked at the other threads
	partner partner
}

func (in *injection) isAt(c *call, edge probes.Edge) bool {
	return c.aimedAt && in.reached == nil && in.aim.Edge == edge
}

// signals reports whether something is done to the program at the point, or the thread only paused.
func (in *injection) signals() bool {
	return in.aim.Phase == probes.Running || in.aim.Again || in.aim.Disk != ""
}

// atEntry acts if the point is just before a call. A signal that is merely pending at the
// entry would interrupt the call, and so hide a lost wake-up: the handler has to
// run first. So the call is cancelled, and made again after the signal.
func (in *injection) atEntry(c *call) (cancelled bool) {
	if !in.isAt(c, probes.Entry) {
		return false
	}
	th := c.thread
	in.next = in.shown(c)
	if in.aim.Site != (probes.Location{}) && th.process.code().isGo {
		th.last = nil // it may be another goroutine's
	}
	if !in.signals() {
		in.act(th)
	} else if rewind, err := cancelCall(th.id); err == nil { // else the thread has died
		in.reached = th
		in.rewind = rewind
	}
	return in.rewind != nil
}

// rewindIfCancelled acts at the exit of the cancelled call, with the thread put back before it.
func (in *injection) rewindIfCancelled(th *thread) (cancelled bool) {
	if in.rewind == nil || th != in.reached {
		return false
	}
	err := in.rewind()
	in.rewind = nil
	if err == nil {
		in.act(th)
	}
	return true
}

// atExit acts if the point is just after a call.
func (in *injection) atExit(c *call) {
	if in.isAt(c, probes.Exit) {
		in.act(c.thread)
	}
}

// atLine acts just before a line. A thread that is paused in Go code keeps its P, and keeps
// a collection from beginning or ending. With one P, or during those, no goroutine can run, and
// the hold tests nothing. So there it counts only from when the program takes the signal.
func (in *injection) atLine(th *thread, breakpoints *lines.Breakpoints, trap lines.Trap) {
	th.last = nil
	in.awaitsHandling = in.signals() && in.aim.Hold > 0 && breakpoints.SetAtHandler(trap)
	in.act(th)
}

// longestStackWait is how long a runtime has to read the stack of a thread that is in a system call.
const longestStackWait = 500 * time.Millisecond

// act first has the thread's runtime read its stack, if that takes the tracer's going on meanwhile.
func (in *injection) act(th *thread) {
	in.reached, in.paused, in.pausedFrom = th, th, in.now()
	take := func(stand runtimes.Stand) {
		if in.awaitsStack {
			th.stand = &stand
			in.actNow(th)
		}
	}
	if g := th.process.guest; g != nil && th.stand == nil && g.StackAt(th.id, take) {
		in.awaitsStack, in.pausedUntil = true, in.now()+longestStackWait
		return
	}
	in.actNow(th)
}

func (in *injection) actNow(th *thread) {
	in.awaitsStack = false
	in.hit = &probes.Hit{PID: th.process.PID, Next: in.next}
	if stand := th.stand; stand != nil {
		in.hit.Waits, in.handlers, in.isCold = stand.Waits, stand.Handlers, stand.IsCold
		in.hit.Others, _ = stacks.Fold(stand.Others)
	}
	in.stack, in.lack = th.stack(in.aim.IsLine())
	if th.last != nil {
		in.hit.Last = in.outcome(th.last)
	}
	isDoomed := in.willKill(th.process)
	in.atPoint()
	in.beginHold()
	if isDoomed {
		in.pausedUntil += timeToDie
	}
	in.partner.giveUpAt = in.now() + in.aim.Then.Wait
}

// A signal that has no handler ends an untraced process at once. A traced one lives until a thread has taken
// it, and meanwhile the one at the point could set a handler. So that one is kept there for so long.
const timeToDie = 20 * time.Millisecond

func (in *injection) willKill(p *process) bool {
	if in.signal == "" || !p.Threaded || strings.Contains(p.Lineage, ">") {
		return false
	}
	state := p.procs.Describe(p.id)
	return state != nil && !(state.Handled | state.Ignored | state.Blocked).Has(in.signal)
}

// atProcessExit holds a thread that would cut off the one which has had its hold.
func (in *injection) atProcessExit(th *thread) {
	if in.hit != nil && in.aim.LateExit && !in.hit.ExitHeld && in.paused == nil && th != in.reached && th.process == in.reached.process {
		in.hit.ExitHeld = true
		in.paused, in.pausedFrom = th, in.now()
		in.beginHold()
	}
}

func (in *injection) beginHold() {
	in.looked = in.now()
	in.pausedUntil, in.longest = in.looked+in.aim.Hold, in.looked+wire.LongestHold(*in.aim)
	if in.isCold && in.aim.IsLine() && in.aim.Hold > 0 {
		in.longest = max(in.longest, in.pausedUntil+wire.LongestWitnessWait)
	}
}

// holds reports whether a thread is to stay stopped.
func (in *injection) holds(th *thread) bool { return th == in.paused || th == in.partner.waiting }

func (in *injection) holdsAny() bool { return in.paused != nil || in.partner.waiting != nil }

func (in *injection) noteSignal(to *process, signal probes.Signal) {
	if handler, has := in.handlers[signal]; has && in.reached.process == to && in.hit.Handler == nil {
		in.hit.Handler = &handler
	}
	if in.paused != nil && in.paused.process == to {
		in.signalled = true
	}
}

func (in *injection) signalTaken() {
	if in.awaitsHandling {
		in.awaitsHandling = false
		in.beginHold()
	}
}

// pollInterval is how long to sleep between two looks during a hold, since wait4 has no timeout.
// The longer the program has been quiet, the longer it is, so that many holds can share a core.
func (in *injection) pollInterval(lastStop time.Duration) time.Duration {
	const shortest, longest, share = 50 * time.Microsecond, time.Millisecond, 4
	now := in.now()
	sleep := min((now-lastStop)/share, longest)
	if left := in.pausedUntil - now; left > 0 {
		sleep = min(sleep, left)
	}
	return max(sleep, shortest)
}

// releaseIfDue returns a thread that is to be resumed, as its hold is over.
func (in *injection) releaseIfDue(threads map[int]*thread) *thread {
	th := in.paused
	if in.awaitsStack && in.now() > in.pausedUntil {
		in.actNow(th)
	}
	switch {
	case in.awaitsStack:
		return nil
	case in.partner.waiting != nil:
		return in.endWait(threads)
	case th == nil:
		return nil
	}
	in.putOffWhileOthersRun(threads)
	overdue := in.now() - in.pausedUntil
	if overdue < 0 || in.awaitsPartner() && in.mayYetCome(threads, th) {
		return nil
	}
	// A process that was sent no signal has none to take.
	frozen := in.awaitsHandling && (in.signalled || th.process.hasSignalPending())
	if frozen && overdue < wire.LongestWitnessWait {
		return nil
	}
	in.hit.Frozen = frozen
	in.hit.Settled = in.aim.Hold > 0 && othersAreSettled(threads, th, in.now())
	in.release()
	return th
}

func (in *injection) putOffWhileOthersRun(threads map[int]*thread) {
	const every = 500 * time.Microsecond // a look takes time from them
	now := in.now()
	if in.longest <= in.pausedUntil || in.hit.Waits || now-in.looked < every {
		return
	}
	if !othersAreBlocked(threads, in.paused) {
		in.pausedUntil = min(in.pausedUntil+now-in.looked, in.longest)
	}
	in.looked = now
}

func (p *process) hasSignalPending() bool {
	state := p.procs.Describe(p.id)
	return state != nil && state.Pending != 0
}

// drop is told of a thread that has died.
func (in *injection) drop(th *thread) {
	if th == in.partner.waiting {
		in.partner.waiting = nil
	}
	if th == in.paused && in.awaitsStack {
		in.awaitsStack, in.paused = false, nil
	} else if th == in.paused {
		in.hit.Settled = true // there is no thread left to pause for longer
		in.release()
	}
}

func (in *injection) release() {
	if in.paused != nil {
		in.paused = nil
		in.awaitsHandling = false
		in.partner.isSpent = true
		in.pauses = append(in.pauses, probes.Span{From: in.pausedFrom, To: in.now()})
	}
}

// shown words a call for a person, with a socket's peer and the start of its message.
func (in *injection) shown(c *call) string {
	const mostSentShown = 48
	if c.peer == "" {
		return strings.TrimSpace(c.name + " " + naming.Relative(c.detail, c.thread.process.dir))
	}
	text := c.name + " " + c.peer
	if len(c.message) == 0 || !naming.IsText(c.message) {
		return text
	}
	message := in.secrets.Head(string(c.message)) // before it is cut, and quoted
	if end := min(len(naming.BeforeCredentials(message)), mostSentShown); end < len(message) {
		return fmt.Sprintf("%s %q…", text, message[:end])
	}
	return fmt.Sprintf("%s %q", text, message)
}

// outcome words a finished call.
func (in *injection) outcome(c *call) string {
	text := "`" + in.shown(c) + "`"
	switch {
	case c.result < 0:
		return fmt.Sprintf("%s failed with %s", text, unix.ErrnoName(unix.Errno(-c.result)))
	case c.result > 0 && (c.name == "wait4" || c.class == probes.ForkCall):
		return fmt.Sprintf("%s returned pid %d", text, c.result)
	default:
		return text + " returned"
	}
}
