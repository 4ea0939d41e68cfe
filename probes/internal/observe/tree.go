//go:build linux

package observe

import (
	"errors"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

const folderEvents = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVED_FROM | unix.IN_MOVED_TO | unix.IN_ONLYDIR

// tree is the watched part of the trial's file system.
type tree struct {
	onPaths []*watch
	folders map[int32][]string // links can give a folder several paths
	scanned map[string]bool    // found by a scan, so that its own event may still be queued
	moving  rawEvent           // the latest rename's first half, with a whole path as its name
}

// arrival is how a path came to be known.
type arrival int

const (
	existing  arrival = iota // it was there before the launch
	announced                // it has an event of its own
	scanned                  // it was found in a folder that has just appeared
)

func (o *Observer) takeFileEvent(e rawEvent) {
	if e.mask&unix.IN_IGNORED != 0 {
		delete(o.folders, e.watch)
		return
	}
	for _, dir := range slices.Clone(o.folders[e.watch]) {
		file := path.Join(dir, e.name)
		switch {
		case e.mask&unix.IN_ATTRIB != 0:
			o.touched(file)
		case e.mask&unix.IN_MODIFY != 0:
			o.touched(file)
			o.changed(file)
		case e.mask&unix.IN_CREATE != 0 && o.scanned[file]:
			delete(o.scanned, file)
		case e.mask&unix.IN_CREATE != 0:
			o.appeared(file, "", announced)
		case e.mask&unix.IN_MOVED_TO != 0:
			from := ""
			if o.moving.cookie == e.cookie {
				from = o.moving.name
			}
			o.appeared(file, from, announced)
			o.changed(file)
		case e.mask&(unix.IN_DELETE|unix.IN_MOVED_FROM) != 0:
			o.moving = rawEvent{cookie: e.cookie, name: file}
			o.vanished(file)
		}
		if e.mask&(unix.IN_CREATE|unix.IN_MOVED_TO) != 0 {
			o.follow(file, e.mask&unix.IN_ISDIR != 0, e.mask&unix.IN_CREATE != 0)
		}
	}
}

// follow watches a new entry, if it is or links to a folder of interest.
func (o *Observer) follow(dir string, isFolder, made bool) {
	interested := o.below(dir)
	if len(interested) == 0 {
		return
	}
	if !isFolder {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return
		}
	}
	o.watchFolder(dir, scanned)
	if _, held := o.intentFor(dir); held {
		return
	}
	// Its maker ran on, and may have put something there and taken it away again.
	o.unheld = true
	verb := "moved into place"
	if made {
		verb = "made"
	}
	for _, w := range interested {
		o.blind[w.Name] = dir + " was " + verb + " while nothing could hold its maker until it was watched; make it in target.setup"
	}
}

// below returns the watches that can match something under dir.
func (o *Observer) below(dir string) []*watch {
	return slices.DeleteFunc(slices.Clone(o.onPaths), func(w *watch) bool {
		literals, wild := w.glob.Below(dir)
		return len(literals) == 0 && !wild
	})
}

func (o *Observer) watchFolder(dir string, how arrival) {
	interested := o.below(dir)
	if len(interested) == 0 {
		return
	}
	mask := uint32(folderEvents)
	var names []string
	listAll := false
	for _, w := range interested {
		literals, wild := w.glob.Below(dir)
		names, listAll = append(names, literals...), listAll || wild
		if only, single := w.glob.Folder(); (w.Kind == probes.Changed || w.Kind == probes.Line) && (!single || only == dir) {
			mask |= unix.IN_MODIFY
		}
	}
	id, err := o.queue.add(dir, mask)
	if err != nil {
		if !errors.Is(err, unix.ENOTDIR) && !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ELOOP) {
			for _, w := range interested {
				o.blind[w.Name] = err.Error()
			}
		}
		return
	}
	if slices.ContainsFunc(o.folders[id], func(known string) bool { return within(dir, known) }) {
		return // already watched, or a link that loops
	}
	o.folders[id] = append(o.folders[id], dir)

	visit := func(name string, maybeFolder bool) {
		file := path.Join(dir, name)
		o.appeared(file, "", how)
		if maybeFolder && file != "/proc" && file != "/sys" {
			o.watchFolder(file, how)
		}
	}
	if listAll {
		entries, _ := os.ReadDir(dir) // it may be gone already
		for _, entry := range entries {
			visit(entry.Name(), !entry.Type().IsRegular())
		}
		return
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if info, err := os.Lstat(path.Join(dir, name)); err == nil {
			visit(name, !info.Mode().IsRegular())
		}
	}
}

