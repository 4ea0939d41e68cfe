package cli

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/httpget"
	"github.com/racewindow/racewindow/scenarios"
)

const loadUsage = "keep clients busy at this `URL`: http://…, ws://…, grpc://HOST:PORT/Service/Method or sse:http://…; " +
	"can be repeated"

// loadDelay lets the clients get going before the signal.
const loadDelay = "50ms..150ms"

// loadYAML returns the value of the key load: one client, or a list.
func loadYAML(flags []string) string {
	var clients []string
	for _, text := range flags {
		clients = append(clients, clientYAML(text))
	}
	if len(clients) == 1 {
		return clients[0]
	}
	return "[" + strings.Join(clients, ", ") + "]"
}

// clientYAML takes a URL, whose scheme tells the protocol, or PROTOCOL:ADDRESS, or a mapping.
func clientYAML(text string) string {
	if flowMapping.MatchString(text) {
		return text
	}
	protocol := probes.ProtocolHTTP
	prefix, rest, _ := strings.Cut(text, ":")
	switch strings.ToLower(prefix) {
	case "ws", "wss", "websocket":
		protocol = probes.ProtocolWebSocket
	case "grpc", "grpcs":
		protocol = probes.ProtocolGRPC
	case "sse":
		protocol = probes.ProtocolSSE
	}
	if prefix == string(protocol) && !strings.HasPrefix(rest, "//") {
		text = strings.TrimSpace(rest)
	}
	return fmt.Sprintf("{%s: %s}", protocol, quote(text))
}

// impliedByLoad returns the overrides for what one asks by naming a URL, where the scenario
// does not say otherwise: to wait for its port, and that nothing is dropped or cut.
func impliedByLoad(s *scenarios.Scenario) (overrides []string) {
	var first *url.URL
	var requests, streams bool
	for _, client := range compile.Of(s.Variants()[0]).Template.Base.Clients {
		if calls := client.Calls; calls != nil {
			requests = requests || calls.Protocol == probes.ProtocolHTTP || calls.Protocol == probes.ProtocolGRPC
			streams = streams || calls.Protocol != probes.ProtocolHTTP
			address, _ := url.Parse(strings.ReplaceAll(calls.URL, wire.IDMark, "1")) // it has been validated
			first = cmp.Or(first, address)
		}
	}
	if first == nil {
		return nil
	}
	if isLone := s.From == "" && len(s.Programs) == 0; isLone && s.Ready == nil && len(s.Services) == 0 { // the port of a service would say nothing of the target
		overrides = append(overrides, fmt.Sprintf("ready={tcp: %d}", httpget.Port(first)))
	}
	if s.Stop.Delay == nil {
		overrides = append(overrides, "stop.delay="+loadDelay)
	}
	if requests && s.Expect.DroppedRequests == nil {
		overrides = append(overrides, "expect.dropped_requests=0")
	}
	if streams && s.Expect.CutStreams == nil {
		overrides = append(overrides, "expect.cut_streams=0")
	}
	return overrides
}
