package scenarios

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/environ"
	"github.com/racewindow/racewindow/probes/wire/glob"
	"github.com/racewindow/racewindow/probes/wire/secrets"
	"github.com/racewindow/racewindow/scenarios/internal/document"
)

const (
	maxTrials   = 1_000_000
	maxParallel = 256 // requests, or busy neighbours
)

// builtIn are the events that need no evidence.
var builtIn = []probes.Name{
	probes.Ready, probes.PreStop, probes.Stopped, probes.Again, probes.Exited,
}

// reserved are the other names that a scenario's own events cannot have.
var reserved = []probes.Name{probes.Sentinel, probes.Start, probes.Done, probes.Killed}

// checker keeps the first fault found.
type checker struct {
	*Scenario
	err error
	// unfilled is the sections that still have a secret's reference, and so cannot be judged yet.
	unfilled []string
}

func (c *checker) refuse(bad bool, key, message string) {
	section, _, _ := strings.Cut(strings.ToUpper(key), ".")
	if bad && c.err == nil && !slices.Contains(c.unfilled, section) {
		c.err = c.ErrorAt(key, message)
	}
}

func (c *checker) check(key string, err error) {
	if err != nil {
		c.refuse(true, key, err.Error())
	}
}

// path lets pass what a stored scenario has, for that must open.
func (c *checker) path(key, path string) {
	if c.Format == 0 {
		c.check(key, glob.CheckNoShell(path))
	}
}

func oneOf[T ~string](what string, value T, choices ...T) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	var names []string
	for _, choice := range choices {
		names = append(names, string(choice))
	}
	return document.Unknown(what, string(value), names)
}

// Validate reports the first thing in the scenario that cannot be run or judged.
// It does not look at the file system.
func (s *Scenario) Validate() error {
	c := &checker{Scenario: s}
	c.heading()
	c.secrets()
	c.loneOrSeveral()
	c.target()
	c.neighbours()
	c.traffic()
	c.stop()
	c.deploy()
	c.watched()
	c.workers()
	c.survival()
	c.rules()
	return c.err
}

func (c *checker) heading() {
	c.refuse(c.Version > 1, "version", fmt.Sprintf(
		"version %d is newer than this racewindow, which reads version 1; upgrade it", c.Version))
	c.refuse(c.Format > probes.Format, "format",
		fmt.Sprintf("format %d is newer than this racewindow; upgrade it", c.Format))
	writtenAsZero := c.Trials == 0 && c.source != nil && c.source.Has("trials")
	c.refuse(c.Trials < 0 || c.Trials > maxTrials || writtenAsZero, "trials",
		fmt.Sprintf("must be from 1 to %d", maxTrials))
}

func (c *checker) secrets() {
	for i, name := range c.Secrets {
		c.refuse(name == "" || secrets.VariableName(name) != name, fmt.Sprintf("secrets.%d", i),
			"must be the name of a variable of yours, such as API_TOKEN, and not its value")
	}
	secrets.Fill(*c.Scenario, func(section, name string) (string, bool) {
		if slices.Contains(c.Secrets, name) {
			c.unfilled = append(c.unfilled, section)
		}
		return "", false
	})
}

func (c *checker) target() {
	t := c.Target
	if c.HasPrograms() {
		t.Dir = cmp.Or(t.Dir, ".") // several programs always have one
		c.several()
	} else {
		c.refuse(len(t.Command) == 0 && t.Image == "" && t.Dockerfile == "", "target",
			"needs a command, an image or a dockerfile")
	}
	c.files("target", t)
}

