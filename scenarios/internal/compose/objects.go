package compose

import (
	"cmp"
	"io/fs"
	"path"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// object is a config or a secret, as one service mounts it.
type object struct {
	noun     string // config or secret
	folder   string // where a relative target lies
	use      types.FileReferenceConfig
	config   types.FileObjectConfig
	declared bool
}

func (s service) addObjects(p *topology.Program) error {
	var objects []object
	for _, use := range s.Configs {
		config, declared := s.reader.project.Configs[use.Source]
		objects = append(objects, object{
			noun: "config", folder: "/", declared: declared,
			use: types.FileReferenceConfig(use), config: types.FileObjectConfig(config),
		})
	}
	for _, use := range s.Secrets {
		secret, declared := s.reader.project.Secrets[use.Source]
		objects = append(objects, object{
			noun: "secret", folder: "/run/secrets", declared: declared,
			use: types.FileReferenceConfig(use), config: types.FileObjectConfig(secret),
		})
	}
	for _, o := range objects {
		if err := s.addObject(p, o); err != nil {
			return err
		}
	}
	return nil
}

func (s service) addObject(p *topology.Program, o object) error {
	r := s.reader
	section := o.noun + "s"
	name := o.use.Source
	key := section + "." + name
	if !o.declared {
		return s.errorAt(key, "%s uses the %s %q, which is not declared; add it under the top-level `%s`",
			s.Name, o.noun, r.show(name), section)
	}
	target := cmp.Or(o.use.Target, name)
	if !path.IsAbs(target) {
		target = path.Join(o.folder, target)
	}
	target, err := s.mountPath(section, target)
	if err != nil {
		return err
	}
	r.noteResource(o.noun, name)

	what := "the " + o.noun + " " + name
	mount := wire.VolumeMount{Path: target, ReadOnly: true}
	_, hasVariable := r.environment[o.config.Environment]
	file := o.config.File
	var withheld string
	if file != "" {
		withheld = whyWithheld(file)
	}
	switch {
	case bool(o.config.External) || o.config.Driver != "":
		s.gap(key, what, "is left out: it is kept outside this file")
		return nil
	case withheld != "":
		s.gap(key, what, "is left out: "+withheld)
		return nil
	case file != "" && !paths.Exists(file):
		return errorAt(r.sources.top(key+".file"), "the file %s of %s does not exist; create it, or correct the path",
			r.showPath(file), what)
	case file != "":
		mount.Host = file
		if o.use.Mode != nil {
			s.gap(key, section+".mode", "is not applied: a file keeps the mode that it has on the host")
		}
	case o.config.Environment != "" && o.config.Content == "" && !hasVariable:
		return errorAt(r.sources.top(key+".environment"),
			"%s needs the variable %s, which is not set; set it in the environment or in .env",
			what, r.show(o.config.Environment))
	default:
		if r.budget.spend(s.at(key), 1, len(o.config.Content)); r.budget.err != nil {
			return r.budget.err
		}
		mount.SubPath = "content"
		content := wire.VolumeFile{Name: mount.SubPath, Data: []byte(o.config.Content), Mode: o.mode()}
		mount.Volume = r.volumes.add(wire.Volume{Name: s.Name + "-" + o.noun + "-" + name, Files: []wire.VolumeFile{content}})
	}
	p.Mounts = withMount(p.Mounts, mount)
	return nil
}

func (o object) mode() fs.FileMode {
	const readable = 0o444
	if o.use.Mode == nil {
		return readable
	}
	mode := fs.FileMode(*o.use.Mode).Perm()
	// The owner is a gap, so a mode that is meant for it would shut the program out.
	if o.use.UID != "" || o.use.GID != "" {
		mode |= readable
	}
	return mode
}
