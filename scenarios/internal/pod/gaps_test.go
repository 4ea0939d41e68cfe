package pod_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("what is not honoured", func() {
	It("is one gap for each key, with all its containers", func() {
		const probe = "livenessProbe: {tcpSocket: {port: 1}, terminationGracePeriodSeconds: 1}"
		s := read(appWith(probe, "<- {name: b, image: b, "+probe+"}", "<- {name: c, image: c, "+probe+"}"))
		Expect(gaps(s)).To(ConsistOf("pod.yaml:8: livenessProbe of app, b (line 9) and c (line 10) is not run"))
	})

	DescribeTable("is named", func(line, start string) {
		Expect(gaps(read(appWith(line)))).To(ConsistOf(HavePrefix("pod.yaml:8: " + start)))
	},
		Entry(nil, "securityContext: {privileged: true}", "securityContext.privileged of app is never granted"),
		Entry(nil, "securityContext: {capabilities: {add: [NET_ADMIN]}}", "securityContext.capabilities.add of app"),
		Entry(nil, "ports: [{containerPort: 80, hostPort: 80}]", "ports.hostPort of app is not opened"),
		Entry(nil, "resources: {limits: {cpu: 1}, requests: {cpu: 1}}", "resources.limits.cpu of app is not enforced"),
		Entry(nil, "env: [{name: A, valueFrom: {vaultRef: a}}]", "env.valueFrom.vaultRef of app is not known"),
		Entry(nil, "<hostNetwork: true", "hostNetwork of the pod is never granted"),
		Entry(nil, "<securityContext: {sysctls: [{name: a}]}", "securityContext.sysctls of the pod is never granted"),
		Entry(nil, "<shareProcessNamespace: true", "shareProcessNamespace of the pod is honoured only"),
		Entry(nil, "<warpDrive: false", "warpDrive of the pod is not known"),
	)

	It("is no gap if it is harmless, off or empty", func() {
		s := read(appWith("imagePullPolicy: Always", "resources: {}", "livenessProbe: null",
			"securityContext: {privileged: false}", "<nodeSelector: {lifecycle: spot}", "<serviceAccountName: ''"))
		Expect(s.Gaps).To(BeEmpty())
	})

	It("includes a sidecar that the cluster would inject", func() {
		annotated := func(annotation string) string {
			return strings.Replace(appWith(), "labels:", "annotations: {"+annotation+"}, labels:", 1)
		}
		Expect(gaps(read(annotated("linkerd.io/inject: enabled")))).To(ConsistOf("pod.yaml:3: linkerd.io/inject " +
			"of the pod asks for a sidecar of Linkerd, which is not in the file and is not run"))

		meshed := workload("v1", "Namespace", "name: default, labels: {istio-injection: enabled}", "")
		Expect(gaps(read(appWith() + meshed))).To(ConsistOf(ContainSubstring("a sidecar of Istio")))
		Expect(read(annotated("sidecar.istio.io/inject: 'false'") + meshed).Gaps).To(BeEmpty())
	})

	DescribeTable("is refused if it is a slip that would change the stop", func(line, end string) {
		Expect(refusal(appWith(line))).To(And(HavePrefix("pod.yaml:8: "), HaveSuffix(end)))
	},
		Entry(nil, "lifeCycle: {}", "lifeCycle of app is not a key; did you mean lifecycle?"),
		Entry(nil, "lifecycle: {pre_stop: {}}", "did you mean preStop?"),
		Entry(nil, "lifecycle: {preStop: {exce: {}}}", "did you mean exec?"),
		Entry(nil, "<terminationGracePeriod: 5", "did you mean terminationGracePeriodSeconds?"),
		Entry(nil, "<initContainer: []", "did you mean initContainers?"),
		Entry(nil, "<initContainers: [{name: a, image: a, restartpolicy: Always, readinessProbe: {a: b}}]",
			"did you mean restartPolicy?"),
		Entry(nil, "preStop: {}", "it belongs in a container's `lifecycle`"),
		Entry(nil, "terminationGracePeriodSeconds: 5", "it belongs in the pod's spec, beside `containers`"),
		Entry(nil, "livenessProbe: {lifecycle: {}}", "it belongs in a container, beside `image`"),
	)

	It("is refused if it is the grace, beside the template", func() {
		text := workload("apps/v1", "Deployment", "name: a",
			"spec: {terminationGracePeriodSeconds: 5, template: "+template+"}")
		Expect(refusal(text)).To(HavePrefix("pod.yaml:5: spec.terminationGracePeriodSeconds of Deployment/a has no effect"))
	})
})
