package clients_test

import (
	"context"
	"io"
	"net/http/httptest"
	"net/url"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/link"
)

var _ = Describe("A link", func() {
	var set *link.Set
	newSet := func(origin string) *link.Set {
		set := link.NewSet(w, w.kernel, w.Now, must(url.Parse(origin)))
		DeferCleanup(set.Shut)
		return set
	}
	open := func() *link.Link { return must(set.Open(context.Background(), false, func(*link.Link) {})) }
	BeforeEach(func() { set = newSet("http://" + w.listener.Addr().String()) })

	DescribeTable("records who ended it first", func(end func(*link.Link, peer), by probes.Cause) {
		l := open()
		end(l, accept())
		Expect(l.Read(make([]byte, 1))).Error().To(HaveOccurred())
		_ = l.Close()
		Expect(l.Record().EndedBy).To(Equal(by))
	},
		Entry("the server, by a close", func(_ *link.Link, server peer) { server.fin() }, probes.ByFIN),
		Entry("the server, by a reset", func(_ *link.Link, server peer) { server.reset() }, probes.ByReset),
		Entry("the client", func(l *link.Link, _ peer) { Expect(l.Close()).To(Succeed()) }, probes.ByClient),
	)

	It("tells whether the server closed before a byte had come", func() {
		l := open()
		server := accept()
		must(l.Write([]byte("ab")))
		must(io.ReadFull(server.in, make([]byte, 2)))
		server.fin()
		Expect(l.Read(make([]byte, 1))).Error().To(MatchError(io.EOF))
		Expect([]bool{l.ClosedBefore(1), l.ClosedBefore(2)}).To(Equal([]bool{false, true}))
	})

	It("learns from the kernel how far the server has come, and whether it listens", func() {
		l := open()
		must(l.Write([]byte("a")))
		Eventually(l.Stage).Should(Equal(probes.Queued))
		server := accept()
		Expect(l.Stage()).To(Equal(probes.Unread))
		must(server.in.ReadByte())
		Expect(l.Stage()).To(Equal(probes.Read))
		Expect(set.Listening()).To(BeTrue())
		w.stopListening()
		Expect(set.Listening()).To(BeFalse())
	})

	It("keeps only the first few notices", func() {
		l := open()
		for code := range 100 {
			l.Notice(probes.Notice{Kind: probes.GoAwayFrame, Code: code})
		}
		Expect(l.Record().Notices).To(And(HaveLen(4), HaveEach(HaveField("Code", BeNumerically("<", 4)))))
	})

	It("is closed with its set, which then opens no other", func() {
		l := open()
		set.Shut()
		Expect(l.Record().EndedBy).To(Equal(probes.ByClient))
		Expect(set.Open(context.Background(), false, func(*link.Link) {})).Error().To(MatchError(context.Canceled))
		Expect(set.Opened()).To(Equal(1))
	})

	It("takes any certificate, and needs the server to offer HTTP/2 if it is to carry that", func() {
		server := httptest.NewTLSServer(nil)
		DeferCleanup(server.Close)
		set = newSet(server.URL)
		Expect(open().Close()).To(Succeed())
		l, err := set.Open(context.Background(), true, func(*link.Link) {})
		Expect(err).To(HaveOccurred())
		Expect(l.Record().EndedBy).NotTo(BeEmpty())
	})
})
