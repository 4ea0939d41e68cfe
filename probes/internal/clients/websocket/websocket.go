//go:build linux

// Package websocket opens WebSockets, and reads each to its end.
package websocket

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/coder/websocket"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/http1"
	"github.com/racewindow/racewindow/probes/internal/clients/ledger"
	"github.com/racewindow/racewindow/probes/internal/clients/link"
	"github.com/racewindow/racewindow/probes/internal/clients/request"
)

// Caller is safe for concurrent use.
type Caller struct {
	Template *request.Template
	Links    *link.Set
}

// Call makes one operation, on a connection of its own.
func (c Caller) Call(ctx context.Context, attempt *ledger.Attempt) ledger.Result {
	l, err := c.Links.Open(ctx, false, attempt.Use)
	if err != nil {
		return attempt.NotOpened(l, err)
	}
	defer l.Close()
	attempt.Use(l)
	shake := &handshake{conn: http1.NewConn(l), attempt: attempt}
	socket, err := shake.open(ctx, c.Template.Make(attempt.ID))
	switch {
	case shake.status == 0:
		return attempt.Broken()
	case shake.status != http.StatusSwitchingProtocols:
		return ledger.Result{Answer: probes.Errored, Status: shake.status}
	case err != nil:
		return ledger.Result{Answer: probes.Garbled, Status: shake.status, Cause: probes.ByGarbage}
	}
	defer func() { _ = socket.CloseNow() }() // it has ended by then, or is given up
	if attempt.Role == probes.HealthCheck {
		_ = socket.Close(websocket.StatusNormalClosure, "") // to have been let in is all that it asks
		return ledger.Result{Answer: probes.Served, Status: shake.status}
	}
	attempt.Admit()
	if body := c.Template.Body; body != "" {
		// If this fails, reading tells why.
		_ = socket.Write(context.Background(), websocket.MessageText, []byte(request.Fill(body, attempt.ID)))
	}
	return follow(socket, l, attempt)
}

// follow reads until the socket ends. The library answers pings and the close frame.
func follow(socket *websocket.Conn, l *link.Link, attempt *ledger.Attempt) (result ledger.Result) {
	socket.SetReadLimit(-1)
	messages := 0
	begun, err := skipMessage(socket)
	for ; err == nil; begun, err = skipMessage(socket) {
		messages++
	}
	if goodbye, said := errors.AsType[websocket.CloseError](err); said {
		l.Notice(probes.Notice{Kind: probes.CloseFrame, Code: int(goodbye.Code)})
		result = ledger.Result{Answer: probes.Served, Status: http.StatusSwitchingProtocols}
		if begun { // and so is never delivered
			result.Answer, result.Cause = probes.Cut, probes.InMessage
		}
	} else {
		result = attempt.BrokenAfter(http.StatusSwitchingProtocols, true)
	}
	result.Messages = messages
	return result
}

func skipMessage(socket *websocket.Conn) (begun bool, err error) {
	_, message, err := socket.Reader(context.Background()) // closing the link ends it
	if err != nil {
		return false, err
	}
	_, err = io.Copy(io.Discard, message)
	return true, err
}

// handshake has the library's one request go over our connection.
type handshake struct {
	conn    *http1.Conn
	attempt *ledger.Attempt
	status  int // of the answer, once there is one
}

func (h *handshake) open(ctx context.Context, r *http.Request) (*websocket.Conn, error) {
	followNone := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	//nolint:bodyclose // the library does
	socket, _, err := websocket.Dial(ctx, r.URL.String(), &websocket.DialOptions{
		HTTPClient:   &http.Client{Transport: h, CheckRedirect: followNone},
		HTTPHeader:   r.Header,
		Host:         r.Host,
		Subprotocols: subprotocolsIn(r.Header),
	})
	return socket, err
}

func (h *handshake) RoundTrip(r *http.Request) (*http.Response, error) {
	_ = h.attempt.Send(func() error { return r.Write(h.conn) }) // if it fails, reading tells why
	response, err := h.conn.ReadHead(r, h.attempt.Hear)
	if err != nil {
		return nil, err
	}
	h.status = response.StatusCode
	response.Body = http.NoBody
	if h.status == http.StatusSwitchingProtocols {
		response.Body = upgraded{h.conn}
	}
	return response, nil
}

// upgraded is the connection from the end of the handshake on.
type upgraded struct{ conn *http1.Conn }

func (u upgraded) Read(into []byte) (int, error) { return u.conn.Reader.Read(into) }
func (u upgraded) Close() error                  { return u.conn.Close() }

// Write never fails. A pong that cannot be sent must not hide a close frame that has come.
func (u upgraded) Write(data []byte) (int, error) {
	_, _ = u.conn.Write(data)
	return len(data), nil
}

// subprotocolsIn returns those that the user's header asks for, so that the library accepts them.
func subprotocolsIn(header http.Header) []string {
	return strings.FieldsFunc(header.Get("Sec-WebSocket-Protocol"), func(r rune) bool { return r == ',' || r == ' ' })
}
