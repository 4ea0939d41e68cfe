package plan_test

import (
	"context"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios"
)

// rolloutOf returns the actions that replace the programs of a Compose file or a manifest.
func rolloutOf(file, of string) wire.Phase {
	GinkgoHelper()
	folder := GinkgoT().TempDir()
	Expect(os.WriteFile(filepath.Join(folder, "from.yaml"), []byte(file), 0o600)).To(Succeed())
	scenario, err := scenarios.Parse(filepath.Join(folder, "s.yaml"), []byte("from: from.yaml\nrollout: "+of))
	Expect(err).NotTo(HaveOccurred())
	asItIs := func(path string) string { return path }
	whole, err := scenario.Roll(context.Background(), asItIs, asItIs)
	Expect(err).NotTo(HaveOccurred())
	return compile.With(scenario, whole).Template.Timed(probes.Params{}).Plan.Loaded[1]
}

var _ = DescribeTable("A controller has a replica wait", func(kind, spec, replica, want string) {
	manifest := "{apiVersion: apps/v1, kind: " + kind + ", metadata: {name: w}, spec: {" + spec + ", template: {spec: {containers: [{name: c, image: a}]}}}}"
	Expect(toldOf(replica, 0, rolloutOf(manifest, "w"))).To(HavePrefix(want))
},
	EntryDescription("%s {%s}: %s, %s"),
	// A quarter of 3 is a surge of 1, and none unavailable. A quarter of 4 is 1 of each.
	Entry(nil, "Deployment", "replicas: 3", "c-new-1", "launch"),
	Entry(nil, "Deployment", "replicas: 3", "c-old-1", "await c-new-1 done; TERM"),
	Entry(nil, "Deployment", "replicas: 3", "c-new-2", "await c-old-1 routed; launch"),
	Entry(nil, "Deployment", "replicas: 4", "c-old-1", "TERM"),
	Entry(nil, "Deployment", "replicas: 4", "c-old-3", "await c-new-1,c-new-2 done; TERM"),
	Entry(nil, "Deployment", "replicas: 2, strategy: {rollingUpdate: {maxSurge: 100%}}", "c-new-2", "launch"),
	Entry(nil, "Deployment", "replicas: 2, strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 10%}}", "c-old-1", "TERM"),
	Entry(nil, "Deployment", "replicas: 2, strategy: {type: Recreate}", "c-old-2", "TERM"),
	Entry(nil, "Deployment", "replicas: 2, strategy: {type: Recreate}", "c-new-1", "await c-old-1,c-old-2 done; launch"),
	Entry(nil, "StatefulSet", "replicas: 2", "c-old-1", "TERM"),
	Entry(nil, "StatefulSet", "replicas: 2", "c-new-1", "await c-old-1 done; launch"),
	Entry(nil, "StatefulSet", "replicas: 2", "c-old-0", "await c-new-1 done; TERM"),
)

var _ = Describe("Compose", func() {
	const services = "services: {db: {image: a}, worker: {image: a, depends_on: [db]}, web: {image: a, depends_on: [worker]}}"

	It("replaces a service after those that it depends on, stops it first, and leaves the others alone", func() {
		actions := rolloutOf(services, "web,worker")
		Expect(toldOf("worker-old", 0, actions)).To(HavePrefix("TERM"))
		Expect(toldOf("worker-new", 0, actions)).To(HavePrefix("await worker-old done"))
		Expect(toldOf("web-old", 0, actions)).To(HavePrefix("await worker-new done; TERM"))
		Expect(toldOf("db", 0, actions)).To(BeEmpty())
	})

	It("starts the new one first if the file says so", func() {
		actions := rolloutOf("services: {web: {image: a, deploy: {update_config: {order: start-first}}}}", "web")
		Expect(toldOf("web-new", 0, actions)).To(HavePrefix("launch"))
		Expect(toldOf("web-old", 0, actions)).To(HavePrefix("await web-new done"))
	})
})
