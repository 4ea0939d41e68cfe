package evidence_test

import (
	"context"
	"net"
	"syscall"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes/wire/evidence"
)

func TestEvidence(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "probes/wire/evidence")
}

// answer is what a port does with one attempt to connect.
type answer int

const (
	accepts answer = iota
	refuses
	silent
)

// port gives its answers in turn.
type port struct{ answers []answer }

func (p *port) Output() string { return "" }

func (p *port) Dial(ctx context.Context, _ string) (net.Conn, error) {
	next := p.answers[0]
	p.answers = p.answers[1:]
	switch next {
	case accepts:
		conn, _ := net.Pipe()
		return conn, nil
	case refuses:
		return nil, syscall.ECONNREFUSED
	default:
		<-ctx.Done()
		return nil, ctx.Err()
	}
}

var _ = DescribeTable("One look at a port", func(ctx SpecContext, kind evidence.Name, holds bool, answers ...answer) {
	matcher, err := evidence.Spec{Kind: kind, Address: "localhost:80"}.Compile("/")
	Expect(err).NotTo(HaveOccurred())
	scene := &port{answers}
	Expect(matcher.Holds(ctx, scene)).To(Equal(holds))
	Expect(scene.answers).To(BeEmpty())
},
	Entry("finds it open", evidence.TCP, true, accepts),
	Entry("does not find a closed one open", evidence.TCP, false, refuses),
	Entry("finds it closed", evidence.Closed, true, refuses),
	Entry("does not find an open one closed", evidence.Closed, false, accepts),
	Entry("asks again if its attempt crossed the closing", evidence.Closed, true, silent, refuses),
	Entry("does not take silence for closed", evidence.Closed, false, silent, silent),
)
