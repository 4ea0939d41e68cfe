package pod_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios/topology"
)

var _ = Describe("containers", func() {
	It("start as the kubelet starts them", func() {
		s := read(podWith(
			"containers: [{name: app, image: a}, {name: worker, image: a}]",
			"initContainers:",
			"- {name: migrate, image: a}",
			"- {name: proxy, image: a, restartPolicy: Always}",
		))
		complete := func(line int, p topology.Program) topology.Program {
			p.Place = topology.Place{File: "pod.yaml", Line: line}
			p.Image = "a"
			p.Hostname = "shop"
			p.Grace = new(30 * time.Second)
			if p.Name != "migrate" {
				p.NetworkOf = "migrate"
			}
			return p
		}
		Expect(s.Programs).To(Equal([]topology.Program{
			complete(7, topology.Program{Name: "migrate", Finishes: true}),
			complete(8, topology.Program{
				Name: "proxy", Sidecar: true, Restarts: true, StartsAfter: []string{"migrate"},
			}),
			complete(5, topology.Program{Name: "app", Restarts: true, StartsAfter: []string{"proxy"}}),
			complete(5, topology.Program{Name: "worker", Restarts: true, StartsAfter: []string{"proxy"}}),
		}))
	})

	DescribeTable("follow the restartPolicy", func(line string, restarts, mayFinish bool) {
		program := app(line)
		Expect(program.Restarts).To(Equal(restarts))
		Expect(program.MayFinish).To(Equal(mayFinish))
	},
		Entry(nil, "<restartPolicy: Always", true, false),
		Entry(nil, "<restartPolicy: OnFailure", true, true),
		Entry(nil, "<restartPolicy: Never", false, true),
		Entry(nil, "restartPolicy: Never", false, true),
	)

	It("take their own settings and the pod's", func() {
		program := app("command: []", "workingDir: /srv", "tty: yes",
			"ports: [{containerPort: 80}, {containerPort: 53, protocol: UDP}]",
			"securityContext: {runAsUser: 0}",
			"<securityContext: {runAsUser: 1, runAsGroup: 2, fsGroup: 3, supplementalGroups: [4, 3]}",
			"<terminationGracePeriodSeconds: 0", "<hostname: till", "<shareProcessNamespace: true",
			"<hostAliases: [{ip: 127.0.0.1, hostnames: [db]}]")
		Expect(program).To(Equal(topology.Program{
			Name: "app", Place: topology.Place{File: "pod.yaml", Line: 6}, Image: "shop:1",
			Cwd: "/srv", TTY: true, Ports: []wire.PortMapping{{Number: 80}},
			User: "0:2", Groups: []string{"3", "4"}, Grace: new(time.Duration(0)), Init: true,
			Hostname: "till", Hosts: []topology.Host{{Name: "db", Address: "127.0.0.1"}}, Restarts: true,
		}))
		Expect(app("securityContext: {runAsGroup: 7}").User).To(Equal(":7"))
	})

	DescribeTable("are refused", func(text, start string) {
		Expect(refusal(text)).To(HavePrefix(start))
	},
		Entry("none", podWith("containers: []"), "pod.yaml:5: Pod/shop has no containers"),
		Entry("no image", podWith("containers: [{name: a}]"), "pod.yaml:5: a has no image"),
		Entry("a placeholder", podWith("containers: [{name: a, image: $IMAGE}]"), `pod.yaml:5: image of a is "$IMAGE"`),
		Entry("a path as a name", podWith("containers: [{name: ../a}]"), "pod.yaml:5: name of a container cannot be"),
		Entry("a repeated name", appWith("<- {name: app, image: a}"),
			"pod.yaml:8: there is already a container called app, on line 6"),
		Entry("a hook on an init container",
			appWith("<initContainers: [{name: a, image: a, lifecycle: {preStop: {sleep: {seconds: 1}}}}]"),
			"pod.yaml:8: the init container a runs to its end, and so cannot have a lifecycle"),
		Entry("a string for a list", appWith("command: run"), "pod.yaml:8: command of app has the wrong type"),
		Entry("a number for a string", appWith("args: [80]"), "pod.yaml:8: args of app has the wrong type"),
		Entry("a unit", appWith("<terminationGracePeriodSeconds: 30s"),
			"pod.yaml:8: terminationGracePeriodSeconds of the pod has the wrong type"),
		Entry("a fraction", appWith("<terminationGracePeriodSeconds: 1.5"),
			"pod.yaml:8: terminationGracePeriodSeconds of the pod is out of range"),
		Entry("an unknown policy", appWith("<restartPolicy: never"), `pod.yaml:8: restartPolicy of the pod cannot be "never"`),
		Entry("an unknown signal", appWith("lifecycle: {stopSignal: END}"), "pod.yaml:8: lifecycle.stopSignal of app cannot be"),
		Entry("an unknown port", appWith("readinessProbe: {tcpSocket: {port: web}}"),
			`pod.yaml:8: readinessProbe.tcpSocket.port of app is "web", but app has no port of that name`),
		Entry("a hook that the kubelet cannot run", appWith("lifecycle: {preStop: {tcpSocket: {port: 80}}}"),
			"pod.yaml:8: lifecycle.preStop.tcpSocket of app cannot be run"),
		Entry("two handlers", appWith("lifecycle: {preStop: {sleep: {seconds: 1}, exec: {command: [a]}}}"),
			"pod.yaml:8: lifecycle.preStop of app has both exec and sleep"),
	)
})

