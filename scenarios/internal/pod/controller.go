package pod

import (
	"cmp"
	"math"

	"github.com/racewindow/racewindow/scenarios/topology"
)

// readController reads how the workload's pods are replaced, with the API server's defaults. A kind
// that has no controller of these is taken for a Deployment.
func (p *pod) readController() {
	o := p.workload
	w := topology.Workload{
		Name: o.name, Kind: topology.Kind(o.kind), Place: o.file.place(o.line), Programs: p.result.Names(),
		Replicas: 1, Strategy: topology.RollingUpdate, Surge: topology.Quarter, Unavailable: topology.Quarter,
	}
	spec := o.peek("spec")
	if replicas := spec.peek("replicas"); replicas.given() && o.builtIn() {
		w.Replicas = replicas.number(0, math.MaxInt32)
	}
	strategy := spec.peek("strategy")
	switch {
	case !o.builtIn():
		w.Kind = ""
	case w.Kind == topology.Deployment:
		w.Strategy = topology.Strategy(cmp.Or(strategy.peek("type").choice("RollingUpdate", "Recreate"), "RollingUpdate"))
		w.Paused = spec.peek("paused").flag()
		w.Surge = share(strategy.peek("rollingUpdate", "maxSurge"), w.Surge)
		w.Unavailable = share(strategy.peek("rollingUpdate", "maxUnavailable"), w.Unavailable)
	case w.Kind == topology.StatefulSet:
		strategy = spec.peek("updateStrategy")
		w.Strategy = topology.Strategy(cmp.Or(strategy.peek("type").choice("RollingUpdate", "OnDelete"), "RollingUpdate"))
		w.Surge = topology.Share{}
		w.Unavailable = share(strategy.peek("rollingUpdate", "maxUnavailable"), topology.Share{Number: 1})
		w.Kept = strategy.peek("rollingUpdate", "partition").number(0, math.MaxInt32)
	}
	if w.Kind == topology.Deployment || w.Kind == topology.StatefulSet {
		w.MinReady = seconds(spec.peek("minReadySeconds"))
	}
	if strategy.given() {
		w.Place = o.file.place(strategy.line)
	}
	if w.Strategy == topology.Recreate {
		w.Surge, w.Unavailable = topology.Share{}, topology.All
	}
	p.result.Workloads = []topology.Workload{w}
}

func share(v value, byDefault topology.Share) topology.Share {
	if !v.given() {
		return byDefault
	}
	var s topology.Share
	if err := s.UnmarshalText([]byte(v.raw())); err != nil {
		v.refuse("%s: %v", v, err)
	}
	return s
}
