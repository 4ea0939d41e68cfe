package clients_test

import (
	"context"
	"fmt"
	"os"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/http1"
	"github.com/racewindow/racewindow/probes/internal/clients/ledger"
	"github.com/racewindow/racewindow/probes/internal/clients/pace"
	"github.com/racewindow/racewindow/probes/internal/clients/turn"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/wire"
)

// Here the spec also moves the clock, says what the server's threads do, and has the ledger look.
var _ = Describe("The fate of a request", func() {
	const ms = time.Millisecond
	var s *speaker
	begin := func(calls wire.Calls) {
		calls.Protocol = probes.ProtocolHTTP
		s = newSpeaker(calls)
		s.caller = http1.New(s.Template, s.Links, http1.Once)
	}
	BeforeEach(func() { begin(wire.Calls{}) })
	beginSwept := func() {
		setting := w.setting()
		setting.Drain.Swept = true
		s = &speaker{Speaker: must(pace.NewSpeaker(w.spec(wire.Calls{Protocol: probes.ProtocolHTTP}), setting))}
		DeferCleanup(s.Links.Shut)
		s.caller = http1.New(s.Template, s.Links, http1.Once)
	}

	send := func() <-chan ledger.Result {
		for len(w.reads) > 0 {
			<-w.reads
		}
		result := s.call("")
		await(w.reads)
		return result
	}
	answer := func(status int, body string) {
		result := send()
		asked().say(fmt.Sprintf("HTTP/1.1 %d X\r\nContent-Length: %d\r\n\r\n%s", status, len(body), body))
		await(result)
	}
	signal := func() {
		s.Ledger.Stopping()
		s.Ledger.Stopped(probes.Span{From: w.Now(), To: w.Now()})
	}
	watchFor := func(span time.Duration) {
		for range span / ms {
			w.pass(ms)
			s.Ledger.Watch()
		}
	}
	last := func() probes.Fate {
		s.Links.Shut()
		operations := s.Ledger.Close(0).Operations
		return operations[len(operations)-1].Fate
	}
	asleep, starved, held := proc.Activity{}, proc.Activity{Busy: 1}, proc.Activity{Stopped: 1}

	DescribeTable("whose answer waits for the client's turn", func(meanwhile func(), want probes.Answer) {
		begin(wire.Calls{Timeout: ms})
		result := send()
		server := asked()
		for range turn.AtOnce {
			turn.Take()
		}
		server.say("HTTP/1.1 200 X\r\nContent-Length: 0\r\n\r\n")
		server.fin()
		Eventually(s.Links.AreBehind).Should(BeTrue())
		meanwhile()
		for range turn.AtOnce {
			turn.Give()
		}
		Expect(await(result).Answer).To(Equal(want))
	},
		Entry("does not time out", func() { watchFor(5 * ms) }, probes.Served),
		Entry("is no drop if it is given up", func() { s.Ledger.Abandon(); s.Links.Shut() }, probes.Unsure),
	)

	DescribeTable("in the listener's queue when that closes", func(wait time.Duration, server proc.Activity, want probes.Answer) {
		w.activity.Store(&server)
		result := send()
		watchFor(wait / 2)
		signal()
		watchFor(wait / 2)
		w.stopListening()
		await(result)
		Expect(last()).To(And(HaveField("Answer", want), HaveField("Stage", probes.Queued)))
	},
		Entry("is raced after a short wait", 8*ms, asleep, probes.Raced),
		Entry("is dropped after a long wait", 14*ms, asleep, probes.Reset),
		Entry("is raced if the machine made it wait", 100*ms, starved, probes.Raced),
		Entry("is raced if racewindow made it wait", 100*ms, held, probes.Raced),
	)

	DescribeTable("that waits long in the queue, in a sweep", func(answers int, want probes.Answer) {
		beginSwept()
		for range answers {
			answer(200, "")
		}
		w.activity.Store(&asleep)
		result := send()
		watchFor(100 * ms)
		signal()
		w.stopListening()
		await(result)
		Expect(last().Answer).To(Equal(want))
	},
		Entry("is raced while the server has yet to give its first answer", 0, probes.Raced),
		Entry("is dropped after that", 1, probes.Reset),
	)

	DescribeTable("that is read after the signal, and not answered", func(wait time.Duration, server proc.Activity, want probes.Answer) {
		w.activity.Store(&server)
		signal()
		result := send()
		taken := asked()
		watchFor(wait)
		taken.fin()
		await(result)
		Expect(last()).To(And(HaveField("Timing", probes.Later), HaveField("Answer", want)))
	},
		Entry("is raced if it is turned away at once", 0*ms, asleep, probes.Raced),
		Entry("however long the server waits for a processor", 100*ms, starved, probes.Raced),
		Entry("is dropped if the server slept on it", 3*ms, asleep, probes.Reset),
	)

	It("does not wait on once its listener has closed", func() {
		signal()
		result := send()
		accepted := accept()
		w.stopListening()
		watchFor(100 * ms)
		accepted.reset()
		await(result)
		Expect(last().Answer).To(Equal(probes.Raced))
	})

	DescribeTable("that was read just before the signal", func(doing func(peer) proc.Activity, dies bool, want probes.Answer) {
		result := send()
		taken := asked()
		w.activity.Store(new(doing(taken)))
		signal()
		w.gone.Store(dies)
		taken.fin()
		await(result)
		Expect(last().Answer).To(Equal(want))
	},
		Entry("is dropped if the server had gone on with it", func(peer) proc.Activity { return asleep }, false, probes.Reset),
		Entry("or was held anywhere else", func(peer) proc.Activity { return held }, false, probes.Reset),
		Entry("or died on top of it", func(peer) proc.Activity { return starved }, true, probes.Reset),
		Entry("is raced if its thread may not have run since", func(peer) proc.Activity { return starved }, false, probes.Raced),
		Entry("or may wait behind one that is held", func(peer) proc.Activity { return proc.Activity{Stopped: 2} }, false, probes.Raced),
		Entry("counts as unread if a hold kept it just after its read", func(taken peer) proc.Activity {
			var file syscall.Stat_t
			Expect(must(taken.SyscallConn()).Control(func(fd uintptr) { Expect(syscall.Fstat(int(fd), &file)).To(Succeed()) })).To(Succeed())
			return proc.Activity{Stopped: 1, Reading: []uint64{file.Ino}}
		}, true, probes.Raced),
	)

	DescribeTable("that is sent after the signal", func(status int, want probes.Answer) {
		signal()
		answer(status, "")
		Expect(last()).To(And(HaveField("Answer", want), HaveField("Status", status)))
	},
		Entry("is refused by a late 503", 503, probes.Refused),
		Entry("and not by another error", 500, probes.Errored),
	)

	It("is an error if the server had it in hand before its 503", func() {
		result := send()
		taken := asked()
		signal()
		taken.say(unready)
		await(result)
		Expect(last().Answer).To(Equal(probes.Errored))
	})

	DescribeTable("tells how its body differs from the first", func(first, second string, want probes.Body) {
		answer(200, first)
		answer(200, second)
		Expect(last().Body).To(Equal(want))
	},
		Entry("empty", "ok", "", probes.EmptyBody),
		Entry("always empty", "", "", probes.Body("")),
		Entry("JSON that is cut short", `[1, 2]`, `[1, `, probes.UnparsableBody),
		Entry("a page that is cut short", `<html><p>a</p></html>`, `<html><p>a</p>`, probes.UnparsableBody),
		Entry("in other words", `{"orders": [1]}`, `{"orders": []}`, probes.ChangedBody),
		Entry("JSON of another shape", `{"orders": [1]}`, `{"error": "closed"}`, probes.ReshapedBody),
		Entry("only in a unit", `up for 980ms`, `up for 1.2s`, probes.Body("")),
		Entry("only in its numbers", `{"at": "12:59:59", "up": 9}`, `{"at": "13:00:00", "up": 10.5}`, probes.Body("")),
		Entry("in bytes that are no text", "\xff\x01", "\xff\x02", probes.Body("")),
	)

	DescribeTable("times out", func(usual, wait time.Duration, inFlight bool, want probes.Cause) {
		first := send()
		w.pass(usual)
		asked().say(ok)
		await(first)
		if !inFlight {
			signal()
		}
		result := send()
		taken := asked()
		if inFlight {
			signal()
		}
		w.pass(wait)
		s.Ledger.Watch()
		_ = taken.Close() // the client may have been first
		Expect(await(result).Cause).To(Equal(want))
	},
		Entry("after a second", ms, 1001*ms, false, probes.TimedOut),
		Entry("and no sooner", ms, 990*ms, false, probes.ByFIN),
		Entry("after 30 times the usual latency", 100*ms, 3400*ms, false, probes.TimedOut),
		Entry("and no sooner than that", 100*ms, 2900*ms, false, probes.ByFIN),
		Entry("not within the grace, if it is in flight", ms, time.Minute, true, probes.ByFIN),
	)

	It("times out when its client's own timeout says", func() {
		begin(wire.Calls{Timeout: 20 * ms})
		result := send()
		watchFor(21 * ms)
		Expect(await(result).Cause).To(Equal(probes.TimedOut))
	})

	It("is waited for through a warm-up, whose errors are set apart", func() {
		answer(503, "")
		w.pass(5 * time.Second)
		served := make(chan time.Duration)
		go func() { served <- s.Ledger.AwaitServed(context.Background(), 0) }()
		answer(200, "")
		answer(503, "")
		at := await(served)
		client := s.Ledger.Close(0)
		Expect(client).To(And(HaveField("FirstServed", at), HaveField("WaitedInVain", false)))
		Expect(client.Operations).To(HaveExactElements(HaveField("WarmUp", true), HaveField("WarmUp", false), HaveField("WarmUp", false)))
	})

	It("is waited for longer in a sweep, which slows the first answer", func() {
		beginSwept()
		w.pass(5 * time.Second)
		inTime, cancel := context.WithTimeout(context.Background(), 20*ms)
		defer cancel()
		s.Ledger.AwaitServed(inTime, 0)
		Expect(s.Ledger.Close(0).WaitedInVain).To(BeFalse())
	})

	It("is not waited for long if it is a wrong one", func() {
		answer(404, "")
		w.pass(5 * time.Second)
		s.Ledger.AwaitServed(context.Background(), 0)
		Expect(s.Ledger.Close(0).WaitedInVain).To(BeTrue())
	})
})

