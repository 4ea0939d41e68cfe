//go:build linux

package disk

import (
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

// This file refuses what a full disk would. That is a write which makes a file longer or fills a hole, to reserve
// room, and to make a folder. An empty file can still be made, and to remove one frees nothing: whatever has
// filled the disk takes that too.

// blockUnit is that in which stat counts the room that a file has.
const blockUnit = 512

// refuse is for a call that needs room, and writes no data.
func (e entered) refuse() Effect {
	if !e.isFull {
		return e.allow(inode{})
	}
	e.record.Used = true
	return Effect{OnDisk: true, Refuse: true}
}

// allow counts a call for which there is still room.
func (d *Disk) allow(file inode) Effect {
	d.needs++
	d.lastNeeds[file] = d.needs
	return Effect{OnDisk: true, Hold: d.needs == d.HoldsNeed}
}

func (e entered) needRoom(f *openFile, from, to int64, appends bool) Effect {
	n := e.holdFile(f)
	defer e.release(n)
	if n == nil || to <= f.Size && !e.hasHole(n, from, to) {
		return Effect{}
	}
	if !e.isFull {
		return e.allow(n.inode)
	}
	effect := Effect{OnDisk: true, Refuse: true}
	cut := cutWithin(max(from, f.Size), to, appends)
	if isFirst := !e.record.Used; isFirst && cut > 0 && (e.Name == "write" || e.Name == "pwrite64") {
		if e.State == probes.WriteCut {
			effect = Effect{OnDisk: true, Count: uint64(cut - from)}
		} else {
			e.record.Others = []probes.DiskState{probes.WriteCut}
		}
	} else if isFirst {
		e.record.State = probes.WriteRefused
	}
	u := e.pending(n, 0)
	u.By.Kind, u.Meant = probes.Written, max(u.Meant, to)
	return effect
}

// hasHole takes room that was reserved for none, though a trial's file system calls it one.
func (d *Disk) hasHole(n *node, from, to int64) bool {
	if stat := n.stat(); stat.Blocks*blockUnit >= stat.Size {
		return false
	}
	file, err := d.open(n, unix.O_RDONLY)
	if err != nil {
		return false // it has no name
	}
	defer file.Close()
	hole, err := file.Seek(from, unix.SEEK_HOLE)
	return err == nil && hole < to
}

// Fill leaves no room for any call from now on.
func (d *Disk) Fill() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for n := range d.roomOfMapped {
		if !d.isFull {
			d.roomOfMapped[n] = n.stat().Blocks
		}
	}
	d.isFull = true
}

// watchRoom takes in a file that is mapped for writing. It can get room with no call, which cannot be refused.
func (d *Disk) watchRoom(n *node) {
	if _, isKnown := d.roomOfMapped[n]; !isKnown {
		n.uses++
		d.roomOfMapped[n] = n.stat().Blocks
	}
}

func (d *Disk) listFailures() {
	for n, room := range d.roomOfMapped {
		if d.isFull && n.stat().Blocks > room && n.data == nil {
			d.giveUp("the target filled a hole in " + d.relative(n.path) + " through a mapping, for which a full disk sends BUS")
		}
	}
	for _, n := range d.dirty {
		loss := n.data.Loss
		stat := n.stat()
		loss.Size, loss.Removed = stat.Size, stat.Nlink == 0
		loss.Emptied = d.isEmptied(n)
		d.lose(n.path, loss)
	}
}
