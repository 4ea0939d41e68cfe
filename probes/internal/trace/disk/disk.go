//go:build linux

// Package disk follows what traced programs do to files, so that it can leave those as a power cut
// would, or refuse the calls that would find a disk full.
//
// The programs write to the trial's own files, as ever. Beside them the package keeps what it takes to go back: the
// synced content of each page that has since been overwritten, and the changes to folders that are not yet synced.
// To append costs it nothing.
package disk

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/trace/naming"
	"github.com/racewindow/racewindow/probes/wire"
)

const (
	mostNodes  = 20_000 // each takes a descriptor
	mostLosses = 10     // that are reported
)

// offDisk has the beginnings of the paths that lie in memory, and of that at which every JVM shows its counters.
var offDisk = []string{"/dev/", "/proc/", "/sys/", "/run/", "/memfd:", "/tmp/hsperfdata_"}

// Disk is that of one trial, which all its programs share. It is safe for concurrent use.
type Disk struct {
	wire.Disk
	procs proc.FS
	dir   string
	kinds Kinds

	mu           sync.Mutex
	nodes        map[inode]*node
	dirty        []*node // those with unsynced data or a failed write, in the order in which they got that
	pasts        map[inode]past
	emptied      map[string]bool // the paths of the files that have been truncated to be written anew
	hasRenamed   bool
	journal      journal
	writes       int
	saved        int // pages, of all files
	isFull       bool
	needs        int // counts the calls that have needed room
	lastNeeds    map[inode]int
	roomOfMapped map[*node]int64 // in blocks, when the disk filled
	// mayRemap is set once a shared mapping has been made read-only, of a file that is open for writing.
	mayRemap bool
	record   probes.Disk
}

// Kinds tells what kind of file is at a path.
type Kinds interface {
	Format(path string) probes.FileFormat
	IsScratch(path string, size int64) bool
}

type inode struct{ device, number uint64 }

// node is a file, folder or link that has something unsynced, or that a call under way names.
type node struct {
	inode
	handle int    // an O_PATH descriptor, or -1 if no state can show its content
	path   string // as it was last named
	uses   int
	// changed is the number of the last change to a folder that it had a part in.
	changed int
	data    *unsynced
}

// New returns the disk that a plan asks for. Paths are given from dir.
func New(spec wire.Disk, procs proc.FS, dir string, kinds Kinds) *Disk {
	return &Disk{
		Disk: spec, procs: procs, dir: dir, kinds: kinds, record: probes.Disk{State: spec.State},
		nodes: map[inode]*node{}, pasts: map[inode]past{}, emptied: map[string]bool{}, lastNeeds: map[inode]int{}, roomOfMapped: map[*node]int64{},
	}
}

// GiveUp notes why the files cannot be followed.
func (d *Disk) GiveUp(why string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.giveUp(why)
}

func (d *Disk) giveUp(why string) { d.record.Unfollowed = cmp.Or(d.record.Unfollowed, why) }

func (d *Disk) check(err error) {
	if err != nil {
		d.giveUp(err.Error())
	}
}

// Finish leaves the files in the plan's state, and says what that has cost. No traced process may be left.
func (d *Disk) Finish() *probes.Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.record.Unfollowed != "":
	case d.State == "":
		d.record.LastNeeds = slices.Sorted(maps.Values(d.lastNeeds))
	case d.Fault == probes.PowerCut:
		d.cutPower()
	default:
		d.listFailures()
	}
	// A file of the target's own is likelier to be its state than one in /tmp or HOME.
	rank := func(l probes.Loss) int { return 2*count(filepath.IsAbs(d.relative(l.Path))) + count(l.Scratch) }
	slices.SortStableFunc(d.record.Losses, func(a, b probes.Loss) int { return rank(a) - rank(b) })
	d.record.Losses = d.record.Losses[:min(len(d.record.Losses), mostLosses)]
	for i := range d.record.Losses {
		loss := &d.record.Losses[i]
		loss.Path, loss.Format = d.relative(loss.Path), d.kinds.Format(loss.Path)
	}
	return new(d.record)
}

