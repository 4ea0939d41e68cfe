package scenarios

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

// Programs is several programs under test, in the order in which they are declared. A file has
// them by their names.
type Programs []Program

// Program is one of several. With [Scenario.From], it adds to the program of that name in the
// file, or is one more.
type Program struct {
	Command    Command           `json:"command,omitempty" jsonschema_description:"A string, split as a shell would, or a list. It takes the place of an image's ENTRYPOINT and CMD."`
	Dir        string            `json:"dir,omitempty" jsonschema_description:"Its folder. Default, with a command: that of this file, or of from."`
	Shared     []string          `json:"shared,omitempty" jsonschema_description:"Paths in its folder that both sides of a comparison take from the working tree."`
	Image      string            `json:"image,omitempty" jsonschema_description:"An image to run in. Default: the host's programs."`
	Dockerfile string            `json:"dockerfile,omitempty" jsonschema_description:"A Dockerfile to build the image from."`
	Build      string            `json:"build,omitempty" jsonschema_description:"Run by sh, once a side, in a copy of its folder."`
	Setup      string            `json:"setup,omitempty" jsonschema_description:"Run by sh before each trial, untimed."`
	Mounts     []string          `json:"mounts,omitempty" jsonschema_description:"HOST[:PATH], read-only."`
	Env        map[string]string `json:"env,omitempty" jsonschema_description:"Variables. ${VAR} reads the caller's environment."`
	Cwd        string            `json:"cwd,omitempty" jsonschema_description:"The working folder. Default: dir, or the image's."`
	User       string            `json:"user,omitempty" jsonschema_description:"USER[:GROUP], by name or id. Needs the docker runtime."`
	Network    bool              `json:"network,omitempty" jsonschema_description:"Refused: several programs have only each other."`
	TTY        bool              `json:"tty,omitempty" jsonschema_description:"Give it a terminal, so that it does not buffer its output."`
	Finishes   *bool             `json:"finishes,omitempty" jsonschema_description:"It runs to its end before those that need it start, and is not stopped."`

	Host    bool        `json:"host,omitempty" jsonschema_description:"Run it on this machine's programs, as you, in place of the image that from gives it."`
	Ready   *Evidence   `json:"ready,omitempty" jsonschema_description:"When it is up. Default: its health check or probes; else when it has stopped changing."`
	Needs   []string    `json:"needs,omitempty" jsonschema_description:"Programs that start before it. Compose and systemd stop them after it."`
	Sidecar bool        `json:"sidecar,omitempty" jsonschema_description:"It starts before the ordinary programs, and Kubernetes stops it after them."`
	Stop    ProgramStop `json:"stop,omitzero" jsonschema_description:"How its stop differs from the others'."`

	Name string `json:"-" document:"key"`
}

// ProgramStop is the part of a [Stop] that each program can have for itself.
type ProgramStop struct {
	Signal  probes.Signal `json:"signal,omitempty"`
	File    string        `json:"file,omitempty" jsonschema_description:"Make this file, among its own, instead of signalling."`
	Command string        `json:"command,omitempty" jsonschema_description:"Run this by sh in its files, instead of signalling."`
	To      probes.Scope  `json:"to,omitempty" jsonschema:"enum=process,enum=group,enum=all,enum=children"`
	Grace   *Duration     `json:"grace,omitempty"`
	Settle  *Duration     `json:"settle,omitempty"`
	PID1    *bool         `json:"pid1,omitempty"`
	PreStop string        `json:"pre_stop,omitempty" jsonschema_description:"Run by sh in its files, before its signal."`
}

// Names is a list of programs.
type Names []string

// Files says on whose files a command runs, if not on the target's.
type Files struct {
	Image string `json:"image,omitempty" jsonschema_description:"Run in this image."`
	Host  bool   `json:"host,omitempty" jsonschema_description:"Run on this machine's programs."`
	In    string `json:"in,omitempty" jsonschema_description:"Run within this program, which a reload or a rollout leaves up."`
}

// MarshalJSON writes them by their names, in their order.
func (all Programs) MarshalJSON() ([]byte, error) {
	text := []byte("{")
	for i, p := range all {
		entry, err := json.Marshal(map[string]Program{p.Name: p})
		if err != nil {
			return nil, err
		}
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, entry[1:len(entry)-1]...)
	}
	return append(text, '}'), nil
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (all *Programs) UnmarshalJSON(data []byte) error {
	tokens := json.NewDecoder(bytes.NewReader(data))
	if _, err := tokens.Token(); err != nil {
		return err
	}
	for *all = nil; tokens.More(); {
		name, err := tokens.Token()
		p := Program{Name: fmt.Sprint(name)}
		if err := errors.Join(err, tokens.Decode(&p)); err != nil {
			return err
		}
		*all = append(*all, p)
	}
	return nil
}

// named returns the zero Program if the scenario says nothing of one.
func (all Programs) named(name string) Program {
	if i := slices.IndexFunc(all, func(p Program) bool { return p.Name == name }); i >= 0 {
		return all[i]
	}
	return Program{}
}

func (p Program) key() string { return "programs." + p.Name }

func (p Program) hasImage() bool { return p.Image != "" || p.Dockerfile != "" }

// List returns nil for nil.
func (n *Names) List() []string {
	if n == nil {
		return nil
	}
	return *n
}

// HasPrograms reports whether the scenario has several programs, in place of a target.
func (s *Scenario) HasPrograms() bool { return len(s.Programs) > 0 || s.From != "" }

// focus returns the program that the scenario is about, if it is about one.
func (s *Scenario) focus() string {
	names := []string{s.Stop.Aim}
	for _, e := range []*Evidence{s.Sentinel, s.Workers.Start} {
		if e != nil {
			names = append(names, e.Of)
		}
	}
	return cmp.Or(names...)
}

// anchorPrograms makes the paths absolute, and has target.dir hold the folders of all programs.
func (s *Scenario) anchorPrograms(folder string) {
	absolute := func(path string) string {
		if path == "" {
			return ""
		}
		return paths.From(folder, path)
	}
	s.From = absolute(s.From)
	if r := s.Rollout; r != nil && r.To != "" && paths.Exists(absolute(r.To)) { // else it is an image, or a git ref
		r.To = absolute(r.To)
	}
	home := cmp.Or(absolute(s.Target.Dir), folder)
	var folders []string
	if s.From != "" {
		folders = append(folders, filepath.Dir(s.From))
		home = cmp.Or(absolute(s.Target.Dir), folders[0])
	}
	for i := range s.Programs {
		p := &s.Programs[i]
		p.Dir = absolute(p.Dir)
		p.Dockerfile = absolute(p.Dockerfile)
		anchorMounts(p.Mounts, absolute)
		if p.Dir == "" && len(p.Command) > 0 {
			folders = append(folders, home)
		} else if p.Dir != "" {
			folders = append(folders, p.Dir)
		}
	}
	if s.Target.Dir != "" || len(folders) == 0 {
		folders = []string{home}
	}
	s.Target.Dir = paths.Common(folders)
	for i, p := range s.Programs {
		if p.Dir == "" && len(p.Command) > 0 && home != s.Target.Dir {
			s.Programs[i].Dir = home
		}
	}
	anchorMounts(s.Target.Mounts, absolute)
}
