package pod

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"net/netip"
	"net/textproto"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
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
			if key == "readinessProbe" {
				action.Role = wire.ReadinessProbe
			} else if program.Sidecar {
				action.Role = wire.AwaitedProbe
			}
			program.Probes = append(program.Probes, action)
			program.ReadyWithin += within
			program.FirstProbe = max(program.FirstProbe, seconds(probe.get("initialDelaySeconds")))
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
		address, isOwn := c.address(handler)
		return wire.Handler{Address: address}, isOwn
	case "grpc":
		handler.note("is not asked for its health: it is enough that its port accepts a connection")
		return wire.Handler{Address: hostAndPort(wire.PodAddress.String(), portNumber(handler.get("port")))}, true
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
	program.Signal = c.stopSignal(lifecycle.get("stopSignal"))
}

// stopSignal is empty unless a cluster is known to send the one that v names. With the feature gate
// off, as it is by default, the API server drops the key. With it on, it wants the pod's os.name.
func (c *container) stopSignal(v value) probes.Signal {
	var signal probes.Signal
	switch name := v.text(); {
	case name == "":
	case signal.UnmarshalText([]byte(name)) != nil:
		v.refuse("%s cannot be %q; name a signal, such as SIGTERM", v, words.Clip(name, 40))
	case c.pod.spec.peek("os", "name").raw() == "":
		v.note("is ignored, as no cluster sends it to a pod without spec.os.name; put STOPSIGNAL in the Dockerfile")
	case c.pod.workload.isFromCluster(): // which has kept the key
		return signal
	default:
		v.note("is ignored, as by a cluster without the feature gate ContainerStopSignals, which is off by default; " +
			fmt.Sprintf("if yours has that on, add --set programs.%s.stop.signal=%s", c.name, signal))
	}
	return ""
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
		action, isOwn := c.httpGet(handler)
		action.Role = wire.LifecycleHook
		return action, isOwn
	case "sleep":
		length := handler.get("seconds")
		if !length.given() {
			refuseMisspelt(handler, "seconds")
		}
		return wire.Handler{Sleep: seconds(length)}, seconds(length) > 0
	case "tcpSocket":
		handler.refuse("%s cannot be run: the kubelet fails every such hook; use exec, httpGet or sleep", handler)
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
	var isOwn bool
	address.Host, isOwn = c.address(v)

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
	return action, isOwn
}

// address returns what the kubelet dials for a handler, and whether that is in the pod. The kubelet
// runs on the node, so its loopback is the pod's only with hostNetwork.
func (c *container) address(handler value) (address string, isOwn bool) {
	v := handler.get("host")
	host, port := v.text(), c.port(handler.get("port"))
	number, _ := netip.ParseAddr(host) // a name is none
	switch isLoopback := strings.EqualFold(host, "localhost") || number.IsLoopback() || number.IsUnspecified(); {
	case host == "":
		return hostAndPort(wire.PodAddress.String(), port), true
	case !isLoopback:
		handler.note("is left out: its host is not the pod, and a trial has no way out")
		return "", false
	case !c.pod.spec.peek("hostNetwork").flag():
		v.refuse("%s is %s, which for the kubelet is the node and not the pod, so it never reaches %s; "+
			"remove host and listen on 0.0.0.0, or use an exec that calls localhost", v, host, c.name)
	}
	return hostAndPort(strings.ToLower(host), port), true
}

func hostAndPort(host string, port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }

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
