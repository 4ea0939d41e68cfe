//go:build linux

package program

import (
	"slices"
	"strings"
	"time"
)

// Listeners is where a life has been seen to listen.
type Listeners struct {
	TCP, UDP []int
	Unix     []string // only those that another program could reach
}

// OnLoopbackOnly reports whether a TCP port of its network is open on loopback, and nowhere else.
func (l *Life) OnLoopbackOnly(port int) bool { return l.processes.onLoopbackOnly(port) }

func (p *processes) onLoopbackOnly(port int) bool {
	return p.inner.OnLoopbackOnly(p.main().innerPID, port)
}

// LookAtListeners adds where it listens now.
func (l *Life) LookAtListeners() {
	procs := l.processes.inner
	pids := l.processes.pids()
	if !procs.HasSocket(pids) { // the kernel's tables are slow to read
		return
	}
	sharesAddress := l.program.sharesAddress()
	l.Listeners.TCP = append(l.Listeners.TCP, procs.ListeningPorts(pids)...)
	if sharesAddress {
		l.Listeners.UDP = append(l.Listeners.UDP, procs.BoundUDPPorts(pids)...)
	}
	for _, name := range procs.UnixListeners(pids) {
		isReachable := l.program.SharesFiles
		if strings.HasPrefix(name, "@") {
			isReachable = sharesAddress
		}
		if isReachable && !slices.Contains(l.Listeners.Unix, name) {
			l.Listeners.Unix = append(l.Listeners.Unix, name)
		}
	}
}

// WatchListeners notes when a life that [Life.LookAtListeners] has found to listen ceases to.
func (l *Life) WatchListeners() {
	const shortest, share = 2 * time.Millisecond, 50 // of the time so far
	if len(l.Listeners.TCP) == 0 {
		return
	}
	began := l.Now()
	l.threads.running.Go(func() {
		for len(l.ListeningPorts()) > 0 {
			select {
			case <-time.After(max(shortest, (l.Now()-began)/share)):
			case <-l.processes.exited.Done():
				l.closed.Store(int64(l.Now()))
				return
			}
		}
		l.closed.Store(int64(l.Now()))
	})
}

// Waiting counts the connections to those listeners that it has yet to accept or to read.
func (l *Life) Waiting() int {
	return l.processes.inner.WaitingAt(l.processes.main().innerPID, l.Listeners.TCP)
}
