package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/harness/internal/engine"
	"github.com/racewindow/racewindow/harness/internal/files"
	"github.com/racewindow/racewindow/harness/internal/local"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/client"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// link is the way to a running probe; it is all that differs between runtimes.
type link interface {
	io.ReadWriteCloser
	Stderr() string
}

// Session is one side, ready for trials.
type Session struct {
	reports.Side
	Resolved string              // the source, in a form that means the same later and from any folder
	Scenario *scenarios.Scenario // with its defaults
	Plan     probes.Plan

	group      *Group
	dir        string
	tree       files.Tree
	skipped    int
	imageName  string
	dockerfile string
	image      *engine.Image
	link       link
	client     *client.Client
}

func (s *Session) makePlan() error {
	image := cmp.Or(s.image, &engine.Image{})
	s.ImageID, s.StopSignal = image.ID, image.StopSignal
	s.Scenario = s.group.Scenario.WithDefaults(scenarios.Defaults{Sweep: s.group.Sweep, ImageSignal: image.StopSignal})
	s.Plan = s.Scenario.Plan()
	s.Plan.Side, s.Plan.Env, s.Plan.Secrets, s.Plan.Cwd = s.Name, s.environment(), s.group.secrets, s.dir
	if len(s.Plan.Command) == 0 {
		s.Plan.Command, s.Plan.Cwd = image.Command, cmp.Or(image.Workdir, s.dir, "/")
	}
	if cwd := s.Scenario.Target.Cwd; path.IsAbs(cwd) {
		s.Plan.Cwd = path.Clean(cwd)
	} else if cwd != "" {
		s.Plan.Cwd = path.Join(cmp.Or(s.dir, s.Plan.Cwd), cwd)
	}
	if len(s.Plan.Command) == 0 {
		return s.Scenario.ErrorAt("target", "needs a command, as its image has no ENTRYPOINT or CMD")
	}
	return nil
}

// environment is all that the target is told: PATH, the image's variables and target.env.
func (s *Session) environment() []string {
	layers := []string{"PATH=" + cmp.Or(os.Getenv("PATH"), defaultPath)}
	if s.image != nil {
		layers = append([]string{"PATH=" + defaultPath}, s.image.Env...)
	}
	var env []string
	for _, entry := range slices.Concat(layers, s.group.env) {
		name, _, _ := strings.Cut(entry, "=")
		env = append(slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, name+"=") }), entry)
	}
	return env
}

func lookUp(env []string, name string) string {
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Run runs one trial. It is safe for concurrent use.
func (s *Session) Run(ctx context.Context, plan probes.Plan) (*probes.Trial, error) {
	plan.Side, plan.HoldFolders = s.Name, s.group.holdFolders.Load()
	trial, err := s.client.Run(ctx, plan)
	if err == nil && trial.Unheld && !plan.HoldFolders { // the target made a watched folder anew
		s.group.holdFolders.Store(true)
		return s.Run(ctx, plan)
	}
	return trial, err
}

// Explain gives an error of Run its place in the scenario, or the probe's last
// words. No trial may be running.
func (s *Session) Explain(err error) error { return s.explain(err, false) }

func (s *Session) explain(err error, starting bool) error {
	if errors.Is(err, client.ErrLost) && s.link != nil {
		link := s.link
		_ = s.stop() // the loss is the error that matters
		if words := strings.TrimSpace(link.Stderr()); words != "" {
			err = fmt.Errorf("%w: %.2000s", err, words)
		}
	}
	var bad *probes.SetupError
	switch {
	case errors.As(err, &bad) && bad.Key != "":
		return s.group.Scenario.ErrorAt(bad.Key, bad.Message)
	case !starting || errors.As(err, new(refusal)):
		return err
	case s.group.Runtime == Docker:
		return refusal{fmt.Errorf("the engine would not run the probe, which needs SYS_ADMIN, NET_ADMIN, SYS_PTRACE and apparmor=unconfined: %w", err)}
	default:
		return refusal{fmt.Errorf("the local runtime cannot isolate a trial: %w\n%s", err, local.Remedy())}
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
