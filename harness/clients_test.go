package harness_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/probes"
)

// serving begins a server that does each step when its script says so. Once it calls term(),
// busyThenCONT lets the signal come. So what follows is tied with it in no trial. second() serves a
// request, for which the stop waits, and takes the next.
const serving = listening + `import select, threading
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCONT])
OK = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"
def take():
    client = server.accept()[0]; client.recv(9999); return client
def second():
    take().sendall(OK); return take()
def term(): touch("busy"); signal.sigwait([signal.SIGTERM]); signal.sigwait([signal.SIGCONT])
def beside(work): threading.Thread(target=work, daemon=True).start()
touch("ready")
`

const busyThenCONT = "stop: {as: systemd, to: process, pre_stop: '" + untilBusy + "'}\n"

// loadOf is one client, with further keys, that is stopped when the server is busy.
func loadOf(protocol probes.Protocol, keys string) string {
	return fmt.Sprintf("%sload: {%s: 'http://127.0.0.1:8080/', %s}\n", busyThenCONT, protocol, keys)
}

var (
	oneNew   = loadOf(probes.ProtocolHTTP, "concurrency: 1")
	oneKept  = loadOf(probes.ProtocolHTTP, "concurrency: 1, connections: keep-alive")
	oneEvent = loadOf(probes.ProtocolSSE, "concurrency: 1")
)

const (
	noDrop = "expect: {dropped_requests: 0}"
	noCut  = "expect: {cut_streams: 0}"
)

func hasOne(timing probes.Timing, answer probes.Answer) OmegaMatcher {
	return HaveField("Tallies", ContainElement(And(
		HaveField("Timing", timing), HaveField("Answer", answer), HaveField("Count", 1))))
}

func selfSigned() string {
	key := asuser.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	blank := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	certificate := asuser.Must(x509.CreateCertificate(rand.Reader, blank, blank, key.Public(), key))
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})) +
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: asuser.Must(x509.MarshalPKCS8PrivateKey(key))}))
}

