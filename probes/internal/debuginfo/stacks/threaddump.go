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

const (
	javaState = "java.lang.Thread.State: "
	javaOwned = "Locked ownable synchronizers:"
)

// javaLock matches a lock in a stack or, after the stack, among those that the thread owns.
var javaLock = regexp.MustCompile(`^- (locked |waiting to lock |waiting to re-lock in wait\(\) |parking to wait for +|waiting on |)<0x0*([0-9a-f]+)> \(a ([^ )]+)`)

// Where it is not known which jar a class is from, all that these lists lack is the program's own.
var (
	// JavaPlatform has the beginnings of the names of the classes that come with Java, or with another of its languages.
	JavaPlatform = []string{"java.", "javax.", "jdk.", "sun.", "com.sun.", "kotlin.", "scala.", "clojure.", "groovy."}
	// JavaLibraries has those of well-known libraries, launchers and agents.
	JavaLibraries = []string{
		"akka.", "ch.qos.", "com.fasterxml.", "com.google.common.", "com.mysql.", "com.newrelic.", "com.zaxxer.", "datadog.",
		"io.grpc.", "io.micronaut.", "io.netty.", "io.opentelemetry.", "io.prometheus.", "io.quarkus.", "io.undertow.",
		"io.vertx.", "jakarta.", "kotlinx.", "okhttp3.", "org.apache.", "org.eclipse.", "org.hibernate.", "org.jacoco.",
		"org.jboss.", "org.postgresql.", "org.quartz.", "org.slf4j.", "org.springframework.", "reactor.",
	}
)

// javaHousekeepers are the threads with a stack that every JVM has.
var javaHousekeepers = []string{"Reference Handler", "Finalizer", "Common-Cleaner"}

// IsIdleInJVM reports whether a thread is one of a JVM's own, and is not running the program's code.
func IsIdleInJVM(thread probes.Blocked) bool {
	return len(thread.Stack) == 0 || slices.Contains(javaHousekeepers, thread.Name) &&
		!slices.ContainsFunc(thread.Stack, func(f probes.Frame) bool { return f.Origin != probes.Standard })
}

// FromThreadDump reads the threads out of what a JVM prints on QUIT, as [Process.Blocked]
// gives them. It leaves out those that are idle in the JVM.
func FromThreadDump(lines []string) []probes.Blocked {
	var all []probes.Blocked
	for i, line := range lines {
		if heading := javaHeading.FindStringSubmatch(line); heading != nil {
			all = append(all, javaThread(heading[1], lines[i+1:]))
		}
	}
	return slices.DeleteFunc(NameHolders(all), IsIdleInJVM)
}

// NameHolders says, of each thread that waits for a lock, which thread holds that.
func NameHolders(all []probes.Blocked) []probes.Blocked {
	for i, waiter := range all {
		if holder := slices.IndexFunc(all, func(b probes.Blocked) bool { return slices.Contains(b.Holds, waiter.WaitsFor) }); holder >= 0 {
			all[i].HeldBy = all[holder].Name
		}
	}
	return all
}

// javaThread reads what follows a heading. It ends at any line that is not the JVM's: the
// program writes to the same output, and what comes next may be a trace that it has printed.
func javaThread(name string, lines []string) probes.Blocked {
	thread := probes.Blocked{Kind: probes.Thread, Count: 1, Name: name}
	var released string // Object.wait has let go of a monitor that the dump still lists as locked
	for i, line := range lines {
		line = strings.TrimSpace(line)
		ownedLocksFollow := line == javaOwned || line == "" && i+1 < len(lines) && strings.TrimSpace(lines[i+1]) == javaOwned
		if state, found := strings.CutPrefix(line, javaState); found {
			thread.State = state
		} else if frame, found := javaFrame(line); found {
			thread.Stack = append(thread.Stack, frame)
		} else if lock := javaLock.FindStringSubmatch(line); lock != nil {
			switch how, name := lock[1], lock[3]+"@"+lock[2]; {
			case how == "waiting on ":
				released = name
			case how != "locked " && how != "":
				if released = name; !strings.Contains(name, "$ConditionObject@") { // which nobody holds
					thread.WaitsFor = name
				}
			case name != released && !slices.Contains(thread.Holds, name):
				thread.Holds = append(thread.Holds, name)
			}
		} else if !strings.HasPrefix(line, "- ") && !ownedLocksFollow {
			break
		}
	}
	thread.Stack = Shorten(thread.Stack)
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
	frame.Origin = JavaOrigin(method)
	if strings.HasPrefix(module, "java.") || strings.HasPrefix(module, "jdk.") {
		frame.Origin = probes.Standard
	}
	if line, _ := strconv.Atoi(number); line > 0 && file != "" { // a native method has none
		names := strings.Split(method, ".")
		const classAndMethod = 2
		folders := names[:max(len(names)-classAndMethod, 0)]
		frame.File = path.Join(path.Join(folders...), file)
		frame.Line = line
	}
	return frame, true
}

// JavaOrigin goes by the name of a class or a method alone.
func JavaOrigin(name string) probes.Origin {
	isIn := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	switch {
	case slices.ContainsFunc(JavaPlatform, isIn):
		return probes.Standard
	case slices.ContainsFunc(JavaLibraries, isIn):
		return probes.Dependency
	default:
		return probes.Own
	}
}
