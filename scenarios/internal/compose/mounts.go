package compose

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/go-units"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// setMounts gathers a service's mounts. Of two at one path, the later stays.
func (s service) setMounts(p *topology.Program) error {
	for _, add := range []func(*topology.Program) error{s.addVolumesFrom, s.addVolumes, s.addTmpfs, s.addObjects} {
		if err := add(p); err != nil {
			return err
		}
	}
	// As in Docker, a mount comes after those that it lies in.
	slices.SortStableFunc(p.Mounts, func(a, b wire.VolumeMount) int {
		return cmp.Compare(strings.Count(a.Path, "/"), strings.Count(b.Path, "/"))
	})
	return nil
}

func withMount(mounts []wire.VolumeMount, mount wire.VolumeMount) []wire.VolumeMount {
	return append(slices.DeleteFunc(mounts, func(m wire.VolumeMount) bool { return m.Path == mount.Path }), mount)
}

// mountPath checks where an attribute mounts something.
func (s service) mountPath(key, target string) (string, error) {
	if !path.IsAbs(target) || path.Clean(target) == "/" {
		return "", s.errorAt(key+"."+target, "%s of %s mounts at %q; give an absolute path below /",
			key, s.Name, s.reader.show(target))
	}
	return path.Clean(target), nil
}

// nameFor suggests the name of a volume that is the service's own.
func (s service) nameFor(target string) string { return s.Name + target }

func (s service) addVolumesFrom(p *topology.Program) error {
	const key = "volumes_from"
	for _, from := range s.VolumesFrom {
		name, mode, _ := strings.Cut(from, ":")
		lent := s.reader.volumes.lent[name]
		switch {
		case strings.HasPrefix(from, types.ContainerPrefix):
			s.gap(key, "a container in volumes_from", "is left out: it is no part of the trial")
			continue
		case !s.reader.runs(name):
			return s.errorAt(key, "%s takes the volumes of %s, which does not run; have it run, or name the volumes themselves",
				s.Name, s.reader.show(name))
		case len(lent) == 0:
			s.gap(key, key, "brings nothing: a VOLUME that only an image declares is not shared")
		}
		for _, mount := range lent {
			mount.ReadOnly = mount.ReadOnly || mode == "ro"
			p.Mounts = withMount(p.Mounts, mount)
		}
	}
	s.reader.volumes.lent[s.Name] = slices.Clone(p.Mounts)
	return nil
}

func (s service) addVolumes(p *topology.Program) error {
	volumes := &s.reader.volumes
	for _, declared := range s.Volumes {
		mount, err := s.volumeMount(declared)
		if err != nil {
			return err
		}
		if mount.Host == "" && mount.Volume == "" { // left out, with a gap
			continue
		}
		p.Mounts = withMount(p.Mounts, mount)
		if declared.Type != types.VolumeTypeTmpfs {
			volumes.lent[s.Name] = withMount(volumes.lent[s.Name], mount)
		}
	}
	return nil
}

func (s service) volumeMount(declared types.ServiceVolumeConfig) (mount wire.VolumeMount, err error) {
	if !slices.Contains([]string{types.VolumeTypeVolume, types.VolumeTypeBind, types.VolumeTypeTmpfs}, declared.Type) {
		s.gap("volumes."+declared.Target, "a mount", "that has the type "+declared.Type+" is left out")
		return mount, nil
	}
	mount.Temporary = declared.Type == types.VolumeTypeTmpfs
	mount.NoExec = mount.Temporary
	if mount.Path, err = s.mountPath("volumes", declared.Target); err != nil {
		return mount, err
	}
	mount.ReadOnly = declared.ReadOnly
	switch declared.Type {
	case types.VolumeTypeVolume:
		err = s.setVolume(&mount, declared)
	case types.VolumeTypeBind:
		err = s.setBind(&mount, declared)
	default:
		options := valueOf(declared.Tmpfs)
		tmpfs := &wire.Tmpfs{Size: probes.Bytes(options.Size), Mode: options.Mode}
		mount.Volume = s.reader.volumes.add(wire.Volume{Name: s.nameFor(mount.Path), Tmpfs: tmpfs})
	}
	return mount, err
}

