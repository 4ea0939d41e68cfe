package serve_test

import (
	"context"
	"errors"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

var _ = Describe("The probe", func() {
	const lister = `say(*os.listdir()); touch("litter"); say("up"); take(SIGTERM)`

	refusal := func(err error) *wire.Refusal {
		GinkgoHelper()
		var refused *wire.Refusal
		Expect(errors.As(err, &refused)).To(BeTrue(), "%v", err)
		return refused
	}

	It("keeps what a build made, and nothing of a trial", bounded, func(ctx SpecContext) {
		Expect(probe.Build(ctx, wire.Build{Script: ": >built", Shell: shell})).To(Succeed())
		for range 2 {
			Expect(said(must(probe.Run(ctx, lone(lister, term, kill))), "stdout")).To(HaveExactElements("built", "up"))
		}
	})

	It("refuses a failed build with its output, less the secrets", bounded, func(ctx SpecContext) {
		build := wire.Build{Key: "target.build", Script: "echo hunter2; exit 4", Shell: shell}
		Expect(refusal(probe.Build(ctx, build))).To(Equal(&wire.Refusal{
			Key: "target.build", Message: "the script failed with exit status 4:\n${TOKEN}",
		}))
	})

	It("rehearses without a launch, and says whether folders must be held", bounded, func(ctx SpecContext) {
		plan := lone("hang()", term, kill) // launched, it would never get ready
		Expect(probe.Rehearse(ctx, plan)).To(HaveField("NewFolders", false))
		plan.Watches = append(plan.Watches, fileWatch(probes.Sentinel, "new/stopping"))
		Expect(probe.Rehearse(ctx, plan)).To(HaveField("NewFolders", true))

		plan.Clients = []wire.Client{{Key: "load", Command: []string{"none-such"}}}
		_, err := probe.Rehearse(ctx, plan)
		Expect(refusal(err).Key).To(Equal("load.command"))
	})

	It("refuses an action for a program that the plan lacks, and goes on serving", bounded, func(ctx SpecContext) {
		Expect(probe.Run(ctx, lone(lister, of("other", term)))).Error().To(MatchError(ContainSubstring(`"other"`)))
		Expect(probe.Run(ctx, lone(lister, term, kill))).To(HaveField("Trial.Ending", probes.Complete))
	})

	It("runs trials side by side, and one that is abandoned holds up no other", bounded, func(ctx SpecContext) {
		stuck, abandon := context.WithCancel(ctx)
		var abandoned, others errgroup.Group
		abandoned.Go(func() error {
			_, err := probe.Run(stuck, lone("hang()", term, kill))
			return err
		})
		for range 4 {
			others.Go(func() error {
				plan := lone(`socket.create_server(("127.0.0.1", 8080)); say("up"); take(SIGTERM); touch("stopping")`, term, kill)
				plan.Watches = append(plan.Watches, fileWatch(probes.Sentinel, "stopping"))
				result, err := probe.Run(ctx, plan)
				if err == nil && result.Trial.Poll.FirstHit == 0 {
					return errors.New("the poll never saw the sentinel")
				}
				return err
			})
		}
		Expect(others.Wait()).To(Succeed())
		abandon()
		Expect(abandoned.Wait()).To(MatchError(context.Canceled))
	})
})
