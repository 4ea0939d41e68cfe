package harness

import (
	"cmp"
	"context"
	"sync"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes"
)

// This file stores the source files that a run's trials name, so that its reports can show them.

// mostSources bounds the files of one side that are looked for after its planning.
const mostSources = 100

// keptSources is the files of one side that have been looked for. It is safe for concurrent use.
type keptSources struct {
	roots []string // set before the trials begin

	mu      sync.Mutex
	asked   map[string]bool
	lookups int
}

// unasked returns those of the files that no earlier call has.
func (k *keptSources) unasked(files []string) (fresh []string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, file := range files {
		if file != "" && !k.asked[file] && k.lookups < mostSources {
			k.asked[file] = true
			fresh = append(fresh, file)
		}
	}
	if len(fresh) > 0 {
		k.lookups++
	}
	return fresh
}

func (j *job) keepSources(ctx context.Context, s *liveSide, files []string) error {
	fresh := s.sources.unasked(files)
	if len(fresh) == 0 {
		return nil
	}
	return j.recording.sources(s.Name, s.Finder(s.sources.roots).Find(ctx, fresh))
}

// filesOf returns those in which a trial's point lies, from which it was called, and in which it hung.
func filesOf(trial *probes.Trial) (files []string) {
	if at, known := analysis.At(trial); known {
		files = append(files, at.File)
	}
	files = append(files, ownFile(trial.Trace().Stack))
	if hit := trial.Trace().Hit; hit != nil && hit.Partner != nil {
		files = append(files, hit.Partner.Site.File)
	}
	if hit := trial.Trace().Hit; hit != nil && hit.Handler != nil {
		files = append(files, hit.Handler.File)
	}
	for _, p := range trial.Programs {
		for _, life := range p.Lives {
			for _, blocked := range cmp.Or(life.Hang, &probes.Hang{}).Blocked {
				files = append(files, ownFile(blocked.Stack))
			}
		}
	}
	return files
}

// ownFile returns the file of the innermost frame that is the program's own, or "".
func ownFile(stack []probes.Frame) string {
	for _, frame := range stack {
		if frame.Origin == probes.Own {
			return frame.File
		}
	}
	return ""
}
