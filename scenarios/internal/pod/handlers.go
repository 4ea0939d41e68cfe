package pod

import (
	"cmp"
	"fmt"
	"math"
	"net/netip"
	"net/textproto"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// The API server's defaults for a probe.
const (
	defaultPeriod   = 10 * time.Second
	defaultFailures = 3
)

// longestWait keeps the sum of absurd thresholds from overflowing.
const longestWait = 365 * 24 * time.Hour

func (c *container) readProbes(program *topology.Program) {
	for _, key := range []string{"startupProbe", "readinessProbe"} {
		probe := c.get(key)
		if !probe.set() {
			continue
		}
		// These two matter only to a probe that fails, and a trial asks until it succeeds.
		seconds(probe.get("timeoutSeconds"))
		if key == "startupProbe" { // the API server refuses it on the other
			seconds(probe.get("terminationGracePeriodSeconds"))
		}
		within := readyWithin(probe)
		if successes := probe.get("successThreshold"); successes.number(0, math.MaxInt32) > 1 {
			successes.note("is not honoured: one success is enough")
		}
		if action, ok := c.probe(probe); ok {
			program.Probes = append(program.Probes, action)
			program.ReadyWithin += within
		}
	}
}

func readyWithin(probe value) time.Duration {
	period := cmp.Or(seconds(probe.get("periodSeconds")), defaultPeriod)
	failures := cmp.Or(probe.get("failureThreshold").number(0, math.MaxInt32), defaultFailures)
	failing := longestWait
	if time.Duration(failures) < longestWait/period {
		failing = time.Duration(failures) * period
	}
	return seconds(probe.get("initialDelaySeconds")) + failing
}

// probe reads a probe, and reports whether a trial runs it.
func (c *container) probe(v value) (wire.Handler, bool) {
	switch kind, handler := oneOf(v, "exec", "httpGet", "tcpSocket", "grpc"); kind {
	case "exec":
		return wire.Handler{Command: c.literals().expandAll(command(handler))}, true
	case "httpGet":
		return c.httpGet(handler)
	case "tcpSocket":
		return wire.Handler{Port: c.port(handler.get("port"))}, isLocal(handler)
	case "grpc":
		handler.note("is not asked for its health: it is enough that its port accepts a connection")
		return wire.Handler{Port: portNumber(handler.get("port"))}, true
	}
	return wire.Handler{}, false
}

func (c *container) readLifecycle(program *topology.Program) {
	lifecycle := c.get("lifecycle")
	if action, ok := c.hook(lifecycle.get("postStart")); ok {
		program.PostStart = []wire.Handler{action}
	}
	if action, ok := c.hook(lifecycle.get("preStop")); ok {
		program.PreStop = []wire.Handler{action}
	}
	signal := lifecycle.get("stopSignal")
	if name := signal.text(); name != "" && program.Signal.UnmarshalText([]byte(name)) != nil {
		signal.refuse("%s cannot be %q; name a signal, such as SIGTERM", signal, words.Clip(name, 40))
	}
}

// hook reads a hook, and reports whether there is anything to run.
func (c *container) hook(v value) (wire.Handler, bool) {
	if !v.given() {
		return wire.Handler{}, false
	}
	switch kind, handler := oneOf(v, "exec", "httpGet", "sleep", "tcpSocket"); kind {
	case "exec":
		var arguments []string // the kubelet expands no $(VAR) in a hook
		for _, item := range command(handler).items() {
			arguments = append(arguments, item.text())
		}
		return wire.Handler{Command: arguments}, true
	case "httpGet":
		return c.httpGet(handler)
	case "sleep":
		length := handler.get("seconds")
		if !length.given() {
			refuseMisspelt(handler, "seconds")
		}
		return wire.Handler{Sleep: seconds(length)}, seconds(length) > 0
	case "tcpSocket":
		handler.note("is not run; the kubelet does not run such a hook either, but has it fail")
	}
	return wire.Handler{}, false
}

// oneOf returns the only one of some keys that v has.
func oneOf(v value, keys ...string) (key string, found value) {
	for _, candidate := range keys {
		next := v.get(candidate)
		if !next.given() {
			continue
		}
		if key != "" {
			next.refuse("%s has both %s and %s; keep one of the two", v, key, candidate)
		}
		key = candidate
		found = next
	}
	if key == "" {
		refuseMisspelt(v, keys...)
		v.refuse("%s needs one of %s; add it, indented below this line", v, strings.Join(keys, ", "))
	}
	return key, found
}

func command(exec value) value {
	v := exec.get("command")
	if len(v.items()) == 0 {
		refuseMisspelt(exec, "command")
		v.refuse("%s is missing; add it, as a list of the program and its arguments", v)
	}
	return v
}

var headerName = regexp.MustCompile("^[-\\w!#$%&'*+.^`|~]+$")

func (c *container) httpGet(v value) (wire.Handler, bool) {
	// Like the kubelet, take a query from the path, but never a host.
	path := cmp.Or(v.get("path").text(), "/")
	address, err := url.Parse(path)
	if err != nil || address.Opaque != "" {
		address = &url.URL{Path: path}
	}
	address.User = nil
	address.Scheme = strings.ToLower(cmp.Or(v.get("scheme").choice("HTTP", "HTTPS"), "HTTP"))
	address.Host = fmt.Sprintf("localhost:%d", c.port(v.get("port")))

	action := wire.Handler{URL: address.String()}
	for _, header := range v.get("httpHeaders").items() {
		name := textproto.CanonicalMIMEHeaderKey(header.get("name").name())
		text := header.get("value").text()
		if !headerName.MatchString(name) || strings.ContainsAny(text, "\r\n") {
			header.refuse("%s has an item that is no header; give a plain name, and one line as its value",
				header)
		}
		if action.Headers == nil {
			action.Headers = map[string]string{}
		}
		if earlier, repeated := action.Headers[name]; repeated {
			text = earlier + ", " + text
		}
		action.Headers[name] = text
	}
	return action, isLocal(v)
}

// isLocal reports whether a handler is aimed at the pod itself, and notes the gap if it is not.
func isLocal(handler value) bool {
	host := handler.get("host").text()
	address, err := netip.ParseAddr(host)
	if host == "" || strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback() {
		return true
	}
	handler.note("is left out: its host is not loopback, and a trial has no way out")
	return false
}

// port is a number, or the name of one of the container's own ports.
func (c *container) port(v value) int {
	if v.raw() == "" || v.node.Tag != "!!str" {
		return portNumber(v)
	}
	name := v.name()
	for _, port := range c.get("ports").items() {
		if port.get("name").text() == name {
			return portNumber(port.get("containerPort"))
		}
	}
	v.refuse("%s is %q, but %s has no port of that name; add it to its ports, "+
		"or give a number without quotes", v, words.Clip(name, 40), c.name)
	return 0
}
