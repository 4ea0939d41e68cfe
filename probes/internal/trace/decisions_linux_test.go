package trace

import (
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/trace/naming"
	"github.com/racewindow/racewindow/probes/wire"
)

// These specs run no process, and their clock moves only when they move it.

func threadOf(lineage string) *thread {
	return &thread{process: &process{Process: &naming.Process{Lineage: lineage}, procs: proc.None}}
}

func (th *thread) makes(name, subject string) *call {
	c := newCall(th, name, syscallInfo{}, 0)
	c.detail = subject
	return c
}

func stepOf(name, detail string) probes.Step {
	return probes.Step{Call: probes.Call{Name: name, Detail: detail}}
}

var _ = Describe("A profile", func() {
	It("folds a long loop, and lists what follows it", func() {
		p, th := newProfile(), threadOf("app")
		for range 1000 {
			p.add(th, stepOf("read", "job"))
			p.add(th, stepOf("write", "log"))
		}
		Expect(len(p.steps)).To(BeNumerically("~", 2*iterationsListed, 2))
		Expect(len(p.steps) + p.folded).To(Equal(2000))
		Expect(p.add(th, stepOf("unlink", "lock"))).NotTo(BeNil())
		Expect(p.add(th, stepOf("write", "log"))).NotTo(BeNil(), "the loop's call, after another")
	})

	It("is cut if the program does ever new things", func() {
		p, th := newProfile(), threadOf("app")
		for i := range maxSteps + 1 {
			p.add(th, stepOf("open", strconv.Itoa(i)))
		}
		Expect(p.steps).To(HaveLen(maxSteps))
		Expect(p.cut).To(BeTrue())
	})
})

var _ = Describe("Phases", func() {
	It("count the cost of stops in the shutdown only, in stretches that double", func() {
		var now time.Duration
		p := &phases{now: func() time.Duration { return now }}
		p.start.Store(&phaseStart{phase: probes.Running})
		p.countStop()
		p.start.Store(&phaseStart{phase: probes.Shutdown})
		for _, now = range []time.Duration{0, 4 * time.Millisecond, 7 * time.Millisecond} {
			p.countStop()
		}
		Expect(p.slowed).To(Equal([]time.Duration{stopCost, 0, 0, 2 * stopCost}))
	})
})

var _ = Describe("A search", func() {
	searchFor := func(name probes.Call) *search {
		s := &search{active: true, aim: &probes.Aim{Point: probes.Point{Call: name}}}
		s.phases = &phases{sought: probes.Shutdown, namer: naming.New("", func(text string) string { return text })}
		s.phases.start.Store(&phaseStart{phase: probes.Shutdown})
		return s
	}
	isPoint := func(s *search, c *call) bool {
		s.nameCall(c)
		return c.aimedAt
	}

	It("counts only the calls of its process, subject and phase", func() {
		s, app := searchFor(probes.Call{Process: "app", Name: "unlink", Detail: "lock", N: 2}), threadOf("app")
		s.phases.start.Store(&phaseStart{phase: probes.Running})
		Expect(isPoint(s, app.makes("unlink", "lock"))).To(BeFalse())
		s.phases.start.Store(&phaseStart{phase: probes.Shutdown})
		Expect(isPoint(s, threadOf("app>rm").makes("unlink", "lock"))).To(BeFalse())
		Expect(isPoint(s, app.makes("unlink", "other"))).To(BeFalse())
		Expect(isPoint(s, app.makes("unlink", "lock"))).To(BeFalse())
		Expect(isPoint(s, app.makes("unlink", "lock"))).To(BeTrue())
	})

	It("stops at every call only on the last stretch to a minor one", func() {
		s, app := searchFor(probes.Call{Process: "app", Name: "close", N: 1, Since: "unlink lock #1"}), threadOf("app")
		Expect(s.stopsAtEveryCall(app.process)).To(BeFalse())
		s.nameCall(app.makes("unlink", "lock"))
		Expect(s.stopsAtEveryCall(app.process)).To(BeTrue())
		Expect(isPoint(s, app.makes("close", ""))).To(BeTrue())
		s.nameCall(app.makes("mkdir", "next"))
		Expect(s.stopsAtEveryCall(app.process)).To(BeFalse())
	})
})

