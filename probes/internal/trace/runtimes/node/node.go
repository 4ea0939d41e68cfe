//go:build linux

// Package node sees into Node 18 and later, by an agent that it has Node preload.
//
// A point is the end of a turn of the event loop, named by a line that has begun to wait in it.
package node

import (
	_ "embed"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes"
)

// AgentFile is where every trial must have the [Agent]. A trial's /dev is racewindow's own.
const AgentFile = "/dev/.racewindow.cjs"

// Agent is the script that Node preloads.
//
//go:embed agent.cjs
var Agent string

// ended answers an agent whose points are no longer sought.
const ended = int(runtimes.Stop) + 1

var (
	executable = regexp.MustCompile(`^node(js)?(-?\d+)?$`)
	forbidding = regexp.MustCompile(`--(experimental-permission|permission|experimental-policy|frozen-intrinsics|build-snapshot)\b`)
)

type node struct {
	runtimes.Passive
	process  runtimes.Process
	files    files
	hasAgent atomic.Bool
	seeks    bool
	stopAt   []probes.Frame // the stack of the wait at which it is to stand
	poll     poll
}

// Open is a [runtimes.Open].
func Open(p runtimes.Process) (runtimes.Runtime, error) {
	if !executable.MatchString(path.Base(p.Executable)) {
		return nil, nil
	}
	command := p.Procs.Command(p.ID)
	if !strings.Contains(command, " ") { // it has no script, and ours would stand in for its title
		return nil, nil
	}
	if option := forbidding.FindString(command + " " + p.Procs.Variable(p.ID, "NODE_OPTIONS")); option != "" {
		return nil, errors.New("its option " + option + " keeps an agent out")
	}
	p.Fail(errors.New("the agent did not start in it")) // until it says hello
	return &node{process: p, files: files{process: p}, seeks: p.Sought.Any()}, p.Insert("--require=" + AgentFile)
}

func (n *node) End() { n.seeks = false }

func (n *node) AnswersHang() bool { return n.hasAgent.Load() }

func (n *node) Steps(thread int) bool { return n.poll.isHeld && thread == n.process.ID }

func (n *node) Enter(c runtimes.Call) runtimes.Use {
	if runtimes.IsMessage(c) || n.Steps(c.Thread()) && n.poll.enter(c, n.process) || !n.hasAgent.Load() && n.loadsAgent(c) {
		return runtimes.Ours
	}
	return runtimes.Programs
}

// loadsAgent reports whether a call is on the agent's file, or on a package.json beside it.
func (n *node) loadsAgent(c runtimes.Call) bool {
	isOurs := func(file string) bool {
		return file == AgentFile || file == path.Dir(AgentFile) || file == "/dev/package.json"
	}
	return isOurs(n.process.Procs.Descriptor(n.process.ID, c.Argument(0))) ||
		isOurs(proc.PeekString(c.Thread(), c.Argument(0))) || isOurs(proc.PeekString(c.Thread(), c.Argument(1)))
}

func (n *node) Leave(c runtimes.Call) {
	if runtimes.IsMessage(c) {
		c.SetResult(int64(n.answer(runtimes.ReadMessage(c))))
	} else {
		n.poll.leave(c)
	}
}

func (n *node) answer(m runtimes.Message) int {
	switch m.Head[0] {
	case "hello":
		n.hasAgent.Store(true)
		n.process.Fail(nil)
	case "turn":
		if n.seeks && n.passTurn(m.Stacks) {
			return int(runtimes.Stop)
		}
	case "stand":
		stand := m.Stand(n.files.frames)
		stand.Strand, stand.Stack, stand.Waits = uint64(n.process.ID), stacks.Shorten(n.stopAt), true
		stand.Release = func() { n.poll.isHeld = false }
		n.poll.isHeld = true
		n.process.Stand(stand)
	case "hang":
		n.process.Hung(innermostAwaits(m.Blocked(n.files.frames)))
	}
	if n.seeks {
		return int(runtimes.GoOn)
	}
	return ended
}

// passTurn tells the tracer of each line that has begun to wait, and reports whether to stop at one.
// A line that only awaits the function of another is no point of its own.
func (n *node) passTurn(waits []runtimes.Stack) (stops bool) {
	told := map[probes.Location]bool{}
	for _, wait := range waits {
		stack := n.files.frames(wait.Frames)
		i := runtimes.FirstOfProgram(stack)
		if i < 0 || told[stack[i].Location] {
			continue
		}
		for _, frame := range stack {
			told[frame.Location] = true
		}
		point := runtimes.Point{Detail: "as it waits", Strand: uint64(n.process.ID), TakesSignals: true, Waits: true}
		point.Location, point.Origin, point.Meets = stack[i].Location, stack[i].Origin, true
		point.Anchor.First = n.files.firstLine(wait.Frames[i])
		if n.process.Pass(point) == runtimes.Stop {
			n.stopAt = stack
			return true
		}
	}
	return false
}

// innermostAwaits leaves out those that an earlier entry has on its stack.
func innermostAwaits(all []probes.Blocked) []probes.Blocked {
	callers := map[probes.Location]bool{}
	return slices.DeleteFunc(all, func(b probes.Blocked) bool {
		i := runtimes.FirstOfProgram(b.Stack)
		if b.Kind != probes.Await || i < 0 {
			return b.Kind == probes.Await
		}
		for _, frame := range b.Stack[i+1:] {
			callers[frame.Location] = true
		}
		return callers[b.Stack[i].Location]
	})
}
