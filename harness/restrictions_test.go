package harness_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/scenarios"
)

// leak takes ever more memory, up to a bound of its own.
const leak = "held = [b'x' * (1 << 20) for _ in range(400)]; time.sleep(600)\n"

func said(result asuser.Result) string { return strings.Join(strings.Fields(result.Stdout), " ") }

var _ = Describe("The memory of a trial", func() {
	It("is limited, and a run that keeps going over says so and ends", func() {
		result := run(pythonScript("stopped()\n"+leak, ""), "local", 3, "--grace", "20s", "--set", "target.memory=64MiB")
		Expect(result.Summary()).To(And(HaveField("Verdict", scenarios.Inconclusive), HaveField("Trials", 2)))
		Expect(said(result)).To(ContainSubstring("The target used more than 64 MiB of memory, and was killed; if it needs that much, raise target.memory"))
	})

	It("is limited for its helpers too", func() {
		p := script(idle, "expect: {check: python3 check.py}")
		p.Write(asuser.Files{"check.py": "import time\n" + leak})
		result := run(p, "local", 1, "--set", "target.memory=64MiB")
		Expect(result.Summary()).To(HaveField("Verdict", scenarios.Inconclusive))
		Expect(said(result)).To(ContainSubstring("used more than 64 MiB of memory"))
	})

	It("counts once what forked workers share", func() {
		p := pythonScript(`held = b'x' * (40 << 20)
for _ in range(4):
    if os.fork() == 0: time.sleep(0.3); os._exit(0)
for _ in range(4): os.wait()
stopped()`, "")
		Expect(run(p, "local", 1, "--set", "target.memory=100MiB").Summary()).To(Hold())
	})
})

// standIns makes a project whose Compose services all run on this machine's programs.
func standIns(compose string, files asuser.Files, names ...string) *asuser.Project {
	files["compose.yaml"] = compose
	files["s.yaml"] = "from: compose.yaml\nprograms:\n"
	for _, name := range names {
		files["s.yaml"] += "  " + name + ": {host: true, dir: ., ready: {line: ^up}}\n"
	}
	return asuser.New(files)
}

var _ = onBothRuntimes("What a file takes away", func(runtime string) {
	It("is gone in the trial, for the program and its hooks", func() {
		p := standIns(`services:
  app:
    image: 127.0.0.1:1/none
    command: [sh, app.sh]
    read_only: true
    tmpfs: [/scratch:size=1m]
    cap_drop: [ALL]
    cap_add: [KILL]
    security_opt: ['no-new-privileges:true']
    ulimits: {nofile: 99}
    mem_limit: 1g
    networks: [front]
    pre_stop: [{command: [sh, -c, '! touch /tmp/x && test $$(ulimit -n) = 99']}]
  db: {image: 127.0.0.1:1/none, command: [sh, idle.sh], networks: [back]}
  web: {image: 127.0.0.1:1/none, command: [sh, idle.sh], networks: [front]}
networks: {front: , back: }
`, asuser.Files{"idle.sh": "trap 'exit 0' TERM; echo up; sleep 60 & wait", "app.sh": `exec 2>/dev/null
touch /tmp/x || echo read-only
cp /bin/true /scratch && ! /scratch/true && echo noexec
head -c 2M /dev/zero >/scratch/big || echo full
grep -h 'CapBnd\|NoNewPrivs' /proc/self/status | tr -d '\t'
cat /sys/fs/cgroup/memory.max
getent hosts db || echo no db
getent hosts web | grep -o web
. ./idle.sh`}, "app", "db", "web")
		result := run(p, runtime, 4, "--set", "stop.skew=0s")
		Expect(result.Summary()).To(Hold())
		Expect(result.Trials()[0].Programs).To(ContainElement(And(HaveField("Name", "app"), HaveField("Lives", ConsistOf(
			HaveField("Output", HaveExactElements(
				HaveField("Text", "read-only"), HaveField("Text", "noexec"), HaveField("Text", "full"),
				HaveField("Text", "CapBnd:0000000000000020"), HaveField("Text", "NoNewPrivs:1"), HaveField("Text", "1073741824"),
				HaveField("Text", "no db"), HaveField("Text", "web"), HaveField("Text", "up"))))))))
	})

	It("leaves a small program its memory, beside an init and a hook", func() {
		p := standIns(`services:
  app: {image: 127.0.0.1:1/none, command: [sh, app.sh], init: true, mem_limit: 6m, pre_stop: [{command: [sleep, "0.1"]}]}`,
			asuser.Files{"app.sh": "echo up; exec sleep 60"}, "app")
		Expect(run(p, runtime, 2).Summary()).To(Hold())
	})

	It("includes memory, past which a program is killed as the kernel would kill it", func() {
		compose := "services: {app: {image: 127.0.0.1:1/none, command: [python3, app.py], mem_limit: 64m}}"
		p := standIns(compose, asuser.Files{"app.py": python + "say('up'); signal.sigwait([signal.SIGTERM])\n" + leak}, "app")
		result := run(p, runtime, 1)
		Expect(result.Summary()).To(Violate("exit"))
		Expect(said(result)).To(ContainSubstring("app went over its memory limit of 64 MiB during the stop"))

		for _, file := range []string{"os.open('/spool/a', os.O_CREAT | os.O_WRONLY)", "os.memfd_create('a')"} {
			p.Write(asuser.Files{
				"compose.yaml": strings.Replace(compose, "mem_limit", "tmpfs: /spool, mem_limit", 1),
				"app.py":       python + "say('up'); signal.sigwait([signal.SIGTERM]); os.posix_fallocate(" + file + ", 0, 100 << 20); time.sleep(600)",
			})
			Expect(said(run(p, runtime, 1))).To(ContainSubstring("app went over its memory limit of 64 MiB during the stop"), file)
		}

		p.Write(asuser.Files{"app.py": python + leak})
		Expect(run(p, runtime, 1)).To(refusal("ended with death by KILL for going over its memory limit of 64 MiB"))
	})
})