// files checks the keys that the target has, and each of several programs.
func (c *checker) files(key string, t Target) {
	hasCommand := len(t.Command) > 0
	c.refuse(hasCommand && t.Command[0] == "", key+".command", "the program's name is empty")
	c.refuse(t.Image != "" && t.Dockerfile != "", key+".dockerfile",
		"give an image or a dockerfile, not both")
	c.refuse(t.Build != "" && t.Dir == "" && !hasCommand, key+".build",
		"needs "+key+".dir to build in")
	for i, shared := range t.Shared {
		c.refuse(!filepath.IsLocal(shared), fmt.Sprintf("%s.shared.%d", key, i),
			"must be a path inside "+key+".dir")
	}
	for i, mount := range t.Mounts {
		host, inside, renamed := strings.Cut(mount, ":")
		badInside := renamed && (!path.IsAbs(inside) || strings.Contains(inside, ":"))
		c.refuse(host == "" || badInside, fmt.Sprintf("%s.mounts.%d", key, i),
			"write HOST or HOST:/absolute/path; a mount is always read-only")
	}
	c.variables(key+".env", t.Env)
}

func (c *checker) variables(key string, env map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		c.refuse(name == "" || strings.Contains(name, "="), key+"."+name, "is not a variable's name")
		c.check(key+"."+name, environ.CheckReferences(env[name]))
	}
}

// neighbours checks what runs beside the target.
func (c *checker) neighbours() {
	for i, service := range c.Services {
		key := wire.ServiceKey(i)
		c.variables(key+".env", service.Env)
		c.refuse(len(service.Command) == 0, key, "needs a command")
		c.elsewhere(key, service.Files())
		if ready := service.Ready; ready != nil {
			c.check(key+".ready", ready.validate())
			c.path(key+".ready", ready.Spec().Path)
			c.refuse(!ready.Spec().Traits().ShowsService || ready.Spec().InLog(), key+".ready",
				"a service is ready by tcp, http, file, or a line of its output")
		}
	}
	c.elsewhere("expect.check_on", c.Expect.CheckOn)
	c.refuse(c.Expect.CheckOn != Files{} && c.Expect.Check == "", "expect.check_on", "needs check")
	c.refuse(c.Chaos.CPU > maxParallel, "chaos.cpu", fmt.Sprintf("may be at most %d", maxParallel))
}

func (c *checker) stop() {
	s := c.Stop
	for i, stopper := range s.As {
		c.check("stop.as", stopper.validate())
		c.refuse(slices.Index(s.As, stopper) < i, "stop.as", fmt.Sprintf("%s is listed twice", stopper))
	}
	c.check("stop.to", oneOf("scope", s.To, probes.ToProcess, probes.ToGroup, probes.ToAll, probes.ToChildren))
	c.refuse(s.Signal != "" && s.Signal.Number() == 0, "stop.signal", "is not a signal")
	c.refuse(s.AgainSignal != "" && s.AgainSignal.Number() == 0, "stop.again_signal", "is not a signal")

	c.path("stop.file", s.File)
	byFile := s.File != ""
	sendsNoSignal := (byFile || s.Command != "") && c.focus() == "" // else the other programs get theirs
	c.oneWayToStop("stop", s.Signal, s.File, s.Command)
	c.refuse(sendsNoSignal && s.AgainSignal != "", "stop.again_signal",
		"follows a first signal, and this scenario sends none")
	c.refuse(sendsNoSignal && s.Again != nil && c.Reload == nil, "stop.again",
		"repeats a signal, and this scenario sends none")
	const ofDisk = "cannot go with a power cut or a full disk; leave one of them out"
	c.refuse(c.hasDiskFault() && (s.Again != nil || s.AgainSignal != ""), "stop.again", "a second signal "+ofDisk)
	c.refuse(c.hasDiskFault() && c.RunsOn(), "stop.as", "a reload or a rollout "+ofDisk)
	c.refuse(s.Lag != nil && !c.Load.has((*Traffic).calls), "stop.lag", "needs load.http, load.grpc, load.sse or load.websocket")
	c.refuse(s.Lag != nil && c.Expect.KeepsServing != nil, "expect.keeps_serving",
		"with stop.lag, all that comes within the lag must be served; leave one of them out")
	c.refuse(s.Grace != nil && *s.Grace == 0, "stop.grace", "must be longer than 0s")
	c.refuse(byFile && c.Sentinel != nil && path.Clean(c.Sentinel.File) == path.Clean(s.File),
		"sentinel",
		"is the stop file, which racewindow itself makes; a sentinel is what the target makes")
}

