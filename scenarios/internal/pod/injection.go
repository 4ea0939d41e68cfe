package pod

import (
	"slices"
	"strings"
)

// injectors are the annotations and labels by which a pod or a namespace asks for a sidecar.
var injectors = map[string]string{
	"sidecar.istio.io/inject":             "Istio",
	"istio-injection":                     "Istio",
	"istio.io/rev":                        "Istio",
	"linkerd.io/inject":                   "Linkerd",
	"kuma.io/sidecar-injection":           "Kuma",
	"consul.hashicorp.com/connect-inject": "Consul",
	"vault.hashicorp.com/agent-inject":    "Vault",
	"dapr.io/enabled":                     "Dapr",
	"sidecar.opentelemetry.io/inject":     "OpenTelemetry",
}

var declined = []string{"", "false", "disabled", "no", "n", "off", "0"}

// noteInjections notes the sidecars that a cluster would add to the pod.
func (p *pod) noteInjections() {
	if p.workload.kind == "Pod" && p.workload.isFromCluster() {
		return // it has them
	}
	askers := []value{p.metadata.of(thePod)}
	if namespace, ok := p.find("Namespace", p.namespace()); ok {
		askers = append(askers, namespace.peek("metadata").of(namespace.String()))
	}
	decided := map[string]bool{} // the pod's word counts before its namespace's
	for _, metadata := range askers {
		labels := metadata.peek("labels").fields()
		for _, f := range append(labels, metadata.peek("annotations").fields()...) {
			injector := injectors[f.key]
			if injector == "" || decided[injector] {
				continue
			}
			decided[injector] = true
			if !slices.Contains(declined, strings.ToLower(f.raw())) {
				f.path = f.key
				f.note("asks for a sidecar of " + injector + ", which is not in the file and is not run")
			}
		}
	}
}
