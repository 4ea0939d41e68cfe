// Package request is what a client sends, and which answers it accepts, whichever version
// of HTTP carries them.
package request

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/httpget"
)

// The bounds on an answer, beyond which the server is taken to send without end.
const (
	LongestHead = 1 << 20
	// LongestBody is for one that states no length, and is no stream.
	LongestBody = 256 << 20
)

// FirstPart is how much of a request is sent at once. That much never waits for the server.
const FirstPart = 16 << 10

// Template makes a client's requests. It is only read, and so is safe for concurrent use.
type Template struct {
	wire.Calls
	Origin *url.URL
	// Varies is set if a request has its id in it.
	Varies bool

	pieces []string // of the body, around its ids
}

// New checks what only the values of variables can have spoilt, and quotes none of them.
func New(client wire.Client) (*Template, error) {
	t := &Template{Calls: *client.Calls, pieces: strings.Split(client.Calls.Body, wire.IDMark)}
	t.Varies = strings.Contains(t.URL+" "+t.Body, wire.IDMark)
	for name, value := range t.Headers {
		t.Varies = t.Varies || strings.Contains(value, wire.IDMark)
		if !httpguts.ValidHeaderFieldValue(value) {
			return nil, &wire.Refusal{
				Key:     client.Key + ".headers." + name,
				Message: "its value has a line break or another control character",
			}
		}
	}
	first, err := t.build(1)
	if err != nil {
		return nil, &wire.Refusal{Key: fmt.Sprintf("%s.%s", client.Key, t.Protocol), Message: err.Error()}
	}
	t.Origin = first.URL
	return t, nil
}

// Fill puts an id in a text.
func Fill(text string, id int) string { return strings.ReplaceAll(text, wire.IDMark, strconv.Itoa(id)) }

// Make returns the request of one operation. That of gRPC or WebSocket has no body: their
// messages follow it.
func (t *Template) Make(id int) *http.Request {
	request, _ := t.build(id) // another number spoils nothing that New has checked
	return request
}

func (t *Template) build(id int) (*http.Request, error) {
	request, err := httpget.NewRequest(context.Background(), t.Method, Fill(t.URL, id))
	if err != nil {
		return nil, err
	}
	if t.Body != "" && (t.Protocol == probes.ProtocolHTTP || t.Protocol == probes.ProtocolSSE) {
		request.Body, request.ContentLength = t.body(id)
	}
	if t.Protocol == probes.ProtocolSSE {
		request.Header.Set("Accept", "text/event-stream")
	}
	for name, value := range t.Headers {
		if strings.EqualFold(name, "Host") {
			request.Host = Fill(value, id)
		} else {
			request.Header.Set(name, Fill(value, id))
		}
	}
	return request, nil
}

// body makes no copy, as a thousand may be under way.
func (t *Template) body(id int) (body io.ReadCloser, length int64) {
	var parts []io.Reader
	between := ""
	for _, piece := range t.pieces {
		parts = append(parts, strings.NewReader(between), strings.NewReader(piece))
		length += int64(len(between) + len(piece))
		between = strconv.Itoa(id)
	}
	return io.NopCloser(io.MultiReader(parts...)), length
}

// Answer returns what a whole answer with this HTTP status is.
func (t *Template) Answer(status int) probes.Answer {
	serves := slices.Contains(t.Serves, status)
	switch {
	case len(t.Serves) > 0:
	case t.Protocol == probes.ProtocolSSE: // nothing else opens a stream
		serves = status == http.StatusOK
	default:
		serves = httpget.Serves(status)
	}
	if serves {
		return probes.Served
	}
	return probes.Errored
}
