//go:build linux

package observe

import (
	"fmt"
	"os"
	"path"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/mono"
)

const (
	pollInterval  = time.Millisecond
	gapResolution = 10 * time.Microsecond
)

// CanPoll reports whether the sentinel is one that can be polled for.
func (o *Observer) CanPoll() bool {
	w := o.watch(probes.Sentinel)
	return w != nil && (w.Kind == probes.File || w.Kind == probes.Gone || w.Kind == probes.Changed)
}

// Poll looks for the sentinel every millisecond, on absolute deadlines and
// with no help from events, until it is found or done is closed.
func (o *Observer) Poll(done <-chan struct{}) *probes.Poll {
	w := o.watch(probes.Sentinel)
	poll := &probes.Poll{Gaps: map[int]int{}}
	var baseline []string
	var previous time.Duration
	for deadline := mono.Now(); ; {
		last := isClosed(done)
		began := o.Now()
		if previous != 0 && !last {
			poll.Gaps[int((began-previous+gapResolution-1)/gapResolution*gapResolution/time.Microsecond)]++
		}
		state := stateOf(w)
		ended := o.Now()

		o.mu.Lock()
		stopping := o.signalled || len(o.fenced) > 0 && o.fenced[0].Name == probes.Stopped
		announced := o.sentinel && o.at < began
		o.mu.Unlock()
		switch {
		case !stopping || previous == 0:
			baseline = state
		case differs(w.Kind, baseline, state):
			poll.FirstHit = ended
			return poll
		case announced: // it came and went between two looks
			return poll
		}
		poll.LastMiss, previous = began, began
		if last {
			return poll
		}
		for now := mono.Now(); deadline <= now; {
			deadline += pollInterval
		}
		mono.SleepUntil(deadline)
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func stateOf(w *watch) []string {
	state := Find(w.glob)
	if w.Kind == probes.Changed {
		for i, file := range state {
			state[i] = ""
			if info, err := os.Lstat(file); err == nil && info.Size() > 0 {
				state[i] = fmt.Sprint(file, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	return state
}

func differs(kind probes.Kind, before, now []string) bool {
	if kind == probes.Gone {
		before, now = now, before
	}
	return slices.ContainsFunc(now, func(entry string) bool { return entry != "" && !slices.Contains(before, entry) })
}

// Find returns the paths that match now.
func Find(glob probes.Glob) []string {
	dir, single := glob.Folder()
	if !single {
		dir = "/"
	}
	return find(glob, dir, nil)
}

func find(glob probes.Glob, dir string, found []string) []string {
	names, wild := glob.Below(dir)
	descend := slices.Clone(names) // links are followed only where the pattern names them
	if wild && dir != "/proc" && dir != "/sys" {
		entries, _ := os.ReadDir(dir) // a missing folder holds no match
		names = names[:0]
		for _, entry := range entries {
			if names = append(names, entry.Name()); entry.IsDir() {
				descend = append(descend, entry.Name())
			}
		}
	}
	for _, name := range names {
		file := path.Join(dir, name)
		if _, ok := glob.Match(file); ok {
			if _, err := os.Lstat(file); err == nil {
				found = append(found, file)
			}
		}
	}
	slices.Sort(descend)
	for _, name := range slices.Compact(descend) {
		found = find(glob, path.Join(dir, name), found)
	}
	return found
}
