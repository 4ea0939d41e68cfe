//go:build linux

package disk

import "golang.org/x/sys/unix"

// This file tells a file that a program writes whole from a log, which it adds to. To lose the end of the first
// is to lose all of it. The second is meant to be read without its end, and is emptied once its data is elsewhere.

// past is what has been done to a file since the launch.
type past struct {
	synced bool
	begun  bool // a write has found it empty
	// isFirstDraft is set from that write until the next sync.
	isFirstDraft bool
	isAppendOnly bool
	hasGrown     bool // beyond what was safe
}

func (p past) isLog() bool { return p.isAppendOnly || p.hasGrown }

func (d *Disk) noteWrite(f *openFile, offset int64) {
	p := d.pasts[inodeOf(f.Stat_t)]
	p.begun, p.isFirstDraft = p.begun || f.Size == 0, p.isFirstDraft || f.Size == 0
	p.isAppendOnly = p.isAppendOnly || f.flags&unix.O_APPEND != 0
	p.hasGrown = p.hasGrown || offset == f.Size && !p.isFirstDraft
	d.pasts[inodeOf(f.Stat_t)] = p
}

func (d *Disk) noteSync(file inode) {
	p := d.pasts[file]
	p.synced, p.isFirstDraft = true, false
	d.pasts[file] = p
}

// noteEmptying leaves out what the file had at the launch, if a rename has come since. That may have been a log, and
// its checkpoint.
func (d *Disk) noteEmptying(n *node) {
	if d.pasts[n.inode].begun || !d.hasRenamed {
		d.emptied[n.path] = true
	}
}

func (d *Disk) isEmptied(n *node) bool { return d.emptied[n.path] && !d.pasts[n.inode].isLog() }

// isNew reports whether a file that has unsynced data was written whole in this life, whatever part of it is synced.
func (d *Disk) isNew(n *node) bool {
	p := d.pasts[n.inode]
	return n.data.synced == 0 || p.begun && !p.isAppendOnly
}
