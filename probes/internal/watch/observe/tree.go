//go:build linux

package observe

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/wire/evidence"
	"github.com/racewindow/racewindow/probes/wire/glob"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

const folderEvents = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVED_FROM | unix.IN_MOVED_TO |
	unix.IN_ONLYDIR

// tree is the watched part of the trial's file system. inotify watches single
// folders, so each one in which a pattern can match gets a watch as it appears.
type tree struct {
	queue   *Queue
	intents intents
	streams *streams // told of writes, as a file may be a log
	watches watches  // those of paths

	folders     map[int32][]string // by inotify's id; links can give a folder several paths
	scanned     map[string]bool    // found by a scan, so that its own event may still be queued
	links       map[string]bool    // those that may come to lead to a folder of interest
	moving      rawEvent           // the latest rename's first half, with a whole path as its name
	watchedLate bool               // a folder appeared whose maker was not paused
}

func (t *tree) take(e rawEvent) {
	if e.has(unix.IN_IGNORED) {
		delete(t.folders, e.watch)
		return
	}
	for _, dir := range slices.Clone(t.folders[e.watch]) {
		file := path.Join(dir, e.name)
		switch {
		case e.has(unix.IN_ATTRIB):
			if !e.has(unix.IN_ISDIR) {
				t.watches.touched(file)
			}
			t.watches.renew(file)
		case e.has(unix.IN_MODIFY):
			t.written(file)
			t.watches.renew(file)
		case e.has(unix.IN_CLOSE_WRITE):
			t.watches.renewIfEmpty(file)
			t.watches.touched(file)
			t.closed(file)
		case e.has(unix.IN_CREATE) && t.scanned[file]:
			delete(t.scanned, file)
		case e.has(unix.IN_CREATE):
			t.appeared(evidence.Sighting{Path: file, How: evidence.Announced})
		case e.has(unix.IN_MOVED_TO):
			t.appeared(evidence.Sighting{Path: file, How: evidence.Announced, Moved: true, From: t.movedFrom(e)})
		case e.has(unix.IN_DELETE | unix.IN_MOVED_FROM):
			t.moving = rawEvent{cookie: e.cookie, name: file}
			t.vanished(file)
		}
		if e.has(unix.IN_CREATE | unix.IN_MOVED_TO) {
			t.follow(file, e)
		}
	}
}

// movedFrom returns the former path of what was renamed, if that was watched.
func (t *tree) movedFrom(e rawEvent) string {
	if t.moving.cookie != e.cookie {
		return ""
	}
	return t.moving.name
}

// follow watches a new entry, if it is or links to a folder of interest.
func (t *tree) follow(dir string, e rawEvent) {
	interested := t.watches.below(dir)
	if len(interested) == 0 {
		return
	}
	if !e.has(unix.IN_ISDIR) {
		if info, err := os.Lstat(dir); err == nil {
			t.noteLink(dir, info.Mode())
		}
		if !t.links[dir] || !paths.IsFolder(dir) {
			return
		}
	}
	t.watchFolder(dir, evidence.Scanned)
	if _, paused := t.intents.makerOf(dir); paused {
		return
	}
	// Its maker ran on, and may have put something there and taken it away again.
	t.watchedLate = true
	verb := "moved into place"
	if e.has(unix.IN_CREATE) {
		verb = "made"
	}
	interested.blind(dir + " was " + verb +
		" while nothing could hold its maker until it was watched; make it in target.setup")
}

func (t *tree) noteLink(file string, mode fs.FileMode) {
	if mode&fs.ModeSymlink != 0 && len(t.watches.below(file)) > 0 {
		t.links[file] = true
	}
}

// watchFolder watches dir, and then goes through what is in it already.
func (t *tree) watchFolder(dir string, how evidence.Arrival) {
	interested := t.watches.below(dir)
	if len(interested) == 0 {
		return
	}
	id, err := t.queue.add(dir, eventsNeeded(dir, interested))
	if errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ELOOP) {
		return // it is no folder, or no longer
	}
	if err != nil {
		interested.blind(err.Error())
		return
	}
	if slices.ContainsFunc(t.folders[id], func(known string) bool { return paths.Within(dir, known) }) {
		return // already watched, or a link that loops
	}
	t.folders[id] = append(t.folders[id], dir)

	for _, entry := range entriesOfInterest(dir, interested) {
		file := path.Join(dir, entry.Name())
		t.appeared(evidence.Sighting{Path: file, How: how})
		if !entry.Type().IsRegular() && !glob.IsKernels(file) {
			t.noteLink(file, entry.Type())
			t.watchFolder(file, how)
		}
	}
}

