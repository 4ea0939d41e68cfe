package compile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios"
)

// sharedPaths returns those that the programs take from the working tree, from target.dir.
func (s source) sharedPaths() []string {
	shared := slices.Clone(s.Target.Shared)
	for _, p := range s.Programs {
		for _, name := range p.Shared {
			inner, _ := filepath.Rel(s.Target.Dir, filepath.Join(cmp.Or(p.Dir, s.Target.Dir), name)) // both are absolute
			shared = append(shared, inner)
		}
	}
	return shared
}

// rootfsOf returns the name of the rootfs for helpers on these files, or "" for the target's.
func rootfsOf(f scenarios.Files) string {
	switch {
	case f.Host:
		return HostRootFS
	case f.Image != "":
		return fmt.Sprintf("@%.6x", sha256.Sum256([]byte(f.Image)))
	}
	return ""
}

// helperRoots lists the roots that the check, the load and the services ask for.
func (s source) helperRoots() (roots []HelperRootFS) {
	add := func(key string, files scenarios.Files) {
		isKnown := slices.ContainsFunc(roots, func(r HelperRootFS) bool { return r.Name == rootfsOf(files) })
		if rootfsOf(files) != "" && !isKnown {
			roots = append(roots, HelperRootFS{Name: rootfsOf(files), Image: files.Image, Key: key + ".image"})
		}
	}
	add("expect.check_on", s.Expect.CheckOn)
	s.Load.Each(func(key string, t *scenarios.Traffic) { add(key, t.Files()) })
	for i, service := range s.Services {
		add(wire.ServiceKey(i), service.Files())
	}
	return roots
}
