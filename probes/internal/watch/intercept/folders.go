//go:build linux

package intercept

import (
	"path"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/sandbox/seccomp"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
)

// operation is what a call does to its new path.
type operation int

const (
	makeDir operation = iota
	rename
	symlink
)

// absent stands for an argument that a call lacks.
const absent = -1

// layout is where a call has its arguments. A path with no descriptor starts at the
// working folder.
type layout struct {
	operation
	oldAt, old int
	newAt, new int
	option     int // the mode, or the flags
}

var folderCalls = map[string]layout{
	"mkdir":     {makeDir, absent, absent, absent, 0, 1},
	"mkdirat":   {makeDir, absent, absent, 0, 1, 2},
	"rename":    {rename, absent, 0, absent, 1, absent},
	"renameat":  {rename, 0, 1, 2, 3, absent},
	"renameat2": {rename, 0, 1, 2, 3, 4},
	"symlink":   {symlink, absent, 0, absent, 1, absent},
	"symlinkat": {symlink, absent, 0, 1, 2, absent},
}

func folderPicks() (picks []seccomp.Pick) {
	for name := range folderCalls {
		picks = append(picks, seccomp.Pick{Call: name})
	}
	return picks
}

// place is a path as a program gave it, with the folder that it starts at.
type place struct {
	folder int // a descriptor of ours, or -1, with which a relative path fails
	name   string
}

func (in *Interceptor) placeOf(thread int, args [6]uint64, at, name int) place {
	if name == absent {
		return place{folder: -1}
	}
	link := "cwd"
	if at != absent && int32(args[at]) != unix.AT_FDCWD {
		link = "fd/" + strconv.Itoa(int(int32(args[at])))
	}
	return place{folder: in.procs.OpenPath(thread, link), name: proc.PeekString(thread, args[name])}
}

func (p place) isFolder() bool {
	var stat unix.Stat_t
	return unix.Fstatat(p.folder, p.name, &stat, 0) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR
}

// makeFolder makes the call for the thread, and has what appeared watched. It reports
// false if the call is still to be made.
func (in *Interceptor) makeFolder(thread int, call layout, args [6]uint64) (made bool) {
	from := in.placeOf(thread, args, call.oldAt, call.old)
	defer unix.Close(from.folder)
	if call.operation == rename && !from.isFolder() {
		return false
	}
	to := in.placeOf(thread, args, call.newAt, call.new)
	defer unix.Close(to.folder)
	var option uint32
	if call.option != absent {
		option = uint32(args[call.option])
	}

	in.observer.Enter(thread, observe.Intent{Path: path.Clean(to.name)})
	defer in.observer.Leave(thread)
	err := in.as(thread, func() error {
		switch call.operation {
		case makeDir:
			return unix.Mkdirat(to.folder, to.name, option)
		case rename:
			return unix.Renameat2(from.folder, from.name, to.folder, to.name, uint(option))
		default:
			return unix.Symlinkat(from.name, to.folder, to.name)
		}
	})
	return err == nil
}