// eventsNeeded asks for writes only where they can be evidence, as they are many.
func eventsNeeded(dir string, interested watches) uint32 {
	needed := uint32(folderEvents)
	for _, w := range interested {
		switch only, single := w.Glob.Folder(); {
		case single && only != dir:
		case w.renewed && w.Traits.Once:
			needed |= unix.IN_ATTRIB | unix.IN_MODIFY | unix.IN_CLOSE_WRITE
		case w.Traits.Writes:
			needed |= unix.IN_MODIFY | unix.IN_CLOSE_WRITE
		case w.countsWorkers():
			needed |= unix.IN_ATTRIB | unix.IN_CLOSE_WRITE
		}
	}
	return needed
}

// entriesOfInterest lists the folder only if a pattern has a wildcard there.
func entriesOfInterest(dir string, interested watches) (entries []os.DirEntry) {
	var names []string
	for _, w := range interested {
		literals, wild := w.Glob.Below(dir)
		if wild {
			entries, _ = os.ReadDir(dir) // it may be gone already
			return entries
		}
		names = append(names, literals...)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if info, err := os.Lstat(path.Join(dir, name)); err == nil {
			entries = append(entries, fs.FileInfoToDirEntry(info))
		}
	}
	return entries
}

func (t *tree) appeared(s evidence.Sighting) {
	for _, w := range t.watches {
		if !w.sight(s, evidence.OnPaths.Appeared) {
			continue
		}
		if s.How == evidence.Scanned {
			t.scanned[s.Path] = true
		}
		if s.Moved {
			w.openings[s.Path]++
		}
		// A file that has just been made is still open, and its first close is no news.
		wasFinished, wasWatched := w.finished[s.From]
		w.finished[s.Path] = s.How == evidence.Existing || s.Moved && (wasFinished || !wasWatched)
	}
}

func (t *tree) written(file string) {
	if s := t.streams.logs[file]; s != nil {
		s.log.noteWrite()
		t.streams.announce(s)
	}
	for _, w := range t.watches {
		w.sight(evidence.Sighting{Path: file, How: evidence.Announced}, evidence.OnPaths.Written)
	}
}

// closed deals with a file that a writer has let go of.
func (t *tree) closed(file string) {
	if s := t.streams.logs[file]; s != nil {
		s.log.noteClose()
	}
	for _, w := range t.watches {
		if _, matches := w.Glob.Match(file); matches {
			w.finished[file] = true
			w.openings[file]++
		}
	}
}

// vanished deals with a path that was removed or renamed, and all below it.
func (t *tree) vanished(file string) {
	delete(t.scanned, file)
	delete(t.links, file)
	wasFolder := t.forgetFolders(file)
	for _, w := range t.watches {
		if paths.Within(w.stale, file) {
			w.stale = ""
		}
		if paths.Within(w.leftover, file) {
			w.leftover = ""
		}
		lost := []string{file}
		if wasFolder {
			lost = append(lost, pathsBelow(file, w.remembered)...)
		}
		for _, name := range lost {
			delete(w.remembered, name)
			w.sight(evidence.Sighting{Path: name, How: evidence.Announced}, evidence.OnPaths.Vanished)
		}
	}
}

// forgetFolders drops the paths of watched folders at or below top, and reports
// whether there were any.
func (t *tree) forgetFolders(top string) (found bool) {
	if len(t.watches.below(top)) == 0 {
		return false
	}
	for id, dirs := range t.folders {
		t.folders[id] = slices.DeleteFunc(dirs, func(dir string) bool { return paths.Within(dir, top) })
		found = found || len(t.folders[id]) < len(dirs)
	}
	return found
}

func pathsBelow(dir string, known map[string]bool) (below []string) {
	for name := range known {
		if name != dir && paths.Within(name, dir) {
			below = append(below, name)
		}
	}
	return below
}
