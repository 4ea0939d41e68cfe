//go:build linux

package disk

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

// This file follows the content of files: what is written, and what is synced.

const (
	pageSize  = probes.PageSize
	mostSaved = 512 << 20 / pageSize
	// atPosition is the offset of a write that gives none.
	atPosition = -1
)

var zeros = make([]byte, pageSize)

// unsynced is what has been done to a file since its last sync.
type unsynced struct {
	probes.Loss // as far as it is known before the cut

	synced int64            // its size then
	pages  map[int64][]byte // by their offsets, those that may have changed, as they were then
	// It has been truncated down to floor, and last to sized. Both begin as synced.
	floor, sized int64
	// All writes lie between from and to.
	from, to    int64
	publishedBy int // the number of that change
	written     int // the number of the last, among those of all files
	appends     bool
	isMapped    bool // so that any page may change, with no call
}

// pending returns a node's record, which it makes if there is none.
func (e entered) pending(n *node, size int64) *unsynced {
	if n.data == nil {
		n.data = &unsynced{synced: size, floor: size, sized: size, from: math.MaxInt64, pages: map[int64][]byte{}}
		n.data.By = e.change(probes.Truncated, n.path)
		n.data.WasSynced = e.pasts[n.inode].synced
		n.uses++
		e.dirty = append(e.dirty, n)
	}
	e.record.Used = true
	return n.data
}

// forget is for a file that is synced, or that no state can show.
func (d *Disk) forget(n *node) {
	if n.data != nil {
		d.saved -= len(n.data.pages)
		n.data = nil
		d.dirty = slices.DeleteFunc(d.dirty, func(other *node) bool { return other == n })
		d.release(n)
	}
}

// save keeps the pages of a stretch that is about to change.
func (d *Disk) save(n *node, from, to int64) {
	u := n.data
	if to = min(to, u.synced); from >= to || n.handle < 0 {
		return
	}
	file, err := d.open(n, unix.O_RDONLY)
	if err != nil {
		d.check(err)
		return
	}
	defer file.Close()
	for at := from / pageSize * pageSize; at < to && d.saved <= mostSaved; at += pageSize {
		if u.pages[at] != nil {
			continue
		}
		page := make([]byte, min(pageSize, u.synced-at))
		if _, err := file.ReadAt(page, at); !errors.Is(err, io.EOF) {
			d.check(err)
		}
		if bytes.Equal(page, zeros[:len(page)]) {
			page = zeros[:len(page)]
		}
		u.pages[at] = page
		d.saved++
	}
	if d.saved > mostSaved {
		d.giveUp(fmt.Sprintf("over %d MiB were mapped, or overwritten and not synced", mostSaved*pageSize>>20))
	}
}

// overwrite takes in data that is about to go to a file of some size.
func (e entered) overwrite(n *node, size, from, to int64) *unsynced {
	isNew := n.data == nil
	u := e.pending(n, size)
	if isNew {
		u.By.Kind = probes.Written
	} else if u.By.Kind != probes.Written {
		u.By = e.change(probes.Written, n.path)
	}
	u.from, u.to, u.Replaced = min(u.from, from), max(u.to, to), false
	e.writes++
	u.written, u.InPlace = e.writes, u.InPlace || from < u.floor
	e.save(n, from, to)
	return u
}

// write takes the flags of pwritev2.
func (e entered) write(fd uint64, offset, length int64, flags uint64) Effect {
	f := e.file(fd)
	if !f.isWritable() || length <= 0 {
		return Effect{}
	}
	appends := f.flags&unix.O_APPEND != 0 || flags&unix.RWF_APPEND != 0
	if appends {
		offset = f.Size
	} else if offset == atPosition {
		offset = f.position
	}
	appends = appends || offset == f.Size && offset > 0
	if e.noteWrite(f, offset); !e.cutsPower() {
		return e.needRoom(f, offset, offset+length, appends)
	}
	n := e.holdFile(f)
	if n == nil {
		return Effect{}
	}
	u := e.overwrite(n, f.Size, offset, offset+length)
	u.appends = u.appends || appends && (u.synced > 0 || f.flags&unix.O_APPEND != 0)
	if f.flags&unix.O_DSYNC == 0 && flags&(unix.RWF_DSYNC|unix.RWF_SYNC) == 0 { // O_SYNC has that bit too
		e.release(n)
		return Effect{OnDisk: true}
	}
	return Effect{OnDisk: true, Done: func(bool) {
		e.sync(n, offset, offset+length)
		e.release(n)
	}}
}

// copy is for a call that moves data from one descriptor to another. Its offsets are given by their addresses.
func (e entered) copy(from, fromOffset, to, toOffset, most uint64) Effect {
	offset := func(address uint64, otherwise int64) int64 {
		if address == 0 {
			return otherwise
		}
		return int64(e.word(address))
	}
	length := int64(min(most, math.MaxInt32))
	if source := e.file(from); source != nil {
		length = min(length, source.Size-offset(fromOffset, source.position))
	}
	return e.write(to, offset(toOffset, atPosition), length, 0)
}

