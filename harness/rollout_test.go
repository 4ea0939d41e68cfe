package harness_test

import (
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
)

// workloadOf makes a project whose manifest has a kind, some lines of its spec, and containers that run on the host's programs.
func workloadOf(kind, spec, pod string, files asuser.Files) *asuser.Project {
	p := asuser.New(files)
	p.Write(asuser.Files{
		"part":   part,
		"w.yaml": "apiVersion: apps/v1\nkind: " + kind + "\nmetadata: {name: web}\nspec:\n  " + spec + "\n  template:\n    spec:\n      " + pod + "\n",
		"s.yaml": "from: w.yaml\nprograms: {web: {host: true, dir: .}}\n",
	})
	return p
}

func timeOf(t *probes.Trial, program string, name probes.Name) time.Duration {
	GinkgoHelper()
	e, found := t.FirstOf(program, 0, name)
	Expect(found).To(BeTrue(), "%s has no %s", program, name)
	return e.At
}

// waiter is a container that is ready once it has its handler, and takes a moment to stop.
const waiter = `containers: [{name: web, image: a, command: [bash, -c, "trap 'sleep 0.2; exit' TERM; eval \"$FIRST\"; : >up-$HOSTNAME; while true; do sleep 0.01; done"],
        readinessProbe: {exec: {command: [bash, -c, "rm up-$HOSTNAME"]}}}]`

var _ = onBothRuntimes("A rollout", func(runtime string) {
	It("of a Deployment with no probe and no preStop gets the lines to add, and holds with them", func() {
		summary := compareTwins(checkout(), "rollout", runtime, "-n", "1").Summary()
		Expect(summary.Before.Faults).To(ContainElements(
			And(HaveField("Subject", "traffic too soon"), HaveField("Cure", ContainSubstring("readinessProbe: {httpGet: {path: /, port: 8080}}"))),
			And(HaveField("Subject", "traffic too late"), HaveField("Cure", ContainSubstring("lifecycle: {preStop: {sleep: {seconds: 5}}}")))))
		Expect(summary.After).To(And(Hold(), HaveField("Deploy.StandsLag", HaveValue(BeNumerically(">=", 1000)))))
	})
})

