//go:build linux

package disk

import (
	"bytes"
	"io"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

// This file notes the calls by which a program takes data to be safe. A missing sync belongs before the first.

// noteReliance takes in a call that destroys what a file held.
func (d *Disk) noteReliance(by probes.Change, destroyed *node) {
	for _, n := range slices.Backward(d.dirty) {
		if n.data.Before != nil {
			break
		} else if n != destroyed {
			n.data.Before = &by
		}
	}
}

// publish takes in a change that has put something into its place.
func (d *Disk) publish(c change) {
	for _, n := range slices.Concat(d.namedBy(c), d.move(c.put, c.at.path())) {
		if u := n.data; u != nil {
			u.Before, u.Published, u.publishedBy = &c.Change, d.isNew(n), c.number
		}
	}
	if u, old := c.put.data, c.taken; u != nil && old != nil && !c.swapped {
		u.Replaced = true
		u.Displaces = old.data == nil && old.stat().Size > 0 || old.data != nil && (old.data.synced > 0 || old.data.Displaces)
	}
}

// namedBy returns the new files that a rename has others find: those to which its link leads, or that its file
// lists, as a manifest does.
func (d *Disk) namedBy(c change) []*node {
	const longestList, shortestName = 1 << 20, 4
	if c.Kind != probes.RenamedOver {
		return nil
	}
	unnamed := slices.DeleteFunc(slices.Clone(d.dirty), func(n *node) bool { return n == c.put || n.data.synced > 0 || n.data.Published || n.data.appends })
	if len(unnamed) == 0 {
		return nil
	}
	if to, err := c.put.target(); err == nil {
		if !path.IsAbs(to) {
			to = path.Join(c.at.folder.path, to)
		}
		return slices.DeleteFunc(unnamed, func(n *node) bool { return !paths.Within(n.path, to) })
	}
	file, err := d.open(c.put, unix.O_RDONLY)
	if err != nil {
		return nil // it has gone
	}
	defer file.Close()
	list, _ := io.ReadAll(io.LimitReader(file, longestList)) // a folder has none
	return slices.DeleteFunc(unnamed, func(n *node) bool {
		name := path.Base(n.path)
		return len(name) < shortestName || path.Ext(name) == "" || !bytes.Contains(list, []byte(name))
	})
}
