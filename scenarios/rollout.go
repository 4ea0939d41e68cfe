package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios/internal/pod"
	"github.com/racewindow/racewindow/scenarios/internal/yamlfile"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file puts the replicas of a rollout in the place of the programs that it replaces.

const (
	mostReplicas = 150 // programs in all, old and new, each of which has an address in one /24
	// defaultLag is about what a small cluster takes to stop sending to a pod.
	defaultLag = time.Second
	// longestMinReady bounds a wait in which a replica only serves, as it would without.
	longestMinReady = 10 * time.Second
)

// ChosenWorkload returns the one of its manifest that the scenario names, by that key or in its rollout.
func (s *Scenario) ChosenWorkload() string {
	if s.Workload != "" || s.Rollout == nil || len(s.Rollout.Of) == 0 {
		return s.Workload
	}
	if data, _ := yamlfile.Any.Read(s.From, ""); !pod.Is(data) { // what is wrong with it shows when it is read
		return ""
	}
	return s.Rollout.Of[0]
}

// Roll is [Scenario.ReadTopology] with an old and a new program for each replica that the rollout has.
// The new ones are read as next has them.
func (s *Scenario) Roll(ctx context.Context, onSide, next topology.Locator) (*topology.Topology, error) {
	declared, err := s.ReadTopology(ctx, onSide)
	if err != nil || s.Rollout == nil {
		return declared, err
	}
	r := &roller{Scenario: s, declared: declared, rolled: *declared, sides: map[bool]topology.Locator{false: onSide, true: next}}
	if r.next, err = s.ReadTopology(ctx, next); err != nil {
		return nil, fmt.Errorf("rollout.to: %w", err)
	}
	if err := r.choose(); err != nil {
		return nil, err
	}
	if err := r.replicate(ctx); err != nil {
		return nil, err
	}
	c := &checker{Scenario: s}
	c.eventsOf(r.rolled.Names())
	return &r.rolled, c.err
}

type roller struct {
	*Scenario
	declared, next *topology.Topology
	sides          map[bool]topology.Locator // by whether it is the new one
	rolled         topology.Topology
}

func (r *roller) isPod() bool { return r.declared.Origin == topology.Kubernetes }

// choose settles the workloads. The new version's file says how they are replaced.
func (r *roller) choose() error {
	c := &checker{Scenario: r.Scenario}
	r.rolled.Rolled, r.rolled.Workloads = true, nil
	total := len(r.declared.Programs)
	for _, name := range r.names(c) {
		w := r.workloadOf(name)
		w.Replicas = cmp.Or(r.Rollout.Replicas, w.Replicas)
		w.Surge, w.Unavailable = *cmp.Or(r.Rollout.Surge, &w.Surge), *cmp.Or(r.Rollout.Unavailable, &w.Unavailable)
		if r.Rollout.Surge != nil && w.Surge.Number > 0 && w.Strategy == topology.StopFirst {
			w.Strategy, w.Unavailable = topology.StartFirst, *cmp.Or(r.Rollout.Unavailable, &topology.Share{})
		} else if w.Strategy == topology.Recreate && (r.Rollout.Surge != nil || r.Rollout.Unavailable != nil) {
			w.Strategy, w.Unavailable = topology.RollingUpdate, *cmp.Or(r.Rollout.Unavailable, &topology.Quarter)
		}
		if w.Strategy == topology.RollingUpdate || w.Strategy == topology.Recreate {
			w.Lag = defaultLag
		}
		w.Lag = time.Duration(*cmp.Or(r.Stop.Lag, new(Duration(w.Lag))))
		total += (2*w.Replicas - 1) * len(w.Programs)
		r.check(c, w)
		r.rolled.Workloads = append(r.rolled.Workloads, w)
	}
	c.refuse(total > mostReplicas, "rollout", fmt.Sprintf(
		"would run %d programs, old and new, and a trial has room for %d; set rollout.replicas to fewer", total, mostReplicas))
	c.refuse(r.Stop.Aim != "" && topology.WorkloadOf(r.rolled.Workloads, r.Stop.Aim) == nil, "stop.aim", r.Stop.Aim+" is not replaced, and so gets no signal")
	for i, w := range r.rolled.Workloads {
		for _, other := range r.rolled.Workloads {
			if c.err == nil && !r.isPod() && r.declared.Requires(w.Name, other.Name) {
				r.rolled.Workloads[i].After = append(r.rolled.Workloads[i].After, other.Name)
			}
		}
	}
	return c.err
}

