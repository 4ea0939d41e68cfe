//go:build linux

package trace

import (
	"sync"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
)

// stoppedThreads has the registers of the threads that STOP has stopped, which only their
// tracer can read. It is safe for concurrent use.
type stoppedThreads struct {
	mu        sync.Mutex
	registers map[int]stacks.Registers
}

func (s *stoppedThreads) keep(tid int) {
	registers, err := stacks.RegistersOf(tid)
	if err != nil {
		return // it has died
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.registers == nil {
		s.registers = map[int]stacks.Registers{}
	}
	s.registers[tid] = registers
}

func (s *stoppedThreads) forget(tid int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.registers, tid)
}

// RegistersOf returns those of a thread that STOP has stopped. Any thread may call it.
func (t *Tracer) RegistersOf(tid int) (registers stacks.Registers, stopped bool) {
	t.stopped.mu.Lock()
	defer t.stopped.mu.Unlock()
	registers, stopped = t.stopped.registers[tid]
	return registers, stopped
}
