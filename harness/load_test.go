package harness_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/probes"
)

// server answers one request with the status FIRST, and keeps the next open across the
// signal, which the hook waits for. It answers that with LAST.
const server = serving + `
def answer(client, status): client.sendall(b"HTTP/1.1 %s X\r\nContent-Length: 0\r\n\r\n" % os.environb[status]); client.close()
answer(take(), b"FIRST")
waiting = take(); term(); server.close(); answer(waiting, b"LAST")`

const (
	untilBusy = "until [ -e busy ]; do sleep 0.01; done; sleep 0.05"
	whenBusy  = "stop: {pre_stop: '" + untilBusy + "'}\n"
)

var _ = Describe("Load", func() {
	DescribeTable("counts a request as served only with a 2xx or 3xx that also came before", func(first, last string, want OmegaMatcher, said string) {
		p := pythonScript(server, oneNew+noDrop)
		result := run(p, "local", 1, "--set", "target.env={FIRST: "+first+", LAST: "+last+"}")
		Expect(result.Summary()).To(want)
		Expect(result.Verbose()).To(ContainSubstring(said))
	},
		Entry("a redirect", "302", "302", Hold(), "served 302"),
		Entry("one that only the stop brings", "200", "302", Violate("dropped_requests"), "load.status"),
		Entry("work that is aborted", "200", "500", Violate("dropped_requests"), "1 answered 500"),
		Entry("a wrong request", "405", "405", And(BeInconclusive(), lacks("none-served")), "the answers were 405"),
	)

	It("waits with the signal until a server that warms up has served", func() {
		p := pythonScript(serving+`warm = time.time() + 0.3
while time.time() < warm: take().sendall(OK.replace(b"200", b"503"))
c = second(); signal.sigwait([signal.SIGTERM]); server.close(); c.sendall(OK)`,
			"load: {http: 'http://127.0.0.1:8080/', concurrency: 1}")
		trial := run(p, "local", 1).Trials()[0]
		signal, _ := trial.First(probes.Stopped)
		Expect(trial.Clients[0].FirstServed).To(And(BeNumerically(">", 0), BeNumerically("<", signal.At)))
	})

	It("asks a command to end, and waits for it, before the check", func() {
		p := script(idle, "load: {command: bash load.sh}\n"+whenBusy+"expect: {check: '! cat errors >&2'}")
		p.Write(asuser.Files{"load.sh": `trap 'sleep 0.1; echo 16 of 62 writes lost | tee errors; exit 4' TERM; : >busy; while :; do sleep 0.01; done`})
		result := run(p, "local", 1)
		Expect(result.Summary()).To(Violate("check"))
		Expect(result.Verbose()).To(And(
			ContainSubstring("check: the check failed: 16 of 62 writes lost"),
			MatchRegexp(`ms  load +16 of 62 writes lost`),
			MatchRegexp(`ms  load +ended with exit status 4, after racewindow's TERM`)))
	})

	DescribeTable("judges how a command ends by load_exit", func(trap string, want OmegaMatcher) {
		p := script(idle, "load: {command: bash load.sh}\n"+whenBusy+"expect: {load_exit: 0}")
		p.Write(asuser.Files{"load.sh": trap + `: >busy; while :; do sleep 0.01; done`})
		Expect(run(p, "local", 1).Summary()).To(want)
	},
		Entry("with a failure of its own", "trap 'exit 4' TERM; ", Violate("load_exit")),
		Entry("of racewindow's TERM", "", Hold()),
	)

	It("does not hold if a command fails in the stop, and nothing says that it may", func() {
		p := script(idle, "load: {command: bash load.sh}\n"+whenBusy)
		p.Write(asuser.Files{"load.sh": `trap 'exit 4' TERM; : >busy; while :; do sleep 0.01; done`})
		Expect(run(p, "local", 1).Summary()).To(And(BeInconclusive(), lacks("rule-suspect")))
	})

	It("leaves a command time to act on the target's last answer", func() {
		p := script(`trap ': >answer; exit' TERM; : >start-1`+idle,
			"load: {command: bash load.sh}\nstop: {settle: 1m}\nworkers: {start: 'start-{id}', done: 'done-{id}'}\nexpect: {unfinished: 0}")
		p.Write(asuser.Files{"load.sh": `until [ -e answer ]; do sleep 0.01; done; sleep 0.2; : >done-1`})
		Expect(run(p, "local", 1).Summary()).To(Hold())
	})
})
