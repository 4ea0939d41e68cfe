package draft

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios"
)

func TestDraft(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "harness/internal/draft")
}

// Each written-out trial is up, and then signalled, at these times.
const (
	upAt     = time.Second
	signalAt = upAt + runFor
)

func line(at time.Duration, text string) probes.OutputLine {
	return probes.OutputLine{At: at, Stream: "stderr", Text: text}
}

func watched(end probes.End, output ...probes.OutputLine) observed {
	t := &probes.Trial{Format: probes.Format, Ending: probes.Complete}
	t.Programs = []probes.Program{{Lives: []probes.Life{{Output: output, End: end, Trace: probes.Trace{Activity: &probes.Activity{}}}}}}
	t.Events = []probes.Event{
		{Name: probes.Ready, Place: probes.Place{At: upAt}},
		{Name: probes.Stopped, Text: "TERM", Place: probes.Place{At: signalAt, Seq: 1}},
		{Name: probes.Exited, Place: probes.Place{At: 2 * signalAt, Seq: 2}},
	}
	return observed{trials: []*probes.Trial{t, t, t}, ranFor: runFor, programs: []string{""}}
}

func exits(code int) probes.End { return probes.End{Exit: &probes.Status{Code: code}} }

func drafted(seen observed) (*scenarios.Scenario, string) {
	GinkgoHelper()
	given := &scenarios.Scenario{Target: scenarios.Target{Command: scenarios.Command{"app"}, Dir: "/app"}}
	seen.faults = faultsIn(seen.trials, compile.Of(given).Model)
	d, err := seen.draft(given, "/app")
	Expect(err).NotTo(HaveOccurred())
	text := d.Text
	s, err := scenarios.Parse("draft.yaml", []byte(text))
	Expect(err).NotTo(HaveOccurred())
	return s, text
}