var _ = Describe("probes and hooks", func() {
	It("are asked in turn, for as long as the file would wait", func() {
		program := app("ports: [{name: web, containerPort: 8443}]",
			"readinessProbe: {tcpSocket: {port: 81}, timeoutSeconds: 2}",
			"startupProbe:", "  initialDelaySeconds: 5", "  periodSeconds: 2", "  failureThreshold: 10",
			`  httpGet: {port: web, scheme: HTTPS, path: "up?full=1", httpHeaders: [{name: x-a, value: b}]}`)
		Expect(program.Probes).To(Equal([]wire.Handler{
			{URL: "https://10.89.1.2:8443/up?full=1", Headers: map[string]string{"X-A": "b"}},
			{Role: wire.ReadinessProbe, Address: "10.89.1.2:81"},
		}))
		Expect(program.ReadyWithin).To(Equal(55 * time.Second))
	})

	It("take no host from a path", func() {
		program := app(`readinessProbe: {httpGet: {port: 80, path: "//me@elsewhere.invalid/up"}}`)
		Expect(program.Probes).To(Equal([]wire.Handler{{Role: wire.ReadinessProbe, URL: "http://10.89.1.2:80/up"}}))
	})

	It("expand literal variables in a probe, and none in a hook", func() {
		program := app("env: [{name: A, value: a}, {name: B, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]",
			`readinessProbe: {exec: {command: ["$(A)-$(B)"]}}`,
			`lifecycle: {postStart: {exec: {command: ["$(A) $$"]}}, preStop: {sleep: {seconds: 5}}}`)
		Expect(program.Probes).To(Equal([]wire.Handler{{Role: wire.ReadinessProbe, Command: []string{"a-"}}}))
		Expect(program.PostStart).To(Equal([]wire.Handler{{Command: []string{"$(A) $$"}}}))
		Expect(program.PreStop).To(Equal([]wire.Handler{{Sleep: 5 * time.Second}}))
	})

	It("reach loopback only with hostNetwork", func() {
		const hook = "lifecycle: {preStop: {httpGet: {host: 127.0.0.1, port: 80}}}"
		Expect(app(hook, "<hostNetwork: true").PreStop).To(Equal([]wire.Handler{{Role: wire.LifecycleHook, URL: "http://127.0.0.1:80/"}}))
		Expect(refusal(appWith(hook))).To(HavePrefix("pod.yaml:8: lifecycle.preStop.httpGet.host of app is 127.0.0.1, which for the kubelet is the node"))
		Expect(refusal(appWith("readinessProbe: {tcpSocket: {host: localhost, port: 80}}"))).To(ContainSubstring("is the node"))
	})

	It("hold later containers back by a sidecar's startupProbe, and by any postStart", func() {
		const probes = "startupProbe: {exec: {command: [a]}}, readinessProbe: {exec: {command: [b]}}"
		s := read(podWith("initContainers: [{name: proxy, image: a, restartPolicy: Always, "+probes+"}]", "containers:",
			"- {name: first, image: a, lifecycle: {postStart: {exec: {command: [c]}}}, "+probes+"}", "- {name: second, image: a}"))
		Expect(s.Programs[0].Probes).To(HaveExactElements(HaveField("Role", wire.AwaitedProbe), HaveField("Role", wire.ReadinessProbe)))
		Expect(s.Programs[1].Probes).NotTo(ContainElement(HaveField("Role", wire.AwaitedProbe)))
		Expect(s.Programs[2].StartsAfter).To(ConsistOf("first"))
	})

	DescribeTable("have a stopSignal only where a cluster has kept it", func(metadata, os, signal string, gap OmegaMatcher) {
		s := read(workload("v1", "Pod", metadata, "spec: {os: {name: '"+os+"'}, containers: [{name: a, image: a, lifecycle: {stopSignal: SIGQUIT}}]}"))
		Expect(s.Programs[0].Signal).To(BeEquivalentTo(signal))
		Expect(gaps(s)).To(gap)
	},
		Entry("no os", "name: a", "", "", ConsistOf(ContainSubstring("without spec.os.name"))),
		Entry("a file", "name: a", "linux", "", ConsistOf(HaveSuffix("--set programs.a.stop.signal=QUIT"))),
		Entry("from a cluster", "name: a, uid: x", "linux", "QUIT", BeEmpty()),
	)

	DescribeTable("leave nothing to run", func(hook string, gapCount int) {
		s := read(appWith("lifecycle: {preStop: " + hook + "}"))
		Expect(s.Programs[0].PreStop).To(BeEmpty())
		Expect(s.Gaps).To(HaveLen(gapCount))
	},
		Entry(nil, "{sleep: {seconds: 0}}", 0),
		Entry(nil, "{httpGet: {port: 80, host: elsewhere.invalid}}", 1),
	)

	It("make do with the port of a gRPC probe", func() {
		s := read(appWith("readinessProbe: {grpc: {port: 90, service: a}}"))
		Expect(s.Programs[0].Probes).To(Equal([]wire.Handler{{Role: wire.ReadinessProbe, Address: "10.89.1.2:90"}}))
		Expect(gaps(s)).To(ConsistOf(HavePrefix("pod.yaml:8: readinessProbe.grpc of app is not asked")))
	})
})

