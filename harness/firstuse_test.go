package harness_test

import (
	"encoding/xml"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/scenarios"
)

var _ = Describe("First use", func() {
	It("fails a Node program that ignores TERM, rather than killing it as it boots", func() {
		asuser.Need("node")
		p := checkout()
		p.Dir = asuser.New(asuser.Files{"app.js": "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000)"}).Dir
		summary := p.Run("run", "--runtime", "local", "--grace", "100ms", "--delay", "0", "-n", "5", "--", "node", "app.js").Summary()
		Expect(summary.Violations).To(Equal(map[scenarios.Rule]int{"exit_within": 5}))
	})

	It("takes the common keys as flags, and the current folder less .git and its own results", func() {
		p := asuser.New(asuser.Files{".git/HEAD": "", ".racewindow/old": "", ".env": "", "app.py": python + `say(" ".join(sorted(os.listdir()))); stopped(); say("stopping"); touch("start-1")`})
		result := p.Run("run", "--runtime", "local", "-n", "2", "--ready", "ready", "--sentinel", "line:^stopping", "--start", "start-{id}", "--signal", "sigterm", "--as", "systemd", "--", "python3", "app.py")
		Expect(result.Summary()).To(Violate("starts_after_sentinel"))
		Expect(result.Outputs()).To(HaveEach(".env app.py\nstopping"))
	})

	It("drafts a scenario that runs as it stands, and never overwrites one", func() {
		p := asuser.New(asuser.Files{"app.sh": `mkdir -p jobs out; : >app.lock
trap 'stop=1' TERM
echo "listening for work"
until [[ $stop ]]; do : >"jobs/$((++n)).start"; sleep 0.02; : >"out/$n.done"; done
: >draining; rm app.lock`})
		result := p.Run("init", "--runtime", "local", "--", "bash", "app.sh")
		Expect(result.Status).To(BeZero())
		drafted := asuser.Must(scenarios.Load(p.Path("racewindow.yaml")))
		Expect(drafted.Ready.Line).To(Equal("listening for work"))
		Expect(drafted.Sentinel.File).To(Equal("draining"))
		Expect([]string{drafted.Workers.Start.File, drafted.Workers.Done.File}).To(Equal([]string{"jobs/{id}.start", "out/{id}.done"}))
		Expect(drafted.Expect.Leftovers).To(ConsistOf("app.lock"))
		Expect(result.Stdout).To(MatchRegexp(`sentinel: .*# guess`))
		Expect(p.Run("run", "--runtime", "local", "-n", "5").Summary()).To(Hold())
		Expect(p.Run("init", "--", "true")).To(refusal("exists already", "-o"))
	})

	It("drafts a load for a port that opens long after another, and finds what is dropped there", Label("slow"), func() {
		asuser.Need("node")
		p := asuser.New(asuser.Files{"app.js": `const serve = (port, ms) =>
  require('node:http').createServer((request, response) => setTimeout(() => response.end(), ms)).listen(port);
serve(9100, 0); serve(0, 0); setTimeout(() => serve(8080, 400), 600);`})
		Expect(p.Run("init", "--runtime", "local", "--", "node", "app.js").Status).To(BeZero())
		Expect(asuser.Must(scenarios.Load(p.Path("racewindow.yaml"))).Load.Clients).To(HaveExactElements(
			HaveField("HTTP", "http://localhost:9100/"), HaveField("HTTP", "http://localhost:8080/")))
		Expect(p.Run("run", "--runtime", "local", "-n", "2").Summary()).To(Violate("dropped_requests"))
	})

	It("says that the stops hung, and drafts a scenario in which they do", Label("slow"), func() {
		p := asuser.New(asuser.Files{"app.py": `import signal, sys, threading, time
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
print("started", flush=True); time.sleep(0.8)
threading.Thread(target=time.sleep, args=[600]).start(); time.sleep(600)`})
		result := p.Run("init", "--runtime", "local", "--grace", "300ms", "--", "python3", "app.py")
		Expect(result.Stderr).To(ContainSubstring("went wrong while it was watched: exit_within"))
		Expect(p.Run("run", "--runtime", "local", "-n", "2").Summary().Violations).To(Equal(map[scenarios.Rule]int{"exit_within": 2}))
	})

	It("pairs start and done markers in an output too long to keep whole", func() {
		p := asuser.New(asuser.Files{"app.py": python + `
for n in range(100): say("begin job %d" % n); touch("%d.done" % n)
signal.sigwait([signal.SIGTERM])`})
		Expect(p.Run("init", "--runtime", "local", "--", "python3", "app.py").Status).To(BeZero())
		Expect(asuser.Must(scenarios.Load(p.Path("racewindow.yaml"))).Workers.Done).To(HaveField("File", "{id}.done"))
	})

	It("runs a folder of scenarios, with one summary and one JUnit file", func() {
		p := asuser.New(asuser.Files{"all/good.yaml": "target: {command: sleep 600}", "all/bad.yml": "target: {command: sleep 600}\nexpect: {exit: 0}"})
		result := p.Run("run", "all", "--runtime", "local", "-n", "2", "--format", "junit")
		var junit struct {
			Failures int        `xml:"failures,attr"`
			Suites   []struct{} `xml:"testsuite"`
		}
		Expect(xml.Unmarshal([]byte(result.Stdout), &junit)).To(Succeed())
		Expect([]int{result.Status, junit.Failures, len(junit.Suites)}).To(Equal([]int{1, 1, 2}))
		Expect(p.Run("report", result.Dir(), "--format", "junit").Stdout).To(Equal(result.Stdout))
	})

	It("examines the machine, and names remedies", func() {
		p := asuser.New(nil)
		p.Env = []string{"DOCKER_HOST=unix://" + p.Tmp + "/none.sock"}
		result := p.Run("doctor", "-n", "5")
		Expect(result.Status).To(BeZero())
		Expect(result.Stdout).To(And(MatchRegexp(`no +docker engine`), ContainSubstring("Start Docker"), MatchRegexp(`ok +local ptrace`), MatchRegexp(`median \d+ µs`)))
	})

	It("shows a bar and colour on a terminal, and obeys NO_COLOR", func() {
		p := script(idle, "")
		onTerminal := func() string {
			return p.Finish(asuser.Start(p.Program("python3", "-c", "import pty; pty.spawn('racewindow run s.yaml --runtime local -n 3'.split())"))).Stdout
		}
		Expect(onTerminal()).To(And(ContainSubstring("\x1b[1;32mHELD"), ContainSubstring("0/3")))
		p.Env = []string{"NO_COLOR=1"}
		Expect(onTerminal()).NotTo(MatchRegexp("\x1b\\[[0-9;]+m"))
	})
})
