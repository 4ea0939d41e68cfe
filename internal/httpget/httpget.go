// Package httpget makes one HTTP request on a connection of its own. Unlike an
// http.Client it never retries, and it tells when the request has been sent.
package httpget

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// Dialer connects to a host:port inside a trial.
type Dialer interface {
	Dial(ctx context.Context, address string) (net.Conn, error)
}

// Validate refuses a URL that [Get] cannot ask for.
func Validate(address string) error {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" || parsed.Hostname() == "" {
		return fmt.Errorf("%q is not a plain HTTP URL, such as http://localhost:8080/", address)
	}
	return nil
}

// Get asks for a URL, and calls sent once all of the request has been written.
// The status is 0 unless the answer came in full. Ending ctx abandons it.
func Get(ctx context.Context, dialer Dialer, address string, sent func()) (int, probes.Answer) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return 0, probes.Refused
	}
	request.Close = true
	conn, err := dialer.Dial(ctx, hostAndPort(request.URL))
	if err != nil {
		return 0, probes.Refused
	}
	defer conn.Close()
	stopWatching := context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })
	defer stopWatching()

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

func hostAndPort(u *url.URL) string {
	if u.Port() == "" {
		return net.JoinHostPort(u.Hostname(), "80")
	}
	return u.Host
}
