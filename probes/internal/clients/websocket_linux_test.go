package clients_test

import (
	"crypto/sha1"
	"encoding/base64"
	"io"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/ledger"
	"github.com/racewindow/racewindow/probes/internal/clients/websocket"
	"github.com/racewindow/racewindow/probes/wire"
)

var _ = Describe("A WebSocket", func() {
	// The frames and the handshake of RFC 6455.
	const (
		text      = "\x81\x02hi"
		ping      = "\x89\x00"
		goingAway = "\x88\x02\x03\xe9" // a close frame with 1001
		switching = "HTTP/1.1 101 Switching\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: "
	)
	upgraded := func() peer {
		server := accept()
		proof := sha1.Sum([]byte(server.request().Header.Get("Sec-WebSocket-Key") + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"))
		server.say(switching + base64.StdEncoding.EncodeToString(proof[:]) + "\r\n\r\n")
		return server
	}
	// readFrame reads a short one of the client's, and takes off its mask.
	readFrame := func(server peer) string {
		start := make([]byte, 6)
		must(io.ReadFull(server.in, start))
		payload := make([]byte, start[1]&0x7f)
		must(io.ReadFull(server.in, payload))
		for i := range payload {
			payload[i] ^= start[2+i%4]
		}
		return string(payload)
	}
	client := func(body string) *speaker {
		s := newSpeaker(wire.Calls{Protocol: probes.ProtocolWebSocket, Body: body})
		s.caller = websocket.Caller{Template: s.Template, Links: s.Links}
		return s
	}

	It("sends its body, counts messages, and is served if it ends with a close frame", func() {
		s := client("hello {id}")
		result := s.call("")
		server := upgraded()
		Expect(readFrame(server)).To(Equal("hello 1"))
		server.say(text + ping + text + goingAway)
		server.fin()
		Expect(await(result)).To(Equal(ledger.Result{Answer: probes.Served, Status: 101, Messages: 2}))
		Expect(s.connections()).To(ConsistOf(noticed(probes.CloseFrame, 1001)))
	})

	DescribeTable("is cut if it ends with none", func(end func(peer), cause probes.Cause) {
		result := client("").call("")
		server := upgraded()
		server.say(text + ping)
		readFrame(server) // the pong, so the message has been read
		end(server)
		Expect(await(result)).To(Equal(ledger.Result{Answer: probes.Cut, Status: 101, Cause: cause, Messages: 1}))
	},
		Entry("by a close", peer.fin, probes.ByFIN),
		Entry("by a reset", peer.reset, probes.ByReset),
	)

	It("is cut if it is closed within a message", func() {
		result := client("").call("")
		server := upgraded()
		server.say(text + "\x01\x02hi" + goingAway) // a first fragment, with no last
		server.fin()
		Expect(await(result)).To(Equal(ledger.Result{Answer: probes.Cut, Status: 101, Cause: probes.InMessage, Messages: 1}))
	})

	DescribeTable("is not opened by", func(answer string, want ledger.Result) {
		result := client("").call("")
		server := asked()
		server.say(answer)
		server.fin()
		Expect(await(result)).To(Equal(want))
	},
		Entry("a close", "", failed(probes.Reset, 0, probes.ByFIN)),
		Entry("a plain answer", ok, answered(probes.Errored, 200)),
		Entry("a redirection", "HTTP/1.1 302 Found\r\nLocation: /a\r\n\r\n", answered(probes.Errored, 302)),
		Entry("a wrong proof", switching+"x\r\n\r\n", failed(probes.Garbled, 101, probes.ByGarbage)),
	)

	It("is closed properly by a health check, as soon as it is open", func() {
		result := client("").call(probes.HealthCheck)
		server := upgraded()
		Expect(readFrame(server)).To(Equal("\x03\xe8"), "a close frame with 1000")
		server.say(goingAway)
		server.fin()
		Expect(await(result)).To(Equal(answered(probes.Served, 101)))
	})
})
