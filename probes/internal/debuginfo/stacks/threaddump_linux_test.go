package stacks_test

import (
	_ "embed"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
)

// deadlockDump is what OpenJDK 17 printed for two threads in a deadlock and an idle pool of two.
//
//go:embed testdata/deadlock-java17.txt
var deadlockDump string

var _ = Describe("A JVM's thread dump", func() {
	const heading = `"worker" #20 [4711] daemon prio=5 os_prio=0 tid=0x00007f5bc4018040 nid=4711 runnable`

	It("gives each of the program's threads once", func() {
		folded, _ := stacks.Fold(stacks.FromThreadDump(strings.Split(deadlockDump, "\n")))
		const waiting = "1 thread [BLOCKED (on object monitor)] H.java:3 in H.both < H.java:5 in H.lambda$main$"
		Expect(summaries(folded)).To(HaveExactElements(
			"1 thread [WAITING (parking)] H.java:7 in H.main",
			HavePrefix(waiting+"0"),
			HavePrefix(waiting+"1"),
			"2 thread [WAITING (parking)]",
		))
	})

	It("says who holds each lock that a thread waits for", func() {
		waiters := slices.DeleteFunc(stacks.FromThreadDump(strings.Split(deadlockDump, "\n")), func(b probes.Blocked) bool { return b.HeldBy == "" })
		Expect(waiters).To(HaveLen(2))
		for i, waiter := range waiters {
			Expect(waiters[1-i]).To(And(HaveField("Name", waiter.HeldBy), HaveField("Holds", ConsistOf(waiter.WaitsFor))))
		}
	})

	It("has no thread hold the monitor on which it waits", func() {
		const monitor = "<0x00000000e0000010> (a java.lang.Object)"
		lines := []string{heading, "\tat A.run(A.java:1)", "\t- waiting on " + monitor, "\t- locked " + monitor}
		Expect(stacks.FromThreadDump(lines)).To(ConsistOf(HaveField("Holds", BeEmpty())))
	})

	DescribeTable("has frames", func(line, want string, origin probes.Origin) {
		threads := stacks.FromThreadDump([]string{heading, "\tat " + line})
		Expect(threads).To(ConsistOf(HaveField("Stack", ConsistOf(And(
			HaveField("String()", want), HaveField("Origin", origin))))))
	},
		Entry("in a package", "a.b.C$D.run(C.java:3)", "a/b/C.java:3 in a.b.C$D.run", probes.Own),
		Entry("in a module", "a.C.run(app//C.java:3)", "a/C.java:3 in a.C.run", probes.Own),
		Entry("of a library", "io.netty.A.b(A.java:1)", "io/netty/A.java:1 in io.netty.A.b", probes.Dependency),
		Entry("of Java 8", "sun.misc.Unsafe.park(Native Method)", "sun.misc.Unsafe.park", probes.Standard),
		Entry("of the JDK", "org.w3c.A.b(java.xml@21/Unknown Source)", "org.w3c.A.b", probes.Standard),
	)

	It("takes no frame from a trace that the program prints meanwhile", func() {
		threads := stacks.FromThreadDump([]string{
			heading, "\tat A.run(A.java:1)", "java.io.IOException: closed", "\tat B.run(B.java:2)",
		})
		Expect(summaries(threads)).To(ConsistOf("1 thread [] A.java:1 in A.run"))
	})

	It("has the finalizer's thread while that runs the program's code", func() {
		lines := []string{strings.Replace(heading, "worker", "Finalizer", 1), "\tat A.finalize(A.java:1)"}
		Expect(stacks.FromThreadDump(lines)).To(HaveLen(1))
	})
})

func FuzzThreadDump(f *testing.F) {
	for thread := range strings.SplitSeq(deadlockDump, "\n\n") {
		f.Add(thread)
	}
	f.Fuzz(func(t *testing.T, dump string) {
		for _, thread := range stacks.FromThreadDump(strings.Split(dump, "\n")) {
			if thread.Count != 1 || len(thread.Stack) == 0 {
				t.Errorf("a thread with no stack, or a wrong count: %+v", thread)
			}
			for _, frame := range thread.Stack {
				if !strings.Contains(dump, "at "+frame.Function+"(") || frame.Line < 0 {
					t.Errorf("a frame that is not in the dump: %+v", frame)
				}
			}
		}
	})
}
