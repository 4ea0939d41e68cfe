package pod

import (
	"cmp"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios/topology"
)

const (
	defaultGrace = 30 * time.Second
	thePod       = "the pod"
	// mostContainers bounds the work, as each gets a copy of what the pod says.
	mostContainers = 100
)

// pod is the chosen workload while it is read into a topology.
type pod struct {
	workload object
	objects  []object // all of the file
	metadata value
	spec     value
	identity identity
	copy     Copy
	// above are the mappings on the way from the workload down to the spec.
	above []value

	containers []*container // the init containers first
	volumes    map[string]*volume
	stores     map[string]*store // those that were read, by KIND/NAME
	result     *topology.Topology
}

func newPod(workload object, objects []object, which Copy) *pod {
	p := &pod{
		copy:     which,
		workload: workload,
		objects:  objects,
		volumes:  map[string]*volume{},
		stores:   map[string]*store{},
		result:   &topology.Topology{Origin: topology.Kubernetes},
	}
	template := workload.value
	p.above = []value{template}
	keys, _ := workload.templatePath()
	for _, key := range keys {
		template = template.get(key)
		p.above = append(p.above, template)
	}
	p.metadata = template.get("metadata")
	p.spec = template.get("spec").of(thePod)
	return p
}

// read makes the topology. It is of no use if the file then has an error.
func (p *pod) read(others []object) *topology.Topology {
	p.workload.peek("metadata", "name").text() // which may be a template
	p.refuseSlipsAbove()
	p.identify()
	p.declareContainers()
	p.declareVolumes()
	common := p.common()
	var awaited []string
	for _, c := range p.containers {
		program := c.program(common)
		program.StartsAfter = slices.Clone(awaited)
		if c.init || len(program.PostStart) > 0 { // the kubelet starts one at a time, and waits for its hook
			awaited = []string{c.name}
		}
		if first := p.containers[0]; c != first {
			program.NetworkOf = first.name
		}
		p.result.Programs = append(p.result.Programs, program)
	}
	p.readSeccomp()
	p.readController()
	p.noteInjections()
	noteUnread(p.spec)
	for _, c := range p.containers {
		noteUnread(c.value)
	}
	if len(others) > 0 {
		noteOthers(others, p.workload)
	}
	p.result.Gaps = p.spec.file.wordGaps()
	return p.result
}

func (p *pod) declareContainers() {
	lines := map[string]int{}
	for _, key := range []string{"initContainers", "containers"} {
		list := p.spec.get(key)
		list.settle() // each is gone over under its own name
		for _, item := range list.items() {
			if len(p.containers) == mostContainers {
				item.refuse("a pod may have at most %d containers; keep those that matter", mostContainers)
				return
			}
			name := label(item.of("a container").get("name"))
			if first, repeated := lines[name]; repeated {
				item.refuse("there is already a container called %s, on line %d; rename one", name, first)
			}
			lines[name] = item.line
			c := &container{value: item.of(name), pod: p, name: name, init: key == "initContainers"}
			p.containers = append(p.containers, c)
		}
	}
	if list := p.spec.get("containers"); len(list.items()) == 0 {
		refuseMisspelt(p.spec, "containers")
		list.refuse("%s has no containers; list at least one under `containers`, in the pod's spec",
			p.workload)
	}
}

// common returns what the pod settles for all of its containers.
func (p *pod) common() topology.Program {
	grace := defaultGrace
	if v := p.spec.get("terminationGracePeriodSeconds"); v.given() {
		grace = seconds(v)
	}
	shared := p.spec.get("shareProcessNamespace")
	if shared.flag() {
		shared.note("is honoured only in that no container is PID 1: " +
			"they do not see each other's processes")
	}
	return topology.Program{
		Grace: &grace, Init: shared.flag(), Hostname: p.identity.hostname, Aliases: p.domainNames(), Hosts: p.hosts(),
	}
}

func (p *pod) hosts() []topology.Host {
	var hosts []topology.Host
	for _, alias := range p.spec.get("hostAliases").items() {
		ip := alias.get("ip")
		if address, err := netip.ParseAddr(ip.name()); err != nil || address.Zone() != "" {
			ip.refuse("%s is no IP address; give one such as 127.0.0.1", ip)
		}
		for _, name := range alias.get("hostnames").items() {
			if !hostName.MatchString(name.name()) {
				name.refuse("%s has an item that is no host name; use letters, digits, - and .", name)
			}
			hosts = append(hosts, topology.Host{Name: name.raw(), Address: ip.raw()})
		}
	}
	return hosts
}

func (p *pod) namespace() string { return cmp.Or(p.workload.namespace, "default") }

var (
	dnsLabel = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)
	hostName = regexp.MustCompile(`^\w[-.\w]{0,252}$`)
)

// label is a name as the API server wants it, which is also safe as one element of a path.
func label(v value) string {
	name := v.name()
	if !dnsLabel.MatchString(name) {
		v.refuse("%s cannot be %q; use at most 63 lower-case letters and digits, with - between them",
			v, words.Clip(name, 80))
	}
	return name
}

func seconds(v value) time.Duration {
	return time.Duration(v.number(0, math.MaxInt32)) * time.Second
}
