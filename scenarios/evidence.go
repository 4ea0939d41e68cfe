package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/evidence"
)

// Evidence is something to watch for. Exactly one kind is set; In goes with
// Line, and Status with HTTP. In a file, a bare string means File.
type Evidence struct {
	File    string `json:"file,omitempty" jsonschema_description:"A path that matches this glob appears. {id} captures."`
	Changed string `json:"changed,omitempty" jsonschema_description:"It is written to."`
	Gone    string `json:"gone,omitempty" jsonschema_description:"It is removed."`
	Line    string `json:"line,omitempty" jsonschema_description:"A line matches this regexp. A group named id captures."`
	In      string `json:"in,omitempty" jsonschema_description:"The files that the line is added to. Default: stdout and stderr."`
	Exec    string `json:"exec,omitempty" jsonschema_description:"A process runs a command line that matches this regexp."`
	TCP     int    `json:"tcp,omitempty" jsonschema_description:"This port accepts a connection."`
	Closed  int    `json:"closed,omitempty" jsonschema_description:"This port refuses a connection."`
	HTTP    string `json:"http,omitempty" jsonschema_description:"This URL answers with status."`
	Status  int    `json:"status,omitempty" jsonschema_description:"Default: 200."`
	Of      string `json:"of,omitempty" jsonschema_description:"The one of several programs whose output, files or port that is. Default: anyone's."`
}

// specs returns one for each kind that is set. It is all that this package knows of
// the kinds; the rest is theirs to say.
func (e Evidence) specs() (specs []evidence.Spec) {
	add := func(set bool, spec evidence.Spec) {
		if set {
			specs = append(specs, spec)
		}
	}
	local := func(port int) string { return "localhost:" + strconv.Itoa(port) }
	status := cmp.Or(e.Status, http.StatusOK)
	add(e.File != "", evidence.Spec{Kind: evidence.File, Path: e.File})
	add(e.Changed != "", evidence.Spec{Kind: evidence.Changed, Path: e.Changed})
	add(e.Gone != "", evidence.Spec{Kind: evidence.Gone, Path: e.Gone})
	add(e.Line != "", evidence.Spec{Kind: evidence.Line, Pattern: e.Line, Path: e.In})
	add(e.Exec != "", evidence.Spec{Kind: evidence.Exec, Pattern: e.Exec})
	add(e.TCP != 0, evidence.Spec{Kind: evidence.TCP, Address: local(e.TCP)})
	add(e.Closed != 0, evidence.Spec{Kind: evidence.Closed, Address: local(e.Closed)})
	add(e.HTTP != "", evidence.Spec{Kind: evidence.HTTP, Address: e.HTTP, Status: status})
	return specs
}

// Spec returns the one spec of valid evidence.
func (e Evidence) Spec() evidence.Spec {
	if specs := e.specs(); len(specs) > 0 {
		return specs[0]
	}
	return evidence.Spec{}
}

func (e Evidence) String() string { return e.Spec().String() }

func (e Evidence) validate() error {
	switch {
	case len(e.specs()) != 1:
		kinds := evidence.Names()
		last := len(kinds) - 1
		return fmt.Errorf("evidence needs exactly one of %s and %s",
			strings.Join(kinds[:last], ", "), kinds[last])
	case e.In != "" && e.Line == "":
		return errors.New("in goes only with line")
	case e.Status != 0 && e.HTTP == "":
		return evidence.ErrStatus
	}
	return e.Spec().Validate()
}

// Declared is evidence with the name of its events and the key that declares it.
type Declared struct {
	Evidence
	Name probes.Name
	Key  string
}

// Declared lists all that the scenario watches.
func (s *Scenario) Declared() (all []Declared) {
	add := func(e *Evidence, name probes.Name, key string) {
		if e != nil {
			all = append(all, Declared{*e, name, key})
		}
	}
	add(s.Ready, probes.Ready, "ready")
	add(s.Sentinel, probes.Sentinel, "sentinel")
	add(s.Workers.Start, probes.Start, "workers.start")
	add(s.Workers.Done, probes.Done, "workers.done")
	// Lines of output can die in a buffer, which the judge must find out.
	if e := s.Work.Accepted.Evidence(); e != nil && e.Spec().InOutput() {
		add(e, probes.Accepted, "work.accepted")
	}
	if e := s.Work.Kept.Evidence(); e != nil && e.Spec().InOutput() {
		add(e, probes.Kept, "work.kept")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Events)) {
		add(new(s.Events[name]), name, "events."+string(name))
	}
	return all
}
