package harness_test

import (
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
)

// runTwin runs one trial of an example's twin.
func runTwin(name, twin, runtime string, more ...string) asuser.Result {
	p := checkout()
	return p.Run(append([]string{
		"run", "scenarios/examples/" + name + ".yaml", "--runtime", runtime, "-n", "1", "--out", filepath.Join(p.Tmp, "out"),
		"--set", "target.dir=" + filepath.Join(p.Dir, "fixtures", name, twin),
	}, more...)...)
}

var _ = Describe("The protocols", func() {
	// A broken twin that hangs does so for ever, and so no grace is too short for it.
	DescribeTable("catch their broken twin, and pass the fixed one", func(name, runtime, rules, grace string) {
		asuser.Need(runtime, "node")
		before := runTwin(name, "before", runtime, "--delay", "1s", "--grace", grace).Summary()
		Expect(rulesBroken(before)).To(ConsistOf(strings.Fields(rules)))
		Expect(runTwin(name, "after", runtime, "--delay", "1s", "--grace", "1m").Summary()).To(Hold())
	},
		EntryDescription("%s on %s%.0s%.0s"),
		Entry(nil, "keep-alive", "local", "exit exit_within", "1s"),
		Entry(nil, "http2", "docker", "dropped_requests order", "1m"),
		Entry(nil, "grpc", "local", "cut_streams exit_within", "2s"),
		Entry(nil, "sse", "local", "cut_streams exit_within", "1s"),
		Entry(nil, "websocket", "local", "cut_streams", "1m"),
	)

	Describe("with a gRPC server", Ordered, func() {
		const (
			health = "grpc://127.0.0.1:9000/grpc.health.v1.Health/"
			schema = `syntax = "proto3"; package grpc.health.v1;
message Asked { string name = 1; }
service Health { rpc Check(Asked) returns (Asked); rpc Gone(Asked) returns (Asked); }`
		)
		var server string
		BeforeAll(func() {
			server = filepath.Join(asuser.Home, "grpc-server")
			asuser.Sh(filepath.Join(asuser.Root(), "fixtures/grpc/after"), `CGO_ENABLED=0 go build -o "$1" .`, server)
		})
		call := func(subcommand string, more ...string) asuser.Result {
			p := asuser.New(asuser.Files{"health.proto": schema, "bad.proto": "syntax = \"proto3\";\nmessage {"})
			asuser.Sh(p.Dir, `cp "$1" server`, server)
			return p.Run(append(append([]string{subcommand, "--runtime", "local"}, more...), "--", "./server")...)
		}

		It("encodes the body by a .proto file", func() {
			summary := call("run", "-n", "1", "--delay", "1s", "--load", health+"Check", "--set", "load.proto=health.proto",
				"--set", `load.body='{"name": "none-{id}"}'`, "--set", "load.status=[5]").Summary()
			Expect(summary).To(Hold())
			Expect(summary.Requests.Clients[0].Outcomes).To(ContainElement(HaveField("Code", "NOT_FOUND")))
		})

		DescribeTable("refuses, once", func(cause string, more ...string) {
			result := call("run", more...)
			Expect(result).To(refusal(cause))
			Expect(strings.Count(result.Stderr, cause)).To(Equal(1))
		},
			Entry("a method that reflection lacks", "no method grpc.health.v1.Health/Chek", "--load", health+"Chek"),
			Entry("one that only the file has", "UNIMPLEMENTED", "--load", health+"Gone", "--set", "load.proto=health.proto"),
			Entry("a field that the message lacks", `"servise"`, "--load", health+"Check", "--set", `load.body='{"servise": ""}'`),
			Entry("a file that does not compile", "bad.proto:2", "--load", health+"Check", "--set", "load.proto=bad.proto"),
		)

		It("is drafted by init", func() {
			Expect(call("init").Stdout).To(And(
				ContainSubstring(`grpc: "grpc://localhost:9000/grpc.health.v1.Health/Check"`), ContainSubstring("dropped_requests: 0")))
		})
	})

	It("are found by init, which keeps what it was given and names what the target did not get", func() {
		asuser.Need("node")
		p := asuser.New(asuser.Files{"app.js": `require('node:http').createServer((request, response) => {
  response.statusCode = ['/', '/healthz'].includes(request.url) ? 200 : 404;
  setTimeout(() => response.end(), request.url === '/' ? 100 : 0);
}).listen(process.env.PORT);`})
		p.Env = []string{"PORT=1", "DATABASE_URL=hunter2"}
		result := p.Run("init", "--runtime", "local", "--grace", "7s", "--set", "target.env.PORT=3000", "--", "node", "app.js")
		Expect(result.Stderr).To(And(MatchRegexp("did not get .*DATABASE_URL"), Not(MatchRegexp("hunter2|did not get .*PORT"))))
		Expect(result.Stdout).To(And(
			ContainSubstring(`ready: {http: "http://localhost:3000/healthz"}`),
			ContainSubstring(`http: "http://localhost:3000/"`),
			ContainSubstring("connections: keep-alive"),
			ContainSubstring("grace: 7s")))
		// It has no handler, and so dies with its requests.
		Expect(p.Run("run", "--runtime", "local", "-n", "1", "--delay", "1s").Summary()).To(Violate("dropped_requests"))
	})

	It("are swept, and a request that is lost at one call is a finding there", func() {
		p := pythonScript(listening+`
safe = True
def stop(*_):
    global stopping; stopping = True
    if not safe: os._exit(0)
stopping = False
signal.signal(signal.SIGTERM, stop); signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM]); touch("ready")
c = server.accept()[0]
while not stopping:
    c.recv(9999); time.sleep(0.02)
    safe = False; os.mkdir("journal"); os.rmdir("journal"); safe = True
    c.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")`,
			"stop: {delay: 0ms..200ms}\nload: {http: 'http://127.0.0.1:8080/', concurrency: 1, connections: keep-alive}\n"+noDrop)
		summary := sweep(p, "--only", "rmdir", "--hold", "0").Summary()
		Expect(summary.Findings).To(ContainElement(And(HaveField("Rule", BeEquivalentTo("dropped_requests")), HaveField("Reproduced", 20))))
	})
})
