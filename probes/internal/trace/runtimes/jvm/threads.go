//go:build linux

package jvm

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes/jdwp"
)

// This file reads where a JVM's threads stand.

const (
	mostThreads = 200
	// kernelsName is how much of a thread's name the kernel keeps.
	kernelsName = 15
)

// numbering matches what tells the threads of a pool apart, or differs from launch to launch.
var numbering = regexp.MustCompile(`@[0-9a-f]+|\d+`)

// kindOf names the work that a thread does.
func (s *session) kindOf(thread jdwp.ID) string {
	if _, known := s.threadKinds[thread]; !known {
		name, _ := s.conn.ThreadName(thread)() // else the JVM is gone
		s.threadKinds[thread] = "thread " + numbering.ReplaceAllString(name, "*")
	}
	return s.threadKinds[thread]
}

// thread is one as it stood.
type thread struct {
	probes.Blocked
	id       jdwp.ID
	isNative bool // in its innermost frame
}

// readThreads suspends them all meanwhile, so that none gets ahead of the one at the point.
func (s *session) readThreads(first ...jdwp.ID) (all []thread) {
	s.conn.SuspendAll()
	ids, _ := s.conn.Threads()() // what a JVM does not answer is left out
	ids = slices.Concat(first, slices.DeleteFunc(ids, func(id jdwp.ID) bool { return slices.Contains(first, id) }))
	var replies []func() thread
	for _, id := range ids[:min(len(ids), mostThreads)] {
		replies = append(replies, s.askThread(id))
	}
	for _, reply := range replies {
		all = append(all, reply())
	}
	s.conn.ResumeAll()
	return all
}

func (s *session) askThread(id jdwp.ID) func() thread {
	name, state, frames := s.conn.ThreadName(id), s.conn.ThreadState(id), s.conn.Frames(id)
	held, awaited := s.conn.Monitors(id), s.conn.AwaitedMonitor(id)
	return func() thread {
		t := thread{id: id, Blocked: probes.Blocked{Kind: probes.Thread, Count: 1}}
		t.Name, _ = name()
		t.State, _ = state()
		locations, _ := frames()
		t.Stack, t.isNative = stacks.Shorten(s.classes.frames(locations)), len(locations) > 0 && locations[0].Index < 0
		monitors, _ := held()
		for _, monitor := range monitors {
			t.Holds = append(t.Holds, s.lockName(monitor))
		}
		if monitor, _ := awaited(); monitor != 0 && t.State == "BLOCKED" {
			t.WaitsFor = s.lockName(monitor)
		}
		return t
	}
}

func (s *session) lockName(monitor jdwp.ID) string {
	class, _ := s.conn.ClassOf(monitor)()
	signature, _ := s.conn.Signature(class)()
	return fmt.Sprintf("%s@%x", nameOf(signature), monitor)
}

func standAmong(all []thread, at jdwp.ID) runtimes.Stand {
	stand := runtimes.Stand{Strand: uint64(at), IsCold: true}
	var blocked []probes.Blocked
	for _, t := range all {
		if t.id == at {
			stand.Stack = t.Stack
		}
		blocked = append(blocked, t.Blocked)
	}
	for i, b := range stacks.NameHolders(blocked) {
		if all[i].id != at && !stacks.IsIdleInJVM(b) {
			stand.Others = append(stand.Others, b)
		}
	}
	return stand
}

// standOf reads the stacks for a thread that is at a breakpoint.
func (s *session) standOf(id jdwp.ID) runtimes.Stand { return standAmong(s.readThreads(id), id) }

// standInCall reads them for a thread that is in a system call, and is known only by the kernel's name
// for it. Of namesakes that are in different calls, none is taken.
func (s *session) standInCall(name string) runtimes.Stand {
	all := s.readThreads()
	var found *thread
	for i, t := range all {
		isNamed := t.Name == name || len(name) == kernelsName && strings.HasPrefix(t.Name, name)
		if !isNamed || !t.isNative || t.State != "RUNNABLE" {
			continue
		}
		if found != nil && !slices.Equal(found.Stack, t.Stack) {
			return standAmong(all, 0)
		}
		found = &all[i]
	}
	if found == nil {
		return standAmong(all, 0)
	}
	return standAmong(all, found.id)
}
