package probes

import "time"

// Protocol is what a client of the load speaks.
type Protocol string

// The protocols, each named as its key in a scenario is.
const (
	ProtocolHTTP      Protocol = "http"
	ProtocolGRPC      Protocol = "grpc"
	ProtocolSSE       Protocol = "sse"
	ProtocolWebSocket Protocol = "websocket"
)

// Client is what one client of the load saw. Its counts are exact, however few of its
// operations and connections are listed.
type Client struct {
	Key      string   `json:"key"` // in the scenario: "load", or as in "load.1"
	Protocol Protocol `json:"protocol"`
	// Program is the one of several that it led to. Its operations are placed against that one's signal.
	Program string `json:"program,omitempty"`
	// Streams is set if its operations are streams, which last until one side ends them.
	Streams bool `json:"streams,omitempty"`

	Tallies []Tally `json:"tallies"`
	// Partial is set if those leave out what was answered before the signal, as some of format 1 do.
	Partial bool `json:"partial,omitempty"`
	Opened  int  `json:"connections_opened"`
	// FirstServed is when it first had an answer that it accepts, or a stream opened; 0 if it never did.
	FirstServed time.Duration `json:"first_served_ns,omitempty"`
	// WaitedInVain is set if the stop was put off for that until racewindow gave up.
	WaitedInVain bool `json:"waited_in_vain,omitempty"`
	// Downtime is the longest time in a deploy between two served answers, if some request failed in it.
	Downtime Span `json:"downtime,omitzero"`
	// Stranded is set if it was not served again once a rollout was over.
	Stranded bool `json:"stranded,omitempty"`

	// The latencies of served requests, by whether they ended before the signal or after it:
	// µs, rounded up to two digits → requests.
	Before map[int]int `json:"latency_before_us,omitempty"`
	During map[int]int `json:"latency_during_us,omitempty"`

	// Operations is all of them or, of very many, some of each fate and those nearest the signal.
	Operations []Operation `json:"operations,omitempty"`
	// Connections is those that the listed operations used.
	Connections []Connection `json:"connections,omitempty"`
}

// Timing is where an operation stands against the signal. One that failed while the stop's
// hook ran is placed against the start of the hook.
type Timing string

// The timings of an operation.
const (
	Earlier  Timing = "earlier"   // it had ended before the signal
	InFlight Timing = "in_flight" // it was sent before the signal, and ended after it
	// AtSignal is one that was being sent as the signal was: it may be in flight, or later.
	AtSignal Timing = "tied"
	Later    Timing = "later"
)

// Answer is what became of an operation.
type Answer string

// The answers to an operation.
const (
	// Served is a whole answer with a status that the client accepts, or a stream that
	// began with one and ended with its protocol's goodbye.
	Served  Answer = "served"
	Errored Answer = "error"   // answered in full, with another status
	Refused Answer = "refused" // turned away before any work: it is safe to send again
	Raced   Answer = "raced"   // it crossed the close of its connection or listener
	Reset   Answer = "reset"   // connected, and never answered in full
	Cut     Answer = "cut"     // a stream that began, and ended with no goodbye
	Garbled Answer = "garbled" // answered with something that is not the protocol
	Unsure  Answer = "unsure"  // what was seen does not tell; the cause says why
)

// Cause is what ended an operation that was not answered in full, or a connection.
type Cause string

// The causes. The first three are also those of a connection's end.
const (
	ByFIN    Cause = "fin"    // the server closed the connection
	ByReset  Cause = "reset"  // it reset the connection
	ByClient Cause = "client" // racewindow gave it up

	ByConnect   Cause = "connect"    // no connection could be made
	ByTLS       Cause = "tls"        // the handshake failed
	ByGoAway    Cause = "goaway"     // it lay above GOAWAY's last stream
	ByRSTStream Cause = "rst_stream" // the server reset its stream
	ByGarbage   Cause = "garbage"    // what came is not the protocol

	// NoReplica is a connection that a rollout had no replica for.
	NoReplica Cause = "no_replica"
	// Unframed is an answer with no stated length that ended as the target did.
	Unframed Cause = "unframed"
	// Endless is one with no stated length that went on beyond all bounds.
	Endless Cause = "endless"
	// TimedOut is one that its client gave up, for want of an answer within its timeout.
	TimedOut Cause = "timeout"
	// NoMessage is a unary call of gRPC that ended with OK, and had no message.
	NoMessage Cause = "no_message"
	// InMessage is a WebSocket that was closed between the fragments of a message.
	InMessage Cause = "in_message"
	// LateClose, only in runs of format 1, is a request on a kept connection that the server read
	// after the signal, and left unanswered too long for that to be a plain crossing.
	LateClose Cause = "late_close"
	// Overloaded is one for which racewindow lacked a port or a descriptor, or had too many outstanding.
	Overloaded Cause = "no_room"
)

