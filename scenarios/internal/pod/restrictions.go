package pod

import (
	"math"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// readRestrictions reads the keys that take a right away.
func (c *container) readRestrictions(program *topology.Program) {
	security := c.get("securityContext")
	program.ReadOnly = security.get("readOnlyRootFilesystem").flag()
	program.NonRoot = c.pod.security().get("runAsNonRoot").flag()
	if own := security.get("runAsNonRoot"); own.given() {
		program.NonRoot = own.flag()
	}
	escalation := security.get("allowPrivilegeEscalation")
	program.Restrictions.NoNewPrivileges = escalation.given() && !escalation.flag()

	added := security.get("capabilities").get("add")
	capabilities := topology.Capabilities{Add: names(added), Drop: names(security.get("capabilities").get("drop"))}
	if capabilities.AsksForMore() {
		added.note(notGranted)
	}
	if !security.peek("privileged").flag() {
		program.Restrictions.Dropped = capabilities.Dropped()
	}

	resources := c.get("resources")
	resources.get("requests").settle() // they only say where it is scheduled
	program.Restrictions.Memory = bytesOf(resources.get("limits").get("memory"))
}

func names(list value) (all []string) {
	for _, item := range list.items() {
		all = append(all, item.name())
	}
	return all
}

func bytesOf(v value) probes.Bytes {
	amount, _ := quantity(v).Float64()
	return probes.Bytes(min(amount, math.MaxInt64/2))
}

// readSeccomp honours the runtime's own profile if all containers have it, as a trial has one for all.
func (p *pod) readSeccomp() {
	var profiles []value
	for _, c := range p.containers {
		profile := c.peek("securityContext", "seccompProfile")
		if !profile.given() {
			profile = p.security().peek("seccompProfile")
		}
		if profile.peek("type").raw() != "RuntimeDefault" {
			return
		}
		profiles = append(profiles, c.get("securityContext").get("seccompProfile"))
	}
	for _, profile := range append(profiles, p.security().get("seccompProfile")) {
		profile.settle()
	}
	p.result.DefaultSeccomp = true
}