// names returns one program of each workload that is replaced.
func (r *roller) names(c *checker) []string {
	if r.isPod() {
		c.refuse(len(r.Rollout.Of) > 1, "rollout.of", "names one workload of a manifest, whose containers are replaced together")
		of, w := cmp.Or(r.Rollout.Of...), r.declared.Workloads[0]
		c.refuse(of != "" && of != w.Name && !strings.HasSuffix(of, "/"+w.Name), "rollout.of", "is not the workload that is run, which is "+w.Name)
		return r.next.Workloads[0].Programs[:1]
	}
	names := slices.Compact(slices.Sorted(slices.Values(r.Rollout.Of)))
	for _, name := range names {
		c.check("rollout.of", oneOf("program", cmp.Or(name, " "), r.declared.Names()...))
	}
	for _, p := range r.declared.Programs {
		if len(r.Rollout.Of) == 0 && (p.Build != nil || p.Dir != "") {
			names = append(names, p.Name)
		}
	}
	runs := func(name string) bool { return r.declared.Program(name) != nil && !r.declared.Program(name).Finishes }
	c.refuse(!slices.ContainsFunc(names, runs), "rollout", "name a program to replace that runs until it is stopped, as in --rollout web")
	for _, name := range names {
		c.refuse(r.next.Program(name) == nil, "rollout.to", "that version has no "+name)
	}
	if c.err != nil {
		return nil
	}
	return slices.DeleteFunc(r.declared.Names(), func(name string) bool { return !slices.Contains(names, name) })
}

// workloadOf gives a program the defaults of its stopper, if its file says nothing for that.
func (r *roller) workloadOf(name string) topology.Workload {
	w := topology.Workload{Name: name, Programs: []string{name}, Replicas: 1, Strategy: topology.StopFirst, Unavailable: topology.All}
	w = *cmp.Or(topology.WorkloadOf(r.next.Workloads, name), &w)
	if !r.isPod() && r.stopperOf(r.declared) == string(topology.Kubernetes) {
		w.Strategy, w.Surge, w.Unavailable = topology.RollingUpdate, topology.Quarter, topology.Quarter
	}
	if r.isPod() { // either version may have a container that the other lacks
		w.Programs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(w.Programs, r.declared.Workloads[0].Programs))))
	}
	return w
}

func (r *roller) check(c *checker, w topology.Workload) {
	where := w.Name
	if w.Place.File != "" {
		where += " (" + w.Place.String() + ")"
	}
	c.refuse(w.Kind.IsJob(), "rollout", where+" is a Job, which completes and is not replaced; leave the rollout out")
	c.refuse(w.Strategy == topology.OnDelete, "rollout", where+" has the strategy OnDelete, so no controller replaces its pods")
	c.refuse(w.Replicas == 0, "rollout", where+" has 0 replicas; set rollout.replicas")
	c.refuse(w.Kept >= w.Replicas, "rollout", fmt.Sprintf("%s has a partition of %d, so none of its replicas is replaced", where, w.Kept))
	c.refuse(w.Surge.Number == 0 && w.Unavailable.Number == 0, "rollout",
		where+" could never be replaced: its surge and its unavailable are both 0, so no replica may be added and none taken away; set one of them to 1")
	c.refuse(w.Kind == topology.StatefulSet && w.Surge.Number > 0, "rollout.surge", "a StatefulSet has none, as each pod takes the name of the one that it replaces")
	for _, p := range r.declared.Programs {
		isShared := p.NetworkOf != "" && (p.NetworkOf == w.Name || p.Name == w.Name)
		c.refuse(isShared && !r.isPod() && (w.Replicas > 1 || !w.TakesOver()), "rollout",
			fmt.Sprintf("%s has the network of %s, where two replicas of %s cannot both listen", p.Name, p.NetworkOf, w.Name))
	}
}

