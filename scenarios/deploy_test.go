package scenarios_test

import (
	"context"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

var _ = Describe("A deploy", func() {
	DescribeTable("is refused with its line and the cause", func(text, cause string) {
		_, err := scenarios.Parse("s.yaml", []byte("target: {command: x}\n"+text))
		Expect(err).To(MatchError(And(HavePrefix("s.yaml:2"), ContainSubstring(cause))))
	},
		Entry(nil, `reload: HUPP`, "HUPP"),
		Entry(nil, `reload: KILL`, "no program can handle"),
		Entry(nil, `reload: {watch: 1s}`, "one of signal and command"),
		Entry(nil, `reload: {signal: HUP, until: {tcp: 80}}`, "before the reload too"),
		Entry(nil, `reload: {signal: HUP, interrupted_by: soon}`, "nor the word reload"),
		Entry(nil, `rollout: web`, "use reload"),
		Entry(nil, `work: {accepted: a/*, kept: {command: x, in: db}}`, "leaves db up"),
	)

	DescribeTable("reads a bare reload", func(text string, want scenarios.Reload) {
		Expect(scenarios.ParseReload(text)).To(Equal(want))
	},
		Entry(nil, "sighup", scenarios.Reload{Signal: "HUP"}),
		Entry(nil, "nginx -s reload", scenarios.Reload{Command: "nginx -s reload"}),
	)

	It("keeps what is written in short when a key is added to it", func() {
		Expect(parse("programs: {a: {command: a}, b: {command: b}}\nrollout: [a, b]", "rollout.replicas=2").Rollout).
			To(Equal(&scenarios.Rollout{Of: []string{"a", "b"}, Replicas: 2}))
		Expect(parse("target: {command: x}\nreload: a -s b", "reload.interrupted_by=TERM").Reload).
			To(Equal(&scenarios.Reload{Command: "a -s b", InterruptedBy: "TERM"}))
	})

	roll := func(kind, spec, rollout string) (*topology.Topology, error) {
		folder := GinkgoT().TempDir()
		const pod = `template: {spec: {volumes: [{name: own, emptyDir: {}}, {name: data, persistentVolumeClaim: {claimName: d}}], containers: [` +
			`{name: log, image: logger}, {name: c, image: "shop:1", volumeMounts: [{name: own, mountPath: /o}, {name: data, mountPath: /d}]}]}}`
		manifest := "{apiVersion: apps/v1, kind: " + kind + ", metadata: {name: web}, spec: {" + spec + ", " + pod + "}}"
		Expect(os.WriteFile(filepath.Join(folder, "w.yaml"), []byte(manifest), 0o600)).To(Succeed())
		s, err := scenarios.Parse(filepath.Join(folder, "s.yaml"), []byte("from: w.yaml\nrollout: "+rollout))
		Expect(err).NotTo(HaveOccurred())
		asItIs := func(path string) string { return path }
		return s.Roll(context.Background(), asItIs, asItIs)
	}

	DescribeTable("that could never finish is refused", func(kind, spec, rollout, cause string) {
		Expect(roll(kind, spec, rollout)).Error().To(MatchError(ContainSubstring(cause)))
	},
		Entry(nil, "Deployment", "strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 0%}}", "web", "both 0"),
		Entry(nil, "Deployment", "strategy: {rollingUpdate: {maxSurge: many}}", "web", "neither a number"),
		Entry(nil, "Deployment", "replicas: 2", "wbe", "web"),
		Entry(nil, "Deployment", "replicas: 0", "web", "0 replicas"),
		Entry(nil, "Deployment", "replicas: 2000000000", "web", "room for 150"),
		Entry(nil, "StatefulSet", "updateStrategy: {type: OnDelete}", "web", "OnDelete"),
		Entry(nil, "StatefulSet", "updateStrategy: {rollingUpdate: {partition: 1}}", "web", "partition"),
		Entry(nil, "Job", "backoffLimit: 1", "web", "is a Job"),
	)

	It("gives a new image to the container that has another tag of it, and each pod its own emptyDir", func() {
		whole, err := roll("Deployment", "replicas: 1", "{to: 'image:shop:2'}")
		Expect(err).NotTo(HaveOccurred())
		old, next := whole.Program("c-old"), whole.Program("c-new")
		Expect([]string{old.Image, next.Image, whole.Program("log-new").Image}).To(HaveExactElements("shop:1", "shop:2", "logger"))
		Expect(next.Mounts[0].Volume).NotTo(Equal(old.Mounts[0].Volume))
		Expect(next.Mounts[1].Volume).To(Equal(old.Mounts[1].Volume))
	})

	It("comes back the same from what is stored of it", func() {
		for _, text := range []string{
			"target: {command: x}\nreload: {command: r, until: {line: done}, interrupted_by: TERM}",
			"programs: {a: {command: a}}\nrollout: {of: a, replicas: 2, surge: 50%, unavailable: 0, to: 'image:b'}",
		} {
			s := parse(text).WithDefaults(scenarios.Defaults{})
			stored, err := s.YAML()
			Expect(err).NotTo(HaveOccurred())
			Expect(parse(string(stored))).To(And(HaveField("Reload", Equal(s.Reload)), HaveField("Rollout", Equal(s.Rollout))))
		}
	})
})
