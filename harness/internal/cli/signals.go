package cli

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/racewindow/racewindow/harness/internal/scratch"
)

// A signal ends the command's context, and then the process, whether or not the command heeds that:
// the command runs beside the goroutine that takes signals, and is waited for only as long as it has
// asked to be. Probes and builds end by themselves, as their input does.

// How long a command is waited for. One that has made nothing is not.
const (
	toRemove   = 5 * time.Second  // what it has made, or to print its report
	toReport   = 30 * time.Second // once there are trials
	toJudgeOne = 20 * time.Millisecond
	toEnd      = 2 * time.Second // for the scratch files of one that was given up
)

// interruption is the cause of a context that a signal ended.
type interruption syscall.Signal

func (i interruption) Error() string { return "stopped by a signal: " + syscall.Signal(i).String() }

// patience is the time that a command has asked for. It is safe for concurrent use.
type patience struct {
	mu    sync.Mutex
	limit time.Duration
	asked time.Time
}

// ask replaces the limit, which counts from now or from the signal, whichever is later.
func (p *patience) ask(limit time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.limit, p.asked = limit, time.Now()
}

func (p *patience) isOver(signalled time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return min(time.Since(signalled), time.Since(p.asked)) >= p.limit
}

// untilSignalled returns the status of the command, or of the signal that ended it.
func (a *app) untilSignalled(command func(context.Context) int) int {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	defer signal.Stop(signals)
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	done := make(chan int, 1)
	go func() { done <- command(ctx) }()
	var first syscall.Signal
	select {
	case status := <-done:
		return status
	case received := <-signals:
		first, _ = received.(syscall.Signal)
	}
	signal.Ignore(syscall.SIGPIPE) // Ctrl-C also ends whatever reads our output
	cancel(interruption(first))
	a.awaitEnd(done, signals)

	// Either of these can block.
	var last sync.WaitGroup
	last.Go(scratch.RemoveOwn)
	last.Go(func() { a.say("racewindow: " + interruption(first).Error()) })
	ended := make(chan int)
	go func() {
		last.Wait()
		close(ended)
	}()
	a.patience.ask(toEnd)
	a.awaitEnd(ended, signals)
	return exitBySignal + int(first)
}

// awaitEnd gives up at a second Ctrl-C. TERM does not count, as timeout and its like send two.
func (a *app) awaitEnd(done <-chan int, signals <-chan os.Signal) {
	const lookEvery = 50 * time.Millisecond
	for signalled := time.Now(); !a.patience.isOver(signalled); {
		select {
		case <-done:
			return
		case next := <-signals:
			if next == syscall.SIGINT {
				return
			}
		case <-time.After(lookEvery):
		}
	}
}
