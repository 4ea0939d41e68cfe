//go:build linux

package trial

import (
	"context"
	"fmt"
	"time"

	"github.com/racewindow/racewindow/internal/evidence"
	"github.com/racewindow/racewindow/internal/wire"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/helper"
	"github.com/racewindow/racewindow/probes/internal/isolate"
)

const serviceTimeout = 30 * time.Second

// service is one that has been started. It is also the scene in which its readiness is
// looked for: the trial's network, and its own output.
type service struct {
	*isolate.Box
	*helper.Helper
	ready *evidence.Matcher // nil if it does not say
}

func (t *trial) startService(ctx context.Context, key string, spec wire.Service) (err error) {
	s := service{Box: t.Box}
	if spec.Ready != nil {
		if s.ready, err = spec.Ready.Compile(t.Base); err != nil {
			return err
		}
	}
	if s.Helper, err = t.Helpers.Start(helper.Command{Key: key + ".command", Argv: spec.Command}); err != nil {
		return err
	}
	t.services = append(t.services, s)
	deadline := time.Now().Add(serviceTimeout)
	for s.ready != nil && !s.ready.Holds(ctx, s) {
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case s.Failed(): // one that ends well may have left a daemon
			return s.Refusal(key, fmt.Sprintf("the service ended with %v before it was ready", s.Status()))
		case time.Now().After(deadline):
			return s.Refusal(key, fmt.Sprintf("the service was not ready within %v", serviceTimeout))
		}
		time.Sleep(time.Millisecond)
	}
	return nil
}

// recordServices records those that should still be there at the trial's end, and are not.
func (t *trial) recordServices(ctx context.Context, record *probes.Trial) {
	for _, s := range t.services {
		if !s.Ended() {
			continue
		}
		ended := s.Record(t.Epoch())
		beforeLaunch := ended.Ended < 0
		switch {
		case s.Failed():
			ended.Died = true
		case s.ready != nil && s.ready.Traits.Polled:
			ended.Died = !s.ready.Holds(ctx, s)
			if beforeLaunch { // it was its daemon that died, at some time up to now
				ended.Ended = t.Now()
			}
		case s.ready != nil && beforeLaunch: // it had one thing to do, and said that it was done
		default:
			ended.Died = !t.Helpers.HasDaemons()
		}
		if ended.Died {
			record.Helpers = append(record.Helpers, ended)
		}
	}
}
