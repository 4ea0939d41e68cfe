package session

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

var _ = DescribeTable("A client is waited for in later trials", func(ctx context.Context, want bool, seen ...probes.Client) {
	var results []wire.Result
	for _, client := range seen {
		client.Key = "load"
		results = append(results, wire.Result{Trial: probes.Trial{Ending: probes.Complete, Clients: []probes.Client{client}}})
	}
	s, probe := compiled(lone+"\nload: {http: 'http://localhost/'}", results...)
	for range len(seen) + 1 {
		Expect(s.Run(ctx, s.Template.Timed(probes.Params{}))).NotTo(BeNil())
	}
	Expect(probe.plans[0].Clients[0].Calls.Hopeless).To(BeFalse())
	Expect(probe.plans[len(seen)].Clients[0].Calls.Hopeless).To(Equal(!want))
},
	Entry("not if the first wait was in vain", false, probes.Client{WaitedInVain: true}),
	Entry("if it has once been served in time", true, probes.Client{FirstServed: 1}, probes.Client{WaitedInVain: true}),
)
