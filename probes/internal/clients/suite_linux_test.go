package clients_test

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/ledger"
	"github.com/racewindow/racewindow/probes/internal/clients/link"
	"github.com/racewindow/racewindow/probes/internal/clients/pace"
	"github.com/racewindow/racewindow/probes/internal/clients/turn"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/wire"
)

// In these specs the spec itself is the server, on a loopback socket, so events force each order.

// patience only ends a spec that would hang.
const patience = 30 * time.Second

func TestClients(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(patience)
	SetDefaultEventuallyPollingInterval(time.Millisecond)
	RunSpecs(t, "clients")
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func await[T any](from <-chan T) (value T) {
	GinkgoHelper()
	Eventually(from).Should(Receive(&value))
	return value
}

// world is a listener, and the trial and the dialer of the clients that call it.
type world struct {
	listener *net.TCPListener
	kernel   *link.Kernel
	ticks    atomic.Int64
	ids      atomic.Int64
	gone     atomic.Bool
	activity atomic.Pointer[proc.Activity] // nil while the server sleeps
	refusal  atomic.Pointer[error]         // the answer to every dial, once it is set
	seen     chan probes.Name              // the clients' events
	reads    chan struct{}                 // a client waits to read, and so has sent its request
}

var w *world

var _ = BeforeEach(func() {
	w = &world{
		listener: must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})),
		kernel:   link.OpenKernel(),
		seen:     make(chan probes.Name, 100),
		reads:    make(chan struct{}, 100),
	}
	Expect(w.listener.SetDeadline(time.Now().Add(patience))).To(Succeed())
	DeferCleanup(w.kernel.Close)
	DeferCleanup(w.stopListening)
})

// Now moves on by a microsecond at each look, so that a slow machine changes no outcome.
func (w *world) Now() time.Duration { return time.Duration(w.ticks.Add(1)) * time.Microsecond }

func (w *world) NextID() int                    { return int(w.ids.Add(1)) }
func (w *world) TargetGone() bool               { return w.gone.Load() }
func (w *world) Saw(name probes.Name, _ string) { offer(w.seen, name) }

func (w *world) Activity() proc.Activity { return *cmp.Or(w.activity.Load(), &proc.Activity{}) }

// pass lets some time go by at once.
func (w *world) pass(span time.Duration) { w.ticks.Add(span.Microseconds()) }

func offer[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}

func (w *world) Dial(ctx context.Context, address string) (net.Conn, error) {
	if err := w.refusal.Load(); err != nil {
		return nil, *err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return watched{conn.(*net.TCPConn), w.reads}, nil
}

type watched struct {
	*net.TCPConn
	reads chan<- struct{}
}

func (c watched) SyscallConn() (syscall.RawConn, error) {
	raw, err := c.TCPConn.SyscallConn()
	return watchedRaw{raw, c.reads}, err
}

type watchedRaw struct {
	syscall.RawConn
	reads chan<- struct{}
}

func (c watchedRaw) Read(try func(uintptr) bool) error {
	return c.RawConn.Read(func(fd uintptr) bool {
		done := try(fd)
		if !done {
			offer(c.reads, struct{}{})
		}
		return done
	})
}

func (w *world) refuse(err error) { w.refusal.Store(&err) }

// stopListening also has the dialer refuse, since another process may get the port.
func (w *world) stopListening() {
	w.refuse(syscall.ECONNREFUSED)
	_ = w.listener.Close()
}

// spec completes calls, whose URL is only a path, to a client of the listener.
func (w *world) spec(calls wire.Calls) wire.Client {
	calls.URL = "http://" + w.listener.Addr().String() + calls.URL
	return wire.Client{Key: "load", Calls: &calls}
}

func (w *world) setting() pace.Setting {
	return pace.Setting{Dialer: w, Kernel: w.kernel, Trial: w, Drain: wire.Drain{Listed: 100}}
}

// speaker makes a client's operations one by one, with the caller that a spec gives it.
type speaker struct {
	*pace.Speaker
	caller pace.Caller
}

func newSpeaker(calls wire.Calls) *speaker {
	s := &speaker{Speaker: must(pace.NewSpeaker(w.spec(calls), w.setting()))}
	DeferCleanup(s.Links.Shut)
	return s
}

// call begins an operation.
func (s *speaker) call(role probes.Role) <-chan ledger.Result {
	attempt := s.Ledger.Begin(role)
	ended := make(chan ledger.Result, 1)
	go func() {
		turn.Take()
		defer turn.Give()
		result := s.caller.Call(context.Background(), attempt)
		s.Ledger.End(attempt, result)
		ended <- result
	}()
	return ended
}

// connections ends the client, and returns the records of those that it used.
func (s *speaker) connections() []probes.Connection {
	s.Links.Shut()
	return s.Ledger.Close(s.Links.Opened()).Connections
}

// peer is the server's end of a connection.
type peer struct {
	*net.TCPConn
	in *bufio.Reader
}

func accept() peer {
	GinkgoHelper()
	conn := must(w.listener.AcceptTCP())
	Expect(conn.SetDeadline(time.Now().Add(patience))).To(Succeed())
	DeferCleanup(func() { _ = conn.Close() })
	return peer{conn, bufio.NewReader(conn)}
}

// request reads the head of one.
func (p peer) request() *http.Request {
	GinkgoHelper()
	return must(http.ReadRequest(p.in))
}

// asked accepts a connection, and reads the head of its request.
func asked() peer {
	GinkgoHelper()
	p := accept()
	p.request()
	return p
}

func (p peer) say(text string) {
	GinkgoHelper()
	must(io.WriteString(p, text))
}

// fin ends the server's side in order, whatever it has left unread.
func (p peer) fin() { Expect(p.CloseWrite()).To(Succeed()) }

func (p peer) reset() {
	Expect(p.SetLinger(0)).To(Succeed())
	Expect(p.Close()).To(Succeed())
}

// awaitHangUp returns once the client has closed its side.
func (p peer) awaitHangUp() {
	GinkgoHelper()
	_, err := io.Copy(io.Discard, p.in)
	Expect(err).To(Or(Succeed(), MatchError(syscall.ECONNRESET)))
}

func answered(answer probes.Answer, status int) ledger.Result {
	return ledger.Result{Answer: answer, Status: status}
}

func failed(answer probes.Answer, status int, cause probes.Cause) ledger.Result {
	return ledger.Result{Answer: answer, Status: status, Cause: cause}
}

func noticed(kind probes.NoticeKind, code int) OmegaMatcher {
	return HaveField("Notices", ConsistOf(And(HaveField("Kind", kind), HaveField("Code", code))))
}
