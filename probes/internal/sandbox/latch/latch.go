// Package latch is a flag that is set once, and that threads can wait for.
package latch

import "sync"

// Latch is safe for concurrent use. What a thread wrote before it called
// [Latch.Set] can be read by any thread that has found the latch set.
type Latch struct {
	once sync.Once
	done chan struct{}
}

// New returns a latch that is not set.
func New() *Latch { return &Latch{done: make(chan struct{})} }

// Set sets the latch, if it is not set already.
func (l *Latch) Set() { l.once.Do(func() { close(l.done) }) }

// Done returns a channel that is closed once the latch is set.
func (l *Latch) Done() <-chan struct{} { return l.done }

// Wait blocks until the latch is set.
func (l *Latch) Wait() { <-l.done }

// IsSet reports whether the latch is set, without waiting.
func (l *Latch) IsSet() bool {
	select {
	case <-l.done:
		return true
	default:
		return false
	}
}
