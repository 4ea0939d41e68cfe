package scenarios

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/httpget"
)

// Traffic is the scenario's load: one client or, in Clients, several. A client has one of HTTP,
// GRPC, SSE and WebSocket, or a Command, or one of those and a Command.
type Traffic struct {
	Command     Command `json:"command,omitempty" jsonschema_description:"A program that feeds the target."`
	HTTP        string  `json:"http,omitempty" jsonschema_description:"An http or https URL to keep requests in flight to. {id} is a number, unique in the trial."`
	Concurrency int     `json:"concurrency,omitempty" jsonschema_description:"How many at once. Default: 8. With idle, 0 means none."`

	GRPC        string            `json:"grpc,omitempty" jsonschema_description:"HOST:PORT/package.Service/Method, unary or streaming. For TLS, begin with grpcs://."`
	SSE         string            `json:"sse,omitempty" jsonschema_description:"A URL of server-sent events."`
	WebSocket   string            `json:"websocket,omitempty" jsonschema_description:"A ws or wss URL."`
	Method      string            `json:"method,omitempty" jsonschema_description:"Default: GET or, with a body, POST."`
	Headers     map[string]string `json:"headers,omitempty" jsonschema_description:"Values may hold {id}, and ${VAR} from the caller's environment."`
	Body        string            `json:"body,omitempty" jsonschema_description:"Likewise. For grpc it is JSON; on a websocket it is sent once."`
	Proto       string            `json:"proto,omitempty" jsonschema_description:"The .proto file of the grpc method, from target.dir. Default: the server's reflection."`
	Status      []int             `json:"status,omitempty" jsonschema_description:"What counts as served. Default: 2xx and 3xx; for sse, 200; for grpc, 0."`
	Connections Connections       `json:"connections,omitempty" jsonschema:"enum=new,enum=keep-alive,enum=http2" jsonschema_description:"Default: a new one for each request."`
	Idle        int               `json:"idle,omitempty" jsonschema_description:"Further connections, which make one request and then stay open and silent."`
	Rate        Rate              `json:"rate,omitempty" jsonschema_description:"As in 200/s: sent on schedule whatever is outstanding, in place of concurrency."`

	Timeout *Duration `json:"timeout,omitempty" jsonschema_description:"When a request is given up. Default: 30 times the usual latency, and at least 1s; one in flight at the signal has the grace."`
	Varies  bool      `json:"varies,omitempty" jsonschema_description:"Its answers change by design, so their status and body are not set against those before the signal."`

	Image string `json:"image,omitempty" jsonschema_description:"Run the command in this image, and not on the target's files."`
	Host  bool   `json:"host,omitempty" jsonschema_description:"Run the command on this machine's programs, and not on the target's image."`

	// OnlyIdle is set by concurrency: 0 beside idle. The client then has no other connections.
	OnlyIdle bool `json:"-"`
	// Clients is a list of them, as a file has it. With it, no other field is set.
	Clients []Traffic `json:"-" document:"list"`
}

// Connections is how a client's requests share connections.
type Connections string

// The ways to share them.
const (
	NewConnections Connections = "new"
	KeepAlive      Connections = "keep-alive"
	HTTP2          Connections = "http2"
)

// oneClient is a [Traffic] with none of its methods.
type oneClient Traffic

// spelledOut is one whose concurrency can be 0.
type spelledOut struct {
	oneClient
	Concurrency *int `json:"concurrency,omitempty"`
}

// MarshalJSON writes one client, or the list.
func (t Traffic) MarshalJSON() ([]byte, error) {
	switch {
	case len(t.Clients) > 0:
		return json.Marshal(t.Clients)
	case t.OnlyIdle:
		return json.Marshal(spelledOut{oneClient(t), new(0)})
	default:
		return json.Marshal(oneClient(t))
	}
}

// UnmarshalJSON reads either.
func (t *Traffic) UnmarshalJSON(data []byte) error {
	if strings.HasPrefix(string(data), "[") {
		return json.Unmarshal(data, &t.Clients)
	}
	written := spelledOut{oneClient: oneClient(*t)}
	err := json.Unmarshal(data, &written)
	*t = Traffic(written.oneClient)
	if written.Concurrency != nil {
		t.Concurrency = *written.Concurrency
		t.OnlyIdle = t.Concurrency == 0 && t.Idle > 0
	}
	return err
}

