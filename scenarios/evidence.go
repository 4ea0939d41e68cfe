package scenarios

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/racewindow/racewindow/probes"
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
}

// watches returns a watch for each kind that is set.
func (e Evidence) watches() []probes.Watch {
	local := func(port int) string { return "localhost:" + strconv.Itoa(port) }
	status := e.Status
	if status == 0 {
		status = http.StatusOK
	}
	var watches []probes.Watch
	add := func(set bool, w probes.Watch) {
		if set {
			watches = append(watches, w)
		}
	}
	add(e.File != "", probes.Watch{Kind: probes.File, Path: e.File})
	add(e.Changed != "", probes.Watch{Kind: probes.Changed, Path: e.Changed})
	add(e.Gone != "", probes.Watch{Kind: probes.Gone, Path: e.Gone})
	add(e.Line != "", probes.Watch{Kind: probes.Line, Regexp: e.Line, Path: e.In})
	add(e.Exec != "", probes.Watch{Kind: probes.Exec, Regexp: e.Exec})
	add(e.TCP != 0, probes.Watch{Kind: probes.TCP, Address: local(e.TCP)})
	add(e.Closed != 0, probes.Watch{Kind: probes.Closed, Address: local(e.Closed)})
	add(e.HTTP != "", probes.Watch{Kind: probes.HTTP, Address: e.HTTP, Status: status})
	return watches
}

// watch returns the one watch of valid evidence.
func (e Evidence) watch() probes.Watch {
	if watches := e.watches(); len(watches) > 0 {
		return watches[0]
	}
	return probes.Watch{}
}

func (e Evidence) String() string {
	w := e.watch()
	text := string(w.Kind) + " " + w.Regexp + w.Address
	if e.In != "" {
		text += " in "
	}
	return text + w.Path
}

func (e Evidence) capturesID() bool {
	w := e.watch()
	re, err := regexp.Compile(w.Regexp)
	return strings.Contains(w.Path, "{id}") || err == nil && re.SubexpIndex("id") > 0
}

func (e Evidence) validate() error {
	w := e.watch()
	_, globErr := probes.ParseGlob("/", w.Path)
	_, regexpErr := regexp.Compile(w.Regexp)
	switch {
	case len(e.watches()) != 1:
		return errors.New("evidence needs exactly one of file, changed, gone, line, exec, tcp, closed and http")
	case e.In != "" && e.Line == "":
		return errors.New("in goes only with line")
	case e.Status != 0 && (e.HTTP == "" || e.Status < 100 || e.Status > 599):
		return errors.New("status goes only with http, and is from 100 to 599")
	case max(e.TCP, e.Closed) > 65535 || min(e.TCP, e.Closed) < 0:
		return errors.New("a port is from 1 to 65535")
	case strings.HasPrefix(w.Path, "~") || strings.Contains(w.Path, "${"):
		return errors.New("~ and ${VAR} are not expanded in a path; write it as the target sees it")
	case e.HTTP != "":
		return validateURL(e.HTTP)
	}
	return errors.Join(globErr, regexpErr)
}

func validateURL(text string) error {
	if u, err := url.Parse(text); err != nil || u.Scheme != "http" || u.Hostname() == "" {
		return fmt.Errorf("%q is not a plain HTTP URL, such as http://localhost:8080/", text)
	}
	return nil
}

// named is evidence with the name of its events and the key that declares it.
type named struct {
	Evidence
	name probes.Name
	key  string
}

// evidence lists all that the scenario watches.
func (s *Scenario) evidence() []named {
	var all []named
	add := func(e *Evidence, name probes.Name, key string) {
		if e != nil {
			all = append(all, named{*e, name, key})
		}
	}
	add(s.Ready, probes.Ready, "ready")
	add(s.Sentinel, probes.Sentinel, "sentinel")
	add(s.Workers.Start, probes.Start, "workers.start")
	add(s.Workers.Done, probes.Done, "workers.done")
	for _, name := range slices.Sorted(maps.Keys(s.Events)) {
		add(new(s.Events[name]), name, "events."+string(name))
	}
	return all
}
