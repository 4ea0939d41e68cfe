//go:build linux

// Package inquiry asks a running target what the harness must know before its trials: the
// schemas of its gRPC methods, or the ports that it listens on and what they speak.
package inquiry

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/grpc"
	"github.com/racewindow/racewindow/probes/internal/clients/ledger"
	"github.com/racewindow/racewindow/probes/internal/clients/pace"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/httpget"
)

const (
	// longestStart is how long a target that keeps busy has to open a port.
	longestStart = 15 * time.Second
	// longestSleep is how long one that does not has.
	longestSleep = 2 * time.Second
	lookInterval = 5 * time.Millisecond
	// answerWait is how long a trial call is waited for. The handler may well take longer.
	answerWait     = time.Second
	reflectionWait = 10 * time.Second
)

// Target is the program that is asked.
type Target interface {
	Gone() bool
	Asleep() bool
	ListeningPorts() []int
}

type inquirer struct {
	setting pace.Setting
	target  Target
}

// Ask asks for the methods of a plan's gRPC clients. It is called from the sandbox's first thread.
func Ask(ctx context.Context, plan wire.Plan, setting pace.Setting, target Target) (*wire.Answers, error) {
	q := inquirer{setting, target}
	answers := &wire.Answers{Schemas: map[string][]byte{}}
	for _, client := range plan.Clients {
		if client.Calls == nil || client.Calls.Protocol != probes.ProtocolGRPC {
			continue
		}
		schema, err := q.tryMethod(ctx, client)
		if err != nil {
			return nil, err
		}
		answers.Schemas[client.Key] = schema
	}
	return answers, context.Cause(ctx)
}

// await reports whether a condition came to hold while the target could still be starting.
func (q inquirer) await(ctx context.Context, holds func() bool) bool {
	deadline := time.Now().Add(longestStart)
	for slept := time.Duration(0); !holds(); time.Sleep(lookInterval) {
		if q.target.Asleep() {
			slept += lookInterval
		}
		if slept > longestSleep || time.Now().After(deadline) || q.target.Gone() || ctx.Err() != nil {
			return false
		}
	}
	return true
}

// speak has a client say something, for no longer than limit.
func (q inquirer) speak(
	ctx context.Context, client wire.Client, limit time.Duration, say func(context.Context, *pace.Speaker),
) error {
	speaker, err := pace.NewSpeaker(client, q.setting)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	context.AfterFunc(ctx, func() {
		speaker.Ledger.Abandon()
		speaker.Links.Shut()
	})
	say(ctx, speaker)
	return nil
}

func (q inquirer) callOnce(ctx context.Context, client wire.Client) (result ledger.Result, err error) {
	err = q.speak(ctx, client, answerWait, func(ctx context.Context, s *pace.Speaker) { result = s.CallOnce(ctx) })
	return result, err
}

// tryMethod returns a client's schema, if it has or can get one, and refuses a method that
// the server lacks.
func (q inquirer) tryMethod(ctx context.Context, client wire.Client) (schema []byte, err error) {
	calls := *client.Calls
	client.Calls = &calls
	refuse := func(message string) error { return &wire.Refusal{Key: client.Key + ".grpc", Message: message} }
	speaker, err := pace.NewSpeaker(client, q.setting)
	if err != nil {
		return nil, err
	}
	origin := speaker.Template.Origin
	if !q.await(ctx, func() bool { return q.accepts(ctx, httpget.HostAndPort(origin)) }) {
		if q.target.Gone() { // the trials will say so, with its output
			return calls.Schema, nil
		}
		return nil, refuse(fmt.Sprintf("nothing listens on %s once the target is ready", origin.Host))
	}
	if calls.Schema == nil {
		calls.Schema, err = q.schemaOf(ctx, client, strings.Trim(path.Dir(origin.Path), "/"))
		switch {
		case errors.Is(err, grpc.ErrNoReflection) && calls.Body == "":
		case errors.Is(err, grpc.ErrNoReflection):
			return nil, refuse(err.Error() + ", so the body cannot be encoded; name its .proto file under proto")
		case err != nil:
			return nil, refuse(err.Error())
		}
	}
	switch result, err := q.callOnce(ctx, client); {
	case err != nil:
		return nil, err
	case result.Code == grpc.Unimplemented && result.Answer != probes.Served:
		return nil, refuse(fmt.Sprintf("the server has no method %s: it answers %s", origin.Path[1:], result.Code))
	case result.Answer == probes.Garbled:
		return nil, refuse(fmt.Sprintf("what answers on %s is not gRPC; for TLS write grpcs://, and else leave that out", origin.Host))
	}
	return calls.Schema, nil
}

func (q inquirer) accepts(ctx context.Context, address string) bool {
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	conn, err := q.setting.Dialer.Dial(ctx, address)
	if err == nil {
		_ = conn.Close() // it has answered either way
	}
	return err == nil
}

func (q inquirer) schemaOf(ctx context.Context, client wire.Client, service string) (schema []byte, err error) {
	refusal := q.speak(ctx, client, reflectionWait, func(ctx context.Context, s *pace.Speaker) {
		schema, err = s.Reflection().Schema(ctx, service)
	})
	return schema, errors.Join(refusal, err)
}
