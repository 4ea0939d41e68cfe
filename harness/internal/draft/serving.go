package draft

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

// guessServing drafts what a server needs: its readiness, a load, and the rules for requests.
func (s *sheet) guessServing(ports []wire.Port) {
	if len(ports) == 0 {
		return
	}
	port := mainPort(ports)
	if port.ReadyURL != "" {
		s.guess("ready", suggestion{"{http: " + quote(port.ReadyURL) + "}", "it answers 200 there"})
	}
	s.guess("ready", suggestion{fmt.Sprintf("{tcp: %d}", port.Number), "it listens on " + numbersOf(ports)})
	switch {
	case s.has("load"):
	case port.Load != nil:
		s.guessLoad(*port.Load)
	case port.GRPC:
		method := "grpc" + strings.TrimPrefix(port.Speaks, "http") + "/package.Service/Method"
		s.hint("load", suggestion{"{grpc: " + quote(method) + "}", "it speaks gRPC, but served no method that was tried"})
	case port.Speaks != "":
		s.hint("load", suggestion{"{http: " + quote(port.Speaks+"/PATH") + "}", "it speaks HTTP, but served no path that was tried"})
	default:
		s.hint("load", suggestion{"{command: ./client}", "it did not answer in HTTP, so it needs a client of yours"})
	}
}

// mainPort prefers one that served more than its health, as a second port is often for that.
func mainPort(ports []wire.Port) wire.Port {
	for _, fits := range []func(wire.Port) bool{
		func(p wire.Port) bool { return p.Load != nil && p.Load.URL != p.ReadyURL },
		func(p wire.Port) bool { return p.Load != nil },
		func(p wire.Port) bool { return p.Speaks != "" },
	} {
		if i := slices.IndexFunc(ports, fits); i >= 0 {
			return ports[i]
		}
	}
	return ports[0]
}

func numbersOf(ports []wire.Port) string {
	var numbers []string
	for _, port := range ports {
		numbers = append(numbers, fmt.Sprint(port.Number))
	}
	return strings.Join(numbers, " and ")
}

func (s *sheet) guessLoad(calls wire.Calls) {
	address := calls.URL
	switch calls.Protocol {
	case probes.ProtocolGRPC:
		address = "grpc" + strings.TrimPrefix(address, "http")
	case probes.ProtocolWebSocket:
		address = "ws" + strings.TrimPrefix(address, "http")
	}
	s.guess("load."+string(calls.Protocol), suggestion{quote(address), "it served this; better is a handler that does real work"})
	if calls.Protocol == probes.ProtocolHTTP || calls.Protocol == probes.ProtocolSSE && calls.Reuse == wire.HTTP2 {
		s.guess("load.connections", suggestion{string(calls.Reuse), "as a proxy or a browser would"})
	}
	s.guess("stop.delay", suggestion{"200ms..300ms", "long enough for the clients to get going"})
	if calls.Protocol == probes.ProtocolHTTP || calls.Protocol == probes.ProtocolGRPC {
		s.guess("load.idle", suggestion{"1", "a silent client must not keep it from ending"})
		s.guess("expect.dropped_requests", suggestion{"0", "what was sent before the signal is answered"})
	} else {
		s.guess("expect.cut_streams", suggestion{"0", "each stream ends with a goodbye"})
	}
	s.hint("expect.keeps_serving", suggestion{"1s", "behind a load balancer, for as long as that needs"})
}
