package released_test

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/client"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

// This file is a harness of someone's own, written against 2b3cfe0 with the
// names that are deprecated since. It passed there as it stands, and must not
// be changed to follow the project.

const ownScenario = `
target: {command: sh app.sh, dir: /work, env: {TOKEN: "${SECRET}"}, setup: mkdir started}
ready: ready
stop: {pre_stop: ": >hooked", grace: 1m}
sentinel: stopping
workers: {start: "started/{id}"}
expect: {starts_after_sentinel: 0, exit: 0, check: test -e hooked -a -e built}
trials: 2
`

const ownProgram = `trap 'echo $TOKEN; : >stopping; : >started/1; exit 0' TERM
: >ready
while true; do sleep 0.01; done
`

func compileProbe() string {
	work := GinkgoT().TempDir()
	source := filepath.Join(work, "probes")
	Expect(os.CopyFS(source, probes.Source())).To(Succeed())
	Expect(os.Symlink(filepath.Join(source, "probe.mod"), filepath.Join(work, "go.mod"))).To(Succeed())
	Expect(os.Symlink(filepath.Join(source, "probe.sum"), filepath.Join(work, "go.sum"))).To(Succeed())
	build := exec.Command("go", "build", "-trimpath", "-o", "probe", "./probes/cmd/racewindow-probe")
	build.Dir = work
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	return filepath.Join(work, "probe")
}

func startProbe(ctx context.Context) *client.Client {
	probe := exec.Command(compileProbe())
	probe.Stderr = GinkgoWriter
	probe.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	stdin := must(probe.StdinPipe())
	connection := client.New(must(probe.StdoutPipe()), stdin)
	Expect(probe.Start()).To(Succeed())
	DeferCleanup(func() error { return errors.Join(stdin.Close(), probe.Wait()) })

	workspace := probes.Workspace{Dir: "/work"}
	for _, folder := range []string{"/usr", "/bin", "/lib", "/lib64"} {
		if _, err := os.Stat(folder); err == nil {
			workspace.Mounts = append(workspace.Mounts, probes.Mount{Source: folder, Path: folder})
		}
	}
	kernel, inodes, err := connection.Open(ctx, workspace)
	Expect(err).NotTo(HaveOccurred())
	Expect(kernel).NotTo(BeEmpty())
	Expect(inodes).To(HaveLen(len(workspace.Mounts)))
	Expect(connection.Upload(ctx, "/work", func(w io.Writer) error {
		archive := tar.NewWriter(w)
		err := archive.WriteHeader(&tar.Header{Name: "app.sh", Mode: 0o644, Size: int64(len(ownProgram))})
		_, writeErr := io.WriteString(archive, ownProgram)
		return errors.Join(err, writeErr, archive.Close())
	})).To(Succeed())
	return connection
}