func within(file, dir string) bool {
	return file == dir || strings.HasPrefix(file, strings.TrimSuffix(dir, "/")+"/")
}

func (o *Observer) appeared(file, from string, how arrival) {
	for _, w := range o.onPaths {
		id, ok := w.glob.Match(file)
		if !ok {
			continue
		}
		if how == scanned {
			o.scanned[file] = true
		}
		switch {
		case w.Kind == probes.Gone:
			w.present[file] = true
		case w.Kind == probes.Line:
			o.openLog(file, how)
		case w.Kind != probes.File:
		case how == existing:
			o.stale[w.Name] = file
			if w.Name == probes.Start || w.Name == probes.Done {
				w.present[file] = true
				_, _ = o.queue.add(path.Dir(file), unix.IN_MODIFY|unix.IN_ATTRIB) // it is watched already
			}
		case o.renamed(w, from, file, id):
		case o.recordPath(w, file, id) && how == scanned:
			o.loose = append(o.loose, len(o.events)-1)
		}
	}
}

// renamed carries a marker over to its new name: "1.tmp" and then "1" are one start.
func (o *Observer) renamed(w *watch, from, to, id string) bool {
	if _, ok := w.glob.Match(from); !ok || from == "" {
		return false
	}
	for i := range slices.Backward(o.events) {
		if e := &o.events[i]; e.Name == w.Name && e.Text == from {
			e.Text, e.ID = to, id
			return true
		}
	}
	return false
}

// touched notices an old marker being written again: it does not appear, and so would go uncounted.
func (o *Observer) touched(file string) {
	for _, w := range o.onPaths {
		if w.Kind == probes.File && w.present[file] {
			o.blind[w.Name] = file + " was there before the target started, and was written again; remove old markers in target.setup"
		}
	}
}

func (o *Observer) changed(file string) {
	if log := o.logs[file]; log != nil {
		o.announce(log)
	}
	for _, w := range o.onPaths {
		id, ok := w.glob.Match(file)
		if !ok || w.Kind != probes.Changed {
			continue
		}
		// Of an unbroken run of writes, the first and the last tell all.
		same := func(e probes.Event) bool { return e.Name == w.Name && e.Text == file }
		if n := len(o.events); n >= 2 && same(o.events[n-2]) && same(o.events[n-1]) && o.events[n-1].Seq == o.seq-1 {
			o.events[n-1].Place = probes.Place{At: o.at, Seq: o.seq}
			continue
		}
		o.recordPath(w, file, id)
	}
}

// vanished deals with a path that was removed or renamed, and all below it.
func (o *Observer) vanished(file string) {
	delete(o.scanned, file)
	wasWatched := false
	if len(o.below(file)) > 0 {
		for id, dirs := range o.folders {
			o.folders[id] = slices.DeleteFunc(dirs, func(dir string) bool { return within(dir, file) })
			wasWatched = wasWatched || len(o.folders[id]) < len(dirs)
		}
	}
	for _, w := range o.onPaths {
		if within(o.stale[w.Name], file) {
			delete(o.stale, w.Name)
		}
		gone := []string{file}
		if wasWatched {
			for inner := range w.present {
				if inner != file && within(inner, file) {
					gone = append(gone, inner)
				}
			}
		}
		for _, lost := range gone {
			delete(w.present, lost)
			if id, ok := w.glob.Match(lost); ok && w.Kind == probes.Gone {
				o.recordPath(w, lost, id)
			}
		}
	}
}

func (o *Observer) recordPath(w *watch, file, id string) bool {
	by, _ := o.intentFor(file)
	return o.record(w, probes.Event{Place: probes.Place{At: o.at, Seq: o.seq}, ID: id, Text: file, PID: by.PID, Fork: by.Fork})
}
