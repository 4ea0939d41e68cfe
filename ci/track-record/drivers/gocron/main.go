// Command gocron runs a job every few milliseconds, and on TERM stops the
// scheduler before it closes what the jobs use.
package main

import (
	"fmt"
	"log"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/go-co-op/gocron"
)

func main() {
	term := make(chan os.Signal, 1)
	signal.Notify(term, syscall.SIGTERM)
	var runs atomic.Int32
	scheduler := gocron.NewScheduler(time.UTC)
	if _, err := scheduler.Every(5 * time.Millisecond).Do(func() {
		id := runs.Add(1)
		fmt.Println("start", id)
		fmt.Println("done", id)
	}); err != nil {
		log.Fatal(err)
	}
	scheduler.StartAsync()
	<-term
	scheduler.Stop()
	fmt.Println("stopped")
}
