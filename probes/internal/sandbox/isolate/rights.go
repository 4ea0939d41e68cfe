//go:build linux

package isolate

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/spawn"
	"github.com/racewindow/racewindow/probes/wire"
)

// This file takes from a process what a container does not have, and what its file denies it.

// dropPrivileges leaves the process no capability, or root those of its container. An exec
// gives root the bounding set back, so that is cut to the same.
func dropPrivileges(p *spawn.Program, u *User, denied wire.Restrictions) {
	var allowed uint64
	for _, capability := range wire.DefaultCapabilities {
		allowed |= 1 << capability
	}
	for _, capability := range denied.Dropped {
		allowed &^= 1 << capability
	}
	for capability := range uintptr(64) {
		switch {
		case allowed&(1<<capability) != 0:
		case capability <= unix.CAP_AUDIT_READ:
			p.Must("drop capabilities", unix.SYS_PRCTL, unix.PR_CAPBSET_DROP, capability)
		default: // newer than some kernels
			p.Try(unix.SYS_PRCTL, unix.PR_CAPBSET_DROP, capability)
		}
	}
	if u.switched {
		groups := append(slices.Clone(u.groups), uint32(u.gid))
		p.Must("set groups", unix.SYS_SETGROUPS, uintptr(len(groups)), spawn.Pin(p, &groups[0]))
		p.Must("set the group", unix.SYS_SETGID, uintptr(u.gid))
		p.Must("set the user", unix.SYS_SETUID, uintptr(u.uid))
	}
	header := &unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	kept := new([2]unix.CapUserData)
	if u.uid == 0 { // were it to gain them by its exec, its hooks could not open its /proc/1/fd/1
		kept[0].Permitted = uint32(allowed) & ownCapabilities()
	}
	p.Must("drop capabilities", unix.SYS_CAPSET, spawn.Pin(p, header), spawn.Pin(p, kept))
	if denied.NoNewPrivileges {
		p.Must("deny new privileges", unix.SYS_PRCTL, unix.PR_SET_NO_NEW_PRIVS, 1)
	}
}

// ownCapabilities returns those of the first 32 that the probe has.
var ownCapabilities = sync.OnceValue(func() uint32 {
	var own [2]unix.CapUserData
	_ = unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &own[0]) // else it has none
	return own[0].Permitted
})

// setLimits gives it the caller's resource limits, but for those that it has of its own.
func (s *Sandbox) setLimits(p *spawn.Program, own map[int]wire.Limit) {
	limits := s.limits
	if len(own) > 0 {
		all := map[int]wire.Limit{}
		maps.Copy(all, s.Limits)
		maps.Copy(all, own)
		limits = limitsFor(all)
	}
	for resource, limit := range limits {
		p.Must("set resource limits", unix.SYS_PRLIMIT64, 0, uintptr(resource), spawn.Pin(p, &limit))
	}
}

// Seal makes a rootfs read-only if it is to be, but for what is mounted in it and its image's volumes.
func (s *Sandbox) Seal(rootfs *RootFS) (err error) {
	if rootfs == nil || !rootfs.ReadOnly {
		return nil
	}
	readOnly := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}
	s.Visit(rootfs, func() {
		for _, volume := range rootfs.ImageVolumes {
			if !isMounted(volume) {
				err = errors.Join(err, os.MkdirAll(volume, 0o755), bind(volume, volume))
			}
		}
		err = errors.Join(err, unix.MountSetattr(unix.AT_FDCWD, "/", 0, readOnly))
	})
	if err != nil {
		return fmt.Errorf("make the files of %s read-only: %w", rootfs.Name, err)
	}
	return nil
}

// showMemoryLimit gives the root that is being filled the files from which Node, and many an entry
// script, learn how much they may use: those of cgroups in both versions.
func showMemoryLimit(store string, limit probes.Bytes) error {
	const cgroups = "/sys/fs/cgroup"
	if _, err := os.Stat(cgroups); limit == 0 || err != nil {
		return nil //nolint:nilerr // with no such folder, no program looks
	}
	folder := path.Join(store, "cgroup")
	errs := []error{os.MkdirAll(path.Join(folder, "memory"), 0o755)}
	for _, name := range []string{"memory.max", "memory.high", "memory/memory.limit_in_bytes", "memory/memory.soft_limit_in_bytes"} {
		errs = append(errs, os.WriteFile(path.Join(folder, name), []byte(strconv.FormatInt(int64(limit), 10)+"\n"), 0o444))
	}
	return errors.Join(append(errs, bindReadOnly(folder, cgroups))...)
}
