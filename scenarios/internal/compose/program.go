package compose

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/racewindow/racewindow/scenarios/topology"
)

// programs turns the services that run into programs, in the order of their declarations.
func (r *reader) programs() ([]topology.Program, error) {
	if err := cmp.Or(r.noteObjectSecrets(), r.choose()); err != nil {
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
	for _, set := range []func(*topology.Program) error{
		s.setProcess, s.setImage, s.setMounts, s.setNetwork, s.setRestrictions,
		s.setProbes, s.setRestart, s.setHooks, s.setStop,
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
	if slices.Equal(p.Entrypoint, []string{""}) { // for Docker that is none, and also drops the image's command
		p.Entrypoint = []string{}
		if len(p.Command) == 0 {
			return s.errorAt("entrypoint", `entrypoint of %s is [""], which drops its image's ENTRYPOINT and CMD; `+
				"give it a command, or write [] to keep the CMD", s.Name)
		}
	}
	p.Cwd = s.WorkingDir
	p.User = s.User
	p.Groups = s.GroupAdd
	p.TTY = s.Tty
	p.Init = s.Init != nil && *s.Init
	if p.Env, err = s.env(); err != nil {
		return err
	}
	return cmp.Or(s.checkWords("entrypoint", p.Entrypoint), s.checkWords("command", p.Command), s.checkWords("environment", p.Env))
}

// checkWords refuses what compose-go lets pass, and would only fail at the launch.
func (s service) checkWords(key string, words []string) error {
	written, _ := s.reader.declared("services", s.Name).(map[string]any)
	_, isOneText := written[key].(string)
	switch {
	case strings.ContainsRune(strings.Join(words, ""), 0):
		return s.errorAt(key, "%s of %s holds a NUL byte, which no program can be given; remove it", key, s.Name)
	case isOneText && len(words) > 0 && strings.ContainsRune(words[0], '\u00a0'):
		return s.errorAt(key, "%s of %s has a no-break space, which does not part words; use a plain one, or a list", key, s.Name)
	}
	return nil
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