var _ = Describe("A harness built on the plumbing of 2b3cfe0", Ordered, func() {
	var (
		probe    *client.Client
		scenario *scenarios.Scenario
		plan     probes.Plan
	)

	BeforeAll(func(ctx SpecContext) {
		probe = startProbe(ctx)
		scenario = must(scenarios.Parse("own.yaml", []byte(ownScenario)))
		env, taken, err := scenario.Environment(func(string) (string, bool) { return "hunter2", true })
		Expect(err).NotTo(HaveOccurred())
		plan = scenario.Plan()
		plan.Cwd = "/work"
		plan.Env = append(env, "PATH=/usr/bin:/bin")
		plan.Secrets = taken
	})

	It("builds, and rehearses", func(ctx SpecContext) {
		build := probes.Plan{Setup: ": >built", Cwd: plan.Cwd, Env: plan.Env}
		build.Purpose = probes.Build
		Expect(probe.Run(ctx, build)).To(HaveField("Purpose", probes.Build))

		rehearsal := plan
		rehearsal.Purpose = probes.Rehearse
		Expect(probe.Run(ctx, rehearsal)).To(HaveField("Tracing", probes.Untraced))
		rehearsal.Setup = ""
		Expect(probe.Run(ctx, rehearsal)).To(HaveField("Tracing", probes.TraceFolders))

		rehearsal.Command = []string{"none-such"}
		_, err := probe.Run(ctx, rehearsal)
		var bad *probes.SetupError
		Expect(errors.As(err, &bad)).To(BeTrue(), "%v", err)
		Expect(bad.Key).To(Equal("target.command"))
	})

	It("runs, judges, diagnoses, stores and reports", func(ctx SpecContext) {
		folder := GinkgoT().TempDir()
		manifest := reports.Manifest{Kind: reports.KindRun, Name: "own", Sides: []reports.Side{{}}}
		Expect(reports.Vacant(folder)).To(Succeed())
		recorder := must(reports.Record(folder, manifest, scenario))
		Expect(reports.Vacant(folder)).NotTo(Succeed())

		survey := scenario.Survey()
		for _, shot := range scenario.Shots(1) {
			timed := plan
			timed.Shot = shot
			trial := must(probe.Run(ctx, timed))
			Expect(trial.Shot).To(Equal(shot))
			Expect(trial.Output).To(ConsistOf(HaveField("Text", "${SECRET}")))
			survey.Add(trial)
			Expect(survey.Judge(trial)).To(Equal(scenario.Judge(trial)))
			Expect(scenario.Judge(trial).Violations()).To(ConsistOf(
				HaveField("Rule", scenarios.Rule("starts_after_sentinel"))))
			Expect(recorder.Trial(trial)).To(Succeed())
		}

		diagnostic, wanted := survey.Diagnostic(plan)
		Expect(wanted).To(BeTrue())
		Expect(diagnostic.Stop.Grace).To(Equal(3 * time.Second))
		trial := must(probe.Run(ctx, diagnostic))
		Expect(trial.Activity.Touches).To(ContainElement(HaveField("Path", "/work/stopping")))
		survey.Add(trial)
		Expect(survey.Diagnoses()).To(BeEmpty())

		manifest.Warnings = []string{"one of its own"}
		Expect(recorder.Close(manifest)).To(Succeed())
		summary := must(reports.OpenShard(folder))
		Expect(summary.Violations).To(Equal(map[scenarios.Rule]int{"starts_after_sentinel": 2}))
		Expect(summary.Warnings).To(ContainElement("one of its own"))
	})

	It("profiles, aims, and saves a case", func(ctx SpecContext) {
		profile := plan
		profile.Shot = probes.Shot{Purpose: probes.Profile, Phase: probes.Shutdown}
		call := probes.Call{Process: "sh", Name: "openat", Detail: "stopping", N: 1}
		Expect(must(probe.Run(ctx, profile)).Steps).To(ContainElement(HaveField("Call", call)))

		point := probes.Point{Phase: probes.Shutdown, Call: call, Edge: probes.Entry}
		aimed := plan
		aimed.Aim = &probes.Aim{Point: point, Hold: time.Millisecond, Wait: time.Minute}
		trial := must(probe.Run(ctx, aimed))
		Expect(trial.Hit).NotTo(BeNil())

		folder := GinkgoT().TempDir()
		manifest := reports.Manifest{Kind: reports.KindSweep, Sides: []reports.Side{{}}}
		recorder := must(reports.Record(folder, manifest, scenario))
		saved := reports.Case{Rule: "starts_after_sentinel", Shot: trial.Shot, Scenario: ownScenario}
		Expect(recorder.Chart(reports.Chart{Points: []reports.ChartPoint{{Point: point, Tries: 1}}})).To(Succeed())
		Expect(recorder.Trial(trial)).To(Succeed())
		Expect(recorder.Case(saved, "/work")).To(Succeed())
		Expect(recorder.Close(manifest)).To(Succeed())

		Expect(must(reports.Open(folder)).Findings).To(ConsistOf(HaveField("Aim", *aimed.Aim)))
		readBack, itsScenario, err := reports.ReadCase(filepath.Join(folder, "cases/1.json"))
		Expect(err).NotTo(HaveOccurred())
		Expect(readBack.Shot).To(Equal(saved.Shot))
		Expect(itsScenario.Target).To(Equal(scenario.Target))
	})

	It("matches globs, and cleans text", func() {
		id, matches := must(probes.ParseGlob("/work", "started/{id}")).Match("/work/started/7")
		Expect(matches).To(BeTrue())
		Expect(id).To(Equal("7"))
		Expect(reports.Plain("::error\x1b")).To(Equal(`\::error\x1b`))
	})
})
