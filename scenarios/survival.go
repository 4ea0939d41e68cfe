package scenarios

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

// This file has the keys that ask what a stop has cost: a restart, the work that must
// survive, and the files that must stay whole.

// Restart launches the target again, on the files, ports and services that its stop has left.
// In a file, true is a Restart with nothing set.
type Restart struct {
	Until  *Evidence `json:"until,omitempty" jsonschema_description:"What shows that the second life has caught up. It is then stopped plainly."`
	Within *Duration `json:"within,omitempty" jsonschema_description:"From its launch to ready, to until, and to having made up for missing ids. Default: 10s."`
	Watch  *Duration `json:"watch,omitempty" jsonschema_description:"With no until, how long each second life runs once it is ready. Default: seconds in some trials, and 100ms in the rest."`

	off bool // it was written as false
}

func parseRestart(text string) (Restart, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return Restart{}, nil
	case "false", "no", "off":
		return Restart{off: true}, nil
	}
	return Restart{}, fmt.Errorf("%q is neither true nor false; or give until and within, as in {within: 10s}", text)
}

// Work names the jobs, requests or records that must survive the stop, by their ids.
type Work struct {
	Accepted *IDs `json:"accepted,omitempty" jsonschema_description:"What the target took on. Default: the requests with {id} that it served."`
	Kept     *IDs `json:"kept,omitempty" jsonschema_description:"What is there at the very end. Default: workers.done, over all lives."`
}

// IDs is a source of ids: a command, or [Evidence] that captures them. Exactly one kind is
// set. In a file, a bare string means File.
type IDs struct {
	Command string `json:"command,omitempty" jsonschema_description:"Run by sh; it prints one id a line."`
	File    string `json:"file,omitempty" jsonschema_description:"The paths that match this glob. {id} captures."`
	Changed string `json:"changed,omitempty" jsonschema_description:"Such a path is written to."`
	Gone    string `json:"gone,omitempty" jsonschema_description:"It is removed."`
	Line    string `json:"line,omitempty" jsonschema_description:"The lines that match this regexp. A group named id captures."`
	In      string `json:"in,omitempty" jsonschema_description:"The files that have those lines. Default: stdout and stderr. With command, the program to run it within."`
	Exec    string `json:"exec,omitempty" jsonschema_description:"The command lines that match this regexp."`
}

// Evidence returns nil if the ids are not in any.
func (s *IDs) Evidence() *Evidence {
	if s == nil {
		return nil
	}
	e := Evidence{File: s.File, Changed: s.Changed, Gone: s.Gone, Line: s.Line, In: s.In, Exec: s.Exec}
	if e == (Evidence{}) || s.Command != "" && e == (Evidence{In: s.In}) {
		return nil
	}
	return &e
}

// Intact is files that no stop may leave half written. In a file, a bare string means File.
type Intact struct {
	File string            `json:"file,omitempty" jsonschema_description:"A glob. Its files must be as at the launch, or as an undisturbed run leaves them."`
	As   probes.FileFormat `json:"as,omitempty" jsonschema:"enum=json,enum=yaml,enum=toml,enum=xml,enum=gzip,enum=sqlite" jsonschema_description:"Or else they must parse in this format."`
	// Replaced stands for every file that an undisturbed run replaces, in a target that finishes.
	Replaced bool `json:"replaced,omitempty" jsonschema_description:"Instead of a glob: every existing file that an undisturbed run replaces."`
}

func (i Intact) String() string {
	switch {
	case i.Replaced:
		return "what it replaces"
	case i.As != "":
		return i.File + " as " + string(i.As)
	default:
		return i.File
	}
}

// fillSurvival asks for what one means by naming a restart, or the work that is kept.
func (s *Scenario) fillSurvival() {
	if s.DiskFault() != "" && !s.Finishes() && s.Expect.Recovers == nil { // only the program can tell what its files are worth
		s.Restart = cmp.Or(s.Restart, &Restart{})
	}
	if s.Restart != nil {
		s.Restart = new(*s.Restart)
		s.Restart.Within = cmp.Or(s.Restart.Within, new(Duration(defaultRestartWait)))
		s.Expect.Recovers = cmp.Or(s.Expect.Recovers, new(true))
	}
	if s.Work == (Work{}) || !s.KnowsKept() || s.Expect.Lost != nil || s.Expect.Doubled != nil {
		return
	}
	if s.knowsAccepted() {
		s.Expect.Lost = new(0)
	}
	if !s.KeptOnlyOnce() || s.Expect.Lost == nil {
		s.Expect.Doubled = new(0)
	}
}

// Finishes reports whether the target is known to end by itself.
func (s *Scenario) Finishes() bool { return *cmp.Or(s.Target.Finishes, new(false)) }

// CarriesIDs reports whether a server is told the id of some request.
func (t Traffic) CarriesIDs() bool {
	return t.has(func(client *Traffic) bool {
		parts := slices.AppendSeq([]string{client.HTTP, client.GRPC, client.Body}, maps.Values(client.Headers))
		return client.mayRequest() && slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(part, wire.IDMark) })
	})
}

func (s *Scenario) knowsAccepted() bool { return s.Work.Accepted != nil || s.Load.CarriesIDs() }

// KnowsKept reports whether there is a source of the ids that were kept.
func (s *Scenario) KnowsKept() bool {
	return s.Work.Kept != nil || s.Workers.Done != nil && s.Workers.Done.Spec().CapturesID()
}

// KeptOnlyOnce reports whether each id has just one path at which it can be kept.
func (s *Scenario) KeptOnlyOnce() bool {
	kept := s.Work.Kept
	return kept != nil && kept.File != "" && !strings.ContainsAny(strings.Replace(kept.File, "{id}", "", 1), "*?[{")
}

// ChecksReplaced reports whether every file that an undisturbed run replaces is asked to stay intact.
func (e Expect) ChecksReplaced() bool {
	return slices.ContainsFunc(e.Intact, func(i Intact) bool { return i.Replaced })
}

// ChecksReplaced is [Expect.ChecksReplaced], with the default for a target that finishes. That is
// never filled in, so a stored scenario still tells whether it was asked for.
func (s *Scenario) ChecksReplaced() bool {
	return s.Expect.ChecksReplaced() || s.Expect.Intact == nil && s.Finishes() && !s.IsFormat1()
}

// ChecksDocuments reports whether the documents in the folder of a lone service must stay intact,
// which is the default.
func (s *Scenario) ChecksDocuments() bool {
	return s.Expect.Intact == nil && !s.Finishes() && !s.HasPrograms() && !s.IsFormat1() && !s.RunsOn()
}
