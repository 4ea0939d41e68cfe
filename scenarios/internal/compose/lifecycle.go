package compose

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// What Docker takes for a health check's setting that is absent, or 0.
const (
	defaultInterval = 30 * time.Second
	defaultTimeout  = 30 * time.Second
	defaultRetries  = 3
)

func (s service) checksHealth() bool {
	check := s.HealthCheck
	return check != nil && !check.Disable && (len(check.Test) == 0 || check.Test[0] != "NONE")
}

func (s service) setProbes(p *topology.Program) error {
	check := s.HealthCheck
	if check == nil {
		return nil
	}
	if !s.checksHealth() {
		p.Probes = []wire.Handler{} // nil would leave the image's own
		return nil
	}
	p.ReadyWithin = readyWithin(check)
	switch test := check.Test; {
	case len(test) == 0: // the image's test, with the file's times
	case len(test) > 1 && test[0] == "CMD":
		p.Probes = []wire.Handler{{Command: test[1:]}}
	case len(test) > 1 && test[0] == "CMD-SHELL":
		p.Probes = []wire.Handler{{Command: append([]string{"/bin/sh", "-c"}, test[1:]...)}}
	default:
		return s.errorAt("healthcheck.test",
			"the health check of %s has no command after CMD or CMD-SHELL; "+
				"write it as [CMD, program, ...], or as one text", s.Name)
	}
	return nil
}

// readyWithin is how long Docker may take to call a container unhealthy.
func readyWithin(check *types.HealthCheckConfig) time.Duration {
	interval := cmp.Or(time.Duration(valueOf(check.Interval)), defaultInterval)
	timeout := cmp.Or(time.Duration(valueOf(check.Timeout)), defaultTimeout)
	retries := cmp.Or(valueOf(check.Retries), defaultRetries)
	// Some files ask for retries without end, by a number that would overflow.
	const longest = 365 * 24 * time.Hour
	each := min(max(interval+timeout, 1), longest)
	retries = min(retries, uint64(longest/each))
	return time.Duration(valueOf(check.StartPeriod)) + time.Duration(retries)*each
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func (s service) setRestart(p *topology.Program) error {
	key := "restart"
	policy, _, _ := strings.Cut(s.Restart, ":") // on-failure may have a count
	if s.Deploy != nil && s.Deploy.RestartPolicy != nil {
		key = "deploy.restart_policy.condition"
		policy = s.Deploy.RestartPolicy.Condition
	}
	switch policy {
	case "", types.RestartPolicyNo, "none":
		p.MayFinish = !s.checksHealth()
	case types.RestartPolicyOnFailure:
		p.Restarts = true
		p.MayFinish = !s.checksHealth()
	case types.RestartPolicyAlways, types.RestartPolicyUnlessStopped, "any":
		p.Restarts = true
	default:
		return s.errorAt(key, `%s of %s is not a policy; use "no", always, on-failure or unless-stopped`, key, s.Name)
	}
	return nil
}

func (s service) setHooks(p *topology.Program) (err error) {
	if p.PostStart, err = s.actions("post_start", s.PostStart); err != nil {
		return err
	}
	p.PreStop, err = s.actions("pre_stop", s.PreStop)
	return err
}

func (s service) actions(key string, hooks []types.ServiceHook) ([]wire.Handler, error) {
	var actions []wire.Handler
	for i, hook := range hooks {
		if len(hook.Command) == 0 {
			return nil, s.errorAt(fmt.Sprintf("%s.%d", key, i), "a %s hook of %s has no command; give it one", key, s.Name)
		}
		actions = append(actions, wire.Handler{
			Command: hook.Command,
			User:    hook.User,
			Cwd:     hook.WorkingDir,
			Env:     s.reader.envList(hook.Environment),
		})
	}
	return actions, nil
}

func (s service) setStop(p *topology.Program) error {
	if s.StopSignal != "" {
		if err := p.Signal.UnmarshalText([]byte(s.StopSignal)); err != nil {
			return s.errorAt("stop_signal", "stop_signal of %s: %s", s.Name, s.reader.show(err.Error()))
		}
	}
	if s.StopGracePeriod != nil {
		grace := time.Duration(*s.StopGracePeriod)
		if grace < 0 {
			return s.errorAt("stop_grace_period", "stop_grace_period of %s is below 0; give a time such as 10s", s.Name)
		}
		p.Grace = new(grace.Truncate(time.Second))
		if *p.Grace != grace {
			p.WrittenGrace = grace
			s.gap("stop_grace_period", "stop_grace_period",
				fmt.Sprintf("is cut from %v to %v, as Compose cuts it to whole seconds", grace, *p.Grace))
		}
	}
	return nil
}

// workloads says how each service is replaced. Compose replaces all its copies at once, and a swarm, whose
// update_config is, so many at a time.
func (r *reader) workloads() (all []topology.Workload) {
	for _, s := range r.services {
		w := topology.Workload{
			Name: s.Name, Place: r.sources.service(s.Name), Programs: []string{s.Name},
			Replicas: s.GetScale(), Strategy: topology.StopFirst, Unavailable: topology.All,
		}
		if update := valueOf(s.Deploy).UpdateConfig; update != nil {
			if atOnce := *cmp.Or(update.Parallelism, new(uint64(1))); atOnce > 0 {
				w.Unavailable = topology.Share{Number: int(min(atOnce, math.MaxInt32))}
			}
			w.MinReady = time.Duration(update.Delay)
			if update.Order == string(topology.StartFirst) {
				w.Strategy, w.Surge, w.Unavailable = topology.StartFirst, w.Unavailable, topology.Share{}
			}
		}
		all = append(all, w)
	}
	return all
}
