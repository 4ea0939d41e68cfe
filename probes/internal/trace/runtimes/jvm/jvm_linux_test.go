package jvm

import (
	"encoding/binary"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes/internal/trace/runtimes/jdwp"
)

func TestJVM(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "probes/internal/trace/runtimes/jvm")
}

// poolOf returns a constant pool with a long in its entries 1 and 2, and a member in 3.
func poolOf(class, name string) []byte {
	text := func(s string) []byte { return append(binary.BigEndian.AppendUint16([]byte{1}, uint16(len(s))), s...) }
	return slices.Concat([]byte{5, 0, 0, 0, 0, 0, 0, 0, 0, 10, 0, 4, 0, 5, 7, 0, 6, 12, 0, 7, 0, 7}, text(class), text(name))
}

var _ = Describe("Bytecode", func() {
	invoke := []byte{invokeVirtual, 0, 3}

	DescribeTable("has a meeting at a call", func(class, name string, meetings int) {
		Expect(newMeetingFinder(poolOf(class, name), nil).in(invoke, false).meetings).To(HaveLen(meetings))
	},
		Entry(nil, "java/util/concurrent/ExecutorService", "submit", 1),
		Entry(nil, "java/lang/Object", "notifyAll", 1),
		Entry(nil, "java/util/Queue", "offer", 1),
		Entry(nil, "java/util/concurrent/TimeUnit", "toMillis", 0),
		Entry(nil, "java/util/ArrayList", "add", 0),
	)

	It("has one at a field only if that is volatile", func() {
		read := []byte{getStatic, 0, 3}
		Expect(newMeetingFinder(poolOf("A", "open"), []jdwp.Member{{Name: "open", Modifiers: jdwp.Volatile}}).in(read, false).meetings).To(HaveLen(1))
		Expect(newMeetingFinder(poolOf("A", "open"), []jdwp.Member{{Name: "open"}}).in(read, false).meetings).To(BeEmpty())
	})

	It("is not read from the operands of a switch", func() {
		code := slices.Concat([]byte{0, tableSwitch, 0, 0}, make([]byte, 12), []byte{0, 0, 0, monitorEnter}, []byte{monitorEnter})
		Expect(meetingFinder{}.in(code, false).meetings).To(HaveExactElements(int64(20)))
	})

	It("has a point just past a test, if the line goes on", func() {
		finder := newMeetingFinder(poolOf("java/util/concurrent/BlockingQueue", "add"), nil)
		c := &class{name: "A", file: "A.java", lines: map[jdwp.ID][]jdwp.Line{0: {{Index: 0, Number: 7}, {Index: 6, Number: 8}}}}
		var points []string
		for _, b := range c.points(jdwp.Member{Name: "put"}, finder.in(slices.Concat([]byte{ifNull, 0, 6}, invoke, invoke), false)) {
			points = append(points, b.point.String()+" "+b.point.Detail)
		}
		Expect(points).To(ConsistOf("A.java:7 in A.put ", "A.java:7 in A.put past its test", "A.java:8 in A.put "))
	})
})

var _ = DescribeTable("A class's domain", func(class, domain string) { Expect(domainOf(class)).To(Equal(domain)) },
	Entry(nil, "com.acme.shop.Cart", "com.acme"),
	Entry(nil, "io.github.acme.Cart", "io.github.acme"),
	Entry(nil, "shop.store.Cart", "shop"),
	Entry(nil, "Cart", ""),
)

func FuzzBytecode(f *testing.F) {
	f.Add(poolOf("java/lang/Object", "wait"), []byte{lookupSwitch, 0, 0, 0, invokeVirtual, 0, 3})
	f.Fuzz(func(t *testing.T, pool, code []byte) {
		for _, met := range newMeetingFinder(pool, nil).in(code, true).meetings {
			if met < 0 || met >= int64(len(code)) {
				t.Errorf("a meeting outside the code: %+v", met)
			}
		}
	})
}
