//go:build linux

package inquiry

import (
	"context"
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

// answersOfItsOwn are the statuses of a server that works, but has no page for us. They too must come whole.
var answersOfItsOwn = []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}

// codesOfItsOwn is the same for gRPC.
var codesOfItsOwn = map[string]int{"PERMISSION_DENIED": 7, "UNIMPLEMENTED": 12, "UNAUTHENTICATED": 16}

// grpcsOwn matches the services that gRPC itself brings along.
var grpcsOwn = regexp.MustCompile(`^grpc\.(health|reflection|channelz)\.`)

// readyPaths are where servers commonly tell of their readiness.
var readyPaths = []string{"/readyz", "/ready", "/actuator/health", "/healthz", "/health"}

// Ports lists those of a target, in the order in which they opened. Each has as long to open as the
// first, since a program may serve its metrics long before it serves its users.
func Ports(ctx context.Context, inquiry wire.Inquiry, target Target) (opened []int) {
	opensMore := func() bool {
		more := slices.DeleteFunc(target.ListeningPorts(), func(number int) bool { return slices.Contains(opened, number) })
		opened = append(opened, more...)
		return len(more) > 0
	}
	opensMore()
	for !inquiry.AreUp && len(opened) < mostPorts {
		if !(inquirer{target: target}).await(ctx, opensMore) {
			break
		}
	}
	open := target.ListeningPorts()
	return slices.DeleteFunc(opened[:min(len(opened), mostPorts)], func(number int) bool { return !slices.Contains(open, number) })
}

// Describe tries each way to speak HTTP to a port, until one is answered. A server of TLS may answer a plain
// request too, if only to refuse it, so TLS comes first. It sends only what changes nothing, and knows the
// port by an address as the load would. Any goroutine may call it.
func Describe(ctx context.Context, inquiry wire.Inquiry, setting pace.Setting, address string) []wire.Port {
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
		s := server{inquirer: inquirer{setting: setting}, origin: way.scheme + "://" + address, reuse: way.reuse, healthPaths: inquiry.HealthPaths}
		if way.reuse == wire.HTTP2 {
			if code := s.try(ctx, probes.ProtocolGRPC, healthCheck, way.wait).Code; code != "" {
				return []wire.Port{s.describeGRPC(ctx, code)}
			}
		}
		// A stream's health check ends at the head of its answer, as a request to a stream would not.
		if s.try(ctx, probes.ProtocolSSE, "/", way.wait).Status != 0 {
			return s.describe(ctx)
		}
	}
	return []wire.Port{{}}
}

// server is a port that speaks HTTP.
type server struct {
	inquirer
	origin      string
	reuse       wire.Reuse
	healthPaths []string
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

// describeGRPC takes the code with which the health check was answered.
func (s server) describeGRPC(ctx context.Context, code string) wire.Port {
	port := wire.Port{Speaks: s.origin, GRPC: true}
	paths := append(s.readingMethods(ctx), healthCheck)
	if i := slices.IndexFunc(paths, func(path string) bool { return s.serves(ctx, probes.ProtocolGRPC, path) }); i >= 0 {
		port.Load = s.client(probes.ProtocolGRPC, paths[i]).Calls
	} else if number, isOwn := codesOfItsOwn[code]; isOwn {
		port.Load = s.client(probes.ProtocolGRPC, healthCheck).Calls
		port.Load.Serves = []int{number}
	}
	return port
}

func (s server) describe(ctx context.Context) []wire.Port {
	port := wire.Port{Speaks: s.origin}
	ready := s.readyPath(ctx)
	if ready != "" {
		port.ReadyURL = s.origin + ready
	}
	switch root := s.try(ctx, probes.ProtocolHTTP, "/", firstAnswer); {
	case root.Answer == probes.Served:
		port.Load = s.client(probes.ProtocolHTTP, "/").Calls
	case root.Answer == probes.Unsure && root.Status == http.StatusOK: // it began, and goes on
		port.Load = s.client(probes.ProtocolSSE, "/").Calls
	case ready != "":
		port.Load = s.client(probes.ProtocolHTTP, ready).Calls
	case slices.Contains(answersOfItsOwn, root.Status):
		port.Load = s.client(probes.ProtocolHTTP, "/").Calls
		port.Load.Serves = []int{root.Status}
	}
	if s.reuse == wire.HTTP2 || !s.serves(ctx, probes.ProtocolWebSocket, "/") {
		return []wire.Port{port}
	}
	streams := port
	streams.Load = s.client(probes.ProtocolWebSocket, "/").Calls
	if port.Load == nil || port.Load.Serves != nil {
		return []wire.Port{streams}
	}
	return []wire.Port{port, streams}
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
	paths := slices.Concat(s.healthPaths, readyPaths)
	if i := slices.IndexFunc(paths, answers); i >= 0 {
		return paths[i]
	}
	return ""
}

// readingMethods lists the first few of the server's own that change nothing, by reflection.
func (s server) readingMethods(ctx context.Context) (paths []string) {
	const mostMethods = 5
	_ = s.speak(ctx, s.client(probes.ProtocolGRPC, healthCheck), reflectionWait, func(ctx context.Context, speaker *pace.Speaker) {
		reflection := speaker.Reflection()
		services, _ := reflection.Services(ctx) // without reflection, the health check may still serve
		for _, service := range services {
			if !grpcsOwn.MatchString(service) {
				schema, _ := reflection.Schema(ctx, service)
				// Its file may declare services that the server does not have.
				ofAnother := func(path string) bool { return !strings.HasPrefix(path, "/"+service+"/") }
				paths = append(paths, slices.DeleteFunc(grpc.ReadingMethods(schema), ofAnother)...)
			}
		}
	})
	return paths[:min(len(paths), mostMethods)]
}
