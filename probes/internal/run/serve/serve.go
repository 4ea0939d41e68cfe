//go:build linux

// Package serve is the probe's end of the wire: it answers the harness's requests.
package serve

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/run/trial"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes/node"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
	"github.com/racewindow/racewindow/probes/wire"
)

// server reads requests on one goroutine, and gives each build, rehearsal and trial
// another. They share the workspace, which is set before any starts, and what is
// under the locks.
type server struct {
	workspace *isolate.Workspace
	garbage   collector

	writing sync.Mutex
	out     *json.Encoder

	mu      sync.Mutex
	idle    []*observe.Queue
	cancels map[int]context.CancelFunc // by the id of the request
}

// Serve answers requests until in ends. It leaves running trials as they are:
// the probe is PID 1, so the kernel ends them when it exits.
func Serve(in io.Reader, out io.Writer) error {
	s := &server{out: json.NewEncoder(out), cancels: map[int]context.CancelFunc{}}
	requests := bufio.NewReaderSize(in, wire.BufferSize)
	for {
		line, err := requests.ReadBytes('\n')
		if err != nil {
			return nil //nolint:nilerr // however the harness went, the probe's work is over
		}
		var request wire.Request
		if err := json.Unmarshal(line, &request); err != nil {
			return fmt.Errorf("read a request: %w", err)
		}
		if err := s.take(request, requests); err != nil {
			return err
		}
	}
}

// take answers a request, or starts to. An error ends the probe.
func (s *server) take(request wire.Request, body io.Reader) error {
	switch {
	case request.Open != nil:
		host, err := s.open(*request.Open)
		s.reply(wire.Reply{ID: request.ID, Host: host}, err)
	case s.workspace == nil:
		return errors.New("a request came before the workspace")
	case request.Upload != "":
		if err := s.workspace.Upload(request.Upload, body); err != nil {
			return err // the rest of the archive is still in the stream
		}
		s.reply(wire.Reply{ID: request.ID}, nil)
	case request.Cancel != 0:
		s.cancel(request.Cancel)
	default:
		s.start(request)
	}
	return nil
}

func (s *server) open(spec wire.Workspace) (*wire.Host, error) {
	var system unix.Utsname
	if err := unix.Uname(&system); err != nil {
		return nil, err
	}
	workspace, err := isolate.Open(spec)
	if err == nil {
		err = workspace.Provide(node.AgentFile, node.Agent)
	}
	if err != nil {
		return nil, err
	}
	s.workspace = workspace
	return &wire.Host{Kernel: unix.ByteSliceToString(system.Release[:]), Inodes: workspace.Inodes}, nil
}

// start answers a request that takes a while, and that can be cancelled.
func (s *server) start(request wire.Request) {
	ctx, cancel := context.WithCancel(context.Background())
	s.mu.Lock()
	s.cancels[request.ID] = cancel
	s.mu.Unlock()
	go func() {
		reply, err := s.answer(ctx, request)
		s.cancel(request.ID)
		if request.Idle == nil {
			s.garbage.collectIfDue()
		}
		s.reply(reply, err)
	}()
}

func (s *server) answer(ctx context.Context, request wire.Request) (wire.Reply, error) {
	reply := wire.Reply{ID: request.ID}
	if request.Idle != nil {
		return reply, awaitIdle(ctx, s.workspace.Proc, *request.Idle)
	}
	queue, err := s.takeQueue()
	if err != nil {
		return reply, err
	}
	defer s.returnQueue(queue)
	switch {
	case request.Build != nil:
		err = trial.Build(ctx, s.workspace, *request.Build)
	case request.Prepare != nil:
		err = trial.BuildServices(ctx, s.workspace, *request.Prepare)
	case request.Rehearse != nil:
		reply.Rehearsal, err = trial.Rehearse(ctx, s.workspace, queue, *request.Rehearse)
	case request.Run != nil:
		reply.Result, err = trial.Run(ctx, s.workspace, queue, *request.Run)
	default:
		err = errors.New("the request asks for nothing")
	}
	return reply, err
}

func (s *server) takeQueue() (*observe.Queue, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.idle) == 0 {
		return observe.NewQueue(isolate.Scratch)
	}
	queue := s.idle[len(s.idle)-1]
	s.idle = s.idle[:len(s.idle)-1]
	return queue, nil
}

func (s *server) returnQueue(queue *observe.Queue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, queue)
}

func (s *server) cancel(id int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel, running := s.cancels[id]; running {
		cancel()
		delete(s.cancels, id)
	}
}

func (s *server) reply(reply wire.Reply, err error) {
	if err != nil && !errors.As(err, &reply.Error) {
		reply.Error = &wire.Refusal{Message: err.Error()}
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	_ = s.out.Encode(reply) // if the harness is gone, so is the input, and Serve returns
}
