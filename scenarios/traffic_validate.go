package scenarios

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/environ"
	"github.com/racewindow/racewindow/probes/wire/httpget"
)

const (
	maxClients  = 16
	lastCode    = 16 // of gRPC
	grpcExample = "127.0.0.1:9000/package.Service/Method"
)

var (
	grpcMethod = regexp.MustCompile(`^/[\w.]+/\w+$`)
	httpMethod = regexp.MustCompile(`^[A-Za-z-]*$`)
	// ownHeaders are those by which the client frames its requests and keeps its connections.
	ownHeaders = []string{"Connection", "Content-Length", "Keep-Alive", "Transfer-Encoding", "Upgrade"}
)

func (c *checker) traffic() {
	load := c.Load
	listed := len(load.Clients) > 0
	c.refuse(listed && (load.calls() || load.runs()), "load", "is one client or a list of them, not both")
	c.refuse(len(load.Clients) > maxClients, "load", fmt.Sprintf("may have at most %d clients", maxClients))
	load.Each(func(key string, t *Traffic) {
		c.refuse(len(t.Clients) > 0, key, "is a list in a list; a client is keys and values")
		c.refuse(len(t.addresses()) > 1, key, "give one of http, grpc, sse and websocket; for several clients, write a list")
		c.keysOfClient(key, t)
		c.elsewhere(key, t.Files())
		c.refuse(listed && !t.calls() && !t.runs(), key, "needs http, grpc, sse, websocket or command")
		for _, a := range t.addresses() {
			c.check(key+"."+string(a.protocol), a.validate(c.Format != 0))
			c.paceOfClient(key, t)
			c.requestOfClient(key, t)
		}
	})
}

// keysOfClient refuses a key that would mean nothing.
func (c *checker) keysOfClient(key string, t *Traffic) {
	const anyProtocol = "http, grpc, sse or websocket"
	overHTTP := t.HTTP != "" || t.SSE != ""
	for _, k := range []struct {
		name      string
		set, fits bool
		needs     string
	}{
		{"concurrency", t.Concurrency != 0, t.calls(), anyProtocol},
		{"rate", t.Rate != 0, t.calls(), anyProtocol},
		{"headers", len(t.Headers) > 0, t.calls(), anyProtocol},
		{"body", t.Body != "", t.calls(), anyProtocol},
		{"method", t.Method != "", overHTTP, "http or sse"},
		{"connections", t.Connections != "", overHTTP || t.GRPC != "" && t.Connections == HTTP2, "http or sse"},
		{"status", len(t.Status) > 0, overHTTP || t.GRPC != "", "http, grpc or sse"},
		{"idle", t.Idle != 0, t.mayRequest(), "http or grpc"},
		{"timeout", t.Timeout != nil, t.calls(), anyProtocol},
		{"varies", t.Varies, t.mayRequest(), "http or grpc"},
		{"image", t.Image != "", t.runs(), "command"},
		{"host", t.Host, t.runs(), "command"},
		{"proto", t.Proto != "", t.GRPC != "", "grpc"},
	} {
		c.refuse(k.set && !k.fits, key+"."+k.name, "goes only with "+k.needs)
	}
}

// validate lets pass, in a stored scenario, the URLs that an earlier release did.
func (a address) validate(stored bool) error {
	text := strings.ReplaceAll(a.url(), wire.IDMark, "1")
	err := httpget.Validate(text)
	parsed, _ := url.Parse(text) // it is used only if it is valid
	switch {
	case strings.Contains(a.text, "${") && !stored:
		return errors.New("${VAR} is read in a URL only if it is listed, as in secrets: [VAR]")
	case a.protocol == probes.ProtocolGRPC && (err != nil || !grpcMethod.MatchString(parsed.Path)):
		return fmt.Errorf("%q is not a gRPC method, such as %s", a.text, grpcExample)
	case a.protocol == probes.ProtocolWebSocket && err != nil:
		return fmt.Errorf("%q is not a ws or wss URL, such as ws://localhost:8080/", a.text)
	case err != nil:
		return httpget.Validate(a.text)
	case stored:
		return nil
	case httpget.Port(parsed) == 0:
		return errors.New("a port is from 1 to 65535")
	case strings.Contains(parsed.RawQuery, " "):
		return errors.New("the URL's query has a space; write it as %20")
	}
	return nil
}

func (c *checker) paceOfClient(key string, t *Traffic) {
	inRange := fmt.Sprintf("may be at most %d", maxParallel)
	c.refuse(t.Concurrency < 0 || t.Concurrency > maxParallel, key+".concurrency", inRange)
	c.refuse(t.Idle < 0 || t.Idle > maxParallel, key+".idle", inRange)
	c.refuse(t.OnlyIdle && (t.Idle == 0 || t.Concurrency != 0), key+".idle", "is all that this client is to have")
	c.check(key+".connections", oneOf("way to connect", t.Connections, NewConnections, KeepAlive, HTTP2))
	c.refuse(t.Timeout != nil && *t.Timeout <= 0, key+".timeout", "must be longer than 0")
	if t.Rate != 0 {
		c.check(key+".rate", t.Rate.validate())
		c.refuse(t.Concurrency != 0, key+".rate", "give rate or concurrency, not both")
	}
}

func (c *checker) requestOfClient(key string, t *Traffic) {
	c.refuse(!httpMethod.MatchString(t.Method), key+".method", fmt.Sprintf("%q is not a method, such as POST", t.Method))
	c.refuse(strings.EqualFold(t.Method, http.MethodConnect), key+".method", "CONNECT opens a tunnel, and is no request")
	for _, status := range t.Status {
		c.refuse(t.GRPC != "" && (status < 0 || status > lastCode), key+".status", "a status of gRPC is from 0, which is OK, to 16")
		c.refuse(t.GRPC == "" && (status < 200 || status > 599), key+".status", "a status is from 200 to 599")
	}
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(t.Headers)) {
		place := key + ".headers." + name
		canonical := http.CanonicalHeaderKey(name)
		c.refuse(!httpguts.ValidHeaderFieldName(name), place, "is not a header's name")
		c.refuse(seen[canonical], place, "is given twice")
		c.refuse(slices.Contains(ownHeaders, canonical), place, "is the client's own to set; see connections")
		c.refuse(!httpguts.ValidHeaderFieldValue(t.Headers[name]), place, "its value has a line break or another control character")
		c.check(place, environ.CheckReferences(t.Headers[name]))
		seen[canonical] = true
	}
	c.check(key+".body", environ.CheckReferences(t.Body))
	// With a variable in it, only its value tells.
	if t.GRPC != "" && t.Body != "" && !strings.Contains(t.Body, "${") {
		var fields map[string]json.RawMessage
		if err := json.Unmarshal([]byte(strings.ReplaceAll(t.Body, wire.IDMark, "1")), &fields); errors.As(err, new(*json.SyntaxError)) {
			c.refuse(true, key+".body", "for grpc it must be JSON: "+err.Error())
		}
	}
}
