//go:build linux

package disk

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

// This file follows the changes to folders. They reach a disk in their order, as in the journal of ext4 or XFS.

// entry is a name in a folder that is held.
type entry struct {
	folder *node
	name   string
}

func (at entry) path() string { return path.Join(at.folder.path, at.name) }

// change has put a node at an entry, or taken one from there, or both.
type change struct {
	probes.Change
	number   int
	at, from entry // from is set for a rename
	put      *node
	taken    *node
	swapped  bool // what was taken went to from
}

func (c change) nodes() []*node {
	return slices.DeleteFunc([]*node{c.at.folder, c.from.folder, c.put, c.taken}, func(n *node) bool { return n == nil })
}

// journal is the changes that are not synced.
type journal struct {
	changes []change
	last    int // the number of the latest
	// overtaken is that of the latest which came before a sync that ext4 and XFS would have logged.
	overtaken int
}

// commit makes all changes safe, up to one.
func (d *Disk) commit(number int) {
	for ; len(d.journal.changes) > 0 && d.journal.changes[0].number <= number; d.journal.changes = d.journal.changes[1:] {
		c := d.journal.changes[0]
		if c.taken != nil && c.taken.stat().Nlink == 0 && d.Fault == probes.PowerCut {
			d.forget(c.taken)
		}
		d.release(c.nodes()...)
	}
}

// at holds what is at an entry now. It follows no link.
func (d *Disk) at(where entry) *node {
	if where.folder == nil {
		return nil
	}
	return d.holdAt(where.folder.handle, where.name, unix.O_NOFOLLOW, where.path())
}

// create is for a call that opens a file.
func (e entered) create(base, argument int, flags uint64) Effect {
	makes := flags&unix.O_CREAT != 0 && e.cutsPower()
	if !makes && flags&unix.O_TRUNC == 0 {
		return Effect{}
	}
	switch existing := e.holdNamed(base, argument); {
	case existing == nil && makes:
		return e.add(e.entry(base, argument))
	case flags&unix.O_TRUNC != 0:
		return e.truncate(existing, 0)
	default:
		e.release(existing)
		return Effect{}
	}
}

func (e entered) makeFolder(at entry) Effect {
	if e.cutsPower() || at.folder == nil || !e.holds(at.path()) {
		return e.add(at)
	}
	existing := e.at(at)
	defer e.release(existing, at.folder)
	if existing != nil {
		return Effect{}
	}
	return e.refuse()
}

func (e entered) add(at entry) Effect { return e.follow(change{at: at, taken: e.at(at)}, probes.Made) }

func (e entered) remove(at entry) Effect {
	return e.follow(change{at: at, taken: e.at(at)}, probes.Unlinked)
}

func (e entered) rename(from, to entry, flags uint64) Effect {
	return e.follow(change{at: to, from: from, put: e.at(from), taken: e.at(to), swapped: flags&unix.RENAME_EXCHANGE != 0}, probes.RenamedOver)
}

// follow takes over the nodes of a change that is about to be tried. A thread may be killed before its
// result is seen, so the folder itself shows whether it was made.
func (e entered) follow(c change, kind probes.ChangeKind) Effect {
	isFutile := kind == probes.Made && c.taken != nil || kind == probes.Unlinked && c.taken == nil || kind == probes.RenamedOver && (c.put == nil || c.put == c.taken)
	e.hasRenamed = e.hasRenamed || kind == probes.RenamedOver
	if c.at.folder == nil || !e.holds(c.at.path()) || isFutile || !e.cutsPower() && !e.isFull {
		e.release(c.nodes()...)
		return Effect{}
	}
	if kind == probes.RenamedOver {
		c.Change = e.change(kind, c.from.path(), c.at.path())
	} else {
		c.Change = e.change(kind, c.at.path())
	}
	return Effect{OnDisk: e.cutsPower(), Done: func(failed bool) {
		for _, n := range c.nodes() {
			e.renumber(n)
		}
		now := e.at(c.at)
		defer e.release(now)
		if failed || now == c.taken {
			e.release(c.nodes()...)
			return
		}
		if kind == probes.Made {
			c.put = now
			now.uses++
		}
		e.log(c)
	}}
}

func (d *Disk) log(c change) {
	d.journal.last++
	c.number = d.journal.last
	d.journal.changes = append(d.journal.changes, c)
	for _, n := range c.nodes() {
		n.changed = c.number
	}
	if c.put != nil {
		d.publish(c)
	}
	switch {
	case c.swapped:
		d.move(c.taken, c.from.path())
	case c.taken != nil && c.taken.stat().Mode&unix.S_IFMT == unix.S_IFREG:
		d.drop(c)
	}
	if d.Fault == probes.PowerCut {
		d.record.Used = true
	} else {
		d.commit(c.number)
	}
}

// drop takes in that a change has taken a name of a file.
func (d *Disk) drop(c change) {
	stat := c.taken.stat()
	isNew := c.taken.data != nil && c.taken.data.synced == 0
	if isNew && stat.Nlink == 0 && d.Fault == probes.PowerCut { // if it comes back, it is empty
		d.forget(c.taken)
		c.taken.letGo()
	}
	if !isNew && stat.Size > 0 && !d.isScratch(c.taken) {
		d.noteReliance(c.Change, c.taken)
	}
}

// move gives a node its new path, and with it those that lie below. It returns them all.
func (d *Disk) move(n *node, to string) (moved []*node) {
	if from := n.path + "/"; n.path != to && n.stat().Mode&unix.S_IFMT == unix.S_IFDIR {
		for _, inner := range d.nodes {
			if rest, isBelow := strings.CutPrefix(inner.path, from); isBelow {
				inner.path, moved = path.Join(to, rest), append(moved, inner)
			}
		}
	}
	n.path = to
	return append(moved, n)
}
