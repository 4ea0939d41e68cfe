//go:build linux

// Package traffic talks to servers in a trial. Its functions must be called
// from a locked thread inside the trial, whose network their sockets then use.
package traffic

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/racewindow/racewindow/probes"
)

const checkTimeout = time.Second

// dial connects on the calling thread. The net package would try the two
// addresses of localhost from other threads, which are outside the trial.
func dial(ctx context.Context, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	var dialer net.Dialer
	if host != "localhost" {
		return dialer.DialContext(ctx, "tcp", address)
	}
	conn, err := dialer.DialContext(ctx, "tcp4", "127.0.0.1:"+port)
	if errors.Is(err, syscall.ECONNREFUSED) {
		if conn6, err6 := dialer.DialContext(ctx, "tcp6", "[::1]:"+port); err6 == nil {
			return conn6, nil
		}
	}
	return conn, err
}

// get makes one request on a connection of its own, and calls sent once all of
// it has been written.
func get(ctx context.Context, address string, sent func()) (status int, answer probes.Answer) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return 0, probes.Refused
	}
	request.Close = true
	conn, err := dial(ctx, hostPort(request.URL))
	if err != nil {
		return 0, probes.Refused
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()
	if err := request.Write(conn); err != nil {
		return 0, probes.Reset
	}
	sent()
	response, err := http.ReadResponse(bufio.NewReader(conn), request)
	if err != nil {
		return 0, probes.Reset
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil {
		return 0, probes.Reset
	}
	if response.StatusCode >= http.StatusInternalServerError {
		return response.StatusCode, probes.Errored
	}
	return response.StatusCode, probes.Served
}

func hostPort(u *url.URL) string {
	if u.Port() == "" {
		return net.JoinHostPort(u.Hostname(), "80")
	}
	return u.Host
}

// Shows reports whether tcp, closed or http evidence holds now.
func Shows(ctx context.Context, w probes.Watch) bool {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if w.Kind == probes.HTTP {
		status, _ := get(ctx, w.Address, func() {})
		return status == w.Status
	}
	conn, err := dial(ctx, w.Address)
	if err != nil {
		return w.Kind == probes.Closed && errors.Is(err, syscall.ECONNREFUSED)
	}
	_ = conn.Close() // it has answered either way
	return w.Kind == probes.TCP
}

// Load keeps requests in flight, and tallies those that the stop can affect.
type Load struct {
	URL string
	Now func() time.Duration

	mu      sync.Mutex
	signal  time.Duration
	tallies []probes.Requests
}

// Stopping must be called just before the signal is sent.
func (l *Load) Stopping() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.signal = l.Now()
}

// Work sends one request after another until last is closed, and then one more,
// so that the end of the server is seen. Ending ctx abandons a request.
func (l *Load) Work(ctx context.Context, last <-chan struct{}) {
	for final := false; !final; {
		select {
		case <-last:
			final = true
		default:
		}
		at, whole := l.Now(), false
		_, answer := get(ctx, l.URL, func() { at, whole = l.Now(), true })
		l.tally(at, whole, answer)
		if answer == probes.Refused && !final {
			time.Sleep(time.Millisecond)
		}
	}
}

func (l *Load) tally(at time.Duration, whole bool, answer probes.Answer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.signal == 0 || at < l.signal && !whole {
		return
	}
	inFlight := at < l.signal
	i := slices.IndexFunc(l.tallies, func(r probes.Requests) bool { return r.InFlight == inFlight && r.Answer == answer })
	if i < 0 {
		i = len(l.tallies)
		l.tallies = append(l.tallies, probes.Requests{InFlight: inFlight, Answer: answer, First: at})
	}
	r := &l.tallies[i]
	r.Count, r.First, r.Last = r.Count+1, min(r.First, at), max(r.Last, at)
}

// Tallies returns the counts, once all work has ended.
func (l *Load) Tallies() []probes.Requests { return l.tallies }
