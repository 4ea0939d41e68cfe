//go:build linux

package stacks

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/racewindow/racewindow/probes"
)

// HotSpot prints each thread like this, with an empty line after it:
//
//	"main" #1 prio=5 os_prio=0 tid=0x00007f5bc4018040 nid=0x539d waiting for monitor entry
//	   java.lang.Thread.State: BLOCKED (on object monitor)
//		at shop.Cart.close(Cart.java:31)
//		- waiting to lock <0x000000069eaeec28> (a java.lang.Object)
//		at java.lang.Thread.run(java.base@17.0.15/Thread.java:840)
//
// Its account of a deadlock repeats some stacks, under headings that have no ids.
var (
	javaHeading = regexp.MustCompile(`^"(.*)" .*\btid=0x[0-9a-f]+ nid=`)
	javaCall    = regexp.MustCompile(`^at ([^ ()]+)\((?:([^()]*)/)?([^():/]*)(?::(\d{1,9}))?\)$`)
)

const javaState = "java.lang.Thread.State: "

// A dump does not say which jar a class is from. So all that these lists lack is the program's own.
var (
	javaStandard  = []string{"java.", "javax.", "jdk.", "sun.", "com.sun.", "kotlin.", "scala.", "clojure."}
	javaLibraries = []string{
		"akka.", "ch.qos.", "com.fasterxml.", "com.google.common.", "com.mysql.", "com.zaxxer.", "io.grpc.",
		"io.micronaut.", "io.netty.", "io.quarkus.", "io.undertow.", "io.vertx.", "jakarta.", "kotlinx.",
		"okhttp3.", "org.apache.", "org.eclipse.", "org.hibernate.", "org.jboss.", "org.postgresql.",
		"org.quartz.", "org.slf4j.", "org.springframework.", "reactor.",
	}
)

// javaHousekeepers are the threads with a stack that every JVM has.
var javaHousekeepers = []string{"Reference Handler", "Finalizer", "Common-Cleaner"}

// FromThreadDump reads the threads out of what a JVM prints on QUIT, as [Process.Blocked]
// gives them. It leaves out the JVM's own, unless they are running the program's code.
func FromThreadDump(lines []string) []probes.Blocked {
	var all []probes.Blocked
	for i, line := range lines {
		heading := javaHeading.FindStringSubmatch(line)
		if heading == nil {
			continue
		}
		thread := javaThread(lines[i+1:])
		isIdle := slices.Contains(javaHousekeepers, heading[1]) &&
			!slices.ContainsFunc(thread.Stack, func(f probes.Frame) bool { return f.Origin != probes.Standard })
		if len(thread.Stack) > 0 && !isIdle {
			all = append(all, thread)
		}
	}
	return all
}

// javaThread reads what follows a heading. It ends at any line that is not the JVM's: the
// program writes to the same output, and what comes next may be a trace that it has printed.
func javaThread(lines []string) probes.Blocked {
	thread := probes.Blocked{Kind: probes.Thread, Count: 1}
	for _, line := range lines {
		line = strings.TrimSpace(line)
		if state, found := strings.CutPrefix(line, javaState); found {
			thread.State = state
		} else if frame, found := javaFrame(line); found {
			thread.Stack = append(thread.Stack, frame)
		} else if isLock := strings.HasPrefix(line, "- "); !isLock {
			break
		}
	}
	thread.Stack = shorten(thread.Stack)
	return thread
}

// javaFrame names a file by the folders of its package, as in "shop/Cart.java".
func javaFrame(line string) (frame probes.Frame, found bool) {
	parts := javaCall.FindStringSubmatch(line)
	if parts == nil {
		return frame, false
	}
	method, module, file, number := parts[1], parts[2], parts[3], parts[4]
	frame.Function = method
	frame.Origin = javaOrigin(method, module)
	if line, _ := strconv.Atoi(number); line > 0 && file != "" { // a native method has none
		names := strings.Split(method, ".")
		const classAndMethod = 2
		folders := names[:max(len(names)-classAndMethod, 0)]
		frame.File = path.Join(path.Join(folders...), file)
		frame.Line = line
	}
	return frame, true
}

func javaOrigin(method, module string) probes.Origin {
	isIn := func(prefix string) bool { return strings.HasPrefix(method, prefix) }
	switch {
	case strings.HasPrefix(module, "java."), strings.HasPrefix(module, "jdk."):
		return probes.Standard
	case slices.ContainsFunc(javaStandard, isIn):
		return probes.Standard
	case slices.ContainsFunc(javaLibraries, isIn):
		return probes.Dependency
	default:
		return probes.Own
	}
}
