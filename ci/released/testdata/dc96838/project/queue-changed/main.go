// Queue sends on a channel that its shutdown closes.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

var (
	closed atomic.Bool
	jobs   = make(chan int, 1<<16)
)

func submit() bool {
	if closed.Load() {
		return false
	}
	job := len(jobs)
	jobs <- job
	return true
}

func main() {
	term := make(chan os.Signal, 1)
	signal.Notify(term, syscall.SIGTERM)
	go func() {
		<-term
		closed.Store(true)
		close(jobs)
	}()
	fmt.Println("ready")
	for submit() {
		time.Sleep(5 * time.Millisecond)
	}
}
