package ledger_test

import (
	"context"
	"net"
	"net/url"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/ledger"
	"github.com/racewindow/racewindow/probes/internal/clients/link"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
)

func TestLedger(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "ledger")
}

// ticking is a trial whose clock moves on with each look at it.
type ticking struct {
	now time.Duration
	ids int
}

func (t *ticking) Now() time.Duration {
	t.now += time.Microsecond
	return t.now
}

func (t *ticking) NextID() int {
	t.ids++
	return t.ids
}

func (*ticking) TargetGone() bool        { return false }
func (*ticking) Activity() proc.Activity { return proc.Activity{} }
func (*ticking) Saw(probes.Name, string) {}

type dialer struct{}

func (dialer) Dial(ctx context.Context, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

var _ = Describe("A ledger", func() {
	const listed = 100
	var (
		trial   *ticking
		account *ledger.Ledger
		served  = ledger.Result{Answer: probes.Served, Status: 200}
	)
	BeforeEach(func() {
		trial = &ticking{}
		account = ledger.New(probes.Client{}, ledger.Options{Listed: listed}, trial)
	})
	send := func() *ledger.Attempt {
		attempt := account.Begin("")
		Expect(attempt.Send(func() error { return nil })).To(Succeed())
		attempt.Hear()
		return attempt
	}
	tally := func(timing probes.Timing, status, count int) OmegaMatcher {
		return And(HaveField("Timing", timing), HaveField("Status", status), HaveField("Count", count))
	}

	It("places each operation against the span in which the signal went out", func() {
		account.End(send(), served)
		across, soonOver := send(), send()
		account.Stopping()
		account.End(soonOver, served)
		from := trial.Now()
		tied := send()
		account.Stopped(probes.Span{From: from, To: trial.Now()})
		for _, attempt := range []*ledger.Attempt{across, tied, send()} {
			account.End(attempt, served)
		}
		Expect(account.Close(0).Tallies).To(ConsistOf(
			tally(probes.Earlier, 200, 2), tally(probes.InFlight, 200, 1), tally(probes.AtSignal, 200, 1), tally(probes.Later, 200, 1)))
	})

	It("has a request in flight when a hook closes the listener, and not before", func() {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(listener.Close)
		connection, err := link.NewSet(dialer{}, nil, trial.Now, &url.URL{Host: listener.Addr().String()}).Open(context.Background(), false, func(*link.Link) {})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(connection.Close)
		first := send()
		first.Use(connection)
		account.Hooking()
		account.End(first, served)
		drained := send()
		account.End(account.Begin(""), ledger.Result{Answer: probes.Refused})
		account.End(drained, served)
		Expect(account.Close(0).Tallies).To(ConsistOf(
			tally(probes.Earlier, 200, 1), tally(probes.Later, 0, 1), tally(probes.InFlight, 200, 1)))
	})

	It("counts 100,000 exactly, and lists the rare one and those at the signal", func() {
		for i := range 50_000 {
			if i == 777 {
				account.End(send(), ledger.Result{Answer: probes.Errored, Status: 500})
			} else {
				account.End(send(), served)
			}
		}
		across := send()
		account.Stopping()
		account.Stopped(probes.Span{From: trial.Now(), To: trial.Now()})
		account.End(across, served)
		for range 49_999 {
			account.End(send(), served)
		}
		client := account.Close(0)
		Expect(client.Tallies).To(ConsistOf(tally(probes.Earlier, 200, 49_999), tally(probes.Earlier, 500, 1),
			tally(probes.InFlight, 200, 1), tally(probes.Later, 200, 49_999)))
		Expect(client.Operations).To(And(HaveLen(listed), ContainElements(
			HaveField("ID", 778), HaveField("ID", 50_000), HaveField("ID", 50_001), HaveField("ID", 50_002), HaveField("ID", 100_000))))
	})
})
