//go:build linux

package trial

import (
	"path"
	"path/filepath"
	"slices"

	"github.com/racewindow/racewindow/internal/wire"
	"github.com/racewindow/racewindow/probes/internal/isolate"
)

// fromOutside returns the plan's watches with their paths as the observer sees them. That stays
// in the box's own files, where those of a program with an image lie under a folder.
func fromOutside(box *isolate.Box, plan wire.Plan) []wire.Watch {
	watches := slices.Clone(plan.Watches)
	for i, w := range watches {
		room := box.Room(w.Program)
		if room == nil || w.Evidence.Path == "" {
			continue
		}
		box.Visit(room, func() {
			if path.IsAbs(w.Evidence.Path) {
				watches[i].Evidence.Path = wire.FilesOf(room.Name) + withoutLinks(path.Clean(w.Evidence.Path))
			}
			watches[i].Base = wire.FilesOf(room.Name) + withoutLinks(w.Base)
		})
	}
	return watches
}

// withoutLinks resolves the part of a path that exists. From outside, a link such as /var/run
// would lead into the wrong root.
func withoutLinks(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	if name == path.Dir(name) {
		return name
	}
	return path.Join(withoutLinks(path.Dir(name)), path.Base(name))
}