var _ = Describe("A program's own time", func() {
	const ms = time.Millisecond

	DescribeTable("in 10 ms", func(now proc.Activity, want time.Duration) {
		Expect(now.OwnTime(proc.Activity{}, 10*ms)).To(Equal(want))
	},
		Entry("is all of its sleep", proc.Activity{}, 10*ms),
		Entry("but no wait for a processor", proc.Activity{Ran: ms, Queued: 6 * ms}, 4*ms),
		Entry("is only what it computed, while it may still be waiting", proc.Activity{Ran: 3 * ms, Busy: 1}, 3*ms),
		Entry("shared among the threads that would run at once", proc.Activity{Ran: 6 * ms, Busy: 3}, 2*ms),
		Entry("less what tracing cost", proc.Activity{Ran: 3 * ms, Tracing: 2 * ms}, ms),
		Entry("and none under a hold", proc.Activity{Ran: 3 * ms, Stopped: 1}, 0*ms),
	)

	It("is read from the kernel", func() {
		procs := must(proc.Open())
		defer procs.Close()
		Expect(procs.Activity([]int{os.Getpid()})).To(And(
			HaveField("Busy", BeNumerically(">", 0)), HaveField("Stopped", 0), HaveField("Ran", BeNumerically(">", 0))))
	})
})
