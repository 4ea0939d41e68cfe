//go:build linux

package program

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/spawn"
	"github.com/racewindow/racewindow/probes/wire"
)

// In a reload a program may hand over to a successor. The life then goes on, and the successor
// takes the place of its first process, as it does for systemd. That is so once the first has ended
// well or has given up its listener to it, or once the program's pid file names it.

// leader is the process that stands for a life.
type leader struct {
	*spawn.Process
	innerPID int
}

func (p *processes) main() leader {
	if successor := p.successor.Load(); successor != nil {
		return *successor
	}
	return leader{p.first, p.firstPID}
}

// succession is shared by the thread that takes the life's actions, and those that wait for its leaders.
type succession struct {
	mu        sync.Mutex
	processes *processes // nil until a reload
	old       []int
	signal    probes.Signal   // of the reload
	pidFile   string          // that named the first process, if one was looked for
	adopted   *probes.Process // the latest successor
}

// close lets no further successor take over.
func (s *succession) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.processes != nil {
		s.processes.mayHandOver.Store(false)
	}
}

// allowSuccession comes just before the first reload.
func (l *Life) allowSuccession(reload wire.Reload) {
	s := &l.succession
	s.mu.Lock()
	defer s.mu.Unlock()
	s.processes, s.old, s.signal = l.processes, l.processes.pids(), reload.Signal
	if reload.IsInterrupted {
		s.pidFile = l.findPIDFile()
	}
	l.processes.mayHandOver.Store(!l.program.PID1) // with which all others would end
}

// leaderEnded ends the life, unless that process has handed over.
func (l *Life) leaderEnded(who *spawn.Process, status probes.Status) {
	s, p := &l.succession, l.processes
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.main().Process != who {
		return
	}
	// A successor may well end its predecessor by a signal.
	wasAsked := slices.Contains([]probes.Signal{"TERM", "INT", "QUIT"}, status.Signal) && status.Signal != s.signal
	if p.mayHandOver.Load() && (status == probes.Status{} || wasAsked) && slices.ContainsFunc(s.heirs(), l.adopt) {
		return
	}
	p.status = status
	l.noteExit(status)
	p.exited.Set()
}

// heirs lists the new processes: those that listen first, and then by their age.
func (s *succession) heirs() []int {
	heirs := slices.DeleteFunc(s.processes.pids(), func(pid int) bool { return slices.Contains(s.old, pid) })
	return slices.Concat(slices.DeleteFunc(slices.Clone(heirs), func(pid int) bool { return !s.processes.listens(pid) }), heirs)
}

func (p *processes) listens(pid int) bool { return len(p.inner.ListeningPorts([]int{pid})) > 0 }

// adopt is called under the lock. It reports false if that process is gone.
func (l *Life) adopt(innerPID int) bool {
	p := l.processes
	for _, status := range p.fromOutside() {
		if status.InnerID("NSpid") != innerPID || !p.inner.Alive(innerPID) {
			continue
		}
		successor, err := spawn.Find(status.ID("Pid"))
		if err != nil {
			return false
		}
		l.succession.adopted = p.inner.Describe(innerPID)
		p.successor.Store(&leader{successor, innerPID})
		l.threads.running.Go(func() { l.leaderEnded(successor, successor.Outlive()) })
		return true
	}
	return false
}

// lookForSuccessor finds one to which a first process that runs on has given up its listener.
func (l *Life) lookForSuccessor() {
	s, p := &l.succession, l.processes
	s.mu.Lock()
	defer s.mu.Unlock()
	main := p.main().innerPID
	if !p.mayHandOver.Load() || p.exited.IsSet() || main != p.firstPID {
		return
	}
	if rival := l.reload.rival(); rival != 0 && !p.listens(main) {
		l.adopt(rival)
	}
}

// findLeader makes the process that a supervisor would signal now the life's first.
func (l *Life) findLeader() {
	s, p := &l.succession, l.processes
	for p.mayHandOver.Load() && p.main().Ended() && !p.exited.IsSet() {
		sleepALittle(l.events)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pidFile == "" || !p.mayHandOver.Load() || p.exited.IsSet() {
		return
	}
	l.program.setting.Sandbox.Visit(l.program.site.RootFS, func() {
		if pid := pidIn(s.pidFile); pid != p.main().innerPID && !slices.Contains(s.old, pid) {
			l.adopt(pid)
		}
	})
}

// endSuccession comes before a stop. A successor that is still to take over is then left behind.
func (l *Life) endSuccession() {
	l.findLeader()
	l.succession.close()
}

// findPIDFile looks where programs keep theirs.
func (l *Life) findPIDFile() (found string) {
	cwd := l.program.Shell.Cwd
	l.program.setting.Sandbox.Visit(l.program.site.RootFS, func() {
		for _, folder := range []string{cwd, cwd + "/*", cwd + "/tmp/pids", "/run", "/run/*", "/tmp", "/tmp/*"} {
			names, _ := filepath.Glob(folder + "/*pid*") // one that cannot be searched has none
			if i := slices.IndexFunc(names, func(name string) bool { return pidIn(name) == l.processes.firstPID }); i >= 0 {
				found = names[i]
				return
			}
		}
	})
	return found
}

// pidIn returns 0 unless the file has only a number.
func pidIn(name string) (pid int) {
	const longest = 32
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && info.Size() <= longest {
		text, _ := os.ReadFile(name) // it may be gone
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
	}
	return pid
}
