package clients_test

import (
	"bytes"
	"io"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	frames "golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/http2"
	"github.com/racewindow/racewindow/probes/internal/clients/ledger"
	"github.com/racewindow/racewindow/probes/wire"
)

// h2 is the server's end of a connection of HTTP/2.
type h2 struct {
	peer
	*frames.Framer
}

func acceptH2(settings ...frames.Setting) h2 {
	GinkgoHelper()
	p := accept()
	must(io.ReadFull(p.in, make([]byte, len(frames.ClientPreface))))
	server := h2{p, frames.NewFramer(p, p.in)}
	Expect(server.WriteSettings(settings...)).To(Succeed())
	return server
}

// next passes over frames of other types.
func next[F frames.Frame](server h2) F {
	GinkgoHelper()
	for {
		if frame, is := must(server.ReadFrame()).(F); is {
			return frame
		}
	}
}

// move is something that a server does to a stream or to its connection.
type move func(server h2, stream uint32)

// play awaits the next request, and makes the moves on its stream.
func (s h2) play(moves ...move) {
	GinkgoHelper()
	stream := next[*frames.HeadersFrame](s).StreamID
	for _, m := range moves {
		m(s, stream)
	}
}

func headers(endsStream bool, pairs ...string) move {
	return func(s h2, stream uint32) {
		var block bytes.Buffer
		for pair := range slices.Chunk(pairs, 2) {
			Expect(hpack.NewEncoder(&block).WriteField(hpack.HeaderField{Name: pair[0], Value: pair[1], Sensitive: true})).To(Succeed())
		}
		Expect(s.WriteHeaders(frames.HeadersFrameParam{
			StreamID: stream, BlockFragment: block.Bytes(), EndStream: endsStream, EndHeaders: true,
		})).To(Succeed())
	}
}

func data(endsStream bool, text string) move {
	return func(s h2, stream uint32) { Expect(s.WriteData(stream, endsStream, []byte(text))).To(Succeed()) }
}

func rstStream(code frames.ErrCode) move {
	return func(s h2, stream uint32) { Expect(s.WriteRSTStream(stream, code)).To(Succeed()) }
}

func goAway(last uint32) move {
	return func(s h2, _ uint32) { Expect(s.WriteGoAway(last, frames.ErrCodeNo, nil)).To(Succeed()) }
}

var (
	head       = headers(false, ":status", "200")
	whole      = headers(true, ":status", "200")
	fin   move = func(s h2, _ uint32) { s.fin() }
	reset move = func(s h2, _ uint32) { s.reset() }
)

func (s *speaker) pool(hangsUp bool) *http2.Pool {
	return http2.NewPool(s.Links, http2.Options{HangsUp: hangsUp, OnGoAway: s.Ledger.GoAway})
}

