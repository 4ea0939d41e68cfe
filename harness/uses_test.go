package harness_test

import (
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/internal/analysis"
)

// database takes one connection.
const database = `import signal, socket
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
listener = socket.create_server(("", 5432))
datagrams = socket.socket(type=socket.SOCK_DGRAM); datagrams.bind(("", 8125))
local = socket.socket(socket.AF_UNIX); local.bind("db.sock"); local.listen()
print("up", flush=True)
taken = listener.accept()
signal.sigwait([signal.SIGTERM])
`

// user uses it once, in the way that its argument says, when it has gone. The pause lets the probe
// reap it. With AT_ONCE set, it does not wait.
const user = `import os, signal, socket, sys, time
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
while True:
    try: kept = socket.create_connection(("db", 5432)); break
    except OSError: time.sleep(0.005)
print("up", flush=True)
signal.sigwait([signal.SIGTERM])
try:
    if "AT_ONCE" not in os.environ: kept.recv(1); time.sleep(0.2)
    if sys.argv[1] == "write": kept.send(b"x")
    if sys.argv[1] == "connect": socket.create_connection(("db", 5432))
    if sys.argv[1] == "datagram": socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("db", 8125))
    if sys.argv[1] == "unix": socket.socket(socket.AF_UNIX).connect("db.sock")
except OSError: pass
`

// exporter polls it, and does so twice more once it has had its signal.
const exporter = `import signal, socket, time
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
def poll(): time.sleep(0.2); return socket.socket().connect_ex(("db", 5432))
while poll(): pass
print("up", flush=True)
while not signal.sigpending(): poll()
poll(); poll()
`

func userAndStore(use, rest string) *asuser.Project {
	return several(`
programs:
  db: {command: python3 store.py, ready: {line: up}}
  app: {command: python3 user.py `+use+`, ready: {line: up}}
`+rest, asuser.Files{"store.py": database, "user.py": user})
}