func count(isSo bool) int {
	if isSo {
		return 1
	}
	return 0
}

// Close lets go of all files.
func (d *Disk) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, n := range d.nodes {
		n.letGo()
	}
	for _, c := range d.journal.changes { // an inode's number may have been taken by another
		for _, n := range c.nodes() {
			n.letGo()
		}
	}
}

func (d *Disk) lose(path string, loss probes.Loss) {
	loss.Path, loss.Scratch = path, d.kinds.IsScratch(path, loss.Meant)
	d.record.Losses = append(d.record.Losses, loss)
}

func (d *Disk) isScratch(n *node) bool { return d.kinds.IsScratch(n.path, n.stat().Size) }

func (d *Disk) relative(path string) string {
	if path == d.dir {
		return "."
	}
	return naming.Relative(path, d.dir)
}

func (d *Disk) holds(path string) bool {
	begins := func(prefix string) bool { return strings.HasPrefix(path+"/", prefix) }
	return begins(d.dir+"/") && len(d.dir) > 1 || !slices.ContainsFunc(offDisk, begins)
}

func inodeOf(stat unix.Stat_t) inode { return inode{stat.Dev, stat.Ino} }

// hold takes over an O_PATH descriptor, and returns its node until [Disk.release]. It returns nil for -1, and
// for what has no content.
func (d *Disk) hold(handle int, path string) *node {
	var stat unix.Stat_t
	if handle < 0 {
		return nil
	}
	if unix.Fstat(handle, &stat) != nil || !slices.Contains([]uint32{unix.S_IFREG, unix.S_IFDIR, unix.S_IFLNK}, stat.Mode&unix.S_IFMT) {
		_ = unix.Close(handle)
		return nil
	}
	n := d.nodes[inodeOf(stat)]
	if n == nil {
		n = &node{inode: inodeOf(stat), handle: -1, path: path}
		d.nodes[n.inode] = n
	}
	if n.handle < 0 && stat.Nlink > 0 { // a file with no name must not be kept from giving back its room
		n.handle = handle
	} else {
		_ = unix.Close(handle)
	}
	if n.uses++; len(d.nodes) > mostNodes {
		d.giveUp(fmt.Sprintf("over %d files had changes that were not synced", mostNodes))
	}
	return n
}

func (d *Disk) release(nodes ...*node) {
	for _, n := range nodes {
		if n == nil {
			continue
		}
		if n.uses--; n.uses > 0 {
			continue
		}
		if n.letGo(); d.nodes[n.inode] == n {
			delete(d.nodes, n.inode)
		}
	}
}

// renumber follows a file that an overlay has just copied up, which may have given it another inode.
func (d *Disk) renumber(n *node) {
	if stat := n.stat(); stat.Ino != 0 && inodeOf(stat) != n.inode {
		delete(d.nodes, n.inode)
		n.inode = inodeOf(stat)
		d.nodes[n.inode] = n
	}
}

func (n *node) letGo() {
	if n.handle >= 0 {
		_ = unix.Close(n.handle)
		n.handle = -1
	}
}

// stat is all zero for a node that has been let go of.
func (n *node) stat() (stat unix.Stat_t) {
	_ = unix.Fstat(n.handle, &stat)
	return stat
}

// target returns where a symbolic link leads.
func (n *node) target() (string, error) {
	target := make([]byte, unix.PathMax)
	length, err := unix.Readlinkat(n.handle, "", target)
	return string(target[:max(0, length)]), err
}

func linkOf(handle int) string { return "thread-self/fd/" + strconv.Itoa(handle) }

// open is for a moment only: a program cannot run a file that is open for writing.
func (d *Disk) open(n *node, flags int) (*os.File, error) {
	fd, err := unix.Openat(int(d.procs), linkOf(n.handle), flags|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", n.path, err)
	}
	return os.NewFile(uintptr(fd), n.path), nil
}
