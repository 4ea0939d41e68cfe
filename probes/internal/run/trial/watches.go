//go:build linux

package trial

import (
	"path"
	"slices"

	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

// fromOutside returns the plan's watches with their paths as the observer sees them. That stays
// in the sandbox's own files, where those of a program with an image lie under a folder.
func fromOutside(sandbox *isolate.Sandbox, plan wire.Plan) []wire.Watch {
	watches := slices.Clone(plan.Watches)
	for i, w := range watches {
		rootfs := sandbox.RootFS(w.Program)
		if rootfs == nil || w.Evidence.Path == "" {
			continue
		}
		sandbox.Visit(rootfs, func() { // from outside, a link such as /var/run would lead into the wrong root
			if path.IsAbs(w.Evidence.Path) {
				watches[i].Evidence.Path = wire.FilesOf(rootfs.Name) + paths.WithoutLinks(path.Clean(w.Evidence.Path))
			}
			watches[i].Base = wire.FilesOf(rootfs.Name) + paths.WithoutLinks(w.Base)
		})
	}
	return watches
}
