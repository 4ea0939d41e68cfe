package cli

import (
	"fmt"
	"strings"

	"github.com/racewindow/racewindow/probes"
)

const loadUsage = "keep clients busy at this `URL`: http://…, ws://…, grpc://HOST:PORT/Service/Method or sse:http://…; " +
	"can be repeated"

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
