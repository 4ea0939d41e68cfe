package session

import (
	"context"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/engine"
	"github.com/racewindow/racewindow/harness/internal/local"
	"github.com/racewindow/racewindow/probes/wire"
)

var _ = Describe("A workspace", func() {
	type attempt struct{ Bound, Copied []wire.Mount }
	// mount returns what was tried with an engine that refuses to bind so many times.
	mount := func(ctx context.Context, s *Session, refusals int) (tried []attempt, err error) {
		err = s.workspace.mount(ctx, func(bound, copied []wire.Mount) error {
			if tried = append(tried, attempt{bound, copied}); len(tried) <= refusals {
				return engine.ErrNotShared
			}
			return nil
		})
		return tried, err
	}
	at := func(path string) OmegaMatcher { return HaveField("Path", path) }
	withData := func(target string) (*Group, *Session) {
		g, s := read("target: {" + target + ", mounts: ['" + folder() + ":/data']}")
		g.Runtime, g.engine = Docker, &engine.Engine{Kernel: local.Kernel()}
		return g, s
	}

	It("binds the host's system, the command's installation and the scenario's mounts", func(ctx context.Context) {
		prefix := folder("bin/app", "")
		_, s := withData("command: [" + filepath.Join(prefix, "bin/app") + "]")
		Expect(mount(ctx, s, 0)).To(HaveExactElements(And(
			HaveField("Bound", ContainElements(at("/usr"), at(prefix), at("/data"))), HaveField("Copied", BeEmpty()))))
	})

	It("has nothing of the host's system beside an image", func(ctx context.Context) {
		_, s := withData("image: app")
		s.images.target = &engine.Image{}
		Expect(mount(ctx, s, 0)).To(HaveExactElements(HaveField("Bound", ConsistOf(at("/data")))))
	})

	It("copies in the mounts that the engine cannot see", func(ctx context.Context) {
		_, s := withData("command: [sh]")
		Expect(mount(ctx, s, 1)).To(HaveExactElements(HaveField("Copied", BeEmpty()), And(
			HaveField("Bound", ContainElement(at("/usr"))), HaveField("Copied", ContainElement(at("/data"))))))
		Expect(s.workspace.hostUnseen).To(BeFalse())
	})

	It("copies all to an engine on another kernel", func(ctx context.Context) {
		g, s := withData("image: app")
		g.engine.Kernel, s.images.target = "another", &engine.Image{}
		Expect(mount(ctx, s, 0)).To(HaveExactElements(And(HaveField("Bound", BeEmpty()), HaveField("Copied", ConsistOf(at("/data"))))))
		Expect(s.workspace.hostUnseen).To(BeTrue())
	})

	It("leaves the host's programs to the local runtime if the engine cannot see them", func(ctx context.Context) {
		g, s := withData("command: [sh]")
		g.prefersLocal = true
		_, err := mount(ctx, s, 2)
		Expect(err).To(MatchError(unusable{errHostUnseen}))
	})

	Describe("of a Compose file", func() {
		const compose = `
services:
  web: {image: web, volumes: ["./conf:/conf:ro", "./conf/tls:/tls:ro"]}
  db: {image: db}`
		files := []string{"compose.yaml", compose, "conf/tls/key", "", "large", ""}

		It("is sent only what is mounted", func() {
			_, s := read("from: compose.yaml", files...)
			Expect(s.workspace.filesToSend()).To(And(HaveField("Shared", ConsistOf("conf")), HaveField("Root", Not(Equal(s.source.home)))))
		})

		It("is sent the whole folder if a script may look at it", func() {
			_, s := read("from: compose.yaml\nexpect: {check: test -e large}", files...)
			Expect(s.workspace.filesToSend()).To(HaveField("Root", s.source.home))
		})
	})
})
