package pod

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// container is one of a pod's containers or init containers.
type container struct {
	value
	pod  *pod
	name string
	init bool
}

// program reads the container, on top of what is common to the pod.
func (c *container) program(common topology.Program) topology.Program {
	program := common
	program.Grace = new(*common.Grace)
	program.Hosts = slices.Clone(common.Hosts)
	program.Name = c.name
	program.Place = c.file.place(c.line)
	program.Image = c.image()

	env := c.environment()
	program.Env = env.list()
	program.Entrypoint = env.expandAll(c.get("command"))
	program.Command = env.expandAll(c.get("args"))
	if dir := c.get("workingDir").text(); dir != "" {
		program.Cwd = path.Join("/", dir)
	}
	program.TTY = c.get("tty").flag()
	program.User = c.user()
	program.Groups = c.pod.groups()
	program.Ports = c.ports()
	program.Mounts = c.mounts(env)

	c.readRestrictions(&program)
	c.readRole(&program)
	if program.Finishes {
		c.refuseHandlers()
		return program
	}
	c.readProbes(&program)
	c.readLifecycle(&program)
	return program
}

func (c *container) image() string {
	v := c.get("image")
	if v.text() == "" {
		refuseMisspelt(c.value, "image")
		v.refuse("%s has no image; give it one, or if this file is a patch, name the merged result",
			c.name)
	}
	image := v.name()
	if strings.ContainsAny(image, "$<> \t\n") || strings.HasPrefix(image, "-") {
		v.refuse("%s is %q, which names no image; if that is a placeholder, fill it in",
			v, words.Clip(image, 80))
	}
	return image
}

// readRole settles whether the program is meant to end, and what happens when it does.
func (c *container) readRole(program *topology.Program) {
	policies := []string{"Always", "OnFailure", "Never"}
	ofPod := c.pod.spec.get("restartPolicy").choice(policies...)
	own := c.get("restartPolicy").choice(policies...)
	switch {
	case c.init && own == "Always":
		program.Sidecar = true
		program.Restarts = true
	case c.init:
		program.Finishes = true
	default:
		policy := cmp.Or(own, ofPod, "Always")
		program.Restarts = policy != "Never"
		program.MayFinish = policy != "Always"
	}
}

// refuseHandlers refuses on an ordinary init container what the API server does.
func (c *container) refuseHandlers() {
	for _, key := range []string{"lifecycle", "startupProbe", "readinessProbe", "livenessProbe"} {
		if v := c.get(key); v.set() {
			refuseMisspelt(c.value, "restartPolicy")
			v.refuse("the init container %s runs to its end, and so cannot have a %s; remove that, "+
				"or make it a sidecar with `restartPolicy: Always`", c.name, key)
		}
	}
}

// user is USER[:GROUP]. Each half is the container's, or else the pod's.
func (c *container) user() string {
	either := func(key string) string {
		return cmp.Or(id(c.get("securityContext").get(key)), id(c.pod.security().get(key)))
	}
	return strings.TrimSuffix(either("runAsUser")+":"+either("runAsGroup"), ":")
}

func (p *pod) security() value { return p.spec.get("securityContext") }

func (p *pod) groups() []string {
	var groups []string
	further := p.security().get("supplementalGroups").items()
	for _, v := range append([]value{p.security().get("fsGroup")}, further...) {
		if group := id(v); group != "" && !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
	}
	return groups
}

// id is a user's or a group's number, or empty if it is not given.
func id(v value) string {
	if !v.given() {
		return ""
	}
	return strconv.Itoa(v.number(0, math.MaxInt32))
}

func (c *container) ports() []wire.PortMapping {
	var ports []wire.PortMapping
	for _, item := range c.get("ports").items() {
		item.get("name").text() // which probes and hooks may go by
		port := wire.PortMapping{Number: portNumber(item.get("containerPort"))}
		// To declare a port opens nothing, so that one of another protocol loses nothing here.
		protocol := cmp.Or(item.get("protocol").choice("TCP", "UDP", "SCTP"), "TCP")
		if protocol == "TCP" && !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	return ports
}

func portNumber(v value) int {
	if !v.given() {
		v.refuse("%s is missing; add it", v)
	}
	return v.number(1, math.MaxUint16)
}
