// Package httpget makes one HTTP request on a connection of its own. Unlike an
// http.Client it never retries, and it tells when the request has been sent.
package httpget

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"syscall"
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

// Reply is what became of a request.
type Reply struct {
	Answer   probes.Answer
	Status   int  // 0 unless the answer came in full
	Unframed bool // it stated no length, and ended with its connection
}

// Serves reports whether a status counts as served.
func Serves(status int) bool { return status >= http.StatusOK && status < http.StatusBadRequest }

// Get asks for a URL, and calls sent once all of the request has been written.
// Ending ctx abandons it.
func Get(ctx context.Context, dialer Dialer, address string, sent func()) Reply {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return Reply{Answer: probes.Refused}
	}
	request.Close = true
	conn, err := dialer.Dial(ctx, hostAndPort(request.URL))
	if err != nil {
		return failure(ctx, err, probes.Refused)
	}
	defer conn.Close()
	stopWatching := context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })
	defer stopWatching()

	if err := request.Write(conn); err != nil {
		return failure(ctx, err, probes.Reset)
	}
	sent()
	reply, err := readAnswer(bufio.NewReader(conn), request)
	if err != nil {
		return failure(ctx, err, probes.Reset)
	}
	return reply
}

func readAnswer(conn *bufio.Reader, request *http.Request) (Reply, error) {
	response, err := http.ReadResponse(conn, request)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	if response.StatusCode < http.StatusOK && response.StatusCode != http.StatusSwitchingProtocols {
		return readAnswer(conn, request) // that was only a hint of what is to come
	}
	reply := Reply{
		Answer:   probes.Errored,
		Status:   response.StatusCode,
		Unframed: response.ContentLength < 0 && len(response.TransferEncoding) == 0,
	}
	if Serves(reply.Status) {
		reply.Answer = probes.Served
	}
	_, err = io.Copy(io.Discard, response.Body)
	return reply, err
}

// failure blames the server, unless the request was abandoned or lacked a resource here.
func failure(ctx context.Context, err error, answer probes.Answer) Reply {
	lacked := errors.Is(err, syscall.EADDRNOTAVAIL) || errors.Is(err, syscall.EMFILE)
	if lacked || ctx.Err() != nil {
		return Reply{Answer: probes.Unsure}
	}
	return Reply{Answer: answer}
}

func hostAndPort(u *url.URL) string {
	if u.Port() == "" {
		return net.JoinHostPort(u.Hostname(), "80")
	}
	return u.Host
}
