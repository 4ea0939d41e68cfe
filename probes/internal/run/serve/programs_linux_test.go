package serve_test

import (
	"slices"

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
				of("app", term), of("app", kill), of("db", after("app", wire.Done)), of("db", ask("INT", forEver)), of("db", kill))))

			Expect(story(result)).To(HaveExactElements(
				"db.ready", "app.ready", "ready", "app.signal", "app.exit", "db.signal", "db.exit"))
			Expect(said(result, "db stdout")).To(HaveExactElements("up", "bye"))
			Expect(said(result, "app stdout")).To(HaveExactElements("up"))
			Expect(result.Trial.Life("db", 0).Exit.Code).To(Equal(1))
			Expect(result.Trial.Life("app", 0).Exit.Code).To(Equal(0))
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
			Expect(result.Trial.Life("tidy", 0).Orphans).To(BeEmpty())
			Expect(result.Trial.Life("sloppy", 0).Orphans).To(HaveLen(1))
		})

		It("gives each its own tracer", bounded, func(ctx SpecContext) {
			const body = `os.system("true job"); say("up"); take(SIGTERM)`
			plan := planOf([]wire.Program{python("a", body), python("b", body), python("untraced", body)},
				of("a", term), of("a", kill), of("b", after("a", wire.Done)), of("b", term), of("b", kill))
			for _, name := range []string{"a", "b"} {
				job := evidence.Spec{Kind: evidence.Exec, Pattern: "^sh -c .*true job"}
				plan.Watches = append(plan.Watches, wire.Watch{Name: probes.Start, Program: name, Evidence: job})
			}
			Expect(story(must(probe.Run(ctx, plan)))).To(HaveExactElements(
				"a.start", "a.ready", "b.start", "b.ready", "untraced.ready", "ready",
				"a.signal", "a.exit", "b.signal", "b.exit", "untraced.exit"))
		})

		It("is refused if one ends while they start", bounded, func(ctx SpecContext) {
			plan := planOf([]wire.Program{python("first", "sys.exit(1)"), python("second", `say("up"); hang()`)}, of("second", term), of("second", kill))
			_, err := probe.Run(ctx, plan)
			Expect(err).To(MatchError(HavePrefix("first ended with exit status 1 while the programs were starting")))
		})

		Describe("after a restart", func() {
			// Each counts its lives, and does something else in its second.
			restarted := func(ofDB, ofApp string) wire.Plan {
				body := func(name, inSecond string) wire.Program {
					return python(name, "if os.path.exists('"+name+"'): "+inSecond+"\ntouch('"+name+"'); say('up'); take(SIGTERM)")
				}
				stop := func() []wire.Action {
					return []wire.Action{of("app", term), of("app", kill), of("db", after("app", wire.Done)), of("db", term), of("db", kill)}
				}
				plan := planOf([]wire.Program{body("db", ofDB), body("app", ofApp)}, stop()...)
				plan.Aftermath = []wire.Phase{
					second(slices.Clone(plan.Start)...),
					second(of("db", wire.Action{Recover: &wire.Recover{Within: forEver}})),
					second(stop()...),
				}
				return plan
			}

			It("has all come up and stop in their order again", bounded, func(ctx SpecContext) {
				result := must(probe.Run(ctx, restarted("pass", "pass")))
				Expect(story(result)[7:]).To(HaveExactElements(
					"db.ready#2", "app.ready#2", "app.signal#2", "app.exit#2", "db.signal#2", "db.exit#2"))
				Expect(result.Trial.Life("db", 1).Recovery.Outcome).To(Equal(probes.Recovered))
				Expect(result.Trial.Life("app", 1).Recovery.Outcome).To(Equal(probes.Recovered))
			})

			It("blames the one that quits, and launches none that needs it", bounded, func(ctx SpecContext) {
				result := must(probe.Run(ctx, restarted("sys.exit(4)", "pass")))
				Expect(result.Trial.Ending).To(Equal(probes.Complete))
				Expect(result.Trial.Life("db", 1)).To(And(HaveField("Recovery.Outcome", probes.Quit), HaveField("Exit.Code", 4)))
				Expect(result.Trial.Program("app").Lives).To(HaveLen(1))
			})

			It("does not blame the one that was only waiting", bounded, func(ctx SpecContext) {
				result := must(probe.Run(ctx, restarted("pass", "sys.exit(4)")))
				Expect(result.Trial.Life("app", 1).Recovery.Outcome).To(Equal(probes.Quit))
				Expect(result.Trial.Program("db").Lives).To(HaveExactElements(HaveField("Recovery", BeNil()), HaveField("Recovery", BeNil())))
			})
		})
	})

	DescribeTable("launches a second life on the same files and ports", func(ctx SpecContext, change func(*wire.Plan)) {
		plan := lone(`server = socket.create_server(("127.0.0.1", 8080))
life = len(os.listdir("started")) + 1; touch("started/%d" % life)
say("up"); take(SIGTERM); os.write(1, b"last of %d" % life); sys.exit(life)`, term, kill)
		plan.Aftermath = []wire.Phase{second(launch()), second(wire.Action{Recover: &wire.Recover{Within: forEver}}), second(term, kill)}
		plan.Setup = "mkdir started"
		plan.Watches = append(plan.Watches, fileWatch(probes.Start, "started/{id}"), lineWatch("last", "", "^last of"))
		change(&plan)
		result := must(probe.Run(ctx, plan))

		Expect(story(result)).To(HaveExactElements(
			"start", "ready", "signal", "last", "exit", "start#2", "ready#2", "signal#2", "last#2", "exit#2"))
		last := append(result.Trial.Named("last"), result.Trial.NamedIn(1, "last")...)
		Expect(last[0].Stream).NotTo(Equal(last[1].Stream))
		Expect(last[0].Before(last[1].Place)).To(BeTrue())
		Expect(result.Trial.Programs[0].Lives).To(HaveExactElements(HaveField("Exit.Code", 1), HaveField("Exit.Code", 2)))
	},
		Entry("plainly", bounded, func(*wire.Plan) {}),
		Entry("as PID 1", bounded, func(p *wire.Plan) { p.Programs[0].PID1 = true }),
		Entry("traced", bounded, func(p *wire.Plan) { p.Start[0].Launch.Trace.Forks = true }),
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
		Expect(result.Trial.Clients[0].Tallies).To(ContainElements(HaveField("Answer", probes.Reset), HaveField("Answer", probes.Refused)))
		Expect(result.Trial.Clients[0].Tallies).NotTo(ContainElement(HaveField("Answer", probes.Served)))
		Expect(story(result)).To(ContainElement("closed"))
	})
})
