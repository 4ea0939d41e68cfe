package clients_test

import (
	"io"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/http1"
	"github.com/racewindow/racewindow/probes/internal/clients/ledger"
	"github.com/racewindow/racewindow/probes/internal/clients/request"
	"github.com/racewindow/racewindow/probes/wire"
)

const (
	ok      = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
	unready = "HTTP/1.1 503 No\r\nContent-Length: 0\r\n\r\n"
	chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
	bare    = "HTTP/1.1 200 OK\r\n\r\n"
)

var (
	plain  = wire.Calls{Protocol: probes.ProtocolHTTP}
	events = wire.Calls{Protocol: probes.ProtocolSSE}
	served = answered(probes.Served, 200)
)

var _ = Describe("Over HTTP/1.1", func() {
	client := func(calls wire.Calls, use http1.Use) *speaker {
		s := newSpeaker(calls)
		s.caller = http1.New(s.Template, s.Links, use)
		return s
	}
	unframed := ledger.Result{Answer: probes.Served, Status: 200, Unframed: true}

	DescribeTable("an operation whose server says this, and closes, has its result", func(calls wire.Calls, text string, want ledger.Result) {
		result := client(calls, http1.Once).call("")
		server := asked()
		server.say(text)
		server.fin()
		Expect(await(result)).To(Equal(want))
	},
		Entry("an answer", plain, ok, served),
		Entry("a hint, then an answer", plain, "HTTP/1.1 103 Early Hints\r\n\r\n"+ok, served),
		Entry("an error", plain, unready, answered(probes.Errored, 503)),
		Entry("an error that the client accepts", wire.Calls{Protocol: probes.ProtocolHTTP, Serves: []int{503}}, unready,
			answered(probes.Served, 503)),
		Entry("an answer with no length", plain, bare+"ok", unframed),
		Entry("nothing", plain, "", failed(probes.Reset, 0, probes.ByFIN)),
		Entry("half a head", plain, "HTTP/1.1 200 OK\r\nContent-", failed(probes.Reset, 0, probes.ByFIN)),
		Entry("half a body", plain, strings.TrimSuffix(ok, "k"), failed(probes.Reset, 200, probes.ByFIN)),
		Entry("garbage", plain, "SSH-2.0\r\n\r\n", failed(probes.Garbled, 0, probes.ByGarbage)),
		Entry("a stream with its last chunk", events, chunked+"2\r\n:\n\r\n0\r\n\r\n", served),
		Entry("a stream without it", events, chunked+"2\r\n:\n\r\n", failed(probes.Cut, 200, probes.ByFIN)),
		Entry("a stream with no chunks, to the end of an event", events, bare+"data: a\n\n", unframed),
		Entry("a stream with no chunks that stops in an event", events, bare+"data: a", failed(probes.Cut, 200, probes.ByFIN)),
		Entry("no stream, but another success", events, "HTTP/1.1 204 None\r\n\r\n", answered(probes.Errored, 204)),
	)

	It("a request whose connection is reset says so", func() {
		result := client(plain, http1.Once).call("")
		asked().reset()
		Expect(await(result)).To(Equal(failed(probes.Reset, 0, probes.ByReset)))
	})

	It("a request that gets no connection is refused, which is an event", func() {
		w.stopListening()
		Expect(await(client(plain, http1.Once).call(""))).To(Equal(failed(probes.Refused, 0, probes.ByConnect)))
		Expect(w.seen).To(Receive(Equal(probes.FirstRefused)))
	})

	It("a head without end is garbage", func() {
		result := client(plain, http1.Once).call("")
		// The client may hang up before all of it is written.
		_, _ = io.WriteString(asked(), "HTTP/1.1 200 OK\r\nA: "+strings.Repeat("a", 2*request.LongestHead))
		Expect(await(result)).To(Equal(failed(probes.Garbled, 0, probes.ByGarbage)))
	})

	It("each request has its method, and its own id in its URL, headers and body", func() {
		s := client(wire.Calls{
			Protocol: probes.ProtocolHTTP, Method: "PUT", URL: "/{id}", Headers: map[string]string{"Key": "k{id}"}, Body: "b{id}",
		}, http1.Once)
		for _, id := range []string{"1", "2"} {
			s.call("")
			r := accept().request()
			Expect([]string{r.Method, r.URL.Path, r.Header.Get("Key"), string(must(io.ReadAll(r.Body)))}).
				To(Equal([]string{"PUT", "/" + id, "k" + id, "b" + id}))
		}
	})

	It("a connection is kept until the server warns that it will close it", func() {
		s := client(plain, http1.AtOnce)
		first := s.call("")
		server := asked()
		server.say(ok)
		await(first)
		second := s.call("")
		server.request()
		server.say("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")
		Expect(await(second)).To(Equal(served))
		server.awaitHangUp()
		Expect(s.connections()).To(ConsistOf(And(HaveField("Carried", 2), noticed(probes.CloseHeader, 0))))
	})

	It("an idle connection that the server closes costs no request", func() {
		s := client(plain, http1.InAWhile)
		for range 2 {
			result := s.call("")
			server := asked()
			server.say(ok)
			Expect(await(result)).To(Equal(served))
			server.fin()
			server.awaitHangUp()
		}
		Expect(s.connections()).To(And(HaveLen(2), HaveEach(HaveField("EndedBy", probes.ByFIN))))
	})

	It("a health check of a stream ends at its head", func() {
		result := client(events, http1.Once).call(probes.HealthCheck)
		asked().say(chunked)
		Expect(await(result)).To(Equal(served))
	})
})