var _ = Describe("A hold", func() {
	const hold = time.Second
	var (
		now    time.Duration
		in     *injection
		paused *thread
	)
	releasedAt := func(at time.Duration, others ...*thread) bool {
		now = at
		threads := map[int]*thread{-1: paused}
		for i, th := range others {
			threads[i] = th
		}
		return in.releaseIfDue(threads) == paused
	}
	BeforeEach(func() {
		now, paused = 0, threadOf("app")
		in = &injection{aim: &probes.Aim{Hold: hold}, now: func() time.Duration { return now }, atPoint: func() {}}
		in.act(paused)
	})

	It("lasts its time", func() {
		Expect(releasedAt(hold - 1)).To(BeFalse())
		Expect(releasedAt(hold)).To(BeTrue())
		Expect(in.pauses).To(Equal([]probes.Span{{To: hold}}))
		Expect(in.hit).To(Equal(&probes.Hit{Settled: true}))
	})

	It("is not settled while another thread is in no wait", func() {
		Expect(releasedAt(hold, threadOf("app"))).To(BeTrue())
		Expect(in.hit.Settled).To(BeFalse())
	})

	It("ends with its thread", func() {
		now = hold / 2
		in.drop(paused)
		Expect(in.pauses).To(Equal([]probes.Span{{To: hold / 2}}))
	})

	It("that is pinned runs out only while the others are blocked, up to a limit", func() {
		in.aim.Pinned = true
		in.act(paused)
		Expect(releasedAt(2*hold, threadOf("app"))).To(BeFalse())
		Expect(releasedAt(wire.LongestHold(*in.aim), threadOf("app"))).To(BeTrue())
	})

	Describe("of a pair", func() {
		var second *thread
		BeforeEach(func() {
			second = threadOf("app")
			in.aim.Then = probes.Partner{N: 1, Wait: 3 * hold}
			in.act(paused)
		})

		It("passes to the second thread as soon as that has come", func() {
			now = 1
			in.atPartner(second, &symbols.Line{})
			Expect(releasedAt(2, second)).To(BeTrue())
			Expect(in.holds(second)).To(BeTrue())
			Expect(in.hit.Partner).To(Equal(&probes.PartnerHit{}))
			now += hold
			Expect(in.releaseIfDue(nil)).To(BeIdenticalTo(second))
			Expect(in.pauses).To(Equal([]probes.Span{{To: 2}, {From: 2, To: hold + 2}}))
		})

		It("lasts for as long as that may yet come", func() {
			Expect(releasedAt(2*hold, second)).To(BeFalse())
			Expect(releasedAt(3*hold, second)).To(BeTrue())
			Expect(in.hit.Partner).To(BeNil())
		})

		It("ends once nothing else can run", func() { Expect(releasedAt(hold)).To(BeTrue()) })
	})

	Describe("at a line of Go", func() {
		BeforeEach(func() { in.awaitsHandling = true })

		It("counts from when the program takes the signal", func() {
			now = hold / 2
			in.signalTaken()
			Expect(releasedAt(hold)).To(BeFalse())
			Expect(releasedAt(hold + hold/2)).To(BeTrue())
			Expect(in.hit.Frozen).To(BeFalse())
		})

		It("is frozen if the program never does", func() {
			in.noteSignal(paused.process, "TERM")
			Expect(releasedAt(hold)).To(BeFalse())
			Expect(releasedAt(hold + wire.LongestWitnessWait)).To(BeTrue())
			Expect(in.hit.Frozen).To(BeTrue())
		})

		It("is not if the signal went to another process", func() {
			in.noteSignal(threadOf("shell").process, "TERM")
			Expect(releasedAt(hold)).To(BeTrue())
			Expect(in.hit.Frozen).To(BeFalse())
		})
	})
})

var _ = DescribeTable("A forked worker", func(name string, times int, waited bool) {
	shell, worker := threadOf("app>sh"), threadOf("app>sh>worker")
	shell.process.Fork, worker.process.Fork = &probes.Place{}, &probes.Place{}
	worker.process.parent = shell.process
	worker.process.waits = &waitDetector{looks: map[string]int{}}
	for range times {
		worker.process.detectWait(worker.makes(name, "job"), func() time.Duration { return 0 })
	}
	Expect(worker.process.Waited).To(Equal(waited))
	Expect(shell.process.Waited).To(Equal(waited), "its parent")
},
	Entry("has waited if it slept", "nanosleep", 1, true),
	Entry("has waited if it looked for one path again and again", "stat", mostLooks+1, true),
	Entry("has not if it looked a few times", "stat", mostLooks, false),
	Entry("has not if it reaped its own child", "wait4", 1, false),
	Entry("has not if it polled with no timeout", "poll", 1, false),
)

var _ = Describe("A call on a socket", func() {
	It("is shown without the credentials that it sends", func() {
		c := threadOf("app").makes("write", "socket")
		c.peer, c.message = "127.0.0.1:6379", []byte("AUTH hunter2\r\n")
		Expect(new(injection).shown(c)).To(Equal(`write 127.0.0.1:6379 "AUTH"…`))
	})
})