var _ = Describe("A client of HTTP/1.1", func() {
	DescribeTable("has the outcome that the server forces", func(body, scenario string, verdict, client OmegaMatcher) {
		result := run(pythonScript(serving+body, scenario), "local", 1)
		Expect(result.Summary()).To(verdict)
		Expect(result.Trials()[0].Clients[0]).To(client)
	},
		Entry("a kept connection that is closed with a request read",
			`c = take(); c.sendall(OK); c.recv(9999); term(); c.close()`, oneKept+noDrop,
			Violate("dropped_requests"), hasOne(probes.InFlight, probes.Reset)),
		// The cork sends the answer and the FIN as one.
		Entry("one that is closed with no warning",
			`c = take(); c.sendall(OK); c.recv(9999); term(); server.close(); c.setsockopt(6, socket.TCP_CORK, 1); c.sendall(OK); c.shutdown(socket.SHUT_WR)`,
			oneKept+noDrop, And(Hold(), HaveDiagnosis("closed-without-warning")), hasOne(probes.Later, probes.Raced)),
		Entry("one that is closed with a warning",
			`c = take(); c.sendall(OK); c.recv(9999); term(); server.close(); c.sendall(OK.replace(b"OK", b"OK\r\nConnection: close"))`, oneKept+noDrop,
			And(Hold(), HaveField("Diagnoses", BeEmpty())),
			HaveField("Connections", ConsistOf(HaveField("Notices", ConsistOf(HaveField("Kind", probes.CloseHeader)))))),
		Entry("a connection that was never accepted",
			`take().sendall(OK); select.select([server], [], []); term()`, oneNew+noDrop,
			And(Violate("dropped_requests"), HaveDiagnosis("queued-connection-reset")),
			HaveField("Connections", ContainElement(HaveField("EndedBy", probes.ByReset)))),
		Entry("an answer that stops short",
			`c = second(); term(); c.sendall(OK.replace(b": 0", b": 9") + b"half")`, oneNew+noDrop,
			Violate("dropped_requests"), hasOne(probes.InFlight, probes.Reset)),
		Entry("a drop, with no rule written",
			`c = second(); term()`, oneNew, Violate("dropped_requests"), hasOne(probes.InFlight, probes.Reset)),
		Entry("a later request that is taken on, and never answered",
			`c = second(); term(); c.sendall(OK); c = take(); time.sleep(0.5)`, oneNew+noDrop,
			Violate("dropped_requests"), hasOne(probes.Later, probes.Reset)),
		Entry("garbage",
			`c = take(); term(); c.sendall(b"\0SSH-2.0\r\n\r\n"); c.recv(1)`, oneNew+noDrop,
			And(BeInconclusive(), lacks("none-served")), hasOne(probes.InFlight, probes.Garbled)),
		Entry("a head without end",
			"c = second(); term(); server.close(); c.sendall(b'HTTP/1.1 200 OK\\r\\n')\ntry:\n    while True: c.sendall(b'A: b\\r\\n' * 9999)\nexcept OSError: pass",
			oneNew+noDrop, Violate("dropped_requests"), hasOne(probes.InFlight, probes.Garbled)),
		Entry("a body without end",
			"c = second(); term(); server.close(); c.sendall(b'HTTP/1.1 200 OK\\r\\n\\r\\n')\ntry:\n    while True: c.sendall(bytes(1 << 20))\nexcept OSError: pass",
			oneNew+noDrop, BeInconclusive(), hasOne(probes.InFlight, probes.Unsure)),
		Entry("a signal between requests",
			`c = take(); c.sendall(OK); c.recv(1); term()`, loadOf(probes.ProtocolHTTP, "rate: 1/m")+noDrop,
			And(BeInconclusive(), HaveDiagnosis("nothing-in-flight")), hasOne(probes.Earlier, probes.Served)),
		Entry("a schedule, which goes on while nothing is answered",
			`take().sendall(OK); waiting = [take() for _ in range(30)]; term()`, loadOf(probes.ProtocolHTTP, "rate: 200/s")+"expect: {dropped_requests: 29}",
			Violate("dropped_requests"), HaveField("Opened", BeNumerically(">=", 30))),
		Entry("a stream that ends with its last chunk",
			`c = take(); c.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"); term(); c.sendall(b"0\r\n\r\n")`,
			oneEvent+noCut, Hold(), hasOne(probes.InFlight, probes.Served)),
		Entry("a stream with no chunks that stops in an event",
			`c = take(); c.sendall(b"HTTP/1.1 200 OK\r\n\r\n"); term(); c.sendall(b"data: hal"); c.close()`,
			oneEvent+noCut, Violate("cut_streams"), hasOne(probes.InFlight, probes.Cut)),
		Entry("a stream that is answered with an error",
			`take().sendall(OK); c = take(); term(); c.sendall(OK.replace(b"200", b"503"))`,
			oneEvent+noCut, Violate("cut_streams"), hasOne(probes.InFlight, probes.Errored)),
		Entry("a stream that ends without it",
			`c = take(); c.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"); term()`,
			oneEvent+noCut, Violate("cut_streams"), hasOne(probes.InFlight, probes.Cut)),
	)

	It("takes an upload that the server has begun to read to be in flight", func() {
		// No socket's buffers hold that much, and the server reads no more of it.
		body := strings.Repeat("${MUCH}", 500)
		p := pythonScript(serving+`c = take(); term()`, loadOf(probes.ProtocolHTTP, "concurrency: 1, body: '"+body+"'")+noDrop)
		p.Env = []string{"MUCH=" + strings.Repeat("x", 40_000)}
		Expect(run(p, "local", 1).Summary()).To(Violate("dropped_requests"))
	})

	It("judges a request that is dropped while the hook runs", func() {
		// By the hook's end, the client has seen that, and has sent another, which is served.
		p := pythonScript(serving+`c = second()
while not os.path.exists("hook"): time.sleep(0.01)
c.close(); c = take(); term(); c.sendall(OK)`, oneNew+noDrop)
		result := run(p, "local", 1, "--delay", "1s", "--set", "stop.pre_stop=: >hook; "+untilBusy)
		Expect(result.Summary()).To(Violate("dropped_requests"))
	})

	// The server's one request is answered long after its listener has gone.
	DescribeTable("knocks while every client waits", func(rules string, want OmegaMatcher) {
		p := pythonScript(serving+`c = second(); term(); server.close(); time.sleep(1.5); touch("answered"); c.sendall(OK)`,
			oneNew+"events: {answered: answered}\nexpect: "+rules)
		Expect(run(p, "local", 1).Summary()).To(want)
	},
		Entry("within the span", "{keeps_serving: 1s}", And(Violate("keeps_serving"), HaveDiagnosis("closed-before-unready"))),
		Entry("as soon as the listener has gone", "{order: [[first_refused, answered]]}", Hold()),
	)

	DescribeTable("is named if it keeps the server from ending", func(handle, scenario, diagnosis string) {
		body := serving + "open = []\ndef handle():\n    c = take(); open.append(c)\n    " + handle +
			"\nbeside(handle); signal.sigwait([signal.SIGTERM])\nwhile open: time.sleep(1)"
		summary := run(pythonScript(body, scenario), "local", 1, "--grace", "2s").Summary()
		Expect(summary).To(Violate("exit_within"))
		Expect(diagnoses(summary)).To(ConsistOf(diagnosis))
	},
		Entry("by lying idle", `c.sendall(OK); touch("busy")`,
			loadOf(probes.ProtocolHTTP, "concurrency: 0, idle: 1"), "idle-connection-blocks-exit"),
		Entry("by a stream", `c.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"); touch("busy")`,
			oneEvent, "open-stream-blocks-exit"),
	)

	It("sends its method, headers and body, each with its id, and stores no variable", func() {
		p := pythonScript(serving+`c = server.accept()[0]
for _ in range(2): say(repr(c.recv(9999))); c.sendall(OK.replace(b"200", b"202"))
c.recv(9999); term(); c.sendall(OK)`, busyThenCONT+noDrop+`
load:
  http: http://127.0.0.1:8080/orders/{id}
  method: put
  headers: {X-Key: "${KEY}-{id}"}
  body: "${KEY} {id}"
  status: [202]
  connections: keep-alive
  concurrency: 1`)
		p.Env = []string{"KEY=hunter2"}
		result := run(p, "local", 1)
		Expect(result.Stdout).To(ContainSubstring("1 answered 200"))
		trial := result.Trials()[0]
		for i := range 2 {
			Expect(trial.Main().Output[i].Text).To(MatchRegexp(`^b'PUT /orders/%d HTTP.*X-Key: \$\{KEY\}-%[1]d\\r.*\\r\\n\$\{KEY\} %[1]d'$`, i+1))
			Expect(trial.Clients[0].Operations[i]).To(And(HaveField("ID", i+1), HaveField("Connection", 1), HaveField("Status", 202)))
		}
		Expect(asuser.Sh(result.Dir(), "cat *")).NotTo(ContainSubstring("hunter2"))
	})

	onBothRuntimes("over TLS", func(runtime string) {
		It("accepts the target's own certificate, for readiness too", func() {
			p := pythonScript(serving+`import ssl
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER); tls.load_cert_chain("own.pem"); works = 0
while True:
    c = tls.wrap_socket(server.accept()[0], server_side=True)
    works += b"/work" in c.recv(9999)
    if works == 2: break
    c.sendall(OK)
term(); server.close(); c.sendall(OK)`, busyThenCONT)
			p.Write(asuser.Files{"own.pem": selfSigned()})
			result := run(p, runtime, 1, "--ready", "https://localhost:8080/", "--load", "https://localhost:8080/work", "--set", "load.concurrency=1")
			Expect(result.Summary()).To(And(Hold(), HaveField("Requests.Line", MatchRegexp(`^1 client, \d requests?, 1 in flight, 0 dropped`))))
		})
	})
})

