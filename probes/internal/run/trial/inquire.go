//go:build linux

package trial

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients"
	"github.com/racewindow/racewindow/probes/internal/clients/inquiry"
	"github.com/racewindow/racewindow/probes/internal/run/program"
	"github.com/racewindow/racewindow/probes/wire"
)

// inquire ends the trial with no stop, once it has its answers.
func (t *trial) inquire(ctx context.Context, result *wire.Result) (err error) {
	result.Answers = &wire.Answers{Schemas: map[string][]byte{}}
	if t.Plan.Inquiry.Ports {
		result.Answers.Ports, err = t.describePorts(ctx)
	}
	if err == nil && t.Plan.Inquiry.Methods {
		err = t.askForMethods(ctx, result.Answers.Schemas)
	}
	if err != nil {
		return err
	}
	return &program.Halt{Ending: probes.Unreached}
}

func (t *trial) askForMethods(ctx context.Context, schemas map[string][]byte) error {
	ask := func(plan wire.Plan, backend clients.Backend, asked *program.Program) error {
		setting, err := t.clients.Setting(backend)
		if err != nil {
			return err
		}
		answers, err := inquiry.Ask(ctx, plan, setting, asked.Life())
		if err == nil {
			maps.Copy(schemas, answers.Schemas)
		}
		return err
	}
	if p := t.lone(); p != nil {
		return ask(t.Plan, t.loneBackend(p), p)
	}
	return t.eachBackend(ctx, func(i int, backend clients.Backend, called *program.Program) error {
		plan := t.Plan
		plan.Clients = plan.Clients[i : i+1]
		return ask(plan, backend, called)
	})
}

// describePorts asks all at once, as one that does not speak HTTP may only keep silent.
func (t *trial) describePorts(ctx context.Context) ([]wire.Port, error) {
	var questions []func() []wire.Port
	for _, p := range t.callable() {
		if p.Life().Gone() {
			continue
		}
		for _, number := range inquiry.Ports(ctx, *t.Plan.Inquiry, p.Life()) {
			address, isPublished := t.addressForLoad(p, number)
			backend := t.loneBackend(p)
			if !p.IsLone() {
				backend = t.backendAt(destination{port: number, direct: true}, p)
			}
			setting, err := t.clients.Setting(backend)
			if err != nil {
				return nil, err
			}
			questions = append(questions, func() []wire.Port {
				ports := inquiry.Describe(ctx, *t.Plan.Inquiry, setting, address)
				for i := range ports {
					ports[i].Program, ports[i].Number, ports[i].Published = p.Name, number, isPublished
				}
				return ports
			})
		}
	}
	answers := make([][]wire.Port, len(questions))
	var asking sync.WaitGroup
	for i, ask := range questions {
		asking.Go(func() { answers[i] = ask() })
	}
	asking.Wait()
	return slices.Concat(answers...), context.Cause(ctx)
}

// addressForLoad returns what a URL must name to reach a program's port. See [trial.destinationOf].
func (t *trial) addressForLoad(p *program.Program, port int) (address string, isPublished bool) {
	for _, declared := range p.Ports {
		switch {
		case declared.Number != port:
		case declared.Published != 0:
			return fmt.Sprint("localhost:", declared.Published), true
		case t.Plan.Pod:
			return fmt.Sprint("localhost:", port), true
		}
	}
	if p.IsLone() || t.Plan.Pod {
		return fmt.Sprint("localhost:", port), false
	}
	return fmt.Sprint(p.Name, ":", port), false
}
