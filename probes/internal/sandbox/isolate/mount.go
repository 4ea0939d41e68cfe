//go:build linux

package isolate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const plainData = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC

func mount(source, target, fstype string, flags uintptr, data string) error {
	if err := unix.Mount(source, target, fstype, flags, data); err != nil {
		return fmt.Errorf("mount %s on %s: %w", source, target, err)
	}
	return nil
}

// bind mounts source and all below it on target, which it makes if need be.
func bind(source, target string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if info.IsDir() {
		err = os.MkdirAll(target, 0o755)
	} else if _, err = os.Stat(target); errors.Is(err, fs.ErrNotExist) {
		err = errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, nil, 0o644))
	}
	if err != nil {
		return err
	}
	return mount(source, target, "", unix.MS_BIND|unix.MS_REC, "")
}

// bindReadOnly uses mount_setattr because a read-only remount is not
// recursive: it would leave the mounts below the source writable.
func bindReadOnly(source, target string) error {
	if err := bind(source, target); err != nil {
		return err
	}
	attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV}
	if err := unix.MountSetattr(unix.AT_FDCWD, target, unix.AT_RECURSIVE, &attr); err != nil {
		return fmt.Errorf("make it read-only (needs Linux 5.12): %w", err)
	}
	return nil
}

// overlay mounts a fresh writable layer, kept in the new folder upper, over the lower ones.
// The first of those lies on top.
func (w *Workspace) overlay(target, upper string, lower ...string) error {
	var stat unix.Stat_t
	if err := unix.Stat(lower[0], &stat); err != nil {
		return fmt.Errorf("inspect %s: %w", lower[0], err)
	}
	// The top of an overlay takes its owner and mode from the upper layer.
	work := upper + "-work"
	if err := errors.Join(os.Mkdir(upper, 0o700), os.Mkdir(work, 0o700), os.MkdirAll(target, 0o755),
		os.Chown(upper, int(stat.Uid), int(stat.Gid)), unix.Chmod(upper, stat.Mode&0o7777)); err != nil {
		return err
	}
	// Without userxattr, removing a folder fails in a user namespace. Without
	// redirect_dir, which it excludes, renaming one does.
	option := "redirect_dir=on"
	if w.userNamespace {
		option = "userxattr"
	}
	layers := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s", strings.Join(lower, ":"), upper, work)
	return mount("overlay", target, "overlay", 0, layers+","+option)
}
