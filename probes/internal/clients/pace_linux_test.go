package clients_test

import (
	"context"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/link"
	"github.com/racewindow/racewindow/probes/internal/clients/pace"
	"github.com/racewindow/racewindow/probes/wire"
)

var _ = Describe("A client's pace", func() {
	var client *pace.Client
	start := func(calls wire.Calls, span time.Duration) {
		calls.Protocol = probes.ProtocolHTTP
		setting := w.setting()
		setting.Drain.Span = span
		client = must(pace.New(w.spec(calls), setting))
		Expect(client.Start()).To(Succeed())
	}
	signal := func() {
		client.Stopping()
		client.Stopped(probes.Span{From: w.Now(), To: w.Now()})
	}
	// finish ends the program, with the connections that are given, and returns the client's record.
	finish := func(open ...peer) probes.Client {
		w.stopListening()
		for _, server := range open {
			server.fin()
		}
		var trial probes.Trial
		client.Finish(context.Background(), &trial)
		return trial.Clients[0]
	}
	fate := func(timing probes.Timing, answer probes.Answer) OmegaMatcher {
		return And(HaveField("Timing", timing), HaveField("Answer", answer))
	}

	It("has a request in flight for each worker, and sees the program's end", func() {
		start(wire.Calls{Workers: 2, Reuse: wire.NewEach}, 0)
		drained, dropped := asked(), asked()
		await(w.reads)
		await(w.reads)
		signal()
		w.stopListening()
		drained.say(ok)
		Expect(finish(dropped).Tallies).To(ConsistOf(
			fate(probes.InFlight, probes.Served),
			And(fate(probes.InFlight, probes.Reset), HaveField("Stage", probes.Read)),
			fate(probes.Later, probes.Refused),
		))
	})

	It("has workers share one connection of HTTP/2", func() {
		start(wire.Calls{Workers: 3, Reuse: wire.HTTP2}, 0)
		server := acceptH2()
		for range 3 {
			server.play()
		}
		Expect(finish(server.peer).Connections).To(ConsistOf(HaveField("Carried", 3)))
	})

	It("takes an upload that the server has begun to read to be in flight", func() {
		start(wire.Calls{Workers: 1, Reuse: wire.NewEach, Method: "POST", Body: strings.Repeat("x", 32<<20)}, 0)
		server := accept()
		must(server.request().Body.Read(make([]byte, 1)))
		must(server.in.Discard(64 << 10)) // beyond the first part
		signal()
		w.stopListening()
		server.reset()
		Expect(finish().Tallies).To(ContainElement(fate(probes.InFlight, probes.Reset)))
	})

	Describe("on a kept connection", func() {
		var server peer
		BeforeEach(func() {
			start(wire.Calls{Workers: 1, Reuse: wire.KeepAlive}, 0)
			server = asked()
			await(w.reads)
		})

		It("has a request dropped that the server had read by the signal", func() {
			server.say(ok)
			server.request()
			await(w.reads)
			signal()
			Expect(finish(server).Tallies).To(ContainElement(And(fate(probes.InFlight, probes.Reset), HaveField("Reused", true))))
		})

		It("has a request raced that crossed the close", func() {
			signal()
			w.stopListening()
			server.say(ok)
			server.fin()
			server.awaitHangUp()
			Expect(finish().Tallies).To(And(
				ContainElement(fate(probes.Later, probes.Raced)), Not(ContainElement(HaveField("Answer", probes.Reset)))))
		})
	})

	It("keeps to a schedule while nothing is answered", func() {
		start(wire.Calls{Interval: time.Millisecond, Reuse: wire.KeepAlive}, 0)
		Expect(finish(asked(), asked(), asked()).Opened).To(BeNumerically(">=", 3))
	})

	It("makes one request on an idle connection, and one health check when the program has gone", func() {
		start(wire.Calls{Idle: 1}, 0)
		server := asked()
		server.say(ok)
		signal()
		Expect(finish(server).Operations).To(ConsistOf(
			And(HaveField("Role", probes.Idler), HaveField("Answer", probes.Served)),
			And(HaveField("Role", probes.HealthCheck), HaveField("Answer", probes.Refused)),
		))
	})

	It("sends health checks on new connections while its worker waits", func() {
		start(wire.Calls{Workers: 1, Reuse: wire.KeepAlive}, 20*time.Millisecond)
		busy := asked()
		signal()
		asked().say(unready)
		Expect(finish(busy).Operations).To(ContainElement(And(HaveField("Role", probes.HealthCheck), HaveField("Status", 503))))
	})

	It("sends the next health check as soon as the last is answered", func() {
		start(wire.Calls{Workers: 1, Reuse: wire.KeepAlive}, time.Hour)
		busy := asked()
		signal()
		for range 2 * int(patience/(250*time.Millisecond)) { // more than one for each longest gap could bring
			asked().say(ok)
		}
		Expect(finish(busy).Opened).To(BeNumerically(">", 200))
	})

	It("counts nothing that goes to another replica", func() {
		w.refuse(link.ErrDiverted)
		start(wire.Calls{Workers: 1}, 0)
		var trial probes.Trial
		client.Finish(context.Background(), &trial)
		Expect(trial.Clients).To(ConsistOf(HaveField("Tallies", BeEmpty())))
	})

	It("does not blame the server for a request that it gives up itself", func() {
		start(wire.Calls{Workers: 1}, 0)
		asked()
		Expect(finish().Operations[0].Fate).To(And(HaveField("Answer", probes.Unsure), HaveField("Cause", probes.ByClient)))
	})
})
