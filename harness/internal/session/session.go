package session

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"strings"

	"github.com/racewindow/racewindow/harness/internal/engine"
	"github.com/racewindow/racewindow/harness/internal/files"
	"github.com/racewindow/racewindow/harness/internal/layout"
	"github.com/racewindow/racewindow/harness/internal/local"
	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/environ"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// link is the way to a running probe; it is all that differs between runtimes.
type link interface {
	io.ReadWriteCloser
	Stderr() string
}

// Session is one side, ready for trials. Once it is, it is safe for concurrent use until it
// is stopped.
type Session struct {
	store.Side
	// Resolved is the source, in a form that means the same later and from any folder.
	Resolved string
	Scenario *scenarios.Scenario // with its defaults
	Template plan.Template       // for this side's files and image
	Sampling plan.Sampling
	Model    judge.Model
	// Undisturbed is the trials in which it was left alone, before any other.
	Undisturbed []*probes.Trial
	// HostUnseen is set if the engine does not see this machine's files, so that they are copied in.
	HostUnseen bool

	group      *Group
	dir        string
	home       string // the folder of the working tree that the side stands in for
	tree       files.Tree
	skipped    int
	imageName  string
	dockerfile string
	image      *engine.Image
	schemas    map[string][]byte  // of its gRPC clients
	topology   *topology.Topology // with no programs for a lone target
	layout     layout.Layout
	images     map[string]*engine.Image // the others, by their roots
	lent       []wire.Mount             // what its programs have of this machine, beside its files
	export     string                   // the top of its repository, if all of that was taken from git
	link       link
	probe      *wire.Conn
	launches   launches
	results    results
}

// compile fills in what the scenario leaves to this side's image and files.
func (s *Session) compile() error {
	image := cmp.Or(s.image, &engine.Image{})
	s.ImageID = image.ID
	s.StopSignal = image.StopSignal
	defaults := scenarios.Defaults{Sweep: s.group.Sweep, ImageSignal: image.StopSignal, RunTime: s.RunTime}
	s.Scenario = s.group.Scenario.WithDefaults(defaults)

	scenario := compile.With(s.Scenario, s.topology)
	s.Sampling = scenario.Sampling
	s.Model = scenario.Model
	machine := plan.Machine{
		Shell:       wire.Shell{Cwd: s.dir, Env: s.environment()},
		Programs:    s.layout.Programs,
		Secrets:     s.secrets(),
		Clients:     s.group.inputs.Clients,
		ServiceEnvs: s.group.inputs.ServiceEnvs,
	}
	if s.Model.Outline.IsLone() {
		target := layout.Lone(s.Scenario.Target, machine.Shell, image.Command, image.Workdir)
		if len(target.Command) == 0 {
			return s.Scenario.ErrorAt("target", "needs a command, as its image has no ENTRYPOINT or CMD")
		}
		machine.Programs, machine.Shell = []wire.Program{target}, target.Shell
	}
	s.Template = scenario.Template.On(machine).WithSchemas(s.schemas).Finishing(s.RunTime)
	return nil
}

// environment is all that the target is told: PATH, the image's variables and target.env.
func (s *Session) environment() []string {
	if s.image != nil {
		return environ.Merge([]string{"PATH=" + defaultPath}, s.image.Env, s.group.inputs.Env)
	}
	return s.hostEnvironment()
}

// secrets returns those of the scenario, and of the side's stack.
func (s *Session) secrets() map[string]string {
	all := maps.Clone(s.group.inputs.Secrets)
	maps.Copy(all, s.topology.Secrets)
	return all
}

func (s *Session) hostEnvironment() []string {
	return environ.Merge([]string{"PATH=" + cmp.Or(os.Getenv("PATH"), defaultPath)}, s.group.inputs.Env)
}

// Failed returns the record of a trial that could not be run.
func (s *Session) Failed(planned plan.Trial, problem string) *probes.Trial {
	return s.label(&probes.Trial{Format: probes.Format, Ending: probes.Failed, Problem: problem}, planned)
}

// label adds what the probe was not told: what the trial was for, and of which side.
func (s *Session) label(trial *probes.Trial, planned plan.Trial) *probes.Trial {
	trial.Params = planned.Params
	trial.Side = s.Name
	return trial
}

// Explain gives an error of Run its place in the scenario, or the probe's last
// words. No trial may be running.
func (s *Session) Explain(err error) error { return s.explain(err, false) }

// deniedByKernel matches EPERM and EACCES, which reach us from the probe as text.
var deniedByKernel = regexp.MustCompile(`operation not permitted|permission denied`)

func (s *Session) explain(err error, starting bool) error {
	probeRan := s.link != nil
	if errors.Is(err, wire.ErrLost) && probeRan {
		link := s.link
		_ = s.stop() // the loss is the error that matters
		if words := strings.TrimSpace(link.Stderr()); words != "" {
			err = fmt.Errorf("%w: %.2000s", err, words)
		}
	}
	var bad *wire.Refusal
	isDenied := engine.IsDenied(err) || probeRan && deniedByKernel.MatchString(err.Error())
	switch {
	case errors.As(err, &bad) && bad.Key != "":
		return s.errorAt(bad.Key, bad.Message)
	case !starting || errors.As(err, new(unusable)):
		return err
	case s.group.Runtime == Docker && isDenied:
		return unusable{fmt.Errorf("the engine would not run the probe, which needs SYS_ADMIN, "+
			"NET_ADMIN, SYS_PTRACE, apparmor=unconfined and label=disable: %w", err)}
	case s.group.Runtime == Docker:
		return unusable{fmt.Errorf("the probe could not be started in a container: %w", err)}
	default:
		return unusable{fmt.Errorf("the local runtime cannot isolate a trial: %w\n%s", err, local.Remedy())}
	}
}

func (s *Session) stop() error {
	if s.link == nil {
		return nil
	}
	link := s.link
	s.link = nil
	return link.Close()
}
