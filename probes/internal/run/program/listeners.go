//go:build linux

package program

import (
	"slices"
	"strings"
)

// Listeners is where a life has been seen to listen.
type Listeners struct {
	TCP, UDP []int
	Unix     []string // only those that another program could reach
}

// OnLoopbackOnly reports whether a TCP port of its network is open on loopback, and nowhere else.
func (l *Life) OnLoopbackOnly(port int) bool { return l.processes.onLoopbackOnly(port) }

func (p *processes) onLoopbackOnly(port int) bool { return p.inner.OnLoopbackOnly(p.firstPID, port) }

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
