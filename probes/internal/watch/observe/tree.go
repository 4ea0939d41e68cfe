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
// It is guarded by the observer's lock.
type tree struct {
	onPaths []*watch
	folders map[int32][]string // by inotify's id; links can give a folder several paths
	scanned map[string]bool    // found by a scan, so that its own event may still be queued
	links   map[string]bool    // those that may come to lead to a folder of interest
	moving  rawEvent           // the latest rename's first half, with a whole path as its name
	unheld  bool               // a folder appeared while nothing could hold its maker
}

func (o *Observer) takeFileEvent(e rawEvent) {
	if e.has(unix.IN_IGNORED) {
		delete(o.folders, e.watch)
		return
	}
	for _, dir := range slices.Clone(o.folders[e.watch]) {
		file := path.Join(dir, e.name)
		switch {
		case e.has(unix.IN_ATTRIB):
			if !e.has(unix.IN_ISDIR) {
				o.touched(file)
			}
			o.renew(file)
		case e.has(unix.IN_MODIFY):
			o.written(file)
			o.renew(file)
		case e.has(unix.IN_CLOSE_WRITE):
			o.renewIfEmpty(file)
			o.touched(file)
			o.closed(file)
		case e.has(unix.IN_CREATE) && o.scanned[file]:
			delete(o.scanned, file)
		case e.has(unix.IN_CREATE):
			o.appeared(evidence.Sighting{Path: file, How: evidence.Announced})
		case e.has(unix.IN_MOVED_TO):
			o.appeared(evidence.Sighting{Path: file, How: evidence.Announced, Moved: true, From: o.movedFrom(e)})
		case e.has(unix.IN_DELETE | unix.IN_MOVED_FROM):
			o.moving = rawEvent{cookie: e.cookie, name: file}
			o.vanished(file)
		}
		if e.has(unix.IN_CREATE | unix.IN_MOVED_TO) {
			o.follow(file, e)
		}
	}
}

// movedFrom returns the former path of what was renamed, if that was watched.
func (o *Observer) movedFrom(e rawEvent) string {
	if o.moving.cookie != e.cookie {
		return ""
	}
	return o.moving.name
}

// follow watches a new entry, if it is or links to a folder of interest.
func (o *Observer) follow(dir string, e rawEvent) {
	interested := o.below(dir)
	if len(interested) == 0 {
		return
	}
	if !e.has(unix.IN_ISDIR) {
		if info, err := os.Lstat(dir); err == nil {
			o.noteLink(dir, info.Mode())
		}
		if !o.links[dir] || !paths.IsFolder(dir) {
			return
		}
	}
	o.watchFolder(dir, evidence.Scanned)
	if _, held := o.intentFor(dir); held {
		return
	}
	// Its maker ran on, and may have put something there and taken it away again.
	o.unheld = true
	verb := "moved into place"
	if e.has(unix.IN_CREATE) {
		verb = "made"
	}
	for _, w := range interested {
		w.blind = dir + " was " + verb +
			" while nothing could hold its maker until it was watched; make it in target.setup"
	}
}

func (o *Observer) noteLink(file string, mode fs.FileMode) {
	if mode&fs.ModeSymlink != 0 && len(o.below(file)) > 0 {
		o.links[file] = true
	}
}

// below returns the watches that can match something under dir.
func (o *Observer) below(dir string) (interested []*watch) {
	for _, w := range o.onPaths {
		if literals, wild := w.Glob.Below(dir); wild || len(literals) > 0 {
			interested = append(interested, w)
		}
	}
	return interested
}

// watchFolder watches dir, and then goes through what is in it already.
func (o *Observer) watchFolder(dir string, how evidence.Arrival) {
	interested := o.below(dir)
	if len(interested) == 0 {
		return
	}
	id, err := o.queue.add(dir, eventsNeeded(dir, interested))
	if errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ELOOP) {
		return // it is no folder, or no longer
	}
	if err != nil {
		for _, w := range interested {
			w.blind = err.Error()
		}
		return
	}
	if slices.ContainsFunc(o.folders[id], func(known string) bool { return paths.Within(dir, known) }) {
		return // already watched, or a link that loops
	}
	o.folders[id] = append(o.folders[id], dir)

	for _, entry := range entriesOfInterest(dir, interested) {
		file := path.Join(dir, entry.Name())
		o.appeared(evidence.Sighting{Path: file, How: how})
		if !entry.Type().IsRegular() && !glob.IsKernels(file) {
			o.noteLink(file, entry.Type())
			o.watchFolder(file, how)
		}
	}
}

// eventsNeeded asks for writes only where they can be evidence, as they are many.
func eventsNeeded(dir string, interested []*watch) uint32 {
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
func entriesOfInterest(dir string, interested []*watch) (entries []os.DirEntry) {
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

func (o *Observer) appeared(s evidence.Sighting) {
	for _, w := range o.onPaths {
		if !w.sight(s, evidence.OnPaths.Appeared) {
			continue
		}
		if s.How == evidence.Scanned {
			o.scanned[s.Path] = true
		}
		if s.Moved {
			w.openings[s.Path]++
		}
		// A file that has just been made is still open, and its first close is no news.
		wasFinished, wasWatched := w.finished[s.From]
		w.finished[s.Path] = s.How == evidence.Existing || s.Moved && (wasFinished || !wasWatched)
	}
}

// touched notices a finished file being written again, or given a new date.
func (o *Observer) touched(file string) {
	for _, w := range o.onPaths {
		if w.finished[file] {
			w.sight(evidence.Sighting{Path: file, How: evidence.Announced}, evidence.OnPaths.Touched)
		}
	}
}

func (o *Observer) written(file string) {
	if s := o.logs[file]; s != nil {
		s.log.noteWrite()
		o.announce(s)
	}
	for _, w := range o.onPaths {
		w.sight(evidence.Sighting{Path: file, How: evidence.Announced}, evidence.OnPaths.Written)
	}
}

// closed deals with a file that a writer has let go of.
func (o *Observer) closed(file string) {
	if s := o.logs[file]; s != nil {
		s.log.noteClose()
	}
	for _, w := range o.onPaths {
		if _, matches := w.Glob.Match(file); matches {
			w.finished[file] = true
			w.openings[file]++
		}
	}
}

// vanished deals with a path that was removed or renamed, and all below it.
func (o *Observer) vanished(file string) {
	delete(o.scanned, file)
	delete(o.links, file)
	wasFolder := o.forgetFolders(file)
	for _, w := range o.onPaths {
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
func (o *Observer) forgetFolders(top string) (found bool) {
	if len(o.below(top)) == 0 {
		return false
	}
	for id, dirs := range o.folders {
		o.folders[id] = slices.DeleteFunc(dirs, func(dir string) bool { return paths.Within(dir, top) })
		found = found || len(o.folders[id]) < len(dirs)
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
