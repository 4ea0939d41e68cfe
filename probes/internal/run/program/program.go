//go:build linux

// Package program launches the programs under test, and acts on them.
//
// A [Program] is what a plan asks for. Each launch of it is a [Life], which has a
// PID namespace, streams and a tracer of its own, and shares only the sandbox's files
// and network with the other lives and programs.
package program

import (
	"context"
	"errors"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/helper"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/sandbox/locate"
	"github.com/racewindow/racewindow/probes/internal/trace"
	"github.com/racewindow/racewindow/probes/internal/watch/intercept"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/evidence"
	"github.com/racewindow/racewindow/probes/wire/secrets"
)

// Setting is what the programs of one trial share. It does not change once a
// program has been launched, so any thread may read it.
type Setting struct {
	Plan     wire.Plan
	Sandbox  *isolate.Sandbox
	Observer *observe.Observer
	Helpers  *helper.Group // only for the sandbox's first thread
	Base     string        // where relative paths start
	CPUs     *unix.CPUSet  // the cores to run on; nil for all
	Secrets  secrets.Redactor
	Abort    context.CancelCauseFunc // ends the trial
	Files    trace.Files             // nil unless the plan has some

	// NewFolders is set if evidence may appear in folders that do not exist yet.
	NewFolders bool
}

// Program is one program of a plan, and its lives so far. It belongs to the
// sandbox's first thread.
type Program struct {
	spec    wire.Program
	setting *Setting
	file    string // what its command runs
	site    isolate.Site
	user    *isolate.User // nil for the workspace's
	lives   []*Life
	// relaunches counts the first lives that failed, and are not among those.
	relaunches int
}

// New checks that the program can be started.
func New(spec wire.Program, setting *Setting) (*Program, error) {
	p := &Program{spec: spec, setting: setting}
	var err error
	if spec.Member != nil {
		err = p.moveIn()
	}
	if err != nil {
		return nil, err
	}
	p.spec.Shell = setting.Sandbox.WithHome(p.spec.Shell)
	setting.Sandbox.Visit(p.site.RootFS, func() { p.file, err = locate.Program(commandKey(spec), spec.Command, p.spec.Shell) })
	var refusal *wire.Refusal
	if errors.As(err, &refusal) && spec.Member != nil {
		refusal.Key = spec.Member.Key
	}
	return p, err
}

// commandKey returns the scenario key that holds a program's command.
func commandKey(spec wire.Program) string {
	if spec.Name == "" {
		return "target.command"
	}
	return "programs." + spec.Name
}

// Name returns the name by which steps and watches refer to it.
func (p *Program) Name() string { return p.spec.Name }

// Lives returns its lives in order. The last is the current one.
func (p *Program) Lives() []*Life { return p.lives }

// Life returns its current life.
func (p *Program) Life() *Life { return p.lives[len(p.lives)-1] }

// Tracing returns the level at which its first life is to be traced.
func (p *Program) Tracing() probes.Tracing { return p.traceOptions(p.spec.Trace).Level }

// traceOptions picks the lightest tracing that serves.
func (p *Program) traceOptions(wanted wire.Trace) trace.Options {
	options := trace.Options{
		Folders:  wanted.Folders || p.setting.NewFolders,
		Profile:  wanted.Profile,
		NoCalls:  wanted.NoCalls,
		Lines:    wanted.Lines,
		Aim:      wanted.Aim,
		Activity: wanted.Activity,
		StopFile: p.stopFile(),
		Dir:      p.setting.Sandbox.Dir,
		Secrets:  p.setting.Secrets,
		Forks:    wanted.Forks,
	}
	if wanted.Changes {
		options.Files = p.setting.Files
	}
	sweeps := wanted.Aim != nil || wanted.Profile != ""
	for _, w := range p.setting.Plan.Watches {
		if w.Program != p.spec.Name && w.Program != "" {
			continue
		}
		traits := w.Evidence.Traits()
		options.Commands = options.Commands || traits.Commands
		if w.Name == probes.Ready && sweeps && p.spec.Member == nil { // a stack is swept from its stop on
			options.Ready = traits.Actions
			options.Listens = traits.Port == evidence.PortOpens
		}
		if w.Name == probes.Start && wanted.Forks {
			options.Markers = traits.Actions
		}
	}
	switch {
	case sweeps, wanted.Activity:
		options.Level = probes.TraceCalls
	case wanted.Forks, options.Commands, options.Files != nil:
		options.Level = probes.TraceForks
	case options.Folders && (wanted.NoInterceptor || p.site.RootFS != nil): // the interceptor has other files than it
		options.Level = probes.TraceFolders
	}
	return options
}

// interceptOptions leaves folders to the tracer, if there is one.
func (p *Program) interceptOptions(wanted wire.Trace, traced trace.Options) intercept.Options {
	if wanted.NoInterceptor {
		return intercept.Options{}
	}
	options := intercept.Options{Folders: traced.Folders && traced.Level == probes.Untraced}
	// A signal that is sent while a tracer holds a thread would make the held call fail.
	if p.sharesAddress() && traced.Level != probes.TraceCalls && !wanted.Untagged {
		options.Hops = p.Hops()
	}
	for _, w := range p.setting.Plan.Watches {
		// Nothing is set against the moment at which a port showed readiness.
		if w.Program == p.spec.Name && w.Evidence.Traits().Port != 0 && w.Name != probes.Ready {
			options.Ports = append(options.Ports, w.Evidence.Port())
		}
	}
	return options
}

// stopFile returns the file by which a step asks the program to stop, if one does.
func (p *Program) stopFile() string {
	for _, step := range p.setting.Plan.Steps {
		if step.Program == p.spec.Name && step.Ask != nil && step.Ask.File != "" {
			return step.Ask.File
		}
	}
	return ""
}
