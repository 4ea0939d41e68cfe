//go:build linux

package program

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"syscall"

	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/httpget"
)

// This file asks for the URL of a probe or a hook as the kubelet does.

const (
	mostRedirects = 10
	longestBody   = 10 << 10 // that is read
	// kubeletVersion follows the name in the User-Agent, by which servers tell a probe from traffic.
	kubeletVersion = "/1.33"
)

// askAsKubelet may be called by any goroutine.
func (p *Program) askAsKubelet(ctx context.Context, handler wire.Handler) (httpget.Reply, fault) {
	isHook := handler.Role == wire.LifecycleHook
	request, err := kubeletRequest(ctx, handler)
	if err != nil {
		return httpget.Reply{}, cannotRun + fault(": "+err.Error())
	}
	// A hook's connection is kept, until the program closes it or ends.
	client := http.Client{CheckRedirect: stayOnHost, Transport: &http.Transport{
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			return p.scene().Dial(ctx, address)
		},
		TLSClientConfig:    &tls.Config{InsecureSkipVerify: true},
		DisableKeepAlives:  !isHook,
		DisableCompression: !isHook,
	}}
	response, err := client.Do(request)
	if isHook && errors.Is(err, http.ErrSchemeMismatch) {
		request.URL.Scheme = "http"
		request.Header.Del("Authorization")
		response, err = client.Do(request)
	}
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return httpget.Reply{Refused: true}, refused
	case err != nil:
		return httpget.Reply{}, fault(fmt.Sprintf("got no answer (%v)", errors.Unwrap(err)))
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, io.LimitReader(response.Body, longestBody))
	switch reply := (httpget.Reply{Status: response.StatusCode}); {
	case isHook:
		return reply, ""
	case err != nil:
		return httpget.Reply{}, "got only a part of an answer"
	case !httpget.Serves(reply.Status):
		return reply, fault(fmt.Sprint("was answered with ", reply.Status))
	default:
		return reply, ""
	}
}

func kubeletRequest(ctx context.Context, handler wire.Handler) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, handler.URL, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "*/*")
	request.Header.Set("User-Agent", "kube-probe"+kubeletVersion)
	if handler.Role == wire.LifecycleHook {
		request.Header.Set("User-Agent", "kube-lifecycle"+kubeletVersion)
	}
	for name, value := range handler.Headers {
		request.Header.Set(name, value)
	}
	if request.Header.Get("Accept") == "" {
		request.Header.Del("Accept")
	}
	request.Host = request.Header.Get("Host")
	return request, nil
}

// stayOnHost takes a redirect to another host for the answer.
func stayOnHost(next *http.Request, earlier []*http.Request) error {
	switch {
	case next.URL.Hostname() != earlier[0].URL.Hostname():
		return http.ErrUseLastResponse
	case len(earlier) >= mostRedirects:
		return fmt.Errorf("%d redirects in a row", mostRedirects)
	}
	return nil
}

// whyUnreached ends the sentence on a handler that has failed, if its port is open in the wrong place.
func (h *Hooks) whyUnreached(handler wire.Handler) string {
	parsed, err := url.Parse(cmp.Or(handler.URL, "//"+handler.Address))
	if err != nil {
		return ""
	}
	to, _ := netip.ParseAddrPort(parsed.Host) // a command has none
	if to.Addr() != wire.PodAddress || !h.processes.onLoopbackOnly(int(to.Port())) {
		return ""
	}
	return fmt.Sprintf(": the kubelet dials the pod's address, and port %d is open only on loopback. "+
		"Listen on 0.0.0.0, or use an exec that calls localhost", to.Port())
}
