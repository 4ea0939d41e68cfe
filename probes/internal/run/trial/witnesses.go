//go:build linux

package trial

import (
	"sync"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/run/program"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
)

// witnesses are the two threads that watch a whole trial: the observer's, and the
// one that polls for the sentinel. The type belongs to the sandbox's first thread.
type witnesses struct {
	*program.Setting
	over      *latch.Latch // set once the first lives are
	observing sync.WaitGroup
	polling   sync.WaitGroup
	poll      *probes.Poll // the polling thread's, until it has ended
}

func (w *witnesses) start(running *sync.WaitGroup, body func()) {
	running.Add(1)
	w.Sandbox.Go(func() {
		defer running.Done()
		body()
	})
}

func (w *witnesses) startObserver() { w.start(&w.observing, w.Observer.Run) }

func (w *witnesses) startPoll() {
	if poller := w.Observer.Poller(); poller != nil {
		w.start(&w.polling, func() { w.poll = poller.Run(w.over) })
	}
}

func (w *witnesses) finishPoll(trial *probes.Trial) {
	w.over.Set()
	w.polling.Wait()
	trial.Poll = w.poll
}

func (w *witnesses) finish(trial *probes.Trial) {
	w.Observer.Stop()
	w.observing.Wait()
	w.Observer.Finish(trial)
}
