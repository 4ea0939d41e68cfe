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
		Entry(nil, `load: {http: "http://localhost/${KEY}"}`, "not in a URL"),
		Entry(nil, `load: {grpc: "localhost:9000"}`, "not a gRPC method"),
		Entry(nil, `load: {grpc: "localhost:9000/a.B/C", body: "{a"}`, "must be JSON"),
		Entry(nil, `load: {websocket: "ftp://localhost/"}`, "not a ws or wss URL"),
		Entry(nil, `load: {`+url+`, method: "GET IT"}`, "not a method"),
		Entry(nil, `load: {`+url+`, method: POST.}`, "not a method"),
		Entry(nil, `load: {`+url+`, headers: {A: "b\nc"}}`, "line break"),
		Entry(nil, `load: {`+url+`, headers: {connection: close}}`, "see connections"),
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
