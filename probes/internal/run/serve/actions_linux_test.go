package serve_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

var _ = Describe("The actions of a stop", func() {
	const short = 20 * time.Millisecond

	It("ask, and send no KILL to a program that ends", bounded, func(ctx SpecContext) {
		result := must(probe.Run(ctx, lone(`say("up"); say(take(SIGTERM)); sys.exit(3)`, term, kill)))
		Expect(story(result)).To(HaveExactElements("ready", "signal", "exit"))
		Expect(said(result, "stdout")).To(HaveExactElements("up", "SIGTERM"))
		Expect(result.Trial.Ending).To(Equal(probes.Complete))
		Expect(result.Trial.Main().Exit).To(Equal(&probes.Status{Code: 3}))
		Expect(result.Trial.Main().AtKill).To(BeNil())
	})

	It("wait from ready, and send KILL no sooner than the grace allows", bounded, func(ctx SpecContext) {
		wait := wire.Action{Wait: &wire.Wait{Delay: short}}
		result := must(probe.Run(ctx, lone(`say("up"); hang()`, wait, ask("TERM", short), kill)))
		Expect(story(result)).To(HaveExactElements("ready", "signal", "kill", "exit"))
		signal := event(result, probes.Stopped)
		Expect(signal.At - event(result, probes.Ready).At).To(BeNumerically(">=", short))
		Expect(event(result, probes.Killed).At - signal.At).To(BeNumerically(">=", short))
		Expect(result.Trial.Main().AtKill.Pending.Has("TERM")).To(BeTrue())
		Expect(result.Trial.Main().Exit).To(Equal(&probes.Status{Signal: "KILL"}))
	})

	It("end the trial if the program ends during a wait", bounded, func(ctx SpecContext) {
		wait := wire.Action{Wait: &wire.Wait{Delay: forEver}}
		result := must(probe.Run(ctx, lone(`say("up"); sys.exit(7)`, wait, term, kill)))
		Expect(story(result)).To(HaveExactElements("ready", "exit"))
		Expect(result.Trial.Ending).To(Equal(probes.ExitedEarly))
		Expect(result.Trial.Main().Exit).To(Equal(&probes.Status{Code: 7}))
	})

	It("send later signals in turn, and none after the end", bounded, func(ctx SpecContext) {
		const body = `say("up"); say(take(SIGINT), take(SIGTERM), take(SIGHUP))`
		result := must(probe.Run(ctx, lone(body,
			ask("INT", 2*forEver), later("TERM", 0), later("HUP", short), later("USR1", forEver), kill)))
		Expect(story(result)).To(HaveExactElements("ready", "signal", "again", "again", "exit"))
		again := result.Trial.Named(probes.Again)
		Expect(again).To(HaveExactElements(HaveField("Text", "TERM"), HaveField("Text", "HUP")))
		Expect(again[1].At - event(result, probes.Stopped).At).To(BeNumerically(">=", short))
	})

	It("send a signal that ends nothing, and leave the life to a later phase", bounded, func(ctx SpecContext) {
		plan := lone(`say("up"); say(take(SIGHUP)); say(take(SIGTERM))`, later("HUP", 0))
		plan.Loaded = append(plan.Loaded, wire.Phase{term, kill})
		result := must(probe.Run(ctx, plan))
		Expect(said(result, "stdout")).To(HaveExactElements("up", "SIGHUP", "SIGTERM"))
		Expect(result.Trial.Main().End).To(Equal(probes.End{Exit: &probes.Status{}}))
	})

	It("send no signal that falls due after the grace", bounded, func(ctx SpecContext) {
		result := must(probe.Run(ctx, lone(`say("up"); hang()`, ask("TERM", short), later("INT", forEver), kill)))
		Expect(story(result)).To(HaveExactElements("ready", "signal", "kill", "exit"))
	})

	It("run a hook to its end first, where it can signal the program", bounded, func(ctx SpecContext) {
		const body = `open("pid", "w").write(str(os.getpid())); say("up")
take(SIGTERM); say(os.path.exists("hooked"), take(SIGUSR1))`
		result := must(probe.Run(ctx, lone(body, hook(`kill -USR1 $(cat pid); : >hooked`, forEver), term, kill)))
		Expect(story(result)).To(HaveExactElements("ready", "pre_stop", "signal", "exit"))
		Expect(said(result, "stdout")).To(ContainElement("True SIGUSR1"))
	})

	It("take a hook's time out of the grace, down to the least that is left", bounded, func(ctx SpecContext) {
		endless := hook("sleep 3600", short)
		// The hook uses up all of this grace, so only Least lets the program live.
		generous := wire.Action{Ask: &wire.Ask{Signal: "TERM", To: probes.ToProcess, Grace: short, Least: forEver}}
		body := `say("up"); take(SIGTERM); take(SIGHUP)`

		result := must(probe.Run(ctx, lone(body, endless, ask("TERM", short), later("HUP", 0), kill)))
		Expect(story(result)).To(HaveExactElements("ready", "pre_stop", "signal", "kill", "exit"))

		result = must(probe.Run(ctx, lone(body, endless, generous, later("HUP", 0), kill)))
		Expect(story(result)).To(HaveExactElements("ready", "pre_stop", "signal", "again", "exit"))
		Expect(result.Trial.Main().Orphans).To(BeEmpty(), "the hook is not the program's")
	})

	DescribeTable("signal whom they are to", func(ctx SpecContext, to probes.Scope, reached string) {
		const body = `
def child(name, leaves):
    up, tell = os.pipe()
    pid = os.fork()
    if pid == 0:
        if leaves: os.setsid()
        os.write(tell, b"x"); take(SIGUSR1)
        os._exit(SIGTERM in signal.sigpending())
    os.read(up, 1); return name, pid
children = [child("child", False), child("detached", True)]
say("up"); take(SIGTERM); take(SIGHUP)
for _, pid in children: os.kill(pid, SIGUSR1)
say("got:", *[name for name, pid in children if os.waitpid(pid, 0)[1]])`
		request := wire.Action{Ask: &wire.Ask{Signal: "TERM", To: to, Grace: forEver}}
		result := must(probe.Run(ctx, lone(body, request, later("HUP", 0), kill)))
		Expect(said(result, "stdout")).To(HaveExactElements("up", reached))
	},
		Entry(nil, bounded, probes.ToProcess, "got:"),
		Entry(nil, bounded, probes.ToGroup, "got: child"),
		Entry(nil, bounded, probes.ToAll, "got: child detached"),
	)

	It("ask by a file, and say if it was there already", bounded, func(ctx SpecContext) {
		const body = `say("up")
while not os.path.exists("state/stop"): time.sleep(0.001)`
		plan := lone(body, wire.Action{Ask: &wire.Ask{File: "state/stop", Grace: forEver}}, kill)
		result := must(probe.Run(ctx, plan))
		Expect(event(result, probes.Stopped).Text).To(Equal("/work/state/stop"))
		Expect(result.Trial.Stale).To(BeEmpty())

		plan.Setup = "mkdir state; : >state/stop"
		Expect(must(probe.Run(ctx, plan)).Trial.Stale).To(HaveKeyWithValue(probes.Stopped, "/work/state/stop"))
	})

	It("name the processes that outlive the program", bounded, func(ctx SpecContext) {
		result := must(probe.Run(ctx, lone(`
if os.fork() == 0: hang()
say("up"); take(SIGTERM)`, term, kill)))
		Expect(result.Trial.Main().Orphans).To(ConsistOf(HaveField("PID", 3)))
	})

	It("give back all the time for which chaos paused the program", bounded, func(ctx SpecContext) {
		// With pauses longer than the grace, some of these seeds have it end in the middle of one.
		plan := lone(`say("up"); hang()`, wire.Action{Wait: &wire.Wait{Delay: 4 * short}}, ask("TERM", short), kill)
		for seed := range uint32(8) {
			plan.Chaos = wire.Chaos{PauseMin: 2 * short, PauseMax: 2 * short, Seed: seed}
			result := must(probe.Run(ctx, plan))
			from := event(result, probes.Stopped).At
			to := event(result, probes.Killed).At
			ran := to - from
			for _, pause := range result.Trial.Pauses() {
				Expect(pause.To - pause.From).To(BeNumerically(">=", 2*short))
				ran -= max(0, min(to, pause.To)-max(from, pause.From))
			}
			Expect(ran).To(BeNumerically(">=", short))
		}
	})

	It("send no signal to a PID 1 that has exited during the hook", bounded, func(ctx SpecContext) {
		// Its exit kills the hook, and cannot complete until its large child is gone too.
		const body = `
if os.fork() == 0:
    memory = b"x" * (64 << 20); say("up"); hang()
take(SIGUSR1); os._exit(0)`
		plan := lone(body, hook("kill -USR1 1; exec sleep 3600", forEver), term, kill)
		plan.Programs[0].PID1 = true
		result := must(probe.Run(ctx, plan))
		Expect(result.Trial.Ending).To(Equal(probes.ExitedEarly))
		Expect(story(result)).To(HaveExactElements("ready", "pre_stop", "exit"))
	})

	Describe("at a point", func() {
		creating := func(phase probes.Phase, file string) probes.Point {
			call := probes.Call{Process: "python*", Name: "openat", Detail: file, N: 1}
			return probes.Point{Phase: phase, Call: call, Edge: probes.Entry}
		}
		point := func(within time.Duration) wire.Action { return wire.Action{Point: &wire.Point{Within: within}} }

		It("send the signal between two calls", bounded, func(ctx SpecContext) {
			plan := lone(`say("up"); touch("a"); touch("b"); take(SIGTERM)`, point(forEver), term, kill)
			plan.Watches = append(plan.Watches, fileWatch("a", "a"), fileWatch("b", "b"))
			plan.Start[0].Launch.Trace.Aim = &probes.Aim{Point: creating(probes.Running, "b")}
			result := must(probe.Run(ctx, plan))
			Expect(story(result)).To(HaveExactElements("ready", "a", "signal", "b", "exit"))
			Expect(result.Trial.Trace().Hit).To(Equal(&probes.Hit{PID: 2, Next: "openat b"}))
		})

		It("send none if the point never comes", bounded, func(ctx SpecContext) {
			plan := lone(`say("up"); hang()`, point(short), term, kill)
			plan.Start[0].Launch.Trace.Aim = &probes.Aim{Point: creating(probes.Running, "never")}
			result := must(probe.Run(ctx, plan))
			Expect(result.Trial.Ending).To(Equal(probes.Unreached))
			Expect(story(result)).NotTo(ContainElement("signal"))
		})

		It("send a second signal in the shutdown", bounded, func(ctx SpecContext) {
			plan := lone(`say("up"); take(SIGTERM); touch("a"); touch("b"); take(SIGTERM)`, term, kill)
			plan.Watches = append(plan.Watches, fileWatch("b", "b"))
			plan.Start[0].Launch.Trace.Aim = &probes.Aim{Point: creating(probes.Shutdown, "b"), Again: true}
			Expect(story(must(probe.Run(ctx, plan)))).To(HaveExactElements("ready", "signal", "again", "b", "exit"))
		})

		It("hold one process while the others run", bounded, func(ctx SpecContext) {
			// The child is woken by the very signal that is sent at the point, and only it can end the hold.
			const body = `
if os.fork() == 0:
    take(SIGTERM); touch("second"); os.kill(os.getppid(), signal.SIGKILL); os._exit(0)
say("up"); touch("first")`
			toGroup := wire.Action{Ask: &wire.Ask{Signal: "TERM", To: probes.ToGroup, Grace: forEver}}
			plan := lone(body, point(forEver), toGroup, kill)
			plan.Watches = append(plan.Watches, fileWatch("first", "first"), fileWatch("second", "second"))
			plan.Start[0].Launch.Trace.Aim = &probes.Aim{Point: creating(probes.Running, "first"), Hold: forEver}
			result := must(probe.Run(ctx, plan))
			Expect(story(result)).To(HaveExactElements("ready", "signal", "second", "exit"))
			Expect(result.Trial.Pauses()).To(HaveLen(1))
		})
	})
})