func (r *roller) replicate(ctx context.Context) error {
	r.rolled.Programs, r.rolled.Volumes = nil, nil
	r.rolled.Secrets.Merge(r.next.Secrets)
	if !r.isPod() {
		r.addVolumes(r.declared)
	}
	for _, isNew := range []bool{false, true} {
		for _, w := range r.rolled.Workloads {
			for number := range w.Replicas {
				if isNew && number >= w.Replicas-w.Kept {
					break
				}
				if err := r.addReplica(ctx, w, probes.Replica{Workload: w.Name, Number: number, New: isNew}); err != nil {
					return err
				}
			}
		}
		if !isNew {
			r.addOthers()
		}
	}
	names := r.rolled.Names()
	for i, name := range names {
		if slices.Index(names, name) < i {
			return r.ErrorAt("rollout", "a replica would be called "+name+", as a program is already; rename that")
		}
	}
	// The files, and so the addresses, come in the order of the declarations.
	order := func(p topology.Program) int { return slices.Index(r.declared.Names(), p.Declared()) }
	if old := slices.IndexFunc(r.rolled.Programs, func(p topology.Program) bool { return p.Replica != nil && p.Replica.New }); !r.isPod() {
		slices.SortStableFunc(r.rolled.Programs[:old], func(a, b topology.Program) int { return order(a) - order(b) })
	}
	r.noteGaps()
	return nil
}

// suffixOf tells a replica's programs from their like.
func suffixOf(w topology.Workload, replica probes.Replica) string {
	suffix := "-old"
	if replica.New {
		suffix = "-new"
	}
	switch {
	case w.Kind == topology.StatefulSet: // by its ordinal, of which the highest goes first
		return fmt.Sprint(suffix, "-", w.Replicas-1-replica.Number)
	case w.Replicas > 1:
		return fmt.Sprint(suffix, "-", replica.Number+1)
	}
	return suffix
}

func (r *roller) addReplica(ctx context.Context, w topology.Workload, replica probes.Replica) (err error) {
	source, suffix := r.declared, suffixOf(w, replica)
	if r.isPod() {
		source, err = r.readCopy(ctx, r.sides[replica.New], pod.Copy{Ordinal: w.Replicas - 1 - replica.Number, Suffix: suffix})
	} else if replica.New {
		source = r.next
	}
	if err != nil {
		return err
	}
	r.addVolumes(source)
	own := func(name string) []string {
		if slices.Contains(w.Programs, name) {
			return []string{name + suffix}
		}
		return r.copiesOf(name, replica.New)
	}
	for _, p := range source.Programs {
		if !slices.Contains(w.Programs, p.Name) {
			continue
		}
		p = r.renamed(p, own)
		p.Replica = new(replica)
		p.Replica.Of, p.Name = p.Name, p.Name+suffix
		if replica.Number > 0 || replica.New && (r.Rollout.To == "" || r.newImage() != "") {
			p.Make = ""
		}
		if !p.HasOwnRoot() && (replica.Number > 0 || replica.New) { // its files have had that
			p.Setup = ""
		}
		if replica.New && r.takesNewImage(source, p) {
			p.Image, p.Build, p.StandIn = r.newImage(), nil, false
		}
		if r.isPod() { // what the scenario adds to a pod stands for the rest of the cluster
			p.Needs = slices.Concat(p.Needs, r.outsiders(w))
		}
		r.rolled.Programs = append(r.rolled.Programs, p)
	}
	return nil
}

// outsiders lists the programs that stay up, and that do not wait for a workload.
func (r *roller) outsiders(w topology.Workload) []string {
	return slices.DeleteFunc(r.declared.Names(), func(name string) bool {
		return slices.ContainsFunc(w.Programs, func(own string) bool { return own == name || r.declared.Requires(name, own) })
	})
}

func (r *roller) addOthers() {
	for _, p := range r.declared.Programs {
		if topology.WorkloadOf(r.rolled.Workloads, p.Name) == nil {
			r.rolled.Programs = append(r.rolled.Programs, r.renamed(p, func(name string) []string { return r.copiesOf(name, false) }))
		}
	}
}

