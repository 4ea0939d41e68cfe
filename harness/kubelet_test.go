package harness_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
)

// admin listens on its argument. It fails readiness once it is drained, and ends well only then.
const admin = `import http.server, os, signal, sys, threading, time
drained = False
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        global drained
        drained = drained or self.path == "/drain/"
        self.send_response({"/drain": 308, "/drain/": 500, "/ready": 503 if drained else 200}.get(self.path, 200))
        self.send_header("Location", "/drain/")
        self.send_header("Content-Length", "0")
        self.end_headers()
    def log_message(*_): pass
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
threading.Thread(target=http.server.ThreadingHTTPServer((sys.argv[1], 80), Handler).serve_forever).start()
print("up", flush=True)
signal.sigwait([signal.SIGTERM])
time.sleep(0.5)
os._exit(0 if drained else 1)
`

// podWithAdmin has a sidecar that is ready only once the app is, which listens on an address.
func podWithAdmin(address, probes string) *asuser.Project {
	return asuser.New(asuser.Files{"admin.py": admin, "part": part, "pod.yaml": `apiVersion: v1
kind: Pod
metadata: {name: shop}
spec:
  initContainers:
    - {name: proxy, image: a, restartPolicy: Always, command: [./part, "true"], ` + probes + `}
  containers:
    - name: app
      image: a
      command: [python3, admin.py, ` + address + `]
      env: [{name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]
      ports: [{containerPort: 80}]
      lifecycle: {preStop: {httpGet: {port: 80, path: /drain}}}
`, "s.yaml": "from: pod.yaml\nprograms: {proxy: {host: true, dir: .}, app: {host: true, dir: ., ready: {line: up}}}\nstop: {skew: 0s}\n"})
}

var _ = onBothRuntimes("The kubelet", func(runtime string) {
	It("dials the pod's address, follows a redirect, takes any status of a hook, and waits for no readiness", func() {
		p := podWithAdmin("$(POD_IP)", "readinessProbe: {httpGet: {port: 80, path: /ready}}")
		result := run(p, runtime, 1, "--load", "{http: 'http://localhost/', concurrency: 1}", "--lag", "10ms")
		trial := result.Trials()[0]
		Expect(trial.Life("app", 0)).To(And(HaveField("HookFault", ""), HaveField("Exit.Code", 0)))
		Expect(trial.Clients[0].FirstServed).NotTo(BeZero())
		Expect(trial.Readiness).To(HaveField("Status", 503))
	})
})

var _ = Describe("A server on a pod's loopback", func() {
	const probe = "readinessProbe: {exec: {command: ['true']}}"

	It("is not reached by a hook", func() {
		result := run(podWithAdmin("127.0.0.1", probe), "local", 1)
		Expect(result.Summary()).To(Violate("exit"))
		Expect(result.Trials()[0].Life("app", 0).HookFault).To(ContainSubstring("port 80 is open only on loopback"))
	})

	It("is not reached by a Service", func() {
		result := run(podWithAdmin("127.0.0.1", probe), "local", 1, "--load", "http://localhost/")
		Expect(result.Stderr).To(ContainSubstring("app listens on port 80 only on loopback"))
	})
})
