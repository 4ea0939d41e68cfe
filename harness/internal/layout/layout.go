// Package layout gives each program of a topology its place in a trial: its files, its address and
// its names. It looks at nothing, and starts nothing.
package layout

import (
	"cmp"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// firstAddress is in a range that the trial has to itself, as it has no way out.
var firstAddress = netip.MustParseAddr("10.89.0.2")

var loopback = netip.MustParseAddr("127.0.0.1")

// Layout is what a topology adds to a workspace and to its plans.
type Layout struct {
	Roots    []wire.RootFS
	Hosts    string // the lines by which the programs find each other
	Programs []wire.Program
}

// Of lays out a topology whose images' defaults are filled in, whose folders are as the trial has them,
// and whose mounts of the host are paths from the top of the trial's files.
func Of(whole *topology.Topology, stopper string) Layout {
	var l Layout
	lines := map[string]string{}
	// A pod's containers are written for one loopback, whoever stops them.
	ownAddresses := stopper == string(topology.Compose) && whole.Origin != topology.Kubernetes
	for _, p := range whole.Programs {
		cwd := paths.From(cmp.Or(p.Dir, "/"), p.Cwd)
		placed := &wire.Program{
			Name:        p.Name,
			Command:     slices.Concat(p.Entrypoint, p.Command),
			Shell:       wire.Shell{Cwd: cwd, Env: p.Env},
			Base:        cmp.Or(p.Dir, cwd),
			TTY:         p.TTY,
			Hostname:    cmp.Or(p.Hostname, p.Name),
			Ports:       p.Ports,
			User:        p.User,
			Groups:      p.Groups,
			SharesFiles: slices.ContainsFunc(whole.Programs, func(other topology.Program) bool { return shareFiles(p, other) }),
			Setup:       p.Setup,
			Finishes:    p.Finishes,
			MayFinish:   p.MayFinish,
			Restarts:    p.Restarts,
			Probes:      p.Probes,
			PostStart:   p.PostStart,

			Restrictions: p.Restrictions,
		}
		placed.Replica = p.Replica
		placed.Address, placed.Front = addressesOf(whole, p, ownAddresses)
		lines[p.Name] = giveNames(placed, p, whole.Origin)
		if p.HasOwnRoot() {
			placed.RootFS = p.Name
			rootfs := rootfsOf(p)
			rootfs.OwnMemory, rootfs.Ephemeral = ownAddresses, stopper == string(topology.Kubernetes)
			if whole.Origin == topology.Compose || whole.Origin == topology.Kubernetes {
				rootfs.ShmSize = cmp.Or(p.ShmSize, defaultShmSize)
			}
			rootfs.InMemory = inMemory(whole, p, rootfs)
			l.Roots = append(l.Roots, rootfs)
		}
		l.Programs = append(l.Programs, *placed)
	}
	l.Hosts = hostsOf(whole, lines, nil)
	for i, rootfs := range l.Roots {
		l.Roots[i].Hosts += hostsOf(whole, lines, whole.Program(rootfs.Name).Restrictions.Apart)
	}
	return l
}

// hostsOf joins the lines of /etc/hosts that the programs have, but for those of some.
func hostsOf(whole *topology.Topology, lines map[string]string, unseen []string) string {
	var all []string
	for _, name := range whole.Names() {
		for line := range strings.Lines(lines[name]) { // nginx takes a name that is there twice for two servers
			if !slices.Contains(unseen, name) && !slices.Contains(all, line) {
				all = append(all, line)
			}
		}
	}
	return strings.Join(all, "")
}

// addressesOf returns a program's own and, of a replica, that at which the others find all its like.
func addressesOf(whole *topology.Topology, p topology.Program, ownAddresses bool) (own, front netip.Addr) {
	holder := slices.Index(whole.Names(), cmp.Or(p.NetworkOf, p.Name))
	w := topology.WorkloadOf(whole.Workloads, whole.Programs[holder].Declared())
	if !whole.Rolled || w == nil || whole.Programs[holder].Replica == nil {
		if ownAddresses {
			own = nthAddress(holder)
		}
		return own, front
	}
	if replica := *whole.Programs[holder].Replica; replica.New && w.TakesOver() {
		replica.New = false
		holder = slices.IndexFunc(whole.Programs, func(old topology.Program) bool { return replica.IsWith(old.Replica) })
	}
	own = nthAddress(holder)
	switch isSingle := w.Replicas == 1 && w.TakesOver() && whole.Origin != topology.Kubernetes; {
	case isSingle && ownAddresses:
		return own, own
	case isSingle:
		return netip.Addr{}, front
	case ownAddresses:
		return own, nthAddress(len(whole.Programs) + slices.IndexFunc(whole.Workloads, func(other topology.Workload) bool { return other.Name == w.Name }))
	}
	return own, front
}

func nthAddress(n int) netip.Addr {
	address := firstAddress
	for range n {
		address = address.Next()
	}
	return address
}

// giveNames returns the line of /etc/hosts by which the others find it.
func giveNames(placed *wire.Program, p topology.Program, origin topology.Origin) string {
	line := func(address netip.Addr, names ...string) string {
		if len(names) == 0 {
			return ""
		}
		placed.Names = append(placed.Names, names...)
		return cmp.Or(address, loopback).String() + " " + strings.Join(slices.Compact(names), " ") + "\n"
	}
	defer func() { placed.Names = slices.Compact(placed.Names) }()
	switch {
	case origin == topology.Kubernetes && p.Replica != nil: // by its names in the cluster, the other replicas find it
		return line(wire.PodAddress, placed.Hostname) + line(placed.Address, p.Aliases...)
	case origin == topology.Kubernetes: // a container's name is no host's, and the full name comes first
		return line(wire.PodAddress, slices.Concat(p.Aliases, []string{placed.Hostname})...)
	case p.Replica != nil:
		return line(placed.Front, slices.Concat([]string{p.Declared()}, p.Aliases)...) + line(placed.Address, placed.Hostname)
	}
	return line(placed.Address, slices.Concat([]string{p.Name, placed.Hostname}, p.Aliases)...)
}

func rootfsOf(p topology.Program) wire.RootFS {
	rootfs := wire.RootFS{Name: p.Name, Image: Word(p.ImageID), Dir: p.Dir != "", Mounts: p.Mounts}
	rootfs.ReadOnly, rootfs.ImageVolumes, rootfs.Memory = p.ReadOnly, p.ImageVolumes, p.Restrictions.Memory
	for _, host := range p.Hosts {
		rootfs.Hosts += fmt.Sprintln(host.Address, host.Name)
	}
	return rootfs
}

// defaultShmSize is that of Docker and of containerd.
const defaultShmSize = 64 << 20

// inMemory leaves out what it shares, as only the writer would be charged with that.
func inMemory(whole *topology.Topology, p topology.Program, rootfs wire.RootFS) (at []string) {
	if rootfs.OwnMemory && rootfs.ShmSize > 0 && !slices.ContainsFunc(p.Mounts, func(m wire.VolumeMount) bool { return m.Path == "/dev/shm" }) {
		at = append(at, "/dev/shm")
	}
	for _, volume := range whole.Volumes {
		isOfIt := func(m wire.VolumeMount) bool { return m.Volume == volume.Name }
		isShared := slices.ContainsFunc(whole.Programs, func(other topology.Program) bool {
			return other.Name != p.Name && slices.ContainsFunc(other.Mounts, isOfIt)
		})
		if i := slices.IndexFunc(p.Mounts, isOfIt); i >= 0 && volume.Tmpfs != nil && !isShared {
			at = append(at, p.Mounts[i].Path)
		}
	}
	return at
}

// Word returns that by which the holder of an image is known.
func Word(imageID string) string { return strings.ReplaceAll(imageID, ":", "-") }

func shareFiles(a, b topology.Program) bool {
	if a.Name == b.Name {
		return false
	}
	if a.Dir != "" && b.Dir != "" {
		return true
	}
	return slices.ContainsFunc(a.Mounts, func(ours wire.VolumeMount) bool {
		return !ours.ReadOnly && slices.ContainsFunc(b.Mounts, func(theirs wire.VolumeMount) bool { return overlap(ours, theirs) })
	})
}

func overlap(a, b wire.VolumeMount) bool {
	if a.Volume != "" || b.Volume != "" {
		return a.Volume == b.Volume
	}
	one, other := path.Join("/", a.Host), path.Join("/", b.Host)
	return paths.Within(one, other) || paths.Within(other, one)
}

// Lone returns a lone target, which runs on the workspace's own files. The shell's folder is where
// target.dir appears, if there is one.
func Lone(target scenarios.Target, shell wire.Shell, imageCommand []string, imageWorkdir string) wire.Program {
	command, dir := target.Command, shell.Cwd
	if len(command) == 0 {
		command, shell.Cwd = imageCommand, cmp.Or(imageWorkdir, dir, "/")
	}
	if target.Cwd != "" {
		shell.Cwd = paths.From(cmp.Or(dir, shell.Cwd), target.Cwd)
	}
	return wire.Program{Command: command, Shell: shell, TTY: target.TTY}
}