// copiesOf returns the names that one generation of a declared program has.
func (r *roller) copiesOf(name string, isNew bool) (names []string) {
	w := topology.WorkloadOf(r.rolled.Workloads, name)
	if w == nil {
		return []string{name}
	}
	for number := range w.Replicas {
		names = append(names, name+suffixOf(*w, probes.Replica{Number: number, New: isNew}))
	}
	return names
}

// renamed returns a program that knows the others by their copies.
func (r *roller) renamed(p topology.Program, copies func(string) []string) topology.Program {
	all := func(names []string, of func(string) []string) (renamed []string) {
		for _, name := range names {
			if r.declared.Program(name) != nil || r.isPod() { // a service that only the new version has is not run
				renamed = append(renamed, of(name)...)
			}
		}
		return renamed
	}
	p.Needs, p.StartsAfter = all(p.Needs, copies), all(p.StartsAfter, copies)
	p.Restrictions.Apart = all(p.Restrictions.Apart, func(name string) []string {
		return slices.Concat(r.copiesOf(name, false), r.copiesOf(name, true))
	})
	if p.NetworkOf != "" {
		p.NetworkOf = copies(p.NetworkOf)[0]
	}
	p.Mounts = slices.Clone(p.Mounts)
	return p
}

func (r *roller) addVolumes(source *topology.Topology) {
	for _, volume := range source.Volumes {
		if !slices.ContainsFunc(r.rolled.Volumes, func(known wire.Volume) bool { return known.Name == volume.Name }) {
			r.rolled.Volumes = append(r.rolled.Volumes, volume)
		}
	}
}

func (r *roller) newImage() string {
	if image, isImage := strings.CutPrefix(r.Rollout.To, "image:"); isImage {
		return image
	}
	return ""
}

// takesNewImage is true of each program that is replaced. In a pod it is so of the containers that have
// another tag of that image or, if none has, of the first ordinary one.
func (r *roller) takesNewImage(source *topology.Topology, p topology.Program) bool {
	if r.newImage() == "" || !r.isPod() {
		return r.newImage() != ""
	}
	repository := func(image string) string {
		folder, name := path.Split(strings.Split(image, "@")[0])
		return folder + strings.Split(name, ":")[0]
	}
	isAlike := func(other topology.Program) bool { return repository(other.Image) == repository(r.newImage()) }
	if slices.ContainsFunc(source.Programs, isAlike) {
		return isAlike(p)
	}
	first := slices.IndexFunc(source.Programs, func(other topology.Program) bool { return !other.Sidecar && !other.Finishes })
	return first >= 0 && source.Programs[first].Name == p.Declared()
}

func (r *roller) noteGaps() {
	staysSingle := func(w topology.Workload) bool {
		return w.Replicas > 1 && topology.WorkloadOf(r.rolled.Workloads, w.Name) == nil
	}
	r.rolled.Gaps = slices.DeleteFunc(slices.Clone(r.declared.Gaps), func(g topology.Gap) bool {
		return strings.HasSuffix(g.Message, topology.OneCopy) && !slices.ContainsFunc(r.declared.Workloads, staysSingle)
	})
	for i, w := range r.rolled.Workloads {
		if w.MinReady > longestMinReady {
			r.rolled.Workloads[i].MinReady = longestMinReady
			r.note("%s waits %v after each new replica, and a trial only %v", w.Name, w.MinReady, longestMinReady)
		}
		if w.Paused {
			r.note("%s is paused, and was replaced as if it were not", w.Name)
		}
	}
	if w := r.rolled.Workloads[0]; r.isPod() && w.Kind != topology.Deployment && w.Kind != topology.StatefulSet {
		r.note("%s is neither a Deployment nor a StatefulSet, and is replaced as a Deployment would be", w.Name)
	}
}

func (r *roller) note(format string, values ...any) {
	r.rolled.Gaps = append(r.rolled.Gaps, topology.Gap{Code: topology.NotHonoured, Message: fmt.Sprintf(format, values...)})
}
