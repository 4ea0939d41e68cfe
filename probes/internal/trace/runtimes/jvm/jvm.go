//go:build linux

// Package jvm sees into a JVM, by the debug agent that comes with it.
//
// A JVM runs each signal's handler and each shutdown hook in a new thread, so every line is a point.
// The agent connects to a listener of ours on the trial's loopback, which takes that one connection.
// The JVM itself listens on nothing.
package jvm

import (
	"errors"
	"fmt"
	"net"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes"
)

// longestAnswer is how long a JVM has to do what the tracer waits for.
const longestAnswer = 2 * time.Second

// DialCall is that by which the agent connects.
const DialCall = "connect"

// agentOption lacks only its port. No user would write it so, with defaults spelled out.
const agentOption = "-agentlib:jdwp=transport=dt_socket,server=n,suspend=y,onuncaught=n,address=127.0.0.1:"

var ownDebugger = regexp.MustCompile(`-agentlib:jdwp|-Xrunjdwp`)

// jvm is the part that belongs to the tracer's thread. A JVM can answer only while the tracer runs,
// so all talk with it is left to the goroutine of a session.
type jvm struct {
	runtimes.Passive
	process runtimes.Process
	session *session
	port    int
	socket  string // the agent's end of the connection, as /proc names it
	dialler int    // the thread that has made it, which goes on to run the program
}

// Open is a [runtimes.Open].
func Open(p runtimes.Process) (runtimes.Runtime, error) {
	if path.Base(p.Executable) != "java" {
		return nil, nil
	}
	// A JVM may pass its options on to a child, and its launcher may run itself anew, as it does on musl.
	if err := p.Withdraw(agentOption); err != nil {
		return nil, err
	}
	// With this, a thread dump names the owners of the locks of java.util.concurrent.
	if err := p.Insert("-XX:+PrintConcurrentLocks"); err != nil || !p.Sought.Stacks {
		return nil, err
	}
	if err := checkAgent(p); err != nil {
		return nil, err
	}
	listener, err := p.Listen()
	if err != nil {
		return nil, fmt.Errorf("there was no port for its debug agent: %w", err)
	}
	j := &jvm{process: p, session: newSession(p, listener), port: listener.Addr().(*net.TCPAddr).Port}
	p.Fail(errors.New("its debug agent did not connect")) // until it has
	return j, p.Insert(agentOption + strconv.Itoa(j.port))
}

func checkAgent(p runtimes.Process) error {
	for _, library := range []string{"libjdwp.so", "libdt_socket.so"} {
		if p.Procs.FileKind(p.ID, path.Join("root", p.Executable, "../../lib", library)) != unix.S_IFREG {
			return errors.New("its Java has no debug agent; use Java 11 or later, and with jlink add the module jdk.jdwp.agent")
		}
	}
	options := []string{strings.ReplaceAll(p.Procs.Command(p.ID), agentOption, "")}
	for _, name := range []string{"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"} {
		options = append(options, p.Procs.Variable(p.ID, name))
	}
	if option := ownDebugger.FindString(strings.Join(options, " ")); option != "" {
		return errors.New("a JVM takes one debugger, and it has its own; leave out " + option)
	}
	return nil
}

func (j *jvm) Begin(mayWait bool) {
	done := make(chan struct{})
	j.session.do(func() {
		j.session.begin()
		close(done)
	})
	if mayWait {
		select {
		case <-done:
		case <-j.session.over:
		case <-time.After(longestAnswer):
		}
	}
}

func (j *jvm) End() { j.session.do(j.session.end) }

func (j *jvm) Close() { j.session.close() }

func (j *jvm) StackAt(thread int, take func(runtimes.Stand)) bool {
	if !j.session.isOpen.Load() {
		return false
	}
	name := j.process.Procs.Name(thread)
	if thread == j.dialler { // which keeps the name of the process
		name = "main"
	}
	j.session.do(func() {
		stand := j.session.standInCall(name)
		j.process.Post(func() { take(stand) })
	})
	return true
}

// Enter knows the agent's calls by their socket.
func (j *jvm) Enter(c runtimes.Call) runtimes.Use {
	switch name := c.Name(); {
	case name == DialCall && j.socket == "" && proc.PeekPort(c.Thread(), c.Argument(1)) == j.port:
		j.socket, j.dialler = j.process.Procs.Descriptor(j.process.ID, c.Argument(0)), c.Thread()
		return runtimes.Ours
	case name != "sendto" && name != "recvfrom" && name != "shutdown", j.process.Procs.Descriptor(j.process.ID, c.Argument(0)) != j.socket:
		return runtimes.Programs
	case c.Thread() == j.dialler:
		return runtimes.Ours
	default:
		return runtimes.OurThreads
	}
}