// truncate takes over a node that is held, or nil.
func (e entered) truncate(n *node, size int64) Effect {
	if n == nil {
		return Effect{}
	}
	before := n.stat()
	if size == 0 && before.Size > 0 {
		e.noteEmptying(n)
	}
	if !e.cutsPower() || before.Mode&unix.S_IFMT != unix.S_IFREG || size == before.Size || size < 0 {
		e.release(n)
		return Effect{}
	}
	if size == 0 && (n.data == nil || n.data.synced > 0) && !e.isScratch(n) && len(e.dirty) > 0 {
		e.noteReliance(e.change(probes.Truncated, n.path), n)
	}
	e.save(n, size, e.pending(n, before.Size).synced)
	return Effect{OnDisk: true, Done: func(bool) {
		if e.renumber(n); n.data != nil && n.stat().Size != before.Size {
			n.data.InPlace = n.data.InPlace || size < n.data.floor
			n.data.floor, n.data.sized, n.data.to = min(n.data.floor, size), size, min(n.data.to, size)
		}
		e.release(n)
	}}
}

func (e entered) allocate() Effect {
	f, mode, from := e.file(e.Args[0]), e.Args[1], int64(e.Args[2])
	to := from + int64(e.Args[3])
	switch clears := mode&(unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_ZERO_RANGE) != 0; {
	case !f.isWritable():
	case clears && e.cutsPower():
		return e.write(e.Args[0], from, min(to, f.Size)-from, 0)
	case !e.cutsPower() && !clears && to > f.Blocks*blockUnit:
		return e.refuse()
	case e.cutsPower() && mode == 0 && to > f.Size:
		return e.truncate(e.holdFile(f), to)
	}
	return Effect{}
}

func (e entered) mapFile() Effect {
	f := e.file(e.Args[4])
	switch {
	case e.Args[3]&unix.MAP_ANONYMOUS != 0, !f.isWritable():
	case e.Args[2]&unix.PROT_WRITE == 0:
		e.mayRemap = true
	default:
		e.mapped(e.holdFile(f))
	}
	return Effect{}
}

func (e entered) remap() Effect {
	if e.mayRemap {
		e.eachMapped(func(n *node, _, _ int64) { e.mapped(n) })
	}
	return Effect{}
}

// mapped takes over a node that is held, or nil.
func (e entered) mapped(n *node) {
	switch {
	case n == nil || n.handle < 0:
	case !e.cutsPower():
		e.watchRoom(n)
	case n.data == nil || !n.data.isMapped:
		wasInPlace := n.data != nil && n.data.InPlace
		u := e.overwrite(n, n.stat().Size, 0, math.MaxInt64)
		u.isMapped, u.InPlace = true, wasInPlace
	}
	e.release(n)
}

// eachMapped visits the files in the call's stretch of memory, each with its part of that. visit must release the node.
func (e entered) eachMapped(visit func(n *node, from, to int64)) {
	start, end := e.Args[0], e.Args[0]+e.Args[1]
	for _, m := range e.procs.Shared(e.Thread) {
		if m.Start >= end || m.End <= start || !e.holds(m.Path) {
			continue
		}
		if n := e.look(none, m.Path, 0); n != nil {
			visit(n, int64(m.Offset+max(start, m.Start)-m.Start), int64(m.Offset+min(end, m.End)-m.Start))
		}
	}
}

// A sync takes no time in a trial's files, so it counts from its entry. What another thread writes after that is not covered.

func (e entered) syncOpen() Effect {
	stat, _ := e.procs.Stat(e.Thread, "fd/"+descriptor(e.Args[0]))
	e.noteSync(inodeOf(stat))
	if n := e.nodes[inodeOf(stat)]; n != nil && e.cutsPower() {
		e.sync(n, 0, math.MaxInt64)
	}
	return Effect{OnDisk: e.cutsPower()}
}

func (e entered) syncMapped() Effect {
	if e.cutsPower() {
		e.eachMapped(func(n *node, from, to int64) {
			e.sync(n, from, to)
			e.release(n)
		})
	}
	return Effect{OnDisk: e.cutsPower()}
}

func (e entered) syncAll() Effect {
	if e.cutsPower() {
		for _, n := range slices.Clone(e.dirty) {
			e.sync(n, 0, math.MaxInt64)
		}
		e.commit(e.journal.last)
	}
	return Effect{OnDisk: e.cutsPower()}
}

// sync makes a stretch of a file safe, and its name. If that takes a change of its size, all of it is.
func (d *Disk) sync(n *node, from, to int64) {
	defer d.commit(n.changed)
	u := n.data
	if u == nil {
		return
	}
	size := n.stat().Size
	if size != u.synced {
		d.journal.overtaken = d.journal.last
	}
	switch {
	case min(to, size) <= u.floor && (from > 0 || to < size):
		for at := from / pageSize * pageSize; at < min(to, size); at += pageSize {
			d.saved -= count(u.pages[at] != nil)
			delete(u.pages, at)
		}
	case u.isMapped:
		d.saved -= len(u.pages)
		from, to = 0, size
		*u = unsynced{Loss: probes.Loss{By: u.By}, synced: size, floor: size, sized: size, to: math.MaxInt64, pages: map[int64][]byte{}, isMapped: true}
	default:
		d.forget(n)
	}
	if u.isMapped {
		d.save(n, from, to)
	}
}
