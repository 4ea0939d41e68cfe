package wire_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

// outcome is what a call to Run returned.
type outcome struct {
	result *wire.Result
	err    error
}

// The spec itself plays the probe, and so decides the order of everything.
var _ = Describe("A connection", func() {
	var (
		conn     *wire.Conn
		requests *bufio.Reader
		replies  *io.PipeWriter
	)
	receive := func() (request wire.Request) {
		GinkgoHelper()
		line, err := requests.ReadBytes('\n')
		Expect(err).NotTo(HaveOccurred())
		Expect(json.Unmarshal(line, &request)).To(Succeed())
		return request
	}
	answer := func(reply wire.Reply) { Expect(json.NewEncoder(replies).Encode(reply)).To(Succeed()) }
	saying := func(problem string) *wire.Result { return &wire.Result{Trial: probes.Trial{Problem: problem}} }
	run := func(ctx context.Context, plan wire.Plan) <-chan outcome {
		done := make(chan outcome, 1)
		go func() {
			result, err := conn.Run(ctx, plan)
			done <- outcome{result, err}
		}()
		return done
	}

	BeforeEach(func() {
		fromHarness, toProbe := io.Pipe()
		fromProbe, toHarness := io.Pipe()
		conn = wire.NewConn(fromProbe, toProbe)
		requests = bufio.NewReader(fromHarness)
		replies = toHarness
		DeferCleanup(replies.Close)
		DeferCleanup(fromHarness.Close)
	})

	It("carries every kind of action, even one whose fields are all zero", func(ctx SpecContext) {
		plan := wire.Plan{Start: wire.Phase{
			{Launch: &wire.Launch{}}, {Await: &wire.Await{}}, {Recover: &wire.Recover{}},
			{Wait: &wire.Wait{}}, {Point: &wire.Point{}}, {Hook: &wire.Hook{}}, {Ask: &wire.Ask{File: "stop"}},
			{Signal: &wire.Signal{Signal: "CONT"}}, {Kill: &wire.Kill{}}, {Program: "db", Finish: &wire.Finish{}},
		}}
		run(ctx, plan)
		Expect(receive()).To(Equal(wire.Request{ID: 1, Run: &plan}))
	})

	It("gives each caller its own reply, in whatever order they come", func(ctx SpecContext) {
		first := run(ctx, wire.Plan{})
		firstID := receive().ID
		second := run(ctx, wire.Plan{})
		answer(wire.Reply{ID: receive().ID, Result: saying("second")})
		Expect(<-second).To(Equal(outcome{result: saying("second")}))
		Expect(first).NotTo(Receive())
		answer(wire.Reply{ID: firstID, Result: saying("first")})
		Expect(<-first).To(Equal(outcome{result: saying("first")}))
	})

	It("returns a refusal as an error that users can name too", func(ctx SpecContext) {
		done := run(ctx, wire.Plan{})
		answer(wire.Reply{ID: receive().ID, Error: &wire.Refusal{Key: "target.cwd", Message: "no folder"}})
		var named *probes.SetupError
		Expect(errors.As((<-done).err, &named)).To(BeTrue())
		Expect(named).To(Equal(&probes.SetupError{Key: "target.cwd", Message: "no folder"}))
	})

	It("cancels a request whose context ends, and is not upset by its late reply", func(ctx SpecContext) {
		abandoned, abandon := context.WithCancel(ctx)
		done := run(abandoned, wire.Plan{})
		id := receive().ID
		abandon()
		Expect(receive()).To(Equal(wire.Request{Cancel: id}))
		Expect((<-done).err).To(MatchError(context.Canceled))

		next := run(ctx, wire.Plan{})
		answer(wire.Reply{ID: id, Result: saying("late")})
		answer(wire.Reply{ID: receive().ID, Result: saying("next")})
		Expect(<-next).To(Equal(outcome{result: saying("next")}))
	})

	It("keeps a reply that came just before the end, and fails the rest as lost", func(ctx SpecContext) {
		answered := run(ctx, wire.Plan{})
		id := receive().ID
		unanswered := run(ctx, wire.Plan{})
		receive()
		answer(wire.Reply{ID: id, Result: saying("last")})
		Expect(replies.Close()).To(Succeed())
		Expect(<-answered).To(Equal(outcome{result: saying("last")}))
		Expect((<-unanswered).err).To(MatchError(wire.ErrLost))
	})

	It("sends an upload's archive right after its request", func(ctx SpecContext) {
		done := make(chan error)
		go func() {
			done <- conn.Upload(ctx, "/work", func(w io.Writer) error {
				_, err := io.WriteString(w, "the archive\n")
				return err
			})
		}()
		request := receive()
		Expect(request.Upload).To(Equal("/work"))
		Expect(requests.ReadString('\n')).To(Equal("the archive\n"))
		answer(wire.Reply{ID: request.ID})
		Expect(<-done).To(Succeed())
	})
})
