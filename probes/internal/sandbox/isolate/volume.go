//go:build linux

package isolate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

const volumesDir = trialDir + "/volumes"

// mountShared mounts a volume, or a part of the target's folder, in a rootfs that is being filled.
// Either lives in the trial's memory.
func (s *Sandbox) mountShared(m wire.VolumeMount, hasImage bool) error {
	source := path.Join(sharedDir, m.Host)
	if m.Volume != "" {
		source = path.Join(volumesDir, m.Volume)
		if err := s.makeVolume(m, source, hasImage); err != nil {
			return err
		}
		source = path.Join(source, m.SubPath)
	}
	if !paths.Exists(source) { // Docker and the kubelet make a folder
		if err := makeOpenFolder(source); err != nil {
			return err
		}
	}
	var denied unix.MountAttr
	if m.ReadOnly {
		denied.Attr_set |= unix.MOUNT_ATTR_RDONLY
	}
	if m.NoExec {
		denied.Attr_set |= unix.MOUNT_ATTR_NOEXEC
	}
	if err := bind(source, m.Path); err != nil || denied.Attr_set == 0 {
		return err
	}
	return unix.MountSetattr(unix.AT_FDCWD, m.Path, 0, &denied)
}

// makeVolume does nothing if an earlier mount has made it.
func (s *Sandbox) makeVolume(first wire.VolumeMount, folder string, hasImage bool) error {
	if paths.Exists(folder) {
		return nil
	}
	volume := s.Volumes[slices.IndexFunc(s.Volumes, func(v wire.Volume) bool { return v.Name == first.Volume })]
	// With no image, nothing has given the folder to the program's user.
	if volume.Seeded && hasImage && first.SubPath == "" {
		// Its folder in the rootfs is fresh and writable, so it can be the volume, with no copy.
		return errors.Join(os.MkdirAll(first.Path, 0o755), bind(first.Path, folder))
	}
	errs := []error{makeOpenFolder(folder)}
	if volume.Tmpfs != nil {
		options := *volume.Tmpfs
		var covered unix.Stat_t
		if !hasImage || s.userNamespace { // it does not run as the user that they are meant for
			options = wire.Tmpfs{Size: options.Size}
		} else if options.Mode == 0 && unix.Stat(first.Path, &covered) == nil {
			options.Mode = covered.Mode &^ unix.S_IFMT
		}
		errs = append(errs, mountTmpfs(folder, options))
	}
	for _, file := range volume.Files {
		name := path.Join(folder, file.Name)
		errs = append(errs, os.MkdirAll(path.Dir(name), 0o755), os.WriteFile(name, file.Data, 0o600), os.Chmod(name, file.Mode))
		if file.Group != 0 && !s.userNamespace { // there, all is the one user's
			errs = append(errs, os.Chown(name, -1, file.Group))
		}
	}
	return errors.Join(errs...)
}

func mountTmpfs(folder string, o wire.Tmpfs) error {
	options := fmt.Sprintf("mode=%o,size=%d", cmp.Or(o.Mode, 0o1777), min(cmp.Or(o.Size, trialSpace), trialSpace))
	if o.UID != 0 || o.GID != 0 {
		options += fmt.Sprintf(",uid=%d,gid=%d", o.UID, o.GID)
	}
	return errors.Join(os.MkdirAll(folder, 0o755), mount("tmpfs", folder, "tmpfs", 0, options))
}

// InMemory returns what lies in the mounts that count as its program's memory. Any thread may call it.
func (r *RootFS) InMemory() (used probes.Bytes) {
	if r == nil {
		return 0
	}
	for _, at := range r.RootFS.InMemory {
		how := &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT}
		if fd, err := unix.Openat2(r.root, at, how); err == nil {
			var stat unix.Statfs_t
			if unix.Fstatfs(fd, &stat) == nil {
				used += probes.Bytes(stat.Blocks-stat.Bfree) * probes.Bytes(stat.Bsize)
			}
			_ = unix.Close(fd)
		}
	}
	return used
}

func makeOpenFolder(name string) error {
	return errors.Join(os.MkdirAll(name, 0o755), os.Chmod(name, fs.ModePerm))
}
