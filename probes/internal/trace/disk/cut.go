//go:build linux

package disk

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

// This file leaves the files as a power cut would.

// damage is the unsynced data of a file, at the cut.
type damage struct {
	*node
	size int64
	// cut is an offset within that data up to which it may have been written, or 0 if it is all or nothing.
	cut int64
}

func (d *Disk) cutPower() {
	var damaged []damage
	isResized := false
	for _, n := range d.dirty {
		if stat := n.stat(); stat.Nlink > 0 {
			isResized = isResized || n.data.floor != n.data.synced || n.data.sized != n.data.synced
			if found, differs := d.damageOf(n, stat.Size); differs {
				damaged = append(damaged, found)
			}
		}
	}
	slices.SortFunc(damaged, func(a, b damage) int { return b.data.written - a.data.written }) // the latest first
	d.pickState(damaged, len(d.journal.changes)+count(isResized))
	switch d.record.State {
	case probes.AllUndone:
		d.undoAll(damaged)
	case probes.LastKept:
		weighty := slices.DeleteFunc(slices.Clone(damaged), func(file damage) bool { return d.isScratch(file.node) })
		if len(weighty) < 2 {
			weighty = damaged
		}
		for _, file := range weighty[1:] {
			d.loseData(file, 0)
		}
	case probes.DataLost, probes.DataCut:
		for _, file := range damaged {
			d.loseData(file, file.cut*int64(count(d.record.State == probes.DataCut)))
		}
	default:
	}
}

// pickState records the plan's state, and which others there are after so many changes to folders and sizes.
func (d *Disk) pickState(damaged []damage, changes int) {
	possible, cuts := changes+1, 0
	for _, file := range damaged {
		cuts += count(file.cut > 0)
		possible = min(possible*(2+count(file.cut > 0)), 2*probes.MostStates)
	}
	plainest := func(state probes.DiskState) probes.DiskState {
		switch {
		case state == probes.AllKept, state == probes.AllUndone && changes > 0, state == probes.DataCut && cuts > 0, state == probes.LastKept && len(damaged) > 1:
			return state
		case len(damaged) > 0:
			return probes.DataLost
		}
		return probes.AllKept
	}
	d.record.State = plainest(d.State)
	for _, state := range d.Fault.States() {
		if plainest(state) == state && state != d.record.State {
			d.record.Others = append(d.record.Others, state)
		}
	}
	d.record.LeftOut = min(max(0, possible-1-len(d.record.Others)), probes.MostStates)
}

func (d *Disk) damageOf(n *node, size int64) (found damage, differs bool) {
	u := n.data
	file, err := d.open(n, unix.O_RDONLY)
	if err != nil {
		d.check(err)
		return found, false
	}
	defer file.Close()
	var changed []int64 // the offsets of pages
	now := make([]byte, pageSize)
	for _, at := range slices.Sorted(maps.Keys(u.pages)) {
		if was := u.pages[at]; at < u.floor {
			was = was[:min(int64(len(was)), u.floor-at)]
			if read, _ := file.ReadAt(now[:len(was)], at); !bytes.Equal(now[:read], was) {
				changed = append(changed, at)
			}
		}
	}
	u.InPlace = u.InPlace || len(changed) > 0
	from, to := max(u.from, u.floor), min(u.to, size)
	for at := from / pageSize * pageSize; from < to && at < to; at += pageSize {
		changed = append(changed, at)
	}
	found = damage{node: n, size: size}
	switch changed = slices.Compact(changed); {
	case len(changed) > 1:
		found.cut = changed[len(changed)/2]
	case !u.InPlace:
		found.cut = cutWithin(from, to, u.appends)
	}
	return found, len(changed) > 0
}

// cutWithin returns where data for a stretch may end too soon, or 0. That is at the end of a page. But a file
// that is appended to has those at ever other places in its records, so there the last is cut wherever it lies.
func cutWithin(from, to int64, appends bool) int64 {
	const lacking = 2 // more than the end of a line
	if page := (to - 1) / pageSize * pageSize; page > from {
		return page
	} else if appends && to-lacking > from {
		return to - lacking
	}
	return 0
}

// loseData leaves a file what was written before an offset, and its truncations.
func (d *Disk) loseData(file damage, from int64) {
	u := file.data
	size := max(u.sized, from)
	u.Emptied = u.floor == 0 && size < file.size && d.isEmptied(file.node)
	u.Overwritten = u.InPlace && from > 0 && u.from == 0 && u.to >= u.synced && int64(len(u.pages))*pageSize >= u.synced && !u.isMapped
	d.check(d.restore(file.node, from, u.floor, size))
	d.reportData(file, size)
}

