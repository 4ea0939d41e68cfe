//go:build linux

package intercept

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
)

// rights is all that decides whether a thread may make a file, and whose that is.
type rights struct {
	uid, gid     int
	groups       []int
	capabilities uint64
	umask        int
}

func rightsOf(status proc.Status) rights {
	r := rights{uid: status.InnerID("Uid"), gid: status.InnerID("Gid")} // the last of each is for files
	for group := range strings.FieldsSeq(status.Field("Groups")) {
		id, _ := strconv.Atoi(group) // the kernel writes numbers
		r.groups = append(r.groups, id)
	}
	r.capabilities, _ = strconv.ParseUint(status.Field("CapEff"), 16, 64)
	umask, _ := strconv.ParseUint(status.Field("Umask"), 8, 32)
	r.umask = int(umask)
	return r
}

// as calls do with the rights of a program's thread, on the interceptor's own.
func (in *Interceptor) as(thread int, do func() error) error {
	own := unix.Gettid()
	for _, view := range []string{"root", "ns/mnt", "ns/user"} {
		if in.procs.Link(thread, view) != in.procs.Link(own, view) {
			return errors.New("the thread sees other files than the interceptor, or is gone")
		}
	}
	ours := rightsOf(in.procs.Status(own))
	theirs := rightsOf(in.procs.Status(thread))
	err := theirs.takeOver(ours)
	if err == nil {
		err = do()
	}
	if err := errors.Join(setCapabilities(ours.capabilities), ours.takeOver(theirs)); err != nil {
		panic(fmt.Errorf("get the interceptor's own rights back: %w", err)) // it had them a moment ago
	}
	return err
}

// takeOver changes the calling thread alone, whose rights are now.
func (r rights) takeOver(now rights) error {
	unix.Umask(r.umask)
	var groupsErr error
	if !slices.Equal(r.groups, now.groups) { // a user namespace refuses even no change
		groupsErr = unix.Setgroups(r.groups)
	}
	return errors.Join(groupsErr, unix.Setfsgid(r.gid), unix.Setfsuid(r.uid), setCapabilities(r.capabilities))
}

func setCapabilities(effective uint64) error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	sets[0].Effective = uint32(effective) & sets[0].Permitted
	sets[1].Effective = uint32(effective>>32) & sets[1].Permitted
	return unix.Capset(&header, &sets[0])
}