func (s service) setVolume(mount *wire.VolumeMount, declared types.ServiceVolumeConfig) error {
	r := s.reader
	key := "volumes." + declared.Target
	options := valueOf(declared.Volume)
	if options.Subpath != "" {
		if !filepath.IsLocal(options.Subpath) {
			return s.errorAt(key, "a subpath of %s leads out of its volume; give a path within it", s.Name)
		}
		mount.SubPath = path.Clean(options.Subpath)
	}
	name := declared.Source
	if name == "" {
		mount.Volume = r.volumes.add(wire.Volume{Name: s.nameFor(mount.Path), Seeded: !options.NoCopy})
		return nil
	}

	config, found := r.project.Volumes[name]
	if !found {
		return s.errorAt(key, "%s mounts the volume %q, which is not declared; "+
			"add it under the top-level `volumes`, or begin it with ./ if it is a folder", s.Name, r.show(name))
	}
	// Two keys are one volume if they give Docker one name.
	volume := r.volumes.share("volume "+cmp.Or(config.Name, name), wire.Volume{Name: name, Seeded: !options.NoCopy})
	mount.Volume = volume.Name
	if volume.Seeded == options.NoCopy {
		s.gap(key, "the mount", "differs in nocopy from the first of the volume "+name+", which decides how it begins")
	}
	if config.External {
		r.gaps.add(r.sources.top("volumes."+name+".external"), "external", "the volume "+name,
			"is not applied: a trial starts with none of its data")
	}
	if config.Driver != "" && config.Driver != "local" {
		r.gaps.add(r.sources.top("volumes."+name+".driver"), "driver", "the volume "+name, "is not applied")
	}
	r.noteResource("volume", name)
	return nil
}

func (s service) setBind(mount *wire.VolumeMount, declared types.ServiceVolumeConfig) error {
	r := s.reader
	key := "volumes." + declared.Target
	host := filepath.Clean(declared.Source)
	what := "the bind mount " + r.showPath(host)
	switch reason := whyWithheld(host); {
	case reason != "":
		s.gap(key, what, "is left out: "+reason)
	case paths.Exists(host):
		mount.Host = host
	case declared.Bind != nil && !bool(declared.Bind.CreateHostPath):
		return s.errorAt(key, "%s of %s does not exist; create it, or correct the path", what, s.Name)
	default: // Docker would make the folder on the host
		mount.Volume = r.volumes.share("bind "+host, wire.Volume{Name: s.nameFor(mount.Path)}).Name
		s.gap(key, what, "does not exist, and is an empty folder in each trial")
	}
	return nil
}

func (s service) addTmpfs(p *topology.Program) error {
	for _, declared := range s.Tmpfs {
		target, options, _ := strings.Cut(declared, ":")
		at, err := s.mountPath("tmpfs", target)
		if err != nil {
			return err
		}
		mount := wire.VolumeMount{Path: at, Temporary: true, NoExec: true} // as Docker's begins
		volume := wire.Volume{Name: s.nameFor(at), Tmpfs: &wire.Tmpfs{}}
		for option := range strings.SplitSeq(options, ",") {
			name, value, _ := strings.Cut(option, "=")
			mode, notOctal := strconv.ParseUint(value, 8, 12)
			id, notID := strconv.ParseUint(value, 10, 31)
			switch size, err := units.RAMInBytes(value); {
			case slices.Contains([]string{"", "rw", "nosuid", "nodev"}, option):
			case name == "mode" && notOctal == nil:
				volume.Tmpfs.Mode = uint32(mode)
			case name == "uid" && notID == nil:
				volume.Tmpfs.UID = int(id)
			case name == "gid" && notID == nil:
				volume.Tmpfs.GID = int(id)
			case option == "ro":
				mount.ReadOnly = true
			case option == "exec", option == "noexec":
				mount.NoExec = option == "noexec"
			case name == "size" && err == nil:
				volume.Tmpfs.Size = probes.Bytes(size)
			default:
				s.gap("tmpfs."+target, "the tmpfs option "+s.reader.show(name), "is not applied")
			}
		}
		mount.Volume = s.reader.volumes.add(volume)
		p.Mounts = withMount(p.Mounts, mount)
	}
	return nil
}
