package scenarios_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/scenarios"
)

var _ = Describe("A scenario's load", func() {
	const (
		target = "target: {command: app}\n"
		url    = `http: "http://localhost/"`
	)

	DescribeTable("is refused with its line and the cause", func(text, cause string) {
		_, err := scenarios.Parse("s.yaml", []byte(target+text))
		Expect(err).To(MatchError(And(HavePrefix("s.yaml:2: "), ContainSubstring(cause))))
	},
		Entry(nil, `load: {http: "localhost:80"}`, "not an http or https URL"),
		Entry(nil, `load: {http: "http://localhost:99999/"}`, "a port is from 1"),
		Entry(nil, `load: {http: "http://localhost/${KEY}"}`, "only if it is listed"),
		Entry(nil, `load: {grpc: "localhost:9000"}`, "not a gRPC method"),
		Entry(nil, `load: {grpc: "localhost:9000/a.B/C", body: "{a"}`, "must be JSON"),
		Entry(nil, `load: {websocket: "ftp://localhost/"}`, "not a ws or wss URL"),
		Entry(nil, `load: {`+url+`, method: "GET IT"}`, "not a method"),
		Entry(nil, `load: {`+url+`, method: POST.}`, "not a method"),
		Entry(nil, `load: {`+url+`, headers: {A: "b\nc"}}`, "line break"),
		Entry(nil, `load: {`+url+`, headers: {connection: close}}`, "see connections"),
		Entry(nil, `load: {`+url+`, timeout: 0s}`, "longer than 0"),
		Entry(nil, `load: {`+url+`, rate: 200}`, "as in 200/s"),
		Entry(nil, `load: {`+url+`, rate: 2/s, concurrency: 2}`, "not both"),
		Entry(nil, `load: {`+url+`, connections: keepalive}`, `did you mean "keep-alive"`),
		Entry(nil, `load: {`+url+`, proto: a.proto}`, "goes only with grpc"),
		Entry(nil, `load: {`+url+`, sse: "http://localhost/"}`, "write a list"),
		Entry(nil, `load: [{`+url+`}, {idle: 1}]`, "load.1"),
		Entry(nil, `expect: {cut_streams: 0}`, "needs load.sse"),
		Entry(nil, `expect: {load_exit: 0}`, "needs load.command"),
		Entry(nil, `expect: {order: [[signal, goaway]]}`, "goaway"),
	)

	It("brings its port, its delay and its rules", func() {
		s := parse(target + `load: [{command: x}, {http: "http://localhost:81/{id}"}, {sse: "https://localhost/"}]`).WithDefaults(scenarios.Defaults{})
		Expect(s.Ready).To(Equal(&scenarios.Evidence{TCP: 81}))
		Expect(s.Stop.Delay.String()).To(Equal("50ms..150ms"))
		Expect(s.Expect).To(And(HaveField("DroppedRequests", Equal(new(0))), HaveField("CutStreams", Equal(new(0)))))
	})

	DescribeTable("brings no rule", func(text string) {
		Expect(parse(target + text).WithDefaults(scenarios.Defaults{}).Expect.DroppedRequests).To(BeNil())
	},
		Entry("to a run of format 1", "format: 1\nload: {"+url+"}"),
		Entry("under KILL", "stop: {signal: KILL}\nload: {"+url+"}"),
		Entry("if it only lies idle", "load: {"+url+", concurrency: 0, idle: 1}"),
	)

	DescribeTable("of gRPC hangs up after GOAWAY only where a limit could turn on that", func(text string, want bool) {
		clients := compile.Of(parse(target + "load: {grpc: 'localhost:1/a.B/C'}\n" + text)).Template.Base.Clients
		Expect(clients[0].Calls.HangsUp).To(Equal(want))
	},
		Entry(nil, "", false),
		Entry(nil, "expect: {exit_within: 700ms}", true),
		Entry(nil, "stop: {grace: 1s}", true),
	)

	DescribeTable("comes back the same from what is stored of it", func(load string) {
		s := parse(target + "load: " + load).WithDefaults(scenarios.Defaults{})
		stored, err := s.YAML()
		Expect(err).NotTo(HaveOccurred())
		Expect(compile.Of(parse(string(stored))).Template).To(Equal(compile.Of(s).Template))
	},
		Entry("with only idle connections", `{`+url+`, concurrency: 0, idle: 2}`),
		Entry("with a slow rate", `{`+url+`, rate: 7/m, body: "{id}\n${KEY}", headers: {A: "007"}}`),
		Entry("as a list", `[{websocket: "wss://localhost/"}, {grpc: "localhost:1/a.B/C", status: 5}, {command: ./client}]`),
	)
})
