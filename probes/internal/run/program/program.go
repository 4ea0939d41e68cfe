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
	"net"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/helper"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/sandbox/locate"
	"github.com/racewindow/racewindow/probes/internal/trace"
	"github.com/racewindow/racewindow/probes/internal/trace/disk"
	"github.com/racewindow/racewindow/probes/internal/watch/intercept"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/evidence"
)

// Setting is what the programs of one trial share. It does not change once a
// program has been launched, so any thread may read it.
type Setting struct {
	Plan     wire.Plan
	Sandbox  *isolate.Sandbox
	Observer *observe.Observer
	Helpers  *helper.Group
	Base     string                  // where relative paths start
	CPUs     *unix.CPUSet            // the cores to run on; nil for all
	Abort    context.CancelCauseFunc // ends the trial
	Files    trace.Files             // nil unless the plan has some
	Disk     *disk.Disk              // likewise

	// NewFolders is set if evidence may appear in folders that do not exist yet.
	NewFolders bool
}

// Program is one program of a plan, and its lives so far. It belongs to the thread that takes the
// actions of its current life.
type Program struct {
	wire.Program
	setting  *Setting
	file     string // what its command runs
	site     isolate.Site
	user     *isolate.User // nil for the workspace's
	stopFile stopFile
	lives    []*Life
	hasLived bool // also in a life that failed, and was replaced
}

// New checks that the program can be started.
func New(spec wire.Program, setting *Setting) (_ *Program, err error) {
	p := &Program{Program: spec, setting: setting}
	if err := p.moveIn(); err != nil {
		return nil, err
	}
	p.Shell = setting.Sandbox.WithHome(p.Shell)
	setting.Sandbox.Visit(p.site.RootFS, func() {
		p.file, err = locate.Program(spec.Key(), spec.Command, p.Shell)
		if err == nil && spec.IsStep {
			err = p.becomeStep()
		}
		p.findStopFile()
	})
	var refusal *wire.Refusal
	if errors.As(err, &refusal) && !spec.IsLone() {
		refusal.Key = spec.Key()
	}
	return p, err
}

// FirstLife returns the first of its lives.
func (p *Program) FirstLife() *Life { return p.lives[0] }

// Life returns its current life.
func (p *Program) Life() *Life { return p.lives[len(p.lives)-1] }

// traceOptions picks the lightest tracing that serves.
func (p *Program) traceOptions(life int, wanted wire.Trace) trace.Options {
	options := trace.Options{
		Folders:  p.setting.Plan.Interception.Folders || p.setting.NewFolders,
		Profile:  wanted.Profile,
		NoCalls:  wanted.NoCalls,
		Lines:    wanted.Lines,
		Callers:  wanted.Callers,
		Aim:      wanted.Aim,
		Signal:   wanted.Signal,
		Activity: wanted.Activity,
		StopFile: p.stopFile.asked,
		Dir:      p.setting.Sandbox.Dir,
		Secrets:  p.setting.Sandbox.Redactor,
		Naming:   p.setting.Plan.Naming,
		Forks:    wanted.Forks,
	}
	if wanted.Changes {
		options.Files = p.setting.Files
	}
	if life == 0 {
		options.Disk = p.setting.Disk
	}
	sweeps := wanted.Aim != nil || wanted.Profile != ""
	// The calls that a case of format 1 counts were made with no agent.
	options.Agents, options.EveryLine, options.Listen = (sweeps || wanted.Agents) && options.Naming == nil, wanted.EveryLine, p.listen
	for _, w := range p.setting.Plan.Watches {
		if w.Program != p.Name && w.Program != "" {
			continue
		}
		traits := w.Evidence.Traits()
		options.Commands = options.Commands || traits.Commands
		if w.Name == probes.Ready && sweeps && p.IsLone() { // several are swept from their stop on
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
	case wanted.Forks, wanted.Agents, options.Commands, options.Files != nil, options.Disk != nil:
		options.Level = probes.TraceForks
	case p.setting.Plan.Interception.Children:
		options.Level, options.Optional = probes.TraceForks, true
	case options.Folders && (p.setting.Plan.Interception.ByPtrace || p.site.RootFS != nil): // the interceptor has other files than it
		options.Level = probes.TraceFolders
	}
	return options
}

// listen is for a thread of the sandbox.
func (p *Program) listen() (listener net.Listener, err error) {
	err = p.setting.Sandbox.InNetwork(p.site.Network, func() error {
		listener, err = net.Listen("tcp4", "127.0.0.1:0")
		return err
	})
	return listener, err
}

// interceptOptions leaves folders to the tracer, if there is one.
func (p *Program) interceptOptions(life int, traced trace.Options) intercept.Options {
	wanted := p.setting.Plan.Interception
	if wanted.ByPtrace {
		return intercept.Options{}
	}
	options := intercept.Options{Folders: traced.Folders && traced.Level == probes.Untraced}
	// A signal that is sent while a tracer pauses a thread would make the intercepted call fail.
	if (p.sharesAddress() || p.SharesFiles) && traced.Level != probes.TraceCalls && !wanted.Untagged && life == 0 && p.setting.Plan.Drain.Deploy == "" {
		options.Hops = p.Hops()
	}
	for _, w := range p.setting.Plan.Watches {
		// Nothing is set against the moment at which a port showed readiness.
		if w.Program == p.Name && w.Evidence.Traits().Port != 0 && w.Name != probes.Ready {
			options.Ports = append(options.Ports, w.Evidence.Port())
		}
	}
	return options
}

// Report adds what became of its lives to the result, once they have ended.
func (p *Program) Report(result *wire.Result) {
	if p.stopFile.isStale {
		result.Trial.Stale[probes.Stopped] = p.stopFile.inside
	}
	record := probes.Program{Name: p.Name}
	for _, life := range p.lives {
		if life.wasLaunched {
			record.Lives = append(record.Lives, life.report(result))
		}
	}
	result.Trial.Programs = append(result.Trial.Programs, record)
}
