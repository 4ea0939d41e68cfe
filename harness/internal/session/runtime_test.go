package session

import (
	"context"
	"errors"
	"runtime"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/engine"
)

var _ = Describe("The runtime", func() {
	BeforeEach(func() {
		if runtime.GOOS != "linux" {
			Skip("there is a choice only on Linux")
		}
	})
	answers := func(context.Context) (*engine.Engine, error) { return &engine.Engine{}, nil }
	silent := func(context.Context) (*engine.Engine, error) { return nil, errors.New("no engine answers") }
	type connect = func(context.Context) (*engine.Engine, error)
	const inImage = "target: {image: app}"

	DescribeTable("is chosen", func(ctx context.Context, scenario, asked string, engine connect, want string, mayFallBack bool) {
		g, _ := read(scenario)
		g.Runtime = asked
		Expect(g.chooseRuntime(ctx, engine)).To(Equal(mayFallBack))
		Expect(g.Runtime).To(Equal(want))
	},
		Entry("as docker if an engine answers, with local in reserve", lone, Auto, answers, Docker, true),
		Entry("as local if none does", lone, "", silent, Local, false),
		Entry("as docker alone for an image", inImage, Auto, answers, Docker, false),
		Entry("as docker alone if that was asked for", lone, Docker, answers, Docker, false),
		Entry("as local if that was asked for", lone, Local, answers, Local, false),
	)

	DescribeTable("is refused, with the reason", func(ctx context.Context, scenario, asked, why string) {
		g, _ := read(scenario)
		g.Runtime = asked
		Expect(g.chooseRuntime(ctx, silent)).Error().To(MatchError(MatchRegexp(why)))
	},
		Entry("an image", inImage, Local, "target.image.*not local"),
		Entry("a user", "target: {command: [app], user: nobody}", Local, "target.user.*not local"),
		Entry("a program's image", "programs: {web: {command: [web]}, db: {image: db}}", Local, "programs.db.*not local"),
		Entry("an image with no engine", inImage, Auto, "target.image.*but no engine answers"),
		Entry("docker with no engine", lone, Docker, "no engine answers\nStart Docker"),
		Entry("an unknown name", lone, "lxc", `unknown runtime "lxc"`),
	)

	broken, unseen, bad := unusable{errors.New("it is broken")}, unusable{errHostUnseen}, errors.New("bad input")
	DescribeTable("falls back", func(ctx context.Context, outcomes []error, want []string, warnings int) {
		g, _ := read(lone)
		g.Runtime, g.engine = Docker, &engine.Engine{Arch: runtime.GOARCH}
		var tried []string
		err := g.tryRuntimes(ctx, true, func() error {
			tried = append(tried, g.Runtime)
			return outcomes[len(tried)-1]
		})
		Expect(tried).To(Equal(want))
		Expect(errors.Is(err, outcomes[len(outcomes)-1])).To(BeTrue(), "it ended with %v", err)
		Expect(g.Warnings()).To(HaveLen(warnings))
	},
		Entry("not if the engine works", []error{nil}, []string{Docker}, 0),
		Entry("not for bad input", []error{bad}, []string{Docker}, 0),
		Entry("on local, and says so", []error{broken, nil}, []string{Docker, Local}, 1),
		Entry("on a bare image last", []error{unseen, broken, nil}, []string{Docker, Local, Docker}, 0),
		Entry("on nothing if both are broken", []error{broken, broken}, []string{Docker, Local}, 0),
	)
})