var _ = Describe("A program that is stopped in use", func() {
	DescribeTable("is found with no configuration, and the lines that order them mend it", func(stopper, use, act, fix string) {
		p := userAndStore(use, "stop: {as: "+stopper+"}")
		result := run(p, "local", 1)
		finding := result.Summary().Findings[0]
		Expect(finding.Explanation[0]).To(MatchRegexp(`^app ` + act + ` db [\d.]+ ms after db had exited; nothing orders them\.$`))
		Expect(finding).To(And(HaveField("Replays", 1), HaveField("Reproduced", 1)))
		Expect(finding.Fix.Lines[2]).To(Equal("    " + fix))

		mend := "programs." + strings.Trim(finding.Fix.Lines[1], " :") + "." + strings.Replace(fix, ": ", "=", 1)
		replayed := p.Run("replay", filepath.Join(result.Dir(), finding.Case), "--runtime", "local", "-n", "1",
			"--set", mend, "--set", "programs.app.env.AT_ONCE=1").Summary()
		Expect(replayed).To(And(Hold(), HaveField("Uses", ConsistOf(HaveField("Order", analysis.UserFirst)))))
	},
		Entry(nil, "compose", "write", "wrote to", "needs: [db]"),
		Entry(nil, "kubernetes", "connect", "tried to connect to", "sidecar: true"),
	)

	It("is told from a bystander and from the load, where all share an address", func() {
		result := run(userAndStore("write", `  other: *part
stop: {as: systemd-mixed}
load: {command: [python3, -c, "import socket, time\nwhile True: time.sleep(0.05); socket.socket().connect_ex(('127.0.0.1', 5432))"]}
`), "local", 1)
		Expect(result.Summary().Uses).To(ConsistOf(And(HaveField("From", "app"), HaveField("Late.Total", 1))))
	})

	It("is seen when a hook is the user", func() {
		p := userAndStore("nothing", "stop: {as: kubernetes}")
		p.Write(asuser.Files{"hook.py": `import socket, time
def is_there(): return socket.socket().connect_ex(("127.0.0.1", 5432)) == 0
while is_there(): time.sleep(0.02)
time.sleep(0.2); is_there()
`})
		summary := run(p, "local", 1, "--set", "programs.app.stop.pre_stop=python3 hook.py").Summary()
		Expect(summary).To(And(Violate("stopped_in_use"), HaveField("Uses", ConsistOf(HaveField("From", "app")))))
	})

	DescribeTable("is seen on the localhost of services that share a network", func(mode, ownersReadiness string) {
		p := asuser.New(asuser.Files{"store.py": database, "user.py": strings.ReplaceAll(user, `"db"`, `"localhost"`), "part": part, "compose.yaml": `
x-all: &all {image: none, volumes: [.:/here], working_dir: /here}
services:
  net: {<<: *all, command: ./part true, ports: ["80:5432"]}
  db: {<<: *all, command: python3 store.py, network_mode: "` + mode + `"}
  app: {<<: *all, command: python3 user.py write, network_mode: "` + mode + `"}
`})
		summary := p.Run("run", "compose.yaml", "--runtime", "local", "-n", "1", "--set", "stop.skew=0", "--set",
			"programs={net: {host: true"+ownersReadiness+"}, "+
				"db: {host: true, ready: {line: up}}, app: {host: true, ready: {line: up}}}").Summary()
		Expect(summary).To(And(Violate("stopped_in_use"), HaveField("Uses", ConsistOf(And(HaveField("From", "app"), HaveField("To", "db"))))))
	}, Entry("of one that declares their ports", "service:net", ""), Entry("that stands for the host's", "host", ", ready: {line: up}"))

	It("is seen over UDP", func() {
		summary := run(userAndStore("datagram", "stop: {as: kubernetes}"), "local", 1).Summary()
		Expect(summary).To(Violate("stopped_in_use"))
		Expect(summary.Uses).To(ConsistOf(And(HaveField("From", "app"), HaveField("Ports", ContainElement(8125)))))
	})

	It("is judged where the wrong order is declared", func() {
		result := run(userAndStore("write", "stop: {as: kubernetes}"), "local", 1, "--set", "programs.app.sidecar=true", "--set", "programs.app.needs=db")
		Expect(result.Summary()).To(Violate("stopped_in_use"))
		Expect(result.Stdout).To(ContainSubstring("The declared order is the cause"))
	})

	It("is only listed there, if it is a poll that goes on anyway", func() {
		p := userAndStore("write", "stop: {as: kubernetes}")
		p.Write(asuser.Files{"user.py": exporter})
		Expect(run(p, "local", 1, "--set", "programs.app.sidecar=true", "--set", "programs.app.needs=db").Summary()).To(And(Hold(), gapOf("use-unjudged")))
	})

	It("is seen over a Unix socket", func() {
		p := userAndStore("unix", "stop: {skew: 0}")
		Expect(run(p, "local", 1).Summary()).To(And(Violate("stopped_in_use"), HaveField("Uses", ConsistOf(HaveField("Socket", "db.sock")))))
	})

	It("has each program go first in turn, where nothing orders them", func() {
		result := run(several("programs: {a: *part, b: *part, c: {<<: *part, needs: b}}\nstop: {skew: 2s}", nil), "local", 4)
		Expect(result.Summary()).To(And(Hold(), gapOf("no-use"), Not(gapOf("orders-left"))))
		first := map[string][]string{}
		for _, trial := range result.Trials() {
			first[trial.Order.First] = stopOf(trial)
		}
		Expect(first).To(HaveKey(""))
		Expect(first["a"]).To(Equal([]string{"a.signal", "a.exit", "c.signal", "c.exit", "b.signal", "b.exit"}))
		Expect(first["b"]).To(Equal([]string{"c.signal", "c.exit", "b.signal", "b.exit", "a.signal", "a.exit"}))
		Expect(first["c"][:2]).To(Equal([]string{"c.signal", "c.exit"}))
	})
})

var _ = Describe("The lag before traffic stops", func() {
	const server = `import os, signal, socket
signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
listener = socket.create_server(("", 8000))
while True:
    caller = listener.accept()[0]
    if caller.recv(4096): caller.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n")
    caller.close()
`
	DescribeTable("must be served through", func(lag, hook string, want OmegaMatcher) {
		summary := run(several(`
programs: {web: {command: python3 server.py, stop: {pre_stop: `+hook+`}}}
load: {http: "http://localhost:8000/", rate: 200/s}
stop: {as: kubernetes, delay: 50ms, lag: `+lag+`}
expect: {dropped_requests: 0}
`, asuser.Files{"server.py": server}), "local", 1).Summary()
		Expect(summary).To(want)
	},
		Entry("which a hook that sleeps for longer does", "300ms", "sleep 1", Hold()),
		Entry("and one that is too short does not", "1m", "sleep 0.05", Violate("keeps_serving")),
	)
})
