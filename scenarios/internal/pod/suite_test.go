package pod_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/scenarios/internal/pod"
	"github.com/racewindow/racewindow/scenarios/topology"
)

func TestPod(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "pod")
}

func try(text, workload string) (*topology.Topology, error) {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), "pod.yaml")
	Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return pod.Read(path, workload)
}

func read(text string) *topology.Topology {
	GinkgoHelper()
	result, err := try(text, "")
	Expect(err).NotTo(HaveOccurred())
	return result
}

func refusal(text string) string {
	GinkgoHelper()
	result, err := try(text, "")
	Expect(err).To(HaveOccurred())
	Expect(result).To(BeNil())
	return err.Error()
}

func gaps(s *topology.Topology) []string {
	GinkgoHelper()
	var messages []string
	for _, gap := range s.Gaps {
		Expect(gap.Code).To(Equal(topology.NotHonoured))
		messages = append(messages, gap.Message)
	}
	return messages
}

// podWith is a Pod whose spec has the given lines, from line 5 on.
func podWith(lines ...string) string {
	return "apiVersion: v1\nkind: Pod\nmetadata: {name: shop, labels: {tier: web}}\nspec:\n  " +
		strings.Join(lines, "\n  ") + "\n"
}

// appWith is a Pod whose one container has the given lines, from line 8 on. A line that begins
// with < belongs to the pod's spec.
func appWith(lines ...string) string {
	all := []string{"containers:", "- name: app", "  image: shop:1"}
	for _, line := range lines {
		if ofPod, ok := strings.CutPrefix(line, "<"); ok {
			all = append(all, ofPod)
		} else {
			all = append(all, "  "+line)
		}
	}
	return podWith(all...)
}

func app(lines ...string) topology.Program {
	GinkgoHelper()
	return read(appWith(lines...)).Programs[0]
}

// stores can follow a pod.
const stores = `---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {MODE: fast, app.conf: "{{ .Port }}"}
binaryData: {blob: AAE=}
---
apiVersion: v1
kind: Secret
metadata: {name: db}
data: {password: aHVudGVyMg==, user: b2xk}
stringData: {user: ../admin}
---
apiVersion: v1
kind: Secret
metadata: {name: unused}
data: {token: not base64}
`
