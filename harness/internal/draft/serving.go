package draft

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

const mostClients = 16 // of a scenario

// readyToServe goes by the port that opened last.
func readyToServe(ports []wire.Port) suggestion {
	last := ports[len(ports)-1]
	if last.ReadyURL != "" {
		return suggestion{"{http: " + quote(last.ReadyURL) + "}", "it answers 200 there"}
	}
	var numbers []string
	for _, port := range ports {
		numbers = append(numbers, fmt.Sprint(port.Number))
	}
	return suggestion{fmt.Sprintf("{tcp: %d}", last.Number), "it listens on " + strings.Join(slices.Compact(numbers), " and ")}
}

// guessLoad drafts a client for each port that serves, and the rules for those clients.
func (s *sheet) guessLoad(ports []wire.Port) {
	if s.has("load") {
		return
	}
	// What is behind a published port is loaded through that, as its users would.
	if slices.ContainsFunc(ports, func(p wire.Port) bool { return p.Published && p.Load != nil }) {
		ports = slices.DeleteFunc(slices.Clone(ports), func(p wire.Port) bool { return !p.Published })
	}
	for i, port := range ports[:min(len(ports), mostClients)] {
		key := "load"
		if len(ports) > 1 {
			key = fmt.Sprintf("load.%d", i)
		}
		if port.Load == nil {
			s.hint(key, clientToWrite(port))
			continue
		}
		s.guessKeys(key, clientOf(*port.Load))
		s.guess("stop.delay", suggestion{"200ms..300ms", "long enough for the clients to get going"})
		if makesRequests(*port.Load) {
			s.guess("expect.dropped_requests", suggestion{"0", "what it has taken on is answered"})
		} else {
			s.guess("expect.cut_streams", suggestion{"0", "each stream ends with a goodbye"})
		}
	}
	if s.has("load") {
		s.hint("expect.keeps_serving", suggestion{"1s", "behind a load balancer, for as long as that needs"})
	}
}

func makesRequests(calls wire.Calls) bool {
	return calls.Protocol == probes.ProtocolHTTP || calls.Protocol == probes.ProtocolGRPC
}

// clientOf returns the keys of a client that makes those calls.
func clientOf(calls wire.Calls) []keyed {
	address := calls.URL
	switch calls.Protocol {
	case probes.ProtocolGRPC:
		address = "grpc" + strings.TrimPrefix(address, "http")
	case probes.ProtocolWebSocket:
		address = "ws" + strings.TrimPrefix(address, "http")
	}
	keys := []keyed{{string(calls.Protocol), suggestion{quote(address), "it served this; better is a handler that does real work"}}}
	if calls.Serves != nil {
		keys[0].why = "it served no path that was tried; give one that does real work"
		keys = append(keys, keyed{"status", suggestion{fmt.Sprint(calls.Serves), "this is what it answers there"}})
	}
	if calls.Protocol == probes.ProtocolHTTP || calls.Protocol == probes.ProtocolSSE && calls.Reuse == wire.HTTP2 {
		keys = append(keys, keyed{"connections", suggestion{string(calls.Reuse), "as a proxy or a browser would"}})
	}
	if makesRequests(calls) {
		keys = append(keys, keyed{"idle", suggestion{"1", "a silent client must not keep it from ending"}})
	}
	return keys
}

// clientToWrite is for a port that served nothing.
func clientToWrite(port wire.Port) suggestion {
	switch {
	case port.GRPC:
		method := "grpc" + strings.TrimPrefix(port.Speaks, "http") + "/package.Service/Method"
		return suggestion{"{grpc: " + quote(method) + "}", "it speaks gRPC, but served no method that was tried"}
	case port.Speaks != "":
		return suggestion{"{http: " + quote(port.Speaks+"/PATH") + "}", "it speaks HTTP, but served no path that was tried"}
	default:
		return suggestion{"{command: ./client}", fmt.Sprintf("port %d did not answer in HTTP, so it needs a client of yours", port.Number)}
	}
}