// Stage is how far the server had come with a request at the signal, as the kernel showed it. In a
// deploy, which has no one such moment, it is how far it ever came.
type Stage string

// The stages of a request.
const (
	Queued Stage = "queued" // its connection had not been accepted
	Unread Stage = "unread"
	Read   Stage = "read"
)

// Body is how the body of an answer differs from the first that its client had with that status.
type Body string

// The ways to differ.
const (
	EmptyBody      Body = "empty"
	UnparsableBody Body = "unparsable" // the first was whole JSON or markup, and this is not
	ReshapedBody   Body = "reshaped"   // both are JSON, and begin with different keys
	ChangedBody    Body = "changed"    // in more than its numbers
)

// Fate is what became of an operation.
type Fate struct {
	Timing Timing `json:"timing"`
	Answer Answer `json:"answer"`
	Status int    `json:"status,omitempty"` // of HTTP, if the answer's head came
	Code   string `json:"code,omitempty"`   // the status of gRPC, as in "UNAVAILABLE"

	Body Body `json:"body,omitempty"` // of a served request
	// WarmUp is set if it was begun before any that its client was served, and ended before the signal.
	WarmUp bool `json:"warm_up,omitempty"`
	// The rest is set only for one that was not answered in full.
	Cause Cause `json:"cause,omitempty"`
	Stage Stage `json:"stage,omitempty"` // for one in flight, where it is known
	// JustRead is set if the thread that read it before the signal may not have run again until after.
	JustRead bool `json:"just_read,omitempty"`
	// Reused is set if it was sent on a connection that had carried another.
	Reused bool `json:"reused,omitempty"`

	// Replica is the one to which a rollout had led an operation that was not served.
	Replica string `json:"replica,omitempty"`
	// Afterwards is set for an error that came once a rollout was over, and so is no part of its downtime.
	Afterwards bool `json:"afterwards,omitempty"`
}

// Tally counts the operations that met one fate.
type Tally struct {
	Fate
	Count int           `json:"count"`
	First time.Duration `json:"first_ns"` // when the first and the last were sent, or else begun
	Last  time.Duration `json:"last_ns"`
	Spent time.Duration `json:"spent_ns,omitempty"` // by all of them together
}

// Role is why an operation was made. That of the load's ordinary ones is empty.
type Role string

// The other roles.
const (
	Idler       Role = "idle"  // the one request of an idle connection
	HealthCheck Role = "knock" // it tries, on a new connection, whether the target still serves
)

// Operation is one request or stream. Nothing is ever sent again: each attempt is one of these.
type Operation struct {
	ID         int           `json:"id"`                   // unique in the trial; it stands for {id}
	Connection int           `json:"connection,omitempty"` // 0 if it got none
	Role       Role          `json:"role,omitempty"`
	Began      time.Duration `json:"began_ns"`
	Sent       time.Duration `json:"sent_ns,omitempty"` // of a long one, its first part; 0 if it never was
	Ended      time.Duration `json:"ended_ns"`
	Fate
	Messages int `json:"messages,omitempty"` // that came, for gRPC and WebSocket
}

// Connection is one TCP connection of a client.
type Connection struct {
	Number int           `json:"number"` // counted from 1, in its client
	HTTP2  bool          `json:"http2,omitempty"`
	Opened time.Duration `json:"opened_ns"`
	// Carried counts its operations, and LastUsed is when the last of them took it.
	Carried  int           `json:"operations"`
	LastUsed time.Duration `json:"last_used_ns,omitempty"`
	// Notices is the server's first few warnings that it would end the connection.
	Notices []Notice      `json:"notices,omitempty"`
	Ended   time.Duration `json:"ended_ns"`
	EndedBy Cause         `json:"ended_by"`
}

// NoticeKind is a protocol's way to say that a connection will end.
type NoticeKind string

// The kinds of notice.
const (
	CloseHeader NoticeKind = "connection_close"
	GoAwayFrame NoticeKind = "goaway"
	CloseFrame  NoticeKind = "close_frame"
)

// Notice is one such warning.
type Notice struct {
	Kind       NoticeKind    `json:"kind"`
	At         time.Duration `json:"at_ns"`
	Code       int           `json:"code,omitempty"`        // of the frame
	LastStream int           `json:"last_stream,omitempty"` // of a GOAWAY
}

// Readiness is what became, after the signal, of the URL that showed the target to be ready.
type Readiness struct {
	LastPassed time.Duration `json:"last_passed_ns,omitempty"` // 0 if no look after the signal did
	Failed     time.Duration `json:"failed_ns"`
	Status     int           `json:"status,omitempty"` // with which it failed; 0 if it was refused
}
