package serve_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/evidence"
)

var _ = Describe("A sandbox", func() {
	Describe("with several programs", func() {
		It("launches and stops each in its turn, in one order of events", bounded, func(ctx SpecContext) {
			db := python("db", `server = socket.create_server(("127.0.0.1", 5432)); say("up")
say(server.accept()[0].recv(9).decode()); take(SIGINT); sys.exit(1)`)
			app := python("app", `db = socket.create_connection(("127.0.0.1", 5432)); say("up")
take(SIGTERM); db.send(b"bye")`)
			result := must(probe.Run(ctx, planOf([]wire.Program{db, app},
				of("app", term), of("app", kill), of("db", ask("INT", forEver)), of("db", kill))))

			Expect(story(result)).To(HaveExactElements(
				"db.ready", "app.ready", "app.signal", "app.exit", "db.signal", "db.exit"))
			Expect(said(result, "db stdout")).To(HaveExactElements("up", "bye"))
			Expect(said(result, "app stdout")).To(HaveExactElements("up"))
			Expect(result.Lives).To(HaveExactElements(
				And(HaveField("Program", "db"), HaveField("Exit.Code", 1)),
				And(HaveField("Program", "app"), HaveField("Exit.Code", 0)),
			))
		})

		It("gives each its own processes, /proc and orphans", bounded, func(ctx SpecContext) {
			const look = `say(*sorted(p for p in os.listdir("/proc") if p.isdigit()))`
			tidy := python("tidy", `say("up"); take(SIGTERM); `+look)
			sloppy := python("sloppy", "if os.fork() == 0: hang()\n"+look+`; say("up"); take(SIGTERM)
say(os.path.exists("found"))`)
			// The hook finds the second program's child only in that program's /proc.
			findChild := hook("test -e /proc/3/status && : >found", forEver)
			result := must(probe.Run(ctx, planOf([]wire.Program{tidy, sloppy},
				of("sloppy", findChild), of("sloppy", term), of("sloppy", kill), of("tidy", term), of("tidy", kill))))

			Expect(said(result, "tidy stdout")).To(ContainElement("1 2"))
			Expect(said(result, "sloppy stdout")).To(HaveExactElements("1 2 3", "up", "True"))
			Expect(result.Lives).To(HaveExactElements(
				HaveField("Orphans", BeEmpty()), HaveField("Orphans", HaveLen(1))))
		})

		It("gives each its own tracer", bounded, func(ctx SpecContext) {
			const body = `os.system("true job"); say("up"); take(SIGTERM)`
			plan := planOf([]wire.Program{python("a", body), python("b", body), python("untraced", body)})
			for _, name := range []string{"a", "b"} {
				job := evidence.Spec{Kind: evidence.Exec, Pattern: "^sh -c .*true job"}
				plan.Watches = append(plan.Watches, wire.Watch{Name: probes.Start, Program: name, Evidence: job})
				plan.Steps = append(plan.Steps, of(name, term), of(name, kill))
			}
			Expect(story(must(probe.Run(ctx, plan)))).To(HaveExactElements(
				"a.start", "a.ready", "b.start", "b.ready", "untraced.ready",
				"a.signal", "a.exit", "b.signal", "b.exit", "untraced.exit"))
		})

		It("launches none after one that never got ready", bounded, func(ctx SpecContext) {
			programs := []wire.Program{python("first", "sys.exit(1)"), python("second", `say("up"); hang()`)}
			result := must(probe.Run(ctx, planOf(programs, of("second", term), of("second", kill))))
			Expect(result.Trial.Ending).To(Equal(probes.ExitedEarly))
			Expect(story(result)).To(HaveExactElements("first.exit"))
		})
	})

	DescribeTable("launches a second life on the same files and ports", func(ctx SpecContext, change func(*wire.Program)) {
		plan := lone(`server = socket.create_server(("127.0.0.1", 8080))
life = len(os.listdir("started")) + 1; touch("started/%d" % life)
say("up"); take(SIGTERM); os.write(1, b"last of %d" % life); sys.exit(life)`, term, kill)
		plan.Restart = &wire.Restart{Within: forEver, Stop: []wire.Step{term, kill}}
		plan.Setup = "mkdir started"
		plan.Watches = append(plan.Watches, fileWatch(probes.Start, "started/{id}"), lineWatch("last", "", "^last of"))
		change(&plan.Programs[0])
		result := must(probe.Run(ctx, plan))

		Expect(story(result)).To(HaveExactElements(
			"start", "ready", "signal", "last", "exit", "start#2", "ready#2", "signal#2", "last#2", "exit#2"))
		last := append(result.Trial.Named("last"), result.Trial.NamedIn(1, "last")...)
		Expect(last[0].Stream).NotTo(Equal(last[1].Stream))
		Expect(last[0].Before(last[1].Place)).To(BeTrue())
		Expect(result.Lives).To(HaveExactElements(
			And(HaveField("Number", 0), HaveField("Exit.Code", 1)),
			And(HaveField("Number", 1), HaveField("Exit.Code", 2)),
		))
		Expect(result.Trial.Exit.Code).To(Equal(1))
	},
		Entry("plainly", bounded, func(*wire.Program) {}),
		Entry("as PID 1", bounded, func(p *wire.Program) { p.PID1 = true }),
		Entry("traced", bounded, func(p *wire.Program) { p.Trace.Forks = true }),
	)

	It("lets a client reach a server, and counts what the stop did to its requests", bounded, func(ctx SpecContext) {
		// The hook returns once the server has read both requests, which it never answers.
		// The poll of the port connects too, and sends nothing.
		const body = `server = socket.create_server(("127.0.0.1", 8080)); say("up")
open_requests = []
while len(open_requests) < 2:
    connection = server.accept()[0]
    if connection.recv(999): open_requests.append(connection)
touch("busy"); take(SIGTERM)`
		plan := lone(body, hook("until [ -e busy ]; do sleep 0.001; done", forEver), term, kill)
		plan.Clients = []wire.Client{{Key: "load", Calls: &wire.Calls{
			Protocol: probes.ProtocolHTTP, URL: "http://localhost:8080/", Method: "GET", Reuse: wire.NewEach, Workers: 2,
		}}}
		plan.Watches = append(plan.Watches, wire.Watch{
			Name: "closed", Evidence: evidence.Spec{Kind: evidence.Closed, Address: "localhost:8080"},
		})
		result := must(probe.Run(ctx, plan))
		Expect(result.Trial.Requests).To(ContainElements(HaveField("Answer", probes.Reset), HaveField("Answer", probes.Refused)))
		Expect(result.Trial.Requests).NotTo(ContainElement(HaveField("Answer", probes.Served)))
		Expect(story(result)).To(ContainElement("closed"))
	})
})
