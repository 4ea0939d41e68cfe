package harness_test

import (
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
)

// composeOf makes a project whose Compose file has app, which needs db. Each runs the script of its
// name on the host's programs, with /data for its state, and is ready once it says so.
func composeOf(app, db, rest string) *asuser.Project {
	const file = `services:
  db: {image: none, command: [sh, /src/db.sh], volumes: [".:/src", "db:/data"]}
  app: {image: none, command: [sh, /src/app.sh], volumes: [".:/src", "app:/data"], depends_on: [db]}
volumes: {db: {}, app: {}}
`
	const scenario = "from: compose.yaml\nx-host: &host {host: true, ready: {line: ^up}}\n"
	if !strings.Contains(rest, "programs:") {
		rest += "\nprograms: {app: *host, db: *host}"
	}
	return asuser.New(asuser.Files{"compose.yaml": file, "app.sh": app, "db.sh": db, "s.yaml": scenario + rest})
}

// untilTERM ends a script: it gets ready, and does something on TERM.
func untilTERM(then string) string {
	return "\ntrap '" + then + "; exit' TERM; echo up; sleep 600 & wait\n"
}

var _ = onBothRuntimes("A Compose file", func(runtime string) {
	locking := "[ -e /data/lock ] && { echo locked; exit 3; }; : >/data/lock" + untilTERM("rm /data/lock")
	plain := untilTERM(":")

	It("comes up again on its volumes after a stop, and not after KILL if a lock is left", func() {
		p := composeOf(plain, locking, "restart: {watch: 0s}")
		stopped := run(p, runtime, 2)
		Expect(stopped.Summary()).To(And(Hold(), HaveField("Restarts.Recovered", 2)))
		Expect(stopped.Stdout).To(ContainSubstring("stopped soon after it was ready"))
		Expect(stopped.Trials()[0].Programs).To(HaveEach(HaveField("Lives", HaveEach(HaveField("Exit.Signal", BeEmpty())))))

		killed := run(p, runtime, 2, "--signal", "KILL")
		Expect(killed.Summary()).To(Violate("recovers"))
		Expect(killed.Stdout).To(MatchRegexp("The second life of db ended with exit status 3"))
	})

	It("comes up again as Docker starts it: on a new network, and with its tmpfs empty but for what is mounted there", func() {
		// The server hangs up first, which keeps its port in TIME_WAIT, and it does not ask to reuse that.
		const db = `import os, signal, socket
signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
os.close(os.open("/run/lock", os.O_CREAT | os.O_EXCL))
server = socket.socket(); server.bind(("", 7000)); server.listen(); print("up", flush=True)
while True: server.accept()[0].close()`
		const app = `import os, signal, socket, time
signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
socket.create_connection(("db", 7000)).recv(1); print("up", flush=True); time.sleep(600)`
		p := composeOf("", "", "stop: {signal: KILL}\nrestart: {watch: 0s}")
		p.Write(asuser.Files{"db.py": db, "app.py": app, "compose.yaml": `services:
  db: {image: none, command: [python3, /run/src/db.py], tmpfs: /run, volumes: [".:/run/src"]}
  app: {image: none, command: [python3, /src/app.py], volumes: [".:/src"], depends_on: [db]}`})
		Expect(run(p, runtime, 1).Summary()).To(And(Hold(), HaveField("Restarts.Recovered", 1)))
	})

	It("has a program stopped by a file among its own, and the other by its signal", func() {
		polling := "echo up; until [ -e /data/halt ]; do sleep 0.01; done"
		result := run(composeOf(polling, plain, "stop: {file: /data/halt, aim: app}\nrestart: {watch: 0s}"), runtime, 1)
		Expect(result.Summary()).To(Hold())
		trial := result.Trials()[0]
		Expect(stopOf(trial)).To(HaveExactElements("app.signal", "app.exit", "db.signal", "db.exit"))
		Expect(trial.Named("app.signal")).To(ConsistOf(HaveField("Text", "/data/halt")))
		Expect(trial.Named("db.signal")).To(ConsistOf(HaveField("Text", "TERM")))
	})

	It("has a program stopped by a command that runs inside it", func() {
		const ofDB = `programs: {app: *host, db: {<<: *host, stop: {command: "kill -USR1 $(cat /data/pid)"}}}` + "\nexpect: {exit: [0, 7]}"
		result := run(composeOf(untilTERM("exit 0"), "echo $$ >/data/pid; trap 'exit 7' USR1; echo up; sleep 600 & wait", ofDB), runtime, 1)
		Expect(result.Summary()).To(Hold())
		Expect(result.Trials()[0].Life("db", 0).Exit).To(Equal(&probes.Status{Code: 7}))
	})

	It("has a file that one program replaces torn by KILL, unless that renames it into place", func() {
		summaryOf := func(app string) *reports.Summary {
			p := composeOf(app, plain, "stop: {signal: KILL}\nexpect: {intact: [{replaced: true}]}")
			p.Write(asuser.Files{"state.json": "[0]"})
			return run(p, runtime, 1).Summary()
		}
		Expect(summaryOf("exec 3>/src/state.json" + untilTERM("echo [1] >&3"))).To(And(Violate("intact"),
			HaveField("Rules", ContainElement(HaveField("Example", "state.json was left empty")))))
		renaming := summaryOf("echo [1] >/src/new; mv /src/new /src/state.json" + plain)
		Expect(renaming).To(And(Hold(), Not(gapOf("files-unchecked"))))
		Expect(renaming.Rules).To(ContainElement(And(HaveField("Rule", BeEquivalentTo("intact")), HaveField("Tested", 1))))
	})
})

