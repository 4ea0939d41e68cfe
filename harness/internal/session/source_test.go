package session

import (
	"context"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/engine"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios/topology"
)

var _ = Describe("A side's source", func() {
	It("can be another folder, which a trial has where the working tree is", func(ctx context.Context) {
		_, s := unread(lone)
		s.Source = folder("app", "")
		Expect(s.source.find(ctx)).To(Succeed())
		Expect(s.source.tree.Root).To(Equal(s.Source))
		Expect(s.source.resolved).To(Equal(s.Source))
		Expect(s.source.dir).To(Equal(s.run.Scenario.Target.Dir))
	})

	It("takes shared files from the working tree, and warns if its lockfile is another", func(ctx context.Context) {
		g, s := unread("target: {command: [./app], dir: ., shared: [vendor]}", "vendor/lib", "", "go.sum", "new")
		s.Source = folder("go.sum", "old")
		Expect(s.source.find(ctx)).To(Succeed())
		Expect(s.source.tree.Shared).To(ConsistOf("vendor"))
		Expect(g.Warnings()).To(ConsistOf(HavePrefix("go.sum differs")))
	})

	It("can be an image in place of the Dockerfile", func(ctx context.Context) {
		_, s := unread("target: {dockerfile: Dockerfile}", "Dockerfile", "")
		s.Source = "image:app:1"
		Expect(s.source.find(ctx)).To(Succeed())
		Expect([]string{s.source.imageName, s.source.dockerfile}).To(Equal([]string{"app:1", ""}))
	})

	DescribeTable("is refused", func(ctx context.Context, scenario, given, why string) {
		_, s := unread(scenario)
		s.Source = given
		Expect(s.source.find(ctx)).To(MatchError(ContainSubstring(why)))
	},
		Entry("as an image for several programs", "programs: {a: {command: [a]}, b: {command: [b]}}", "image:app", "only for a lone target"),
		Entry("as a ref for a target with no files", "target: {image: app}", "main", "has no dir or dockerfile"),
	)
})

var _ = Describe("A side's builds", func() {
	It("run on the host in a copy, the target's first, and each in its own folder", func(ctx context.Context) {
		_, s := read(`
target: {dir: ., build: echo all > log}
programs:
  web: {command: [./web], dir: web, build: echo $WHO >> ../log, env: {WHO: web}}
  db: {command: [db]}`, "web/web", "")
		Expect(s.images.build(ctx)).To(Succeed())
		Expect(os.ReadFile(filepath.Join(s.source.tree.Root, "log"))).To(BeEquivalentTo("all\nweb\n"))
		Expect(filepath.Join(s.source.home, "log")).NotTo(BeAnExistingFile())
	})

	It("fail under their key, with their last words", func(ctx context.Context) {
		_, s := read("target: {command: [./app], dir: ., build: echo no compiler; false}")
		Expect(s.images.build(ctx)).To(MatchError(MatchRegexp("(?s)target.build.*no compiler")))
	})

	It("are left to the probe where there is an image", func() {
		_, s := read("target: {image: app, dir: ., build: make}")
		Expect(s.source.buildScripts(nil)).To(ConsistOf(Satisfy(func(b buildScript) bool { return b.inImage })))
	})
})

var _ = Describe("A program", func() {
	image := &engine.Image{
		Command: []string{"entry", "serve"}, Entrypoint: 1, Env: []string{"A=image", "B=image"},
		User: "app:staff", Workdir: "/srv", StopSignal: "QUIT", HealthCheck: []string{"check"},
	}
	type program = topology.Program
	DescribeTable("takes from its image", func(p program, origin topology.Origin, field string, want any) {
		p.Name = "web"
		Expect(fillFromImage(&p, image, origin)).To(Succeed())
		Expect(p).To(HaveField(field, want))
	},
		Entry("the command", program{}, topology.Compose, "Command", ConsistOf("serve")),
		Entry("the entrypoint before its own command", program{Command: []string{"x"}}, topology.Compose, "Entrypoint", ConsistOf("entry")),
		Entry("no command after its own entrypoint", program{Entrypoint: []string{"x"}}, topology.Compose, "Command", BeEmpty()),
		Entry("the command after an empty entrypoint", program{Entrypoint: []string{}}, topology.Compose, "Command", ConsistOf("serve")),
		Entry("the variables that it does not set", program{Env: []string{"B=own"}}, topology.Compose, "Env",
			ConsistOf("PATH="+defaultPath, "HOSTNAME=web", "A=image", "B=own")),
		Entry("the folder that its own starts at", program{Cwd: "sub"}, topology.Compose, "Cwd", "/srv/sub"),
		Entry("the user", program{}, topology.Compose, "User", "app:staff"),
		Entry("the user for its own group", program{User: ":7"}, topology.Kubernetes, "User", "app:7"),
		Entry("the stop signal", program{}, topology.Compose, "Signal", probes.Signal("QUIT")),
		Entry("the health check under Compose", program{}, topology.Compose, "Probes", []wire.Handler{{Command: []string{"check"}}}),
		Entry("no health check in a pod", program{}, topology.Kubernetes, "Probes", BeEmpty()),
	)

	It("needs a command if its image has none", func() {
		Expect(fillFromImage(&program{}, &engine.Image{}, topology.Compose)).To(MatchError(HavePrefix("needs a command")))
	})
})
