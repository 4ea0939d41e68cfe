package scenarios_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/scenarios"
)

var _ = Describe("What describes the program in a folder", func() {
	const pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: {containers: [{name: a, image: a}]}\n"
	texts := map[string]string{
		"racewindow.yaml": "target: {command: ./own}", "docker-compose.yml": "services: {a: {image: a}}", "Dockerfile": "FROM a",
		"k8s/pod.yaml": pod, "k8s/pod-staging.yaml": pod, "k8s/a.yaml": "apiVersion: v1\nkind: Service\n", "mkdocs.yml": "site_name: a",
	}
	find := func(names ...string) (*scenarios.Scenario, error) {
		folder := GinkgoT().TempDir()
		Expect(os.Mkdir(filepath.Join(folder, "k8s"), 0o755)).To(Succeed())
		for _, name := range names {
			Expect(os.WriteFile(filepath.Join(folder, name), []byte(texts[name]), 0o644)).To(Succeed())
		}
		return scenarios.Find(folder)
	}

	It("is its scenario, or else its Compose file, its plainest manifest, or its Dockerfile", func() {
		Expect(find("racewindow.yaml", "docker-compose.yml")).To(HaveField("Target.Command", ConsistOf("./own")))
		Expect(find("docker-compose.yml", "k8s/pod.yaml")).To(HaveField("From", HaveSuffix("/docker-compose.yml")))
		Expect(find("k8s/a.yaml", "k8s/pod-staging.yaml", "k8s/pod.yaml", "Dockerfile")).To(HaveField("From", HaveSuffix("/pod.yaml")))
		Expect(find("mkdocs.yml", "Dockerfile")).To(And(HaveField("Target.Dockerfile", HaveSuffix("/Dockerfile")), HaveField("Stop.As", ConsistOf(BeEquivalentTo("docker")))))
	})

	It("is missed with the ways to name a program", func() {
		Expect(find("mkdocs.yml")).Error().To(MatchError(ContainSubstring("--image")))
	})
})