var _ = Describe("Over HTTP/2", func() {
	client := func(calls wire.Calls, hangsUp bool) *speaker {
		s := newSpeaker(calls)
		s.caller = http2.Caller{Template: s.Template, Pool: s.pool(hangsUp)}
		return s
	}

	DescribeTable("an operation has the result that the server forces", func(calls wire.Calls, want ledger.Result, moves ...move) {
		result := client(calls, true).call("")
		acceptH2().play(moves...)
		Expect(await(result)).To(Equal(want))
	},
		Entry("an answer", plain, served, head, data(true, "ok")),
		Entry("a hint, then an error", plain, answered(probes.Errored, 503), headers(false, ":status", "103"), headers(true, ":status", "503")),
		Entry("less than the stated length", plain, failed(probes.Garbled, 200, probes.ByGarbage),
			headers(false, ":status", "200", "content-length", "2"), data(true, "o")),
		Entry("an end with no head", plain, failed(probes.Garbled, 0, probes.ByGarbage), data(true, "")),
		Entry("a close", plain, failed(probes.Reset, 0, probes.ByFIN), fin),
		Entry("a reset", plain, failed(probes.Reset, 0, probes.ByReset), reset),
		Entry("a GOAWAY below it", plain, failed(probes.Refused, 0, probes.ByGoAway), goAway(0)),
		Entry("a GOAWAY below it, after its head", plain, failed(probes.Reset, 200, probes.ByGoAway), head, goAway(0)),
		Entry("a GOAWAY whose promise is kept", plain, served, goAway(1), whole),
		Entry("a GOAWAY whose promise is broken", plain, failed(probes.Reset, 0, probes.ByFIN), goAway(1), fin),
		Entry("REFUSED_STREAM", plain, failed(probes.Refused, 0, probes.ByRSTStream), rstStream(frames.ErrCodeRefusedStream)),
		Entry("REFUSED_STREAM after its head", plain, failed(probes.Reset, 200, probes.ByRSTStream), head, rstStream(frames.ErrCodeRefusedStream)),
		Entry("another reset of its stream", plain, failed(probes.Reset, 0, probes.ByRSTStream), rstStream(frames.ErrCodeCancel)),
		Entry("events that end", events, served, head, data(true, "data: a\n\n")),
		Entry("events that a close cuts", events, failed(probes.Cut, 200, probes.ByFIN), head, fin),
		Entry("events that RST_STREAM cuts", events, failed(probes.Cut, 200, probes.ByRSTStream), head, rstStream(frames.ErrCodeCancel)),
	)

	It("a connection that ends before its settings has refused the request", func() {
		result := client(plain, true).call("")
		accept().fin()
		Expect(await(result)).To(Equal(failed(probes.Refused, 0, probes.ByConnect)))
	})

	It("GOAWAY refuses only the streams above its last, and the client hangs up after the others", func() {
		s := client(plain, true)
		results := []<-chan ledger.Result{s.call("")}
		server := acceptH2()
		for range 2 {
			server.play()
			results = append(results, s.call(""))
		}
		server.play(goAway(3))
		Expect(await(results[2])).To(Equal(failed(probes.Refused, 0, probes.ByGoAway)))
		Expect(w.seen).To(Receive(Equal(probes.GoAway)))
		whole(server, 1)
		whole(server, 3)
		Expect([]ledger.Result{await(results[0]), await(results[1])}).To(HaveEach(served))
		server.awaitHangUp()
		Expect(s.connections()).To(ConsistOf(And(noticed(probes.GoAwayFrame, 0), HaveField("EndedBy", probes.ByClient))))
	})

	It("a client that does not hang up after GOAWAY still answers pings, and calls on a new connection", func() {
		s := client(plain, false)
		first := s.call("")
		server := acceptH2()
		server.play(goAway(1), whole)
		await(first)
		Expect(server.WritePing(false, [8]byte{7})).To(Succeed())
		Expect(next[*frames.PingFrame](server).Data).To(Equal([8]byte{7}))
		second := s.call("")
		acceptH2().play(whole)
		Expect(await(second)).To(Equal(served))
	})

	It("a stream beyond the server's limit gets another connection", func() {
		s := client(plain, true)
		s.call("")
		acceptH2(frames.Setting{ID: frames.SettingMaxConcurrentStreams, Val: 1}).play()
		second := s.call("")
		acceptH2().play(whole)
		Expect(await(second)).To(Equal(served))
	})

	It("an upload keeps to its window, and is cancelled once it is answered", func() {
		result := client(wire.Calls{Protocol: probes.ProtocolHTTP, Method: "POST", Body: strings.Repeat("x", 100)}, true).call("")
		server := acceptH2(frames.Setting{ID: frames.SettingInitialWindowSize, Val: 10})
		Expect(next[*frames.DataFrame](server).Data()).To(HaveLen(10))
		Expect(server.WriteWindowUpdate(1, 5)).To(Succeed())
		Expect(next[*frames.DataFrame](server).Data()).To(HaveLen(5))
		headers(true, ":status", "413")(server, 1)
		Expect(await(result)).To(Equal(answered(probes.Errored, 413)))
		Expect(next[*frames.RSTStreamFrame](server).ErrCode).To(Equal(frames.ErrCodeCancel))
	})
})
