package clients_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/pace"
	"github.com/racewindow/racewindow/probes/internal/clients/turn"
	"github.com/racewindow/racewindow/probes/wire"
)

var _ = Describe("Clients that take turns", func() {
	start := func(calls wire.Calls) {
		client := must(pace.New(w.spec(calls), w.setting()))
		Expect(client.Start()).To(Succeed())
		DeferCleanup(func() {
			w.stopListening()
			client.Links.Shut()
			client.Finish(context.Background(), &probes.Trial{})
		})
	}

	It("do nothing without one", func() {
		for range turn.AtOnce {
			turn.Take()
		}
		start(wire.Calls{Protocol: probes.ProtocolHTTP, Workers: 1})
		time.Sleep(20 * time.Millisecond)
		Expect(w.reads).To(BeEmpty())
		for range turn.AtOnce {
			turn.Give()
		}
		await(w.reads)
	})

	DescribeTable("keep none while they wait", func(calls wire.Calls) {
		calls.Workers = turn.AtOnce + 1
		start(calls)
		for range calls.Workers {
			asked()
		}
	},
		Entry("for an answer", wire.Calls{Protocol: probes.ProtocolHTTP}),
		Entry("for room to upload", wire.Calls{Protocol: probes.ProtocolHTTP, Method: http.MethodPost, Body: strings.Repeat("x", 32<<20)}),
		Entry("for a WebSocket to open", wire.Calls{Protocol: probes.ProtocolWebSocket}),
	)

	It("send a long body whole, with each of its ids", func() {
		long := strings.Repeat("x", 100_000)
		start(wire.Calls{Protocol: probes.ProtocolHTTP, Workers: 1, Method: http.MethodPost, Body: "{id}" + long + "{id}{id}."})
		Expect(io.ReadAll(accept().request().Body)).To(BeEquivalentTo("1" + long + "11."))
	})
})