var _ = Describe("A draft", func() {
	const after = signalAt + time.Millisecond
	hangs := probes.End{Exit: &probes.Status{Signal: probes.Kill}, AtKill: &probes.Process{PID: 2}}

	It("expects neither the status of a failed stop nor its last words, and says what went wrong", func() {
		s, text := drafted(watched(exits(3), line(after, "cannot save")))
		Expect(s.Expect).To(BeZero())
		Expect(s.Sentinel).To(BeNil())
		Expect(text).To(MatchRegexp("# It went wrong while it was watched: exit: .*status 3"))
	})

	It("takes no line of a logged traceback for the sentinel", func() {
		s, text := drafted(watched(exits(0),
			line(after, "Traceback (most recent call last):"), line(after+1, `  File "app.py", in stop`),
			line(after+2, "OSError: connection closed"), line(after+3, "bye")))
		Expect(s.Sentinel).To(HaveField("Line", "bye"))
		Expect(text).NotTo(ContainSubstring("went wrong"))
	})

	It("takes no line for ready that came before the program was up", func() {
		early := line(upAt/2, "worker started")
		s, _ := drafted(watched(exits(0), early))
		Expect(s.Ready).To(BeNil())
		s, _ = drafted(watched(exits(0), early, line(upAt, "ready for work")))
		Expect(s.Ready).To(HaveField("Line", "ready for work"))
	})

	It("takes one that came just before the first start, however late the program was seen to be up", func() {
		const begun = upAt / 2
		s, _ := drafted(watched(exits(0), line(begun-1, "listening"), line(begun, "begin 1"), line(begun+1, "begin 2"), line(upAt, "begin 3")))
		Expect(s.Ready).To(HaveField("Line", "listening"))
	})

	DescribeTable("has its stops come as late as those that went wrong", func(delay string, output ...probes.OutputLine) {
		s, text := drafted(watched(hangs, output...))
		Expect(s.Stop.Delay.Min.String()).To(Equal(delay))
		Expect(text).To(ContainSubstring("exit_within: the target was still running"))
	},
		Entry("from when the program is up", "500ms"),
		Entry("from the line that it takes for ready", "300ms", line(upAt+200*time.Millisecond, "ready")),
	)

	It("loads each port that serves, and is ready with the last to open", func() {
		seen := watched(exits(0))
		seen.ports = []wire.Port{
			{Number: 9100, Load: &wire.Calls{Protocol: probes.ProtocolHTTP, URL: "http://localhost:9100/", Reuse: wire.KeepAlive}},
			{Number: 7000},
			{Number: 8080, Load: &wire.Calls{Protocol: probes.ProtocolWebSocket, URL: "http://localhost:8080/"}},
		}
		s, text := drafted(seen)
		Expect(s.Load.Clients).To(HaveExactElements(HaveField("HTTP", "http://localhost:9100/"), HaveField("WebSocket", "ws://localhost:8080/")))
		Expect(s.Ready).To(HaveField("TCP", 8080))
		Expect(text).To(ContainSubstring("port 7000 did not answer in HTTP"))
	})

	DescribeTable("takes a port that it cannot load for ready only if that opens as the program gets up", func(at time.Duration, ready *scenarios.Evidence) {
		seen := watched(exits(0))
		seen.ports = []wire.Port{{Number: 6379}}
		seen.trials[0].Trace().Activity.Touches = []probes.Touch{{Action: probes.Bound, Path: "6379", First: at}}
		s, _ := drafted(seen)
		Expect(s.Ready).To(Equal(ready))
	},
		Entry(nil, upAt, &scenarios.Evidence{TCP: 6379}),
		Entry(nil, upAt/2, nil),
	)

	DescribeTable("pairs the start and the end of a job, as loggers write them", func(start, done string) {
		logged := func(form string, job int, at time.Duration) probes.OutputLine {
			return line(at, strings.NewReplacer("ID", fmt.Sprint(job), "THREAD", fmt.Sprint(job%2), "MS", fmt.Sprint(100+at.Milliseconds()%900)).Replace(form))
		}
		var output []probes.OutputLine
		for job := range 3 { // the stop cuts off the third
			began := upAt + time.Duration(job)*runFor*2/5
			output = append(output, logged(start, job+1, began), logged(done, job+1, began+runFor*2/5-time.Millisecond))
		}
		seen := watched(exits(0), output[:5]...)
		s, _ := drafted(seen)
		Expect(seen.guesses().pairsWork).To(BeTrue())
		idIn := func(marker *scenarios.Evidence, form string) []string {
			return regexp.MustCompile(marker.Line).FindStringSubmatch(logged(form, 48, 7*upAt+time.Millisecond).Text)
		}
		Expect(idIn(s.Workers.Start, start)).To(HaveExactElements(Not(BeEmpty()), "48"))
		Expect(idIn(s.Workers.Done, done)).To(HaveExactElements(Not(BeEmpty()), "48"))
		Expect(idIn(s.Workers.Start, done)).To(BeEmpty())
		Expect(idIn(s.Workers.Done, start)).To(BeEmpty())
	},
		Entry(nil, "start ID", "done ID in MS ms"),
		Entry(nil, "worker ID started", "worker ID finished"),
		Entry(nil, "2026-03-04 05:06:07,MS INFO [pool-1-thread-THREAD] Mailer - sending mail ID", "2026-03-04 05:06:07,MS INFO [pool-1-thread-THREAD] Mailer - sent mail ID"),
		Entry(nil, "INFO 2026/03/04 05:06:07.MS main.go:31: picked job ID", "INFO 2026/03/04 05:06:07.MS main.go:38: job ID is stored"),
		Entry(nil, "Mar  4 05:06:07 host app[12]: worker THREAD took job ID", "Mar  4 05:06:07 host app[12]: worker THREAD is done with job ID"),
		Entry(nil, `{"msg": "job received", "job_id": ID}`, `{"msg": "mail sent", "job_id": ID}`),
		Entry(nil, `{"level":30,"time":1772600767MS,"pid":2,"jobId":"ID","try":1,"msg":"begin"}`, `{"level":30,"time":1772600767MS,"pid":2,"jobId":"ID","try":1,"msg":"end"}`),
		Entry(nil, `{"time":"2026-03-04T05:06:07.MSZ","message":"processing order ID"}`, `{"time":"2026-03-04T05:06:07.MSZ","message":"shipped order ID"}`),
		Entry(nil, `time=2026-03-04T05:06:07.MSZ level=INFO msg="job started" worker_id=THREAD job=ID`, `time=2026-03-04T05:06:07.MSZ level=INFO msg=done worker_id=THREAD job=ID took=MSms`),
	)

	It("does not pair the jobs of a worker that puts some back, and does not say which", func() {
		Expect(watched(exits(0), line(upAt, "received 1"), line(upAt+1, "received 2"), line(upAt+2, "received 3"),
			line(signalAt-2, "done 1"), line(signalAt-1, "done 2"), line(after, "Restoring 1 unacknowledged message(s)"),
		).guesses()).To(Satisfy(func(g guesses) bool { return g.done.value != "" && !g.pairsWork }))
	})

	DescribeTable("expects no temporary file to stay that only the stop begins", func(at time.Duration, leftovers ...string) {
		seen := watched(exits(0))
		seen.cwd, seen.trials[0].Trace().Activity.Touches = "/app", []probes.Touch{{Action: probes.Created, Path: "/app/state.tmp", First: at}}
		s, _ := drafted(seen)
		Expect(s.Expect.Leftovers).To(ConsistOf(leftovers))
	},
		Entry(nil, after, "state.tmp"),
		Entry(nil, upAt),
	)

	It("has no port that the kernel chose", func() {
		seen := watched(exits(0))
		seen.trials[0].Trace().Activity.Touches = []probes.Touch{{Action: probes.Bound, Path: "0"}, {Action: probes.Bound, Path: "50051"}}
		Expect(seen.isRandom(wire.Port{Number: 41234})).To(BeTrue())
		Expect(seen.isRandom(wire.Port{Number: 50051})).To(BeFalse())
	})
})