func (d *Disk) reportData(file damage, size int64) {
	loss := file.data.Loss
	loss.Size, loss.Meant = size, file.size
	d.lose(file.path, loss)
}

// restore puts back the synced pages between two offsets. What follows those is zeros, up to a size.
func (d *Disk) restore(n *node, from, to, size int64) error {
	file, err := d.open(n, unix.O_WRONLY)
	if err != nil {
		return err
	}
	for at, page := range n.data.pages {
		if at >= from && at < to {
			_, failure := file.WriteAt(page, at)
			err = cmp.Or(err, failure)
		}
	}
	return errors.Join(err, file.Truncate(max(from, to)), file.Truncate(size), file.Close())
}

func (d *Disk) undoAll(damaged []damage) {
	for _, n := range d.dirty {
		if n.handle >= 0 {
			d.check(d.restore(n, 0, n.data.synced, n.data.synced))
		}
	}
	unmade := map[*node]bool{}
	var made []change // which say less than the others
	for _, c := range slices.Backward(d.journal.changes) {
		if err := d.undo(c); err != nil {
			d.giveUp(fmt.Sprintf("`%s` could not be undone: %v", c.Call, err))
		}
		if c.Kind == probes.Made {
			unmade[c.put], made = true, append(made, c)
		} else {
			d.reportChange(c)
		}
	}
	for _, c := range made {
		d.reportChange(c)
	}
	for _, file := range damaged {
		if u := file.data; u.publishedBy > d.journal.last-len(d.journal.changes) {
			u.Published, u.Displaces, u.Replaced = false, false, false
		}
		if !unmade[file.node] {
			d.reportData(file, file.data.synced)
		}
	}
}

func (d *Disk) reportChange(c change) {
	d.lose(c.at.path(), probes.Loss{By: c.Change, Folder: d.relative(c.at.folder.path), Overtaken: c.number <= d.journal.overtaken})
}

// undo lets be what a helper, which is not traced, has since removed or put into a folder.
func (d *Disk) undo(c change) (err error) {
	switch {
	case c.from.folder != nil:
		err = unix.Renameat2(c.at.folder.handle, c.at.name, c.from.folder.handle, c.from.name, uint(unix.RENAME_EXCHANGE*count(c.swapped)))
		d.move(c.put, c.from.path())
	case c.put != nil:
		if err = unix.Unlinkat(c.at.folder.handle, c.at.name, 0); errors.Is(err, unix.EISDIR) {
			err = unix.Unlinkat(c.at.folder.handle, c.at.name, unix.AT_REMOVEDIR)
		}
	}
	if err == nil && c.taken != nil && !c.swapped {
		err = d.bringBack(c.taken, c.at)
	}
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTEMPTY) || errors.Is(err, unix.EEXIST) {
		return nil
	}
	return err
}

// bringBack makes a copy, as an inode that has lost its last name can get no other.
func (d *Disk) bringBack(n *node, at entry) (err error) {
	was, folder := n.stat(), at.folder.handle
	if n.handle < 0 {
		was = at.folder.stat()
		was.Mode = unix.S_IFREG | was.Mode&0o666
	}
	switch was.Mode & unix.S_IFMT {
	case unix.S_IFLNK:
		target, err := n.target()
		return cmp.Or(err, unix.Symlinkat(target, folder, at.name))
	case unix.S_IFDIR:
		err = unix.Mkdirat(folder, at.name, 0o700)
		n.letGo()
		n.handle, _ = unix.Openat(folder, at.name, unix.O_PATH|unix.O_CLOEXEC, 0) // for what was in it
	default:
		err = d.copyTo(n, at)
	}
	return cmp.Or(err,
		unix.Fchownat(folder, at.name, int(was.Uid), int(was.Gid), 0),
		unix.Fchmodat(folder, at.name, was.Mode&^unix.S_IFMT, 0),
		unix.UtimesNanoAt(folder, at.name, []unix.Timespec{was.Atim, was.Mtim}, 0))
}

func (d *Disk) copyTo(n *node, at entry) error {
	fd, err := unix.Openat(at.folder.handle, at.name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	copied := os.NewFile(uintptr(fd), at.path())
	defer copied.Close()
	if n.handle < 0 {
		return nil
	}
	source, err := d.open(n, unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer source.Close()
	_, err = io.Copy(copied, source)
	return err
}
