//go:build linux

package inquiry

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/grpc"
	"github.com/racewindow/racewindow/probes/internal/clients/ledger"
	"github.com/racewindow/racewindow/probes/internal/clients/pace"
	"github.com/racewindow/racewindow/probes/wire"
)

const (
	mostPorts = 16 // as a load has clients
	// firstAnswer is how long a server that has just started has to answer at all.
	firstAnswer = 3 * time.Second
	healthCheck = "/grpc.health.v1.Health/Check"
)

// grpcsOwn matches the services that gRPC itself brings along.
var grpcsOwn = regexp.MustCompile(`^grpc\.(health|reflection|channelz)\.`)

// readyPaths are where servers commonly tell of their readiness.
var readyPaths = []string{"/readyz", "/ready", "/actuator/health", "/healthz", "/health"}

// describePorts lists them in the order in which they opened. Each has as long to open as the
// first, since a program may serve its metrics long before it serves its users.
func (q inquirer) describePorts(ctx context.Context, answers *wire.Answers) {
	var opened []int
	opensMore := func() bool {
		more := slices.DeleteFunc(q.target.ListeningPorts(), func(number int) bool { return slices.Contains(opened, number) })
		opened = append(opened, more...)
		return len(more) > 0
	}
	for len(opened) < mostPorts {
		if !q.await(ctx, opensMore) {
			break
		}
	}
	open := q.target.ListeningPorts()
	for _, number := range opened[:min(len(opened), mostPorts)] {
		if slices.Contains(open, number) {
			answers.Ports = append(answers.Ports, q.describe(ctx, number))
		}
	}
}

// describe tries each way to speak HTTP, until one is answered. A server of TLS may answer a
// plain request too, if only to refuse it, so TLS comes first.
func (q inquirer) describe(ctx context.Context, number int) wire.Port {
	for _, way := range []struct {
		scheme string
		reuse  wire.Reuse
		wait   time.Duration
	}{
		{"https", wire.HTTP2, answerWait},
		{"https", wire.KeepAlive, answerWait},
		{"http", wire.KeepAlive, firstAnswer},
		{"http", wire.HTTP2, answerWait},
	} {
		s := server{inquirer: q, origin: fmt.Sprintf("%s://localhost:%d", way.scheme, number), reuse: way.reuse}
		// A stream's health check ends at the head of its answer, as a request to a stream would not.
		if s.try(ctx, probes.ProtocolSSE, "/", way.wait).Status != 0 {
			port := s.describe(ctx)
			port.Number = number
			return port
		}
	}
	return wire.Port{Number: number}
}

// server is a port that speaks HTTP.
type server struct {
	inquirer
	origin string
	reuse  wire.Reuse
}

func (s server) client(protocol probes.Protocol, path string) wire.Client {
	calls := &wire.Calls{Protocol: protocol, URL: s.origin + path, Method: http.MethodGet, Reuse: s.reuse}
	return wire.Client{Calls: calls}
}

func (s server) try(ctx context.Context, protocol probes.Protocol, path string, wait time.Duration) (result ledger.Result) {
	// A client with no header and no body cannot be refused.
	_ = s.speak(ctx, s.client(protocol, path), wait, func(ctx context.Context, speaker *pace.Speaker) {
		result = speaker.CallOnce(ctx)
	})
	return result
}

func (s server) serves(ctx context.Context, protocol probes.Protocol, path string) bool {
	return s.try(ctx, protocol, path, answerWait).Answer == probes.Served
}

func (s server) describe(ctx context.Context) wire.Port {
	port := wire.Port{Speaks: s.origin}
	if s.reuse == wire.HTTP2 && s.try(ctx, probes.ProtocolGRPC, healthCheck, answerWait).Code != "" {
		port.GRPC = true
		for _, path := range append(s.unaryMethods(ctx), healthCheck) {
			if s.serves(ctx, probes.ProtocolGRPC, path) {
				port.Load = s.client(probes.ProtocolGRPC, path).Calls
				break
			}
		}
		return port
	}
	ready := s.readyPath(ctx)
	if ready != "" {
		port.ReadyURL = s.origin + ready
	}
	switch root := s.try(ctx, probes.ProtocolHTTP, "/", firstAnswer); {
	case root.Answer == probes.Served:
		port.Load = s.client(probes.ProtocolHTTP, "/").Calls
	case root.Answer == probes.Unsure && root.Status == http.StatusOK: // it began, and goes on
		port.Load = s.client(probes.ProtocolSSE, "/").Calls
	case s.reuse != wire.HTTP2 && s.serves(ctx, probes.ProtocolWebSocket, "/"):
		port.Load = s.client(probes.ProtocolWebSocket, "/").Calls
	case ready != "":
		port.Load = s.client(probes.ProtocolHTTP, ready).Calls
	}
	return port
}

// readyPath returns none for a server that answers any path alike. Evidence is asked for
// over HTTP/1.1.
func (s server) readyPath(ctx context.Context) string {
	s.reuse = wire.KeepAlive
	answers := func(path string) bool {
		return s.try(ctx, probes.ProtocolSSE, path, answerWait).Status == http.StatusOK
	}
	if answers("/racewindow-asks-for-no-such-path") {
		return ""
	}
	if i := slices.IndexFunc(readyPaths, answers); i >= 0 {
		return readyPaths[i]
	}
	return ""
}

// unaryMethods lists the first few of the server's own, by reflection.
func (s server) unaryMethods(ctx context.Context) (paths []string) {
	const mostMethods = 5
	_ = s.speak(ctx, s.client(probes.ProtocolGRPC, healthCheck), reflectionWait, func(ctx context.Context, speaker *pace.Speaker) {
		reflection := speaker.Reflection()
		services, _ := reflection.Services(ctx) // without reflection, the health check may still serve
		for _, service := range services {
			if !grpcsOwn.MatchString(service) {
				schema, _ := reflection.Schema(ctx, service)
				// Its file may declare services that the server does not have.
				ofAnother := func(path string) bool { return !strings.HasPrefix(path, "/"+service+"/") }
				paths = append(paths, slices.DeleteFunc(grpc.UnaryMethods(schema), ofAnother)...)
			}
		}
	})
	return paths[:min(len(paths), mostMethods)]
}
