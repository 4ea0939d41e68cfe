package compose

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/docker/go-units"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file reads the attributes that take a right away.

func (s service) setRestrictions(p *topology.Program) error {
	p.ReadOnly, p.ShmSize = s.ReadOnly, probes.Bytes(s.ShmSize)
	capabilities := topology.Capabilities{Add: s.CapAdd, Drop: s.CapDrop}
	if capabilities.AsksForMore() {
		s.gap("cap_add", "cap_add", "is not granted")
	}
	if !s.Privileged {
		p.Restrictions.Dropped = capabilities.Dropped()
	}
	for _, option := range s.SecurityOpt {
		name, value, hasValue := strings.Cut(strings.Replace(option, ":", "=", 1), "=")
		if isOn, err := strconv.ParseBool(value); name == "no-new-privileges" && (!hasValue || err == nil) {
			p.Restrictions.NoNewPrivileges = isOn || !hasValue
		} else {
			s.gap("security_opt", "security_opt", "is not granted")
		}
	}
	limits := valueOf(valueOf(s.Deploy).Resources.Limits)
	p.Restrictions.Tasks = int(max(0, cmp.Or(limits.Pids, s.PidsLimit)))
	// Swap that the file asks for by name is there to be used.
	if memory := cmp.Or(limits.MemoryBytes, s.MemLimit); memory > 0 && s.MemSwapLimit >= 0 && !s.OomKillDisable {
		p.Restrictions.Memory = probes.Bytes(max(memory, s.MemSwapLimit))
	}
	p.Restrictions.Apart = s.apart()
	return s.setUlimits(&p.Restrictions)
}

func (s service) setUlimits(r *wire.Restrictions) error {
	for _, name := range slices.Sorted(maps.Keys(s.Ulimits)) {
		given := valueOf(s.Ulimits[name])
		asked := units.Ulimit{Name: name, Soft: int64(cmp.Or(given.Single, given.Soft)), Hard: int64(cmp.Or(given.Single, given.Hard))}
		limit, err := asked.GetRlimit()
		switch {
		case err != nil || limit.Soft > limit.Hard:
			return s.errorAt("ulimits."+name, "the ulimit %s of %s is not one that Docker has, or its soft limit is above the hard; correct it",
				s.reader.show(name), s.Name)
		case name == "core": // which a trial never dumps
		case name == "nproc":
			s.gap("ulimits."+name, "the ulimit nproc", "is not applied: it counts a user's processes on the whole machine")
		default:
			if r.Ulimits == nil {
				r.Ulimits = map[int]wire.Limit{}
			}
			r.Ulimits[limit.Type] = wire.Limit{Soft: limit.Soft, Hard: limit.Hard}
		}
	}
	return nil
}

// apart returns the services with which it shares no network.
func (s service) apart() (names []string) {
	own := s.networkOwner()
	for _, other := range s.reader.services {
		theirs := other.networkOwner()
		isCutOff := own.NetworkMode == "none" || theirs.NetworkMode == "none"
		areJoined := len(own.Networks) > 0 && len(theirs.Networks) > 0 // any other mode has a gap
		if own.Name != theirs.Name && (isCutOff || areJoined && !own.sharesNetworkWith(theirs)) {
			names = append(names, other.Name)
		}
	}
	return names
}