// Each calls visit with every client and its key.
func (t *Traffic) Each(visit func(key string, client *Traffic)) {
	if len(t.Clients) == 0 {
		visit("load", t)
	}
	for i := range t.Clients {
		visit(fmt.Sprintf("load.%d", i), &t.Clients[i])
	}
}

// has reports whether any client is of a sort.
func (t Traffic) has(sort func(*Traffic) bool) (found bool) {
	t.Each(func(_ string, client *Traffic) { found = found || sort(client) })
	return found
}

// address is where a client sends, by one protocol.
type address struct {
	protocol probes.Protocol
	text     string
}

// addresses returns those that are set. A valid client has at most one.
func (t *Traffic) addresses() (set []address) {
	for _, a := range []address{
		{probes.ProtocolHTTP, t.HTTP}, {probes.ProtocolGRPC, t.GRPC}, {probes.ProtocolSSE, t.SSE}, {probes.ProtocolWebSocket, t.WebSocket},
	} {
		if a.text != "" {
			set = append(set, a)
		}
	}
	return set
}

// The sorts of client.

func (t *Traffic) calls() bool       { return len(t.addresses()) > 0 }
func (t *Traffic) runs() bool        { return len(t.Command) > 0 }
func (t *Traffic) mayRequest() bool  { return t.HTTP != "" || t.GRPC != "" }
func (t *Traffic) mayStream() bool   { return t.calls() && t.HTTP == "" }
func (t *Traffic) speaksHTTP2() bool { return t.GRPC != "" || t.Connections == HTTP2 }

// url returns the address as an http or https URL, unless it is of another protocol's.
func (a address) url() string {
	synonyms := map[probes.Protocol]map[string]string{
		probes.ProtocolGRPC:      {"grpc": "http", "grpcs": "https"},
		probes.ProtocolWebSocket: {"ws": "http", "wss": "https"},
	}
	scheme, rest, hasScheme := strings.Cut(a.text, "://")
	if !hasScheme && a.protocol == probes.ProtocolGRPC {
		return "http://" + a.text
	}
	if plain := synonyms[a.protocol][strings.ToLower(scheme)]; plain != "" {
		return plain + "://" + rest
	}
	return a.text
}

// Rate is a number of operations a second, written as 200/s or 30/m.
type Rate float64

const (
	slowestRate = 1.0 / 60
	fastestRate = 100_000
)

func (r Rate) String() string { return strconv.FormatFloat(float64(r), 'f', -1, 64) + "/s" }

// MarshalText writes the rate with its unit.
func (r Rate) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText refuses a number with no unit.
func (r *Rate) UnmarshalText(text []byte) error {
	compact := strings.ReplaceAll(strings.Join(strings.Fields(string(text)), ""), "_", "")
	number, unit, _ := strings.Cut(compact, "/")
	seconds := map[string]float64{"s": 1, "sec": 1, "m": 60, "min": 60}[unit]
	count, err := strconv.ParseFloat(number, 64)
	if err != nil || seconds == 0 {
		return fmt.Errorf("%q is not a rate; write a number for each second or minute, as in 200/s or 30/m", text)
	}
	*r = Rate(count / seconds)
	return r.validate()
}

func (r Rate) validate() error {
	if r >= slowestRate && r <= fastestRate {
		return nil
	}
	return fmt.Errorf("%v is not between 1/m and %d/s", r, fastestRate)
}

// Interval returns 0 for no rate.
func (r Rate) Interval() time.Duration {
	if r == 0 {
		return 0
	}
	return time.Duration(math.Round(float64(time.Second) / float64(r)))
}

func (t Traffic) withDefaults() Traffic {
	t.Clients = slices.Clone(t.Clients)
	t.Each(func(_ string, client *Traffic) {
		if client.calls() && client.Rate == 0 && !client.OnlyIdle {
			client.Concurrency = cmp.Or(client.Concurrency, defaultConcurrency)
		}
	})
	return t
}