var _ = Describe("A pod's restart", Label("docker"), long, func() {
	It("gives each container its image's files anew, and its volumes as they were left", func() {
		const app = `cat /data/seed /etc/passwd; readlink /var/run; stat -c %u /data; ls /tmp /work
echo changed >/etc/passwd; rm -r /data /var/run; mkdir -p /tmp/lock/deep /work/lock; touch /up; sleep 600`
		p, _ := withImage(asuser.Files{"pod.yaml": `{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {volumes: [{name: work, emptyDir: {}}], containers: [{
  name: app, image: IMAGE, command: [sh, -c, ` + strconv.Quote(app) + `],
  volumeMounts: [{name: work, mountPath: /work}], readinessProbe: {exec: {command: [test, -e, /up]}}}]}}`,
			"s.yaml": "{from: pod.yaml, stop: {signal: KILL}, restart: {watch: 0s}}"})
		trial := run(p, "docker", 1).Trials()[0]
		var second []string
		for _, line := range trial.Life("app", 1).Output {
			second = append(second, line.Text)
		}
		Expect(linesOf(trial, "app")).To(HaveExactElements("seed", "u:x:1000:1000::/:", "/run", "1000", "/tmp:", "", "/work:"))
		Expect(second).To(Equal(append(linesOf(trial, "app"), "lock")))
	})
})