func (c *checker) oneWayToStop(key string, signal probes.Signal, file, command string) {
	c.refuse(file != "" && command != "" || file+command != "" && signal != "", key, "give one of signal, file and command")
}

func (c *checker) watched() {
	for _, e := range c.Declared() {
		c.check(e.Key, e.validate())
		c.path(e.Key, e.Spec().Path)
		if e.Name != probes.Start && e.Name != probes.Done {
			continue
		}
		spec := e.Spec()
		c.refuse(spec.Traits().Polled, e.Key,
			"a port or URL cannot count workers; use file, line or exec")
		c.refuse(spec.Traits().Merges && !spec.CapturesID(), e.Key,
			"writes to one file cannot be counted, as the kernel merges them; "+
				"use line with in, or a file for each {id}")
	}
	for name := range c.Events {
		taken := slices.Contains(builtIn, name) || slices.Contains(reserved, name)
		c.refuse(name == "" || taken, "events."+string(name), "that name is taken; choose another")
	}
}

func (c *checker) workers() {
	w := c.Workers
	c.check("workers.dated_by", oneOf("dating", w.DatedBy, ByMarker, ByFork))
	doneIsKept := c.Work.Kept == nil && (c.Work.Accepted != nil || c.Expect.Lost != nil || c.Expect.Doubled != nil)
	c.refuse(w.Start == nil && (w.Done != nil && !doneIsKept || w.DatedBy != ""), "workers", "needs start")
	if w.Start != nil && w.Done != nil {
		c.refuse(w.Start.Spec().CapturesID() != w.Done.Spec().CapturesID(), "workers.done",
			"start and done must both capture an id, or neither")
	}
}

func (c *checker) rules() {
	c.needsOfRules()
	if !c.HasPrograms() { // else that is done once the programs are known
		c.eventNames(nil)
	}
	for i, pattern := range c.Expect.Leftovers {
		key := fmt.Sprintf("expect.leftovers.%d", i)
		c.check(key, Evidence{File: pattern}.validate())
		c.path(key, pattern)
	}
}

// eventNames checks the rules that name events.
func (c *checker) eventNames(ofPrograms []probes.Name) {
	known := slices.Concat(builtIn, ofPrograms, c.ClientEvents(), c.deployEvents())
	for _, e := range c.Declared() {
		known = append(known, e.Name)
	}
	for name, needs := range map[probes.Name]string{
		probes.GoAway:       "a client of gRPC, or one with connections: http2",
		probes.FirstRefused: "a client of http, grpc, sse or websocket",
	} {
		c.refuse(c.Expect.Names(name) && !slices.Contains(known, name), "expect", fmt.Sprintf("the event %s needs %s", name, needs))
	}
	for i, chain := range c.Expect.Order {
		key := fmt.Sprintf("expect.order.%d", i)
		c.refuse(len(chain) < 2 || slices.Contains(chain, ""), key, "a chain needs two events or more")
		for j, name := range chain {
			c.check(fmt.Sprintf("%s.%d", key, j), oneOf("event", name, known...))
		}
	}
	for i, interval := range c.Expect.Within {
		key := fmt.Sprintf("expect.within.%d", i)
		whole := interval.From != "" && interval.To != "" && interval.Max != nil
		c.refuse(!whole, key, "needs from, to and max")
		c.check(key+".from", oneOf("event", interval.From, known...))
		c.check(key+".to", oneOf("event", interval.To, known...))
	}
	for name := range c.Events {
		c.refuse(slices.Contains(ofPrograms, name), "events."+string(name), "that name is taken; choose another")
	}
}