// loadDelay is the default of stop.delay under clients, which lets them get going before the signal.
var loadDelay = Range{Min: Duration(50 * time.Millisecond), Max: Duration(150 * time.Millisecond)}

// fillLoad fills in what one asks by naming a client: to wait for its port, and that nothing is
// dropped or cut.
func (s *Scenario) fillLoad(d Defaults) {
	s.Load = s.Load.withDefaults()
	if s.IsFormat1() || !s.Load.has((*Traffic).calls) {
		return
	}
	// The port of a service would say nothing of the target.
	if s.Ready == nil && !s.HasPrograms() && len(s.Services) == 0 {
		s.Ready = &Evidence{TCP: s.Load.firstPort()}
	}
	if s.Reload != nil {
		s.Stop.Delay = cmp.Or(s.Stop.Delay, new(reloadDelay))
	} else if d.RunTime == 0 {
		s.Stop.Delay = cmp.Or(s.Stop.Delay, new(loadDelay))
	}
	if !s.OwesClients() {
		return
	}
	if s.Load.has(func(t *Traffic) bool { return t.mayRequest() && !t.OnlyIdle }) && !s.RunsOn() {
		s.Expect.DroppedRequests = cmp.Or(s.Expect.DroppedRequests, new(0))
	}
	if s.Load.has(func(t *Traffic) bool { return t.mayStream() && !t.OnlyIdle }) {
		s.Expect.CutStreams = cmp.Or(s.Expect.CutStreams, new(0))
	}
}

// OwesClients reports whether what the clients lose is judged by default. It is not where the
// scenario has racewindow itself kill or freeze a program, which no program can drain through.
func (s *Scenario) OwesClients() bool {
	isKilled := s.Stop.Signal == probes.Kill || s.Stop.AgainSignal == probes.Kill
	return !s.IsFormat1() && !isKilled && s.DiskFault() == "" && s.Chaos.Kill == nil && s.Chaos.Freeze == nil
}

// HasCalls reports whether racewindow plays some client itself.
func (s *Scenario) HasCalls() bool { return s.Load.has((*Traffic).calls) }

// HasLoadCommand reports whether some client is a command of the user's.
func (s *Scenario) HasLoadCommand() bool { return s.Load.has((*Traffic).runs) }

// firstPort returns that of the first client which racewindow plays itself.
func (t Traffic) firstPort() (port int) {
	t.Each(func(_ string, client *Traffic) {
		_, text := client.Endpoint()
		if address, err := url.Parse(strings.ReplaceAll(text, wire.IDMark, "1")); text != "" && err == nil {
			port = cmp.Or(port, httpget.Port(address))
		}
	})
	return port
}

// ClientEvents lists those that the clients can see, and whose names the scenario has not taken.
func (s *Scenario) ClientEvents() (names []probes.Name) {
	if s.Load.has((*Traffic).speaksHTTP2) {
		names = append(names, probes.GoAway)
	}
	if s.Load.has((*Traffic).calls) {
		names = append(names, probes.FirstRefused)
	}
	return slices.DeleteFunc(names, func(name probes.Name) bool {
		_, taken := s.Events[name]
		return taken
	})
}

// Names reports whether order or within names an event.
func (e Expect) Names(name probes.Name) bool {
	inInterval := func(i Interval) bool { return i.From == name || i.To == name }
	return slices.Contains(slices.Concat(e.Order...), name) || slices.ContainsFunc(e.Within, inInterval)
}

// Files says on whose files its command runs.
func (t *Traffic) Files() Files { return Files{Image: t.Image, Host: t.Host} }

// Files says on whose files it runs.
func (s Service) Files() Files { return Files{Image: s.Image, Host: s.Host} }

// Endpoint returns the protocol and the http or https URL of a client that racewindow plays itself.
func (t *Traffic) Endpoint() (protocol probes.Protocol, url string) {
	if all := t.addresses(); len(all) > 0 {
		return all[0].protocol, all[0].url()
	}
	return "", ""
}
