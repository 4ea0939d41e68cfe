package clients_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	frames "golang.org/x/net/http2"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/grpc"
	"github.com/racewindow/racewindow/probes/internal/clients/ledger"
	"github.com/racewindow/racewindow/probes/internal/clients/pace"
	"github.com/racewindow/racewindow/probes/wire"
)

const shopSchema = `file {
	name: "shop.proto" syntax: "proto3"
	message_type {name: "Order" field {name: "id" number: 1 type: TYPE_INT32}}
	service {
		name: "Shop"
		method {name: "Get" input_type: ".Order" output_type: ".Order"}
		method {name: "Watch" input_type: ".Order" output_type: ".Order" server_streaming: true}
	}
}`

var _ = Describe("Over gRPC", func() {
	calls := func(method, body string) wire.Calls {
		var schema descriptorpb.FileDescriptorSet
		Expect(prototext.Unmarshal([]byte(shopSchema), &schema)).To(Succeed())
		return wire.Calls{Protocol: probes.ProtocolGRPC, URL: "/Shop/" + method, Body: body, Schema: must(proto.Marshal(&schema))}
	}
	client := func(method, body string) *speaker {
		s := newSpeaker(calls(method, body))
		s.caller = grpc.Caller{Method: must(grpc.NewMethod("load", s.Template)), Pool: s.pool(false)}
		return s
	}
	const order = "\x00\x00\x00\x00\x02\x08\x01" // {id: 1}, after its flag and its length
	message := data(false, order)
	status := func(code string) move { return headers(true, "grpc-status", code) }
	ended := func(answer probes.Answer, code string, messages int) ledger.Result {
		return ledger.Result{Answer: answer, Status: 200, Code: code, Messages: messages}
	}
	broken := func(answer probes.Answer, cause probes.Cause, messages int) ledger.Result {
		return ledger.Result{Answer: answer, Status: 200, Cause: cause, Messages: messages}
	}

	DescribeTable("a call has the result that the server forces", func(method string, want ledger.Result, moves ...move) {
		result := client(method, "").call("")
		acceptH2().play(moves...)
		Expect(await(result)).To(Equal(want))
	},
		Entry("OK", "Get", ended(probes.Served, "OK", 1), head, message, status("0")),
		Entry("a message in two frames", "Get", ended(probes.Served, "OK", 1), head, data(false, order[:3]), data(false, order[3:]), status("0")),
		Entry("only trailers", "Get", ended(probes.Errored, "UNAVAILABLE", 0), headers(true, ":status", "200", "grpc-status", "14")),
		Entry("a status that is not known", "Get", ended(probes.Errored, "UNKNOWN", 0), head, status("99")),
		Entry("a proxy's error", "Get", answered(probes.Errored, 502), headers(true, ":status", "502")),
		Entry("OK with no message", "Get", ledger.Result{Answer: probes.Garbled, Status: 200, Code: "OK", Cause: probes.NoMessage}, head, status("0")),
		Entry("no status", "Get", broken(probes.Garbled, probes.ByGarbage, 1), head, data(true, order)),
		Entry("a close before the trailers", "Get", broken(probes.Reset, probes.ByFIN, 1), head, message, fin),
		Entry("a GOAWAY below it", "Get", failed(probes.Refused, 0, probes.ByGoAway), goAway(0)),
		Entry("a stream that ends with any status", "Watch", ended(probes.Served, "UNAVAILABLE", 2), head, message, message, status("14")),
		Entry("a stream that fails before its first message", "Watch", ended(probes.Errored, "UNAVAILABLE", 0), head, status("14")),
		Entry("a stream that a close cuts", "Watch", broken(probes.Cut, probes.ByFIN, 1), head, message, fin),
		Entry("a stream that RST_STREAM cuts", "Watch", broken(probes.Cut, probes.ByRSTStream, 1), head, message, rstStream(frames.ErrCodeCancel)),
		Entry("a stream that ends within a message", "Watch", broken(probes.Cut, probes.ByGarbage, 0), head, data(false, order[:6]), status("0")),
	)

	It("the body is encoded by the schema, with the call's id", func() {
		client("Get", `{"id": {id}}`).call("")
		Expect(next[*frames.DataFrame](acceptH2()).Data()).To(BeEquivalentTo(order))
	})

	It("a health check of a stream ends at its head, and cancels it", func() {
		result := client("Watch", "").call(probes.HealthCheck)
		server := acceptH2()
		server.play(head)
		Expect(await(result)).To(Equal(served))
		Expect(next[*frames.RSTStreamFrame](server).ErrCode).To(Equal(frames.ErrCodeCancel))
	})

	DescribeTable("a client that could send nothing is refused", func(method, body, cause string) {
		Expect(pace.NewSpeaker(w.spec(calls(method, body)), w.setting())).Error().To(MatchError(ContainSubstring(cause)))
	},
		Entry("a method that the schema lacks", "Got", "", "no method Shop/Got; there are Shop/Get, Shop/Watch"),
		Entry("a field that the message lacks", "Get", `{"di": 1}`, `unknown field "di"`),
	)
})
