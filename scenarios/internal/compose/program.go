package compose

import (
	"path"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/racewindow/racewindow/scenarios/topology"
)

// programs turns the services that run into programs, in the order of their declarations.
func (r *reader) programs() ([]topology.Program, error) {
	r.noteObjectSecrets()
	if err := r.choose(); err != nil {
		return nil, err
	}
	var programs []topology.Program
	for _, s := range r.services {
		program, err := s.program()
		if err != nil {
			return nil, err
		}
		programs = append(programs, program)
	}
	slices.SortFunc(programs, func(a, b topology.Program) int { return r.inOrder(a.Name, b.Name) })
	r.notePortClashes(programs)
	r.noteIsolation()
	r.noteSections()
	return programs, nil
}

func (s service) program() (topology.Program, error) {
	p := topology.Program{
		Name:     s.Name,
		Place:    s.reader.sources.service(s.Name),
		Needs:    s.needs(),
		Finishes: s.finishes(),
	}
	if s.Provider != nil {
		return p, s.errorAt("provider",
			"%s is made by a provider, outside any trial; give it an image in its place, or a profile that leaves it out", s.Name)
	}
	// The process comes first: its variables may be secrets that a later message must hide.
	for _, set := range []func(*topology.Program) error{
		s.setProcess, s.setImage, s.setMounts, s.setNetwork, s.setProbes, s.setRestart, s.setHooks, s.setStop,
	} {
		if err := set(&p); err != nil {
			return p, err
		}
	}
	s.noteNamespace("pid", s.Pid)
	s.noteNamespace("ipc", s.Ipc)
	s.noteAttributes()
	return p, nil
}

func (s service) setProcess(p *topology.Program) (err error) {
	if s.WorkingDir != "" && !path.IsAbs(s.WorkingDir) {
		return s.errorAt("working_dir", "working_dir of %s is not an absolute path; begin it with /", s.Name)
	}
	p.Entrypoint = s.Entrypoint
	p.Command = s.Command
	p.Cwd = s.WorkingDir
	p.User = s.User
	p.Groups = s.GroupAdd
	p.TTY = s.Tty
	p.Init = s.Init != nil && *s.Init
	p.Env, err = s.env()
	return err
}

// noteNamespace gives a gap for any PID or IPC namespace but the program's own.
func (s service) noteNamespace(key, mode string) {
	switch {
	case mode == "" || mode == "private" || mode == "shareable":
	case mode == "host":
		s.gap(key, key+": host", "is not granted")
	case strings.HasPrefix(mode, types.ServicePrefix):
		s.gap(key, key, "is not shared: the other service is only started first")
	default:
		s.gap(key, key, "is not applied")
	}
}