var _ = Describe("Each of several programs", func() {
	notHeld := HaveField("Verdict", Not(BeEquivalentTo("held")))

	It("has a file that it makes on a volume as it starts torn by KILL", func() {
		app := "echo [0] >/data/state.json" + untilTERM("echo [1] >/data/state.json")
		const scenario = "stop: {signal: KILL}\nexpect: {intact: [{replaced: true}]}"
		const hook = "\nprograms: {db: *host, app: {<<: *host, stop: {pre_stop: ': >/data/state.json'}}}"
		Expect(run(composeOf(app, untilTERM(":"), scenario+hook), "local", 1).Summary()).To(And(Violate("intact"),
			HaveField("Rules", ContainElement(HaveField("Example", "/dev/programs/app/data/state.json was left empty")))))
		Expect(run(composeOf(untilTERM(":"), untilTERM(":"), scenario), "local", 1).Summary()).To(And(notHeld, gapOf("no-file")))
	})

	It("is named by a diagnosis, which spares a shell that only sleeps until its trap", func() {
		wrapper := "trap 'exit 3' TERM; echo up; tail -f /dev/null & wait"
		summary := run(composeOf(wrapper, untilTERM(":"), "expect: {exit: [0]}"), "local", 1).Summary()
		Expect(summary.Diagnoses).To(ConsistOf(HaveField("Message", MatchRegexp("^app: TERM went to pid 1 .* never got a signal"))))
	})

	It("is launched again in its second life if its file says so, even if it is the only one", func() {
		p := composeOf("rm /data/lock && exit 1; : >/data/lock"+untilTERM(":"), "", "restart: {watch: 0s}\nprograms: {app: *host}")
		p.Write(asuser.Files{"compose.yaml": `services:
  app: {image: none, restart: always, command: [sh, /src/app.sh], volumes: [".:/src", "/data"]}`})
		result := run(p, "local", 1)
		Expect(result.Summary()).To(Hold())
		Expect(result.Trials()[0].Life("app", 1).Relaunches).To(Equal(1))
	})

	DescribeTable("may end with 0 in its second life, with nothing to say that it is a job", func(first string, verdict types.GomegaMatcher) {
		// In its first life it waits until app is stopped.
		db := "[ -e /data/ran ] && exit 0; : >/data/ran; " + first + "; read line </src/pipe"
		p := composeOf(untilTERM("sleep 0.3; echo 1<>/src/pipe"), db, "restart: {watch: 0s}\nprograms: {app: *host, db: {host: true, setup: mkfifo /src/pipe}}")
		p.Write(asuser.Files{"compose.yaml": strings.Replace(asuser.Sh(p.Dir, "cat compose.yaml"), ", depends_on: [db]", "", 1)})
		Expect(run(p, "local", 1, "--set", "stop.skew=0s").Summary()).To(verdict)
	},
		Entry("if its first did so with no handler for its signal", ":", Hold()),
		Entry("but not if that was its answer to the signal", "trap 'exit 0' TERM", notHeld),
	)

	It("gets the second signal after its own first", func() {
		twice := "trap 'n=1' TERM; trap 'exit 5' INT; echo up; while :; do sleep 600 & wait; done"
		trial := run(composeOf(twice, twice, "stop: {again_signal: INT}"), "local", 1).Trials()[0]
		Expect(stopOf(trial)).To(HaveExactElements("app.signal", "app.again", "app.exit", "db.signal", "db.again", "db.exit"))
		Expect(trial.Life("db", 0).Exit).To(Equal(&probes.Status{Code: 5}))
	})

	It("gets no second signal if it is stopped by a file, while the others do", func() {
		twice := "trap 'n=1' TERM; trap 'exit 5' INT; echo up; until [ -e /data/halt ]; do sleep 0.01 & wait; done"
		trial := run(composeOf(twice, twice, "stop: {file: /data/halt, aim: app, again_signal: INT}"), "local", 1).Trials()[0]
		Expect(stopOf(trial)).To(HaveExactElements("app.signal", "app.exit", "db.signal", "db.again", "db.exit"))
	})

	It("makes up for its work in its second life, and what is lost shows", func() {
		const scenario = `restart: {until: {line: drained, of: app}}
target: {dir: .}
work: {accepted: {command: echo 1}, kept: {command: cat done}}`
		summaryOf := func(inSecond string) *reports.Summary {
			app := "touch /src/done; [ -e /data/ran ] && { " + inSecond + "; echo drained; }; : >/data/ran" + untilTERM(":")
			return run(composeOf(app, untilTERM(":"), scenario), "local", 1).Summary()
		}
		Expect(summaryOf("echo 1 >/src/done")).To(Hold())
		Expect(summaryOf(":")).To(Violate("lost"))
	})

	It("is said to have no shutdown code, if it dies of the signal", func() {
		summary := run(several("programs: {app: *part, mute: {command: sleep 600}}\nstop: {pid1: false, to: all}", nil), "local", 2).Summary()
		Expect(summary.NotCovered).To(ContainElement(And(
			HaveField("Code", BeEquivalentTo("no-shutdown-code")), HaveField("Message", HavePrefix("mute had no handler for TERM")))))
	})
})

var _ = Describe("A JVM that hangs beside another program", func() {
	It("prints its threads, while the other is still watched", func() {
		asuser.Need("java")
		const source = `public class Hang {
    public static void main(String[] args) throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try { new java.util.concurrent.CountDownLatch(1).await(); } catch (InterruptedException e) { }
        }));
        System.out.println("up");
        Thread.sleep(600_000);
    }
}`
		result := run(several(`programs:
  db: {<<: *part, command: ./part echo closing}
  app: {command: java Hang.java, ready: {line: up}, needs: [db], stop: {grace: 2s}}
events: {closing: {line: closing}}`, asuser.Files{"Hang.java": source}), "local", 1)
		Expect(result.Stdout).To(ContainSubstring("Hang.java:4"))
		trial := result.Trials()[0]
		Expect(trial.Life("app", 0).Hang.Dump).NotTo(BeEmpty())
		Expect(linesOf(trial, "app")).To(HaveExactElements("up"))
		Expect(trial.Named("closing")).To(HaveLen(1))
	})
})
