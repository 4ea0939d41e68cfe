package pod_test

import (
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("a controller's first pod", func() {
	asking := func(label string) string {
		return `template: {spec: {hostname: own, containers: [{name: a, image: a, env: [` +
			`{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, ` +
			`{name: LABEL, valueFrom: {fieldRef: {fieldPath: "metadata.labels['` + label + `']"}}}]}]}}`
	}

	It("has its ordinal in a StatefulSet", func() {
		p := read(workload("apps/v1", "StatefulSet", "name: db, namespace: shop",
			"spec: {serviceName: peers, ordinals: {start: 3}, "+asking("apps.kubernetes.io/pod-index")+"}")).Programs[0]
		Expect(p.Hostname).To(Equal("db-3"))
		Expect(p.Env).To(Equal([]string{"POD=db-3", "LABEL=3"}))
		Expect(p.Aliases).To(ContainElements("db-3.peers.shop.svc.cluster.local", "db-3.peers"))
	})

	It("has its index in an indexed Job", func() {
		p := read(workload("batch/v1", "Job", "name: sum",
			"spec: {completionMode: Indexed, "+asking("batch.kubernetes.io/job-completion-index")+"}")).Programs[0]
		Expect(p.Env).To(Equal([]string{"POD=sum-0", "LABEL=0", "JOB_COMPLETION_INDEX=0"}))
	})
})

var _ = Describe("what kubectl get prints", func() {
	var listed string
	BeforeEach(func() {
		data, err := os.ReadFile("testdata/get-all.yaml")
		Expect(err).NotTo(HaveOccurred())
		listed = string(data)
	})

	It("is read as its Deployment, with no gap for what that has made or for a default", func() {
		s := read(listed)
		Expect(s.Programs).To(ConsistOf(HaveField("Hostname", "shop")))
		Expect(s.Gaps).To(BeEmpty())
	})

	It("is read as the first of its pods, with one gap for the token", func() {
		pods, _, _ := strings.Cut(listed, "\n- apiVersion: apps/v1")
		s := read(pods + "\nkind: List\n")
		Expect(s.Programs).To(ConsistOf(HaveField("Hostname", "shop-6d5f-aaaaa")))
		Expect(gaps(s)).To(ConsistOf(ContainSubstring("the volume kube-api-access-x7k2p is empty")))
	})

	It("gives any of its pods by name", func() {
		s, err := try(listed, "shop-6d5f-bbbbb")
		Expect(err).NotTo(HaveOccurred())
		Expect(s.Programs).To(ConsistOf(HaveField("Hostname", "shop-6d5f-bbbbb")))
	})

	It("need not have the cluster's own ConfigMap", func() {
		s := read(appWith("volumeMounts: [{name: ca, mountPath: /ca}]", "<volumes: [{name: ca, configMap: {name: kube-root-ca.crt}}]"))
		Expect(gaps(s)).To(ConsistOf(ContainSubstring("a trial has no cluster")))
	})
})
