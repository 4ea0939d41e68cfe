//go:build linux

package program

import (
	"sync"

	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
)

// threads are those that run beside a life, and end with it.
type threads struct {
	sandbox *isolate.Sandbox
	over    *latch.Latch // set when no process of the life is left
	running sync.WaitGroup
}

// start runs body on another thread in the sandbox. It must return once over is set.
func (t *threads) start(body func()) {
	t.running.Add(1)
	t.sandbox.Go(func() {
		defer t.running.Done()
		body()
	})
}

func (t *threads) end() {
	t.over.Set()
	t.running.Wait()
}
