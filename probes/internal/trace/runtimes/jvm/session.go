//go:build linux

package jvm

import (
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes/jdwp"
)

const (
	// earlyPasses is how often a line can run before the phase, and keep its breakpoint meanwhile.
	earlyPasses = 3
	// deathTakes is how long a dying JVM needs until the end of the connection resumes no thread.
	deathTakes = 20 * time.Millisecond
)

// session is the talk with one JVM. It has a goroutine that does one job after another, and
// that owns all fields but the first group.
type session struct {
	process  runtimes.Process
	listener net.Listener
	isOpen   atomic.Bool
	over     chan struct{} // closed once the process has ended
	mu       sync.Mutex
	jobs     []func()
	hasJobs  chan struct{}

	conn        *jdwp.Conn // nil until the JVM has connected
	classes     *classes
	breakpoints map[jdwp.Request]*breakpoint
	parked      []*breakpoint // taken away until the phase begins
	threadKinds map[jdwp.ID]string
	hasBegun    bool
	standing    map[jdwp.ID]bool // the threads that wait for their release
}

// breakpoint is one instruction of a point.
type breakpoint struct {
	at     jdwp.Location
	point  runtimes.Point
	passes int // before the phase
}

func newSession(p runtimes.Process, listener net.Listener) *session {
	s := &session{
		process: p, listener: listener, over: make(chan struct{}), hasJobs: make(chan struct{}, 1),
		breakpoints: map[jdwp.Request]*breakpoint{}, threadKinds: map[jdwp.ID]string{}, standing: map[jdwp.ID]bool{},
	}
	go s.work()
	go s.accept()
	return s
}

// do gives the goroutine a job. Any thread may call it, and it does not wait.
func (s *session) do(job func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs = append(s.jobs, job)
	select {
	case s.hasJobs <- struct{}{}:
	default:
	}
}

func (s *session) close() {
	close(s.over)
	_ = s.listener.Close()
}

func (s *session) work() {
	for {
		select {
		case <-s.over:
			return
		case <-s.hasJobs:
		}
		s.mu.Lock()
		jobs := s.jobs
		s.jobs = nil
		s.mu.Unlock()
		for _, job := range jobs {
			job()
		}
	}
}

// accept leaves it to the connection to close itself, which it does when the JVM ends.
func (s *session) accept() {
	socket, err := s.listener.Accept()
	_ = s.listener.Close()
	if err != nil {
		return
	}
	s.do(func() {
		s.conn, err = jdwp.Open(socket.(*net.TCPConn), func(events []jdwp.Event) { s.do(func() { s.take(events) }) })
		s.process.Post(func() { s.process.Fail(err) })
	})
}

func (s *session) take(events []jdwp.Event) {
	if len(events) == 0 {
		s.isOpen.Store(false)
		return
	}
	switch first := events[0]; first.Kind {
	case jdwp.Started:
		s.start()
	case jdwp.ClassPrepared:
		s.set(s.classes.prepared(first.Class, first.Signature))
		s.conn.Resume(first.Thread)
	case jdwp.Breakpoint:
		if stands := slices.ContainsFunc(events, s.pass); !stands {
			s.conn.Resume(first.Thread)
		}
	case jdwp.Dying:
		s.die()
	}
}

// die is for when all hooks have ended. The agent has then resumed the threads that stand, and they
// would catch up with their work before the exit. So they are suspended anew.
//
// Only now is the connection left, lest the exit wait for the agent's threads. To leave it sooner would
// strand a thread that is just coming to a breakpoint.
func (s *session) die() {
	s.isOpen.Store(false)
	for thread := range s.standing {
		s.conn.Suspend(thread)
	}
	s.conn.ResumeAll()
	time.AfterFunc(time.Duration(len(s.standing))*deathTakes, s.conn.Leave)
}

func (s *session) start() {
	s.classes = newClasses(s.conn, s.process)
	if s.process.Sought.Profile {
		s.conn.WatchClasses(stacks.JavaPlatform, false)
	} else {
		s.conn.WatchClasses(slices.Concat(stacks.JavaPlatform, stacks.JavaLibraries), true) // see [origins]
	}
	for _, line := range s.process.Sought.Lines {
		s.conn.WatchClass(classOf(line.Function))
	}
	s.isOpen.Store(true)
	s.conn.ResumeAll()
}

func (s *session) set(all []*breakpoint) {
	replies := make([]jdwp.Reply[jdwp.Request], len(all))
	for i, b := range all {
		replies[i] = s.conn.Break(b.at)
	}
	for i, reply := range replies {
		if request, err := reply(); err == nil { // else its class has been unloaded, or the JVM is gone
			s.breakpoints[request] = all[i]
		}
	}
}

func (s *session) clear(request jdwp.Request) {
	s.conn.Clear(request)
	delete(s.breakpoints, request)
}

func (s *session) begin() {
	s.hasBegun = true
	s.set(s.parked)
	s.parked = nil
}

func (s *session) end() {
	for request := range s.breakpoints {
		s.clear(request)
	}
}

// pass takes in a thread's coming to a breakpoint, and reports whether it is to stand there.
func (s *session) pass(e jdwp.Event) (stands bool) {
	b := s.breakpoints[e.Request]
	if b == nil { // it has been cleared since
		return false
	}
	point, kind := b.point, s.kindOf(e.Thread)
	point.Strand, point.Work = uint64(e.Thread), func() string { return kind }
	answer := make(chan runtimes.Answer, 1)
	s.process.Post(func() { answer <- s.process.Pass(point) })
	select {
	case <-s.over:
		return false
	case given := <-answer:
		if b.passes++; given == runtimes.Forget {
			s.clear(e.Request)
		} else if !s.hasBegun && s.process.Sought.Profile && b.passes >= earlyPasses {
			s.clear(e.Request)
			s.parked = append(s.parked, b)
		}
		if given != runtimes.Stop {
			return false
		}
	}
	s.stand(e.Thread)
	return true
}

func (s *session) stand(thread jdwp.ID) {
	stand := s.standOf(thread)
	s.standing[thread] = true
	s.conn.WatchDeath()
	stand.Release = func() {
		s.do(func() {
			delete(s.standing, thread)
			s.conn.Resume(thread)
		})
	}
	s.process.Post(func() { s.process.Stand(stand) })
}