var _ = Describe("A rollout", func() {
	rollOut := func(p *asuser.Project, more ...string) asuser.Result {
		return run(p, "local", 1, append(more, "--rollout", "web")...)
	}

	It("stops an old pod once a new one has been ready for minReadySeconds", func() {
		t := rollOut(workloadOf("Deployment", "minReadySeconds: 1", waiter, nil)).Trials()[0]
		Expect(timeOf(t, "web-old", probes.Stopped) - timeOf(t, "web-new", probes.Ready)).To(BeNumerically(">=", time.Second))
	})

	It("replaces a StatefulSet's pods from the last, each under its own name", func() {
		result := rollOut(workloadOf("StatefulSet", "replicas: 2", waiter, nil), "--set", "programs.web.env.FIRST=echo $HOSTNAME")
		t := result.Trials()[0]
		Expect(result.Summary()).To(Hold())
		Expect(t.Life("web-new-1", 0).Launched).To(BeNumerically(">", timeOf(t, "web-old-1", probes.Exited)))
		Expect(timeOf(t, "web-old-0", probes.Stopped)).To(BeNumerically(">", timeOf(t, "web-new-1", probes.Ready)))
		Expect(t.Life("web-new-1", 0).Output).To(ContainElement(HaveField("Text", "web-1")))
	})

	DescribeTable("to a version that does not come up ends, and says why", func(next, subject string) {
		p := workloadOf("Deployment", "replicas: 2", waiter, asuser.Files{"first": "", "next/first": next})
		p.Write(asuser.Files{"next/w.yaml": string(asuser.Must(os.ReadFile(p.Path("w.yaml"))))})
		result := rollOut(p, "--set", "programs.web.env.FIRST=. ./first", "--set", "rollout.to=next")
		Expect(result.Summary().Faults).To(HaveExactElements(And(HaveField("Subject", "web: "+subject), HaveField("Cause", ContainSubstring("no schema")))))
		Expect(result.Trials()[0].Life("web-old-1", 0).Reason).To(Equal(probes.LeftRunning))
	},
		Entry(nil, "echo no schema; exit 1", "new replica ended"),
		Entry(nil, Label("slow"), "echo no schema; sleep 600", "never ready"),
	)

	It("does not take what an old pod answers while it warms up for usual", func() {
		const warming = `import http.server, os, signal, time
signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
left = 0 if os.uname().nodename.endswith("old-1") else 20
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        global left
        isCold = self.path == "/" and left > 0
        left -= isCold
        self.send_response(503 if isCold else 200); self.end_headers()
    def log_message(*_): pass
http.server.HTTPServer(("", 80), Handler).serve_forever()`
		p := workloadOf("Deployment", "replicas: 2", `containers: [{name: web, image: a, command: [python3, app.py],
        readinessProbe: {httpGet: {port: 80, path: /up}}, lifecycle: {preStop: {sleep: {seconds: 1}}}}]`, asuser.Files{"app.py": warming})
		Expect(rollOut(p, "--load", "{http: 'http://localhost/', rate: 200/s}", "--lag", "10ms").Summary()).To(haveFault("keeps_serving", "traffic too soon"))
	})

	It("is not played by a plain run, which says so", func() {
		Expect(run(workloadOf("Deployment", "replicas: 3", waiter, nil), "local", 1).Summary()).To(And(Hold(), haveGap("no-rollout")))
	})

	It("is played by the audit of a manifest", func() {
		example := asuser.Root() + "/scenarios/examples/rollout.yaml"
		Expect(auditUpTo("rollout", example, "rollout=null", "stop.lag=null", "from=../../fixtures/rollout/before/deploy.yaml")).To(FailCheck("rollout"))
	})

	It("of a Compose service measures its downtime, and asks the store that stays up what was kept", func() {
		asuser.Need("docker", "nginx", "redis-server")
		deploy := func(more ...string) *reports.Summary {
			p := checkout()
			return p.Run(append([]string{"run", "scenarios/examples/shop-deploy.yaml", "-n", "1", "--out", filepath.Join(p.Tmp, "out")}, more...)...).Summary()
		}
		Expect(deploy()).To(And(Hold(), HaveField("Deploy.DowntimeMax", HaveValue(BeNumerically(">=", 50)))))
		Expect(rulesBroken(deploy("--set", "programs.app.stop.signal=KILL", "--set", "expect.downtime=1ms"))).To(ContainElement("downtime"))
	})
})

var _ = Describe("A Job", func() {
	const (
		work  = "{name: web, image: a, command: [sleep, '0.1']}"
		proxy = `name: proxy, image: a, command: [./part, "true"]`
	)
	complete := func(pod string, more ...string) asuser.Result {
		p := workloadOf("Job", "backoffLimit: 0", "restartPolicy: Never\n      "+pod, nil)
		return run(p, "local", 1, append(more, "--set", "programs.proxy={host: true, dir: .}", "--grace", "500ms")...)
	}

	It("never completes beside a proxy that is an ordinary container", func() {
		Expect(complete("containers: [" + work + ", {" + proxy + "}]").Summary().Faults).To(HaveExactElements(And(
			HaveField("Rule", BeEquivalentTo("completes")), HaveField("Program", "proxy"), HaveField("Cure", ContainSubstring("restartPolicy: Always")))))
	})

	It("completes beside a native sidecar, which is stopped only then", func() {
		result := complete("containers: [" + work + "]\n      initContainers: [{restartPolicy: Always, " + proxy + "}]")
		Expect(result.Summary()).To(Hold())
		t := result.Trials()[0]
		Expect(timeOf(t, "proxy", probes.Stopped)).To(BeNumerically(">", timeOf(t, "web", probes.Exited)))
	})
})
