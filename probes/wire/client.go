package wire

import (
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// IDMark stands, in a URL, a header or a body, for the operation's id.
const IDMark = "{id}"

// Client keeps the programs busy from ready on. Either Calls or Command is set.
type Client struct {
	Key     string   // in the scenario: "load", or as in "load.1"
	Calls   *Calls   `json:",omitempty"`
	Command []string `json:",omitempty"`
	RootFS  string   `json:",omitempty"` // that the command runs in
	// Patience is how long a command is left to end by itself once the programs are gone.
	Patience time.Duration `json:",omitempty"`
}

// CommandKey returns the key under which the client's command is blamed and recorded.
func (c Client) CommandKey() string { return c.Key + ".command" }

// IsLoadKey reports whether a helper's key is that of a client's command.
func IsLoadKey(key string) bool { return strings.HasPrefix(key, "load.") }

// Reuse is how a client's requests share connections.
type Reuse string

// The ways to share.
const (
	NewEach   Reuse = "new"
	KeepAlive Reuse = "keep-alive"
	HTTP2     Reuse = "http2"
)

// Calls is a client that racewindow plays itself.
type Calls struct {
	Protocol probes.Protocol
	URL      string // http or https, whatever the protocol; for gRPC its path is the method
	Method   string
	Headers  map[string]string `json:",omitempty"`
	Body     string            `json:",omitempty"`
	// Serves is the statuses that count as served. With none, those are the protocol's own.
	Serves []int `json:",omitempty"`
	Reuse  Reuse
	// Schema is, for gRPC, a serialised FileDescriptorSet that has the method. Without one,
	// the method is taken to be unary, and is sent an empty message.
	Schema []byte `json:",omitempty"`

	Workers  int           // each sends its next request when its last has ended
	Interval time.Duration // or one is sent this often, whatever is outstanding
	Idle     int           // connections that make one request, and then stay silent

	// Timeout, if not 0, is when it gives an operation up, in place of the default.
	Timeout time.Duration `json:",omitempty"`
	// AnswersVary is set if its answers are not to be set against those before the signal.
	AnswersVary bool `json:",omitempty"`
	// HangsUp has a gRPC client close its connection after GOAWAY, and not leave that to the server.
	HangsUp bool `json:",omitempty"`
	// Hopeless is set if earlier trials have waited in vain for it to be served. The stop then does not.
	Hopeless bool `json:",omitempty"`
}

// AlwaysStreams reports whether its protocol has only streams. Of gRPC, the method's schema tells.
func (c Calls) AlwaysStreams() bool {
	return c.Protocol == probes.ProtocolSSE || c.Protocol == probes.ProtocolWebSocket
}

// Drain is how the clients watch a shutdown.
type Drain struct {
	// Deploy, if set, is what they watch in its place. All operations are placed against its beginning,
	// and the clients end before the programs do.
	Deploy probes.Deploy `json:",omitempty"`
	// Swept is set in a sweep's traced trials. Their server is slower to warm up, and may be stopped before it has.
	Swept bool `json:",omitempty"`
	// Listed is the most operations that a client lists.
	Listed int
	// Span, if not 0, is for how long after the stop the clients try new connections.
	Span time.Duration `json:",omitempty"`
	// Lag, if set, is how long after the stop has begun the clients open no more connections.
	Lag *time.Duration `json:",omitempty"`
	// Events is the events of the clients that are recorded.
	Events []probes.Name `json:",omitempty"`
	// Closely has those placed to about a millisecond, and not only after the stop.
	Closely bool `json:",omitempty"`
	// WatchesReadiness has a URL that tells of readiness asked for from the stop on, until it fails.
	WatchesReadiness bool `json:",omitempty"`
}

// Inquiry has the programs asked questions once they are ready, in place of any load or stop.
type Inquiry struct {
	// Methods asks for the schema of each gRPC client that has none, and calls each method once.
	Methods bool `json:",omitempty"`
	// Ports asks what the programs listen on, and what each port speaks.
	Ports bool `json:",omitempty"`
	// AreUp is set if they have opened all their ports by the time that they are ready.
	AreUp bool `json:",omitempty"`
	// HealthPaths are those that their probes and health checks ask for.
	HealthPaths []string `json:",omitempty"`
}

// Answers is what an inquiry found.
type Answers struct {
	Schemas map[string][]byte `json:",omitempty"` // by the client's key
	Ports   []Port            `json:",omitempty"`
}

// Port is a TCP port on which a program listens.
type Port struct {
	Program string `json:",omitempty"`
	Number  int
	// Published is set if the program's file offers it to the outside.
	Published bool `json:",omitempty"`
	// Load is a client that was answered there, if any was. Only its Protocol, URL, Reuse and Serves are set.
	// A port that serves two protocols is listed twice.
	Load *Calls `json:",omitempty"`
	// ReadyURL is a URL of the kind that tells of readiness, if one was answered with 200.
	ReadyURL string `json:",omitempty"`
	// Speaks is set if it answered in HTTP at all: to the origin that did.
	Speaks string `json:",omitempty"`
	GRPC   bool   `json:",omitempty"`
}
