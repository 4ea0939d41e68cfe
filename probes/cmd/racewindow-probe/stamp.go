//go:build linux

package main

import (
	"fmt"
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/sandbox/mono"
)

// stamp is a target that knows the truth, against which the probe's timing is
// measured. It prints "ready"; on TERM it makes the file "sentinel" and prints
// "made", with the monotonic clock's nanoseconds just before and just after.
func stamp() error {
	const lifetime = 5 * time.Millisecond // around the sentinel, for the poll to be measured too
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, unix.SIGTERM)
	fmt.Println("ready")
	<-stop
	time.Sleep(lifetime)
	before := mono.Now()
	_, err := unix.Open("sentinel", unix.O_CREAT|unix.O_WRONLY, 0o644)
	after := mono.Now()
	time.Sleep(lifetime)
	fmt.Println("made", int64(before), int64(after))
	return err
}
