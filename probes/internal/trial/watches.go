//go:build linux

package trial

import (
	"path"
	"slices"

	"github.com/racewindow/racewindow/internal/paths"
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
		box.Visit(room, func() { // from outside, a link such as /var/run would lead into the wrong root
			if path.IsAbs(w.Evidence.Path) {
				watches[i].Evidence.Path = wire.FilesOf(room.Name) + paths.WithoutLinks(path.Clean(w.Evidence.Path))
			}
			watches[i].Base = wire.FilesOf(room.Name) + paths.WithoutLinks(w.Base)
		})
	}
	return watches
}
