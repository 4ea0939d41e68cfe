//go:build linux

package isolate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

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
	if volume.Size > 0 && volume.Size < trialSpace {
		errs = append(errs, mount("tmpfs", folder, "tmpfs", 0, fmt.Sprintf("mode=777,size=%d", volume.Size)))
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

func makeOpenFolder(name string) error {
	return errors.Join(os.MkdirAll(name, 0o755), os.Chmod(name, fs.ModePerm))
}