var _ = Describe("variables", func() {
	DescribeTable("are expanded as by the kubelet", func(written, expanded string) {
		program := app(`env: [{name: A, value: a}, {name: B, value: "$(A)$(C)"}, {name: C, value: c}]`,
			"args: ['"+written+"']")
		Expect(program.Command).To(Equal([]string{expanded}))
	},
		Entry(nil, "$(A)$(A)", "aa"),
		Entry(nil, "$(B)", "a$(C)"),
		Entry(nil, "$$(A) $$$(A)", "$(A) $a"),
		Entry(nil, "$(date) $A ${A} $", "$(date) $A ${A} $"),
		Entry(nil, "$(A $$ $", "$(A $ $"),
		Entry(nil, "{{ .Name }}", "{{ .Name }}"),
	)

	It("come from envFrom and then env", func() {
		s := read(appWith("envFrom: [{prefix: C_, configMapRef: {name: settings}}, {secretRef: {name: no, optional: true}}]",
			"env:", "- {name: C_MODE, value: $(C_MODE)er}", "- {name: EMPTY}",
			"- {name: PW, valueFrom: {secretKeyRef: {name: db, key: password}}}",
			"- {name: NO, valueFrom: {configMapKeyRef: {name: settings, key: blob, optional: true}}}") + stores)
		Expect(s.Programs[0].Env).To(Equal([]string{"C_MODE=faster", "C_app.conf={{ .Port }}", "EMPTY=", "PW=hunter2"}))
		Expect(s.Secrets.All).To(ConsistOf(HaveField("Value", "hunter2"), HaveField("Value", "../admin")))
		Expect(s.Gaps).To(BeEmpty())
	})

	DescribeTable("come from the downward API", func(ref, text string) {
		program := app("resources: {limits: {cpu: 1500m, memory: 1Gi}, requests: {cpu: 0.25}}",
			"env: [{name: A, valueFrom: {"+ref+"}}]")
		Expect(program.Env).To(Equal([]string{"A=" + text}))
	},
		Entry(nil, "fieldRef: {fieldPath: metadata.namespace}", "default"),
		Entry(nil, "fieldRef: {fieldPath: status.podIP}", "10.89.1.2"),
		Entry(nil, `fieldRef: {fieldPath: "metadata.labels['tier']"}`, "web"),
		Entry(nil, "resourceFieldRef: {resource: limits.cpu}", "2"),
		Entry(nil, "resourceFieldRef: {resource: requests.cpu, divisor: 1m}", "250"),
		Entry(nil, "resourceFieldRef: {resource: requests.memory, divisor: 1Mi}", "1024"),
		Entry(nil, "resourceFieldRef: {resource: limits.ephemeral-storage, divisor: 1G}", "11"),
	)

	It("cannot double without end", func() {
		lines := []string{"env:", "- {name: A0, value: x}"}
		for i := range 60 {
			lines = append(lines, fmt.Sprintf("- {name: A%d, value: $(A%d)$(A%[2]d)}", i+1, i))
		}
		Expect(refusal(appWith(lines...))).To(ContainSubstring("more than the 128 KiB"))
	})

	It("need what they refer to, in the pod's namespace", func() {
		Expect(refusal(appWith("envFrom: [{secretRef: {name: db}}]"))).To(Equal("pod.yaml:8: envFrom.secretRef " +
			"of app needs the Secret db, which is not in this file; add it to the file, after a line of ---"))
		Expect(refusal(appWith("env: [{name: A, valueFrom: {secretKeyRef: {name: db, key: k}}}]") + stores)).
			To(HavePrefix("pod.yaml:8: Secret/db, on line 16, has no key k"))

		inShop := workload("v1", "Pod", "name: a, namespace: shop",
			"spec: {containers: [{name: a, image: a, envFrom: [{configMapRef: {name: c}}]}]}")
		in := func(namespace string) string {
			return workload("v1", "ConfigMap", "name: c, namespace: "+namespace, "data: {IN: '"+namespace+"'}")
		}
		Expect(refusal(inShop + in("other"))).To(ContainSubstring("in the namespace shop"))
		Expect(read(inShop + in("shop") + in("")).Programs[0].Env).To(Equal([]string{"IN=shop"}))
	})

	DescribeTable("show no secret in an error", func(rest, secret string) {
		message := refusal(appWith("envFrom: [{secretRef: {name: db}}]") + workload("v1", "Secret", "name: db", rest))
		Expect(message).To(HavePrefix("pod.yaml:13: "))
		Expect(message).NotTo(ContainSubstring(secret))
	},
		Entry(nil, "data: {a: hunter2!}", "hunter2"),
		Entry(nil, "stringData: {a: 987654}", "987654"),
		Entry(nil, "stringData: {a: *hunter2}", "hunter2"),
	)
})
