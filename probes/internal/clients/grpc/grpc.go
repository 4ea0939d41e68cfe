//go:build linux

// Package grpc calls a gRPC method. Package protobuf makes the messages, and package http2
// beside this one carries them. A client of grpc-go would connect and send again in silence,
// and would hide a server that waits for its clients to hang up.
package grpc

import (
	"bytes"
	"context"
	"encoding/binary"
	"net/http"
	"slices"
	"strconv"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/http2"
	"github.com/racewindow/racewindow/probes/internal/clients/ledger"
)

// codeNames are the statuses of gRPC, by their number.
var codeNames = []string{
	"OK", "CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "NOT_FOUND", "ALREADY_EXISTS",
	"PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION", "ABORTED", "OUT_OF_RANGE",
	"UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS", "UNAUTHENTICATED",
}

// The statuses that mean something here.
const (
	codeOK      = 0
	codeUnknown = 2
	// Unimplemented is the status of a method that the server does not have.
	Unimplemented = "UNIMPLEMENTED"
)

// prefixLength is that of what stands before each message: a flag, and its length.
const prefixLength = 5

// Caller is safe for concurrent use.
type Caller struct {
	Method *Method
	Pool   *http2.Pool
}

// Call makes one operation.
func (c Caller) Call(ctx context.Context, attempt *ledger.Attempt) ledger.Result {
	m := c.Method
	var messages counter
	message := m.message(attempt.ID)
	exchange := http2.Exchange{
		Request:   asCall(m.template.Make(attempt.ID)),
		Body:      bytes.NewReader(message),
		Length:    len(message),
		StaysOpen: m.bothWays,
		UntilHead: m.Streams && attempt.Role == probes.HealthCheck,
		OnData:    messages.take,
	}
	if m.Streams {
		exchange.Opens = func(status int) bool { return status == http.StatusOK }
	}
	reply, failure := c.Pool.Do(ctx, exchange, attempt)
	if reply.Ending == 0 {
		return failure
	}
	result := m.resultOf(reply, attempt, messages)
	result.Messages = messages.whole
	if messages.hasContent {
		attempt.Content.Opaque()
	}
	return result
}

func (m *Method) resultOf(reply http2.Reply, attempt *ledger.Attempt, messages counter) ledger.Result {
	result := ledger.Result{Answer: probes.Errored, Status: reply.Status}
	streaming := m.Streams && reply.Opened && reply.Status == http.StatusOK
	code, hasCode := codeOf(reply)
	accepted := slices.Contains(m.template.Serves, code) || len(m.template.Serves) == 0 && code == codeOK
	switch {
	case reply.Ending != http2.Whole && reply.Ending != http2.AtHead:
		return reply.Failure(attempt, streaming)
	case reply.Status != http.StatusOK: // as from a proxy
		return result
	case reply.Ending == http2.AtHead:
		result.Answer = probes.Served
		return result
	case !hasCode || messages.inTheMiddle():
		result.Answer = probes.Garbled
		result.Cause = probes.ByGarbage
		if streaming {
			result.Answer = probes.Cut
		}
		return result
	case code == codeOK && !m.Streams && messages.whole == 0: // which a client takes for an error
		result.Answer, result.Cause = probes.Garbled, probes.NoMessage
	case accepted, streaming && messages.whole > 0: // whatever its trailers say, they are a goodbye
		result.Answer = probes.Served
	}
	result.Code = codeNames[code]
	return result
}

// codeOf takes a status that it does not know for UNKNOWN, as the protocol says.
func codeOf(reply http2.Reply) (code int, given bool) {
	code, err := strconv.Atoi(reply.Fields.Get("Grpc-Status"))
	if code < 0 || code >= len(codeNames) {
		code = codeUnknown
	}
	return code, err == nil
}

func asCall(r *http.Request) *http.Request {
	r.Method = http.MethodPost
	r.Header.Set("Content-Type", "application/grpc")
	r.Header.Set("Te", "trailers")
	return r
}

func framed(message []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)
}

// counter counts the messages of an answer, and keeps none.
type counter struct {
	whole  int
	prefix []byte // of the one that is coming
	left   int    // of its bytes
	// hasContent is set if some message was not empty.
	hasContent bool
}

func (c *counter) take(data []byte) {
	for len(data) > 0 {
		if len(c.prefix) < prefixLength {
			c.prefix = append(c.prefix, data[0])
			data = data[1:]
			if len(c.prefix) < prefixLength {
				continue
			}
			c.left = int(binary.BigEndian.Uint32(c.prefix[1:]))
			c.hasContent = c.hasContent || c.left > 0
		}
		n := min(c.left, len(data))
		data = data[n:]
		if c.left -= n; c.left == 0 {
			c.whole++
			c.prefix = c.prefix[:0]
		}
	}
}

func (c *counter) inTheMiddle() bool { return len(c.prefix) > 0 }
