//go:build linux

package capture

import (
	"encoding/binary"
	"net/netip"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
)

func TestCapture(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "probes/internal/watch/capture")
}

// The app listens nowhere, and exits at 100. The database is signalled at 10, and exits at 20.
var (
	appEnd = netip.MustParseAddrPort("10.0.0.2:40000")
	dbEnd  = netip.MustParseAddrPort("10.0.0.3:5432")
	both   = Network{Peers: []Peer{
		{Name: "app", Address: appEnd.Addr(), Exited: 100},
		{Name: "db", Address: dbEnd.Addr(), Stopping: 10, Exited: 20},
	}}
)

// segment is a packet of TCP, written out.
type segment struct {
	at       time.Duration
	isAnswer bool
	flags    byte
	sequence uint32
	data     int
	hops     byte
}

func (s segment) head() []byte {
	from, to := appEnd, dbEnd
	if s.isAnswer {
		from, to = to, from
	}
	head := make([]byte, 40)
	head[0] = 0x45
	head[8] = s.hops
	head[9] = unix.IPPROTO_TCP
	copy(head[12:], from.Addr().AsSlice())
	copy(head[16:], to.Addr().AsSlice())
	binary.BigEndian.PutUint16(head[20:], from.Port())
	binary.BigEndian.PutUint16(head[22:], to.Port())
	binary.BigEndian.PutUint32(head[24:], s.sequence)
	head[32] = 5 << 4
	head[33] = s.flags
	return head
}

func usesAmong(segments ...segment) []probes.Use {
	t := &Tap{begun: latch.New(), over: latch.New(), drained: latch.New()}
	t.log = log{flows: map[route]*flow{}, channels: map[ends]*channel{}}
	t.Begin()
	for _, s := range segments {
		p, known := parse(s.head(), len(s.head())+s.data)
		Expect(known).To(BeTrue())
		t.take(t.epoch.Add(s.at), p)
	}
	t.Start(t.epoch)
	var trial probes.Trial
	t.Close(both, &trial)
	return trial.Uses
}

var _ = Describe("The packets of a connection", func() {
	const first = 1<<32 - 3 // so that the numbers wrap
	opened := []segment{
		{at: 1, flags: syn, sequence: first},
		{at: 2, isAnswer: true, flags: syn | ack},
		{at: 3, flags: ack, sequence: first + 1, data: 7},
	}

	DescribeTable("count as late", func(late int, more ...segment) {
		Expect(usesAmong(append(opened, more...)...)).To(ConsistOf(And(
			HaveField("From", "app"), HaveField("To", "db"), HaveField("Late", late))))
	},
		Entry("with new data after the exit", 1, segment{at: 21, flags: ack, sequence: 5, data: 1}),
		Entry("with a new attempt from the same port", 1, segment{at: 21, flags: syn, sequence: 900}),
		Entry("but not just before the exit", 0, segment{at: 19, flags: ack, sequence: 5, data: 1}),
		Entry("nor if the kernel sends them again", 0, segment{at: 21, flags: ack, sequence: first + 1, data: 7}),
		Entry("nor with no data", 0, segment{at: 21, flags: ack, sequence: 5}),
		Entry("nor as an answer", 0, segment{at: 101, isAnswer: true, flags: ack, sequence: 1, data: 1}),
		Entry("nor once the sender has gone too", 0, segment{at: 101, flags: ack, sequence: 5, data: 1}),
	)

	It("show a reset only during the stop", func() {
		resetAt := func(at time.Duration) *probes.Contact {
			return usesAmong(append(opened, segment{at: at, isAnswer: true, flags: reset})...)[0].Refused
		}
		Expect(resetAt(9)).To(BeNil())
		Expect(resetAt(11)).To(Equal(&probes.Contact{At: 11}))
	})

	It("are no use if they are the load's", func() {
		Expect(usesAmong(segment{at: 21, flags: syn, hops: isolate.OutsideHops})).To(BeEmpty())
	})
})
