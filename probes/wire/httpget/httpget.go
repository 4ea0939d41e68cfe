// Package httpget looks at a URL: it makes one GET, on a connection of its own, and never
// tries again. It also has what the load's clients share with such a look.
package httpget

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"syscall"
)

// longestAnswer is how much of one is read. One that goes on has the status that it began with.
const longestAnswer = 16 << 20

// Dialer connects to a host:port inside a trial.
type Dialer interface {
	Dial(ctx context.Context, address string) (net.Conn, error)
}

// Validate refuses a URL that [Get] cannot ask for.
func Validate(address string) error {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
		return fmt.Errorf("%q is not an http or https URL, such as http://localhost:8080/", address)
	}
	return nil
}

// Port returns the one that a valid URL leads to, or 0 if that is none.
func Port(u *url.URL) int {
	usual := map[string]string{"http": "80", "https": "443"}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), usual[u.Scheme]), 10, 16)
	if err != nil {
		return 0
	}
	return int(port)
}

// HostAndPort returns the address to dial for a URL.
func HostAndPort(u *url.URL) string { return net.JoinHostPort(u.Hostname(), strconv.Itoa(Port(u))) }

// TLSConfig accepts any certificate: the target's own is signed by nobody that a trial knows.
func TLSConfig(u *url.URL, http2 bool) *tls.Config {
	protocol := "http/1.1"
	if http2 {
		protocol = "h2"
	}
	return &tls.Config{ServerName: u.Hostname(), InsecureSkipVerify: true, NextProtos: []string{protocol}}
}

// Reply is what became of a look.
type Reply struct {
	Status  int  // 0 unless the answer came in full
	Refused bool // nothing listened
}

// Check looks at a URL that tells of readiness, and reports whether the program is ready.
type Check func(context.Context) (reply Reply, passed bool)

// Serves reports whether a status counts as served, unless a client says otherwise.
func Serves(status int) bool { return status >= http.StatusOK && status < http.StatusBadRequest }

// NewRequest returns one with no body. The login of its URL is sent by the Basic scheme, as any client does.
func NewRequest(ctx context.Context, method, address string) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, http.NoBody)
	if err == nil && request.URL.User != nil {
		password, _ := request.URL.User.Password()
		request.SetBasicAuth(request.URL.User.Username(), password)
	}
	return request, err
}

// Get asks for a valid URL. Ending ctx abandons it.
func Get(ctx context.Context, dialer Dialer, address string) Reply {
	request, err := NewRequest(ctx, http.MethodGet, address)
	if err != nil {
		return Reply{}
	}
	request.Close = true
	socket, err := dialer.Dial(ctx, HostAndPort(request.URL))
	if err != nil {
		return Reply{Refused: errors.Is(err, syscall.ECONNREFUSED)}
	}
	defer socket.Close()
	stopWatching := context.AfterFunc(ctx, func() { _ = socket.Close() })
	defer stopWatching()

	conn := socket
	if request.URL.Scheme == "https" {
		conn = tls.Client(socket, TLSConfig(request.URL, false))
	}
	if err := request.Write(conn); err != nil {
		return Reply{}
	}
	return Reply{Status: readStatus(conn, request)}
}

func readStatus(conn net.Conn, request *http.Request) int {
	limited := &io.LimitedReader{R: conn, N: longestAnswer}
	answers := bufio.NewReader(limited)
	for {
		response, err := http.ReadResponse(answers, request)
		if err != nil {
			return 0
		}
		_, err = io.Copy(io.Discard, response.Body)
		_ = response.Body.Close()
		isHint := response.StatusCode < http.StatusOK && response.StatusCode != http.StatusSwitchingProtocols
		switch {
		case err != nil && limited.N > 0:
			return 0
		case !isHint:
			return response.StatusCode
		}
	}
}
