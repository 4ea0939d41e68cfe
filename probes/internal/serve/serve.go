//go:build linux

// Package serve answers the harness's requests.
package serve

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/metrics"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/isolate"
	"github.com/racewindow/racewindow/probes/internal/observe"
	"github.com/racewindow/racewindow/probes/internal/trial"
	"github.com/racewindow/racewindow/probes/internal/wire"
)

// garbageAllowed is how much may pile up before a collection between trials.
const garbageAllowed = 8 << 20

type server struct {
	workspace *isolate.Workspace

	writing sync.Mutex
	out     *json.Encoder

	mu      sync.Mutex
	idle    []*observe.Queue
	cancels map[int]context.CancelFunc
	live    uint64 // the heap after the last collection
}

// Serve answers requests until in ends. It leaves running trials as they are:
// the probe is PID 1, so the kernel ends them when it exits.
func Serve(in io.Reader, out io.Writer) error {
	s := &server{out: json.NewEncoder(out), cancels: map[int]context.CancelFunc{}}
	requests := bufio.NewReaderSize(in, 256<<10)
	for {
		line, err := requests.ReadBytes('\n')
		if err != nil {
			return nil //nolint:nilerr // however the harness went, the probe's work is over
		}
		var req wire.Request
		if err := json.Unmarshal(line, &req); err != nil {
			return fmt.Errorf("read a request: %w", err)
		}
		switch {
		case req.Open != nil:
			host, err := s.open(*req.Open)
			s.reply(wire.Reply{ID: req.ID, Host: host}, err)
		case s.workspace == nil:
			return errors.New("a request came before the workspace")
		case req.Upload != "":
			if err := s.workspace.Upload(req.Upload, requests); err != nil {
				return err // the rest of the archive is still in the stream
			}
			s.reply(wire.Reply{ID: req.ID}, nil)
		case req.Plan != nil:
			s.start(req.ID, *req.Plan)
		default:
			s.cancel(req.Cancel)
		}
	}
}

func (s *server) open(spec probes.Workspace) (*wire.Host, error) {
	var system unix.Utsname
	if err := unix.Uname(&system); err != nil {
		return nil, err
	}
	workspace, err := isolate.Open(spec)
	if err != nil {
		return nil, err
	}
	s.workspace = workspace
	return &wire.Host{Kernel: unix.ByteSliceToString(system.Release[:]), Inodes: workspace.Inodes}, nil
}

func (s *server) start(id int, plan probes.Plan) {
	ctx, cancel := context.WithCancel(context.Background())
	s.mu.Lock()
	s.cancels[id] = cancel
	s.mu.Unlock()
	go func() {
		record, err := s.run(ctx, plan)
		s.cancel(id)
		s.collect()
		s.reply(wire.Reply{ID: id, Trial: record}, err)
	}()
}

func (s *server) run(ctx context.Context, plan probes.Plan) (_ *probes.Trial, err error) {
	var queue *observe.Queue
	s.mu.Lock()
	if n := len(s.idle); n > 0 {
		queue, s.idle = s.idle[n-1], s.idle[:n-1]
	}
	s.mu.Unlock()
	if queue == nil {
		if queue, err = observe.NewQueue(isolate.Scratch); err != nil {
			return nil, err
		}
	}
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.idle = append(s.idle, queue)
	}()
	return trial.Run(ctx, s.workspace, queue, plan)
}

func (s *server) cancel(id int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel, ok := s.cancels[id]; ok {
		cancel()
		delete(s.cancels, id)
	}
}

// collect runs the garbage collector between trials, where it cannot delay a timestamp.
func (s *server) collect() {
	heap := func() uint64 {
		sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if heap() > s.live+garbageAllowed {
		runtime.GC()
		s.live = heap()
	}
}

func (s *server) reply(reply wire.Reply, err error) {
	if err != nil && !errors.As(err, &reply.Error) {
		reply.Error = &probes.SetupError{Message: err.Error()}
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	_ = s.out.Encode(reply) // if the harness is gone, so is the input, and Serve returns
}