// servingHTTP2 serves one request, and takes two more on that connection: the streams 3 and 5.
const servingHTTP2 = serving + `c = server.accept()[0]; incoming = c.makefile("rb"); incoming.read(24)
def send(kind, flags, stream, payload=b""): c.sendall(len(payload).to_bytes(3, "big") + bytes([kind, flags]) + stream.to_bytes(4, "big") + payload)
def answer(stream): send(1, 5, stream, b"\x88")
def goaway(last): send(7, 0, 0, last.to_bytes(4, "big") + bytes(4))
def reset(stream, code): send(3, 0, stream, code.to_bytes(4, "big"))
send(4, 0, 0); heads = 0
while heads < 3:
    head = incoming.read(9); incoming.read(int.from_bytes(head[:3], "big")); heads += head[3] == 1
    if head[3] == 1 and heads == 1: answer(1)
term(); server.close()
`

var _ = DescribeTable("A client of HTTP/2 tells", func(body string, verdict OmegaMatcher, second probes.Answer) {
	scenario := loadOf(probes.ProtocolHTTP, "concurrency: 2, connections: http2") + noDrop
	result := run(pythonScript(servingHTTP2+body+"; c.shutdown(socket.SHUT_WR); incoming.read()", scenario), "local", 1)
	Expect(result.Summary()).To(verdict)
	Expect(result.Trials()[0].Clients[0]).To(And(hasOne(probes.InFlight, probes.Served), hasOne(probes.InFlight, second)))
},
	Entry("a stream above GOAWAY's last", `goaway(3); answer(3)`, Hold(), probes.Refused),
	Entry("one that GOAWAY promised, and that is not answered", `goaway(5); answer(3)`, Violate("dropped_requests"), probes.Reset),
	Entry("REFUSED_STREAM", `answer(3); reset(5, 7)`, Hold(), probes.Refused),
	Entry("any other reset of a stream", `answer(3); reset(5, 8)`, Violate("dropped_requests"), probes.Reset),
	Entry("a close with no GOAWAY", `answer(3)`, Violate("dropped_requests"), probes.Reset),
)

var _ = It("A client of HTTP/2 has sent nothing on a connection that ends before its settings", func() {
	p := pythonScript(serving+`c = take(); term(); c.close()`, loadOf(probes.ProtocolHTTP, "concurrency: 1, connections: http2"))
	Expect(run(p, "local", 1).Trials()[0].Clients[0].Tallies).To(HaveEach(HaveField("Answer", probes.Refused)))
})
