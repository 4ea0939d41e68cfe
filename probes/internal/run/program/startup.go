//go:build linux

package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
	"github.com/racewindow/racewindow/probes/wire"
)

// errGone is how the wait for readiness ends if the first process does.
var errGone = errors.New("the program has ended")

// startup is the wait for one life to get ready.
type startup struct {
	spec      wire.Launch
	program   *Program
	events    *observe.Life
	processes *processes
	hooks     *Hooks
	waits     *Waits
	// becomeReady records a readiness that no evidence shows.
	becomeReady func(why string)
	// started is called when others need wait no longer, if that is before it is ready.
	started func()
}

// postStart takes the hooks that follow its launch.
func (s *startup) postStart(ctx context.Context) error {
	for _, handler := range s.program.PostStart {
		if handler.URL != "" { // a trial is quicker than the kubelet, which also starts the container again
			if err := s.pass(ctx, s.events.Now()+s.spec.ReadyTimeout, "post-start hook", handler); err != nil {
				return err
			}
			continue
		}
		switch failed, err := s.hooks.take(ctx, handler, s.hooks.startTagged, s.spec.ReadyTimeout); {
		case err != nil:
			return err
		case failed != "" && s.processes.gone():
			return errGone
		case failed != "":
			return &Halt{Ending: probes.NeverReady, Problem: fmt.Sprintf("its post-start hook `%s` %s", describe(handler), failed)}
		}
	}
	isAwaited := func(probe wire.Handler) bool { return probe.Role == wire.AwaitedProbe }
	if !s.program.Finishes && !slices.ContainsFunc(s.program.Probes, isAwaited) {
		s.started()
	}
	return nil
}

// pass takes a handler again and again, until it succeeds.
func (s *startup) pass(ctx context.Context, deadline time.Duration, kind string, handler wire.Handler) error {
	longest := longestTry
	if handler.Role == wire.LifecycleHook {
		longest = s.spec.ReadyTimeout
	}
	what := fmt.Sprintf("its %s `%s`", kind, describe(handler))
	err := s.repeat(ctx, deadline, what, func() (fault, error) { return s.hooks.take(ctx, handler, s.hooks.startWithin, longest) })
	if halt, is := errors.AsType[*Halt](err); is {
		halt.Problem += s.hooks.whyUnreached(handler)
	}
	return err
}

// waitAsDeclared waits for a life that has no evidence of being ready.
func (s *startup) waitAsDeclared(ctx context.Context) error {
	deadline := s.events.Now() + s.spec.ReadyTimeout
	switch {
	case s.program.Finishes:
		if wake, err := s.waits.Until(ctx, deadline); err != nil || wake == Gone {
			return cmp.Or(err, errGone)
		}
		return &Halt{Ending: probes.NeverReady, Problem: "it did not finish"}
	case len(s.program.Probes) > 0:
		if wake, err := s.waits.Until(ctx, s.events.Now()+s.spec.FirstProbe); err != nil || wake == Gone {
			return cmp.Or(err, errGone)
		}
		for _, probe := range s.program.Probes {
			if err := s.pass(ctx, deadline, "probe", probe); err != nil {
				return err
			}
			if probe.Role == wire.AwaitedProbe {
				s.started()
			}
		}
		s.becomeReady("probe passed")
		return nil
	case len(s.program.Ports) > 0 && (s.program.setting.Plan.Pod || !s.program.SharesNetwork()): // whose owner declares the ports of all
		if err := s.repeat(ctx, deadline, "it", s.listensAsDeclared); err != nil {
			return err
		}
	}
	return s.waitUntilUp(ctx)
}

func (s *startup) listensAsDeclared() (fault, error) {
	listening := s.processes.listeningPorts()
	var declared []string
	for _, port := range s.program.Ports {
		if slices.Contains(listening, port.Number) {
			return "", nil
		}
		declared = append(declared, strconv.Itoa(port.Number))
	}
	return fault(fmt.Sprintf("did not listen on port %s; if it need not, say under programs.%s.ready how it shows that it is up",
		strings.Join(declared, " or "), s.program.Name)), nil
}

// repeat tries until there is no fault.
func (s *startup) repeat(ctx context.Context, deadline time.Duration, what string, try func() (fault, error)) error {
	for began := s.events.Now(); ; {
		failed, err := try()
		if err != nil || failed == "" {
			return err
		}
		if s.events.Now() > deadline {
			return &Halt{Ending: probes.NeverReady, Problem: what + " " + string(failed)}
		}
		const share = 8 // of the wait so far, by which it may overshoot
		pause := min(max((s.events.Now()-began)/share, firstProbePause), longestProbePause)
		if wake, err := s.waits.Until(ctx, s.events.Now()+pause); err != nil || wake == Gone {
			return cmp.Or(err, errGone)
		}
	}
}

func (s *startup) waitForReadiness(ctx context.Context) error {
	if s.spec.ReadyAtExec {
		return nil
	}
	seen := s.events.Seen(probes.Ready)
	if seen == nil {
		return s.waitAsDeclared(ctx)
	}
	timeout := time.After(s.spec.ReadyTimeout)
	stale := time.After(staleWait)
	for !seen.IsSet() {
		select {
		case <-seen.Done():
		case <-s.processes.exited.Done():
			if !seen.IsSet() {
				return errGone
			}
		case <-stale:
			if s.events.Number() == 0 && s.events.IsStale(probes.Ready) {
				return &Halt{Ending: probes.NeverReady}
			}
		case <-timeout:
			return &Halt{Ending: probes.NeverReady}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// WhyNotReady says what was waited for in vain.
func (p *Program) WhyNotReady() string {
	for _, w := range p.setting.Plan.Watches {
		switch {
		case w.Program != p.Name || w.Name != probes.Ready:
		case p.Life().events.IsStale(probes.Ready):
			return w.Evidence.String() + " was there before it started"
		case w.Evidence.InOutput() && !p.TTY:
			return w.Evidence.String() + " was not seen; if it buffers its output, give it tty: true"
		default:
			return w.Evidence.String() + " was not seen"
		}
	}
	return fmt.Sprintf("it never went idle; say under programs.%s.ready how it shows that it is up", p.Name)
}
