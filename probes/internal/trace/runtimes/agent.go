//go:build linux

package runtimes

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/bpf"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/sandbox/seccomp"
)

// An agent is a script of ours within an interpreter. It has no socket, file or thread. It writes
// each message to a descriptor that cannot be open, which stops its thread, and the tracer puts its
// answer in place of that call's result.
//
// A message is lines of fields with tabs between them. The first has a verb and its arguments. Each
// line that begins with @ heads a stack, with its kind, name, state and what it waits for. All
// others are frames, the innermost first.

const (
	// AgentDescriptor is above the most that the kernel lets a process have.
	AgentDescriptor = 0x7fff_fff2
	// HangSignal asks an agent where its program stands. Linux has no use for it.
	HangSignal probes.Signal = "STKFLT"

	longestMessage = 1 << 20
)

var onAgentDescriptor = &seccomp.Test{Argument: 0, Is: bpf.JumpEqual, Value: AgentDescriptor}

// MailboxCall carries no message, and says that one is in a place that the runtime knows.
const MailboxCall = "getpgid"

// AgentPicks are that call, and those that carry a message in their buffer. Node repeats a write that seems cut short, so it reads.
var AgentPicks = []seccomp.Pick{{Call: "write", If: onAgentDescriptor}, {Call: "read", If: onAgentDescriptor}, {Call: MailboxCall, If: onAgentDescriptor}}

// IsMessage reports whether a call is an agent's.
func IsMessage(c Call) bool {
	return uint32(c.Argument(0)) == AgentDescriptor && slices.ContainsFunc(AgentPicks, func(p seccomp.Pick) bool { return p.Call == c.Name() })
}

// Fields are those of one line.
type Fields []string

// Text returns "" for a field that is missing.
func (f Fields) Text(i int) string {
	if i < len(f) {
		return f[i]
	}
	return ""
}

// Number returns 0 for a field that is none.
func (f Fields) Number(i int) int {
	n, _ := strconv.Atoi(f.Text(i))
	return n
}

// Message is what an agent says.
type Message struct {
	Head   Fields
	Stacks []Stack
}

// Stack is one of a message. Each runtime has its own fields for a frame.
type Stack struct {
	Kind                  probes.Strand
	Name, State, WaitsFor string
	Frames                []Fields
}

// The kind of a stack that tells where a signal's handler is. Its name is that of the signal.
const handler probes.Strand = "handler"

// ReadMessage reads the one that a call carries.
func ReadMessage(c Call) Message {
	return parseMessage(string(proc.Peek(c.Thread(), c.Argument(1), make([]byte, min(c.Argument(2), longestMessage)))))
}

// ReadMailbox reads one that ends with a 0.
func ReadMailbox(c Call, address uint64) Message {
	const usual, longest = 1 << 10, 60_001
	text, _, isWhole := bytes.Cut(proc.Peek(c.Thread(), address, make([]byte, usual)), []byte{0})
	if !isWhole {
		text, _, _ = bytes.Cut(proc.Peek(c.Thread(), address, make([]byte, longest)), []byte{0})
	}
	return parseMessage(string(text))
}

func parseMessage(text string) (m Message) {
	head, rest, _ := strings.Cut(text, "\n")
	m.Head = strings.Split(head, "\t")
	for line := range strings.SplitSeq(rest, "\n") {
		heading, isHeading := strings.CutPrefix(line, "@")
		switch fields := Fields(strings.Split(heading, "\t")); {
		case isHeading:
			m.Stacks = append(m.Stacks, Stack{Kind: probes.Strand(fields[0]), Name: fields.Text(1), State: fields.Text(2), WaitsFor: fields.Text(3)})
		case line != "" && len(m.Stacks) > 0:
			last := &m.Stacks[len(m.Stacks)-1]
			last.Frames = append(last.Frames, fields)
		}
	}
	return m
}

// FrameReader turns the frames of a stack into ours.
type FrameReader func([]Fields) []probes.Frame

// Stand returns what a message says of a point: a thread's stack, and those of the handlers.
func (m Message) Stand(read FrameReader) Stand {
	stand := Stand{Handlers: map[probes.Signal]probes.Frame{}}
	for _, stack := range m.Stacks {
		frames := read(stack.Frames)
		if stack.Kind != handler {
			stand.Stack = stacks.Shorten(frames)
		} else if i := FirstOfProgram(frames); i >= 0 {
			stand.Handlers[probes.Signal(stack.Name)] = frames[i]
		}
	}
	return stand
}

// Blocked returns what a message says of a hang.
func (m Message) Blocked(read FrameReader) (all []probes.Blocked) {
	for _, stack := range m.Stacks {
		all = append(all, probes.Blocked{
			Kind: stack.Kind, Count: 1, Name: stack.Name, State: stack.State, WaitsFor: stack.WaitsFor, Stack: stacks.Shorten(read(stack.Frames)),
		})
	}
	return all
}

// FirstOfProgram returns the index of the innermost frame that is the program's own or, with none,
// a dependency's. It is -1 if all are the language's.
func FirstOfProgram(stack []probes.Frame) int {
	first := -1
	for i, frame := range stack {
		if frame.Origin == probes.Own {
			return i
		} else if frame.Origin == probes.Dependency && first < 0 {
			first = i
		}
	}
	return first
}
