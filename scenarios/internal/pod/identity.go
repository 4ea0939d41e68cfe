package pod

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/racewindow/racewindow/probes/wire/words"
)

const completionIndex = "batch.kubernetes.io/job-completion-index"

// Copy tells one replica from the others. The zero Copy is the only one.
type Copy struct {
	Ordinal int    // in a StatefulSet, from its first
	Suffix  string // of its name in any other workload, and of the volumes that are its alone
}

// identity is what a workload's controller calls the pod.
type identity struct {
	name      string
	hostname  string
	subdomain string // empty if the pod has no name in the cluster's DNS
	// added is further labels and annotations, by those words and then by their keys.
	added map[string]map[string]string
}

func (p *pod) identify() {
	w := p.workload
	if !hostName.MatchString(w.name) {
		v := w.peek("metadata", "name")
		v.refuse("%q cannot name a workload; use lower-case letters, digits, - and .", words.Clip(v.name(), 80))
	}
	id := identity{name: w.name + p.copy.Suffix, hostname: labelIfAny(p.spec.get("hostname")), subdomain: labelIfAny(p.spec.get("subdomain"))}
	switch {
	case w.kind == "StatefulSet":
		ordinal := strconv.Itoa(p.copy.Ordinal + w.peek("spec", "ordinals", "start").number(0, math.MaxInt32))
		id = identity{name: w.name + "-" + ordinal, subdomain: labelIfAny(w.peek("spec", "serviceName"))}
		id.added = map[string]map[string]string{
			"labels": {"statefulset.kubernetes.io/pod-name": id.name, "apps.kubernetes.io/pod-index": ordinal},
		}
	case p.isIndexedJob():
		id.name += "-0"
		id.added = map[string]map[string]string{"labels": {completionIndex: "0"}, "annotations": {completionIndex: "0"}}
	}
	const longest = 63 // the kubelet cuts it there
	id.hostname = cmp.Or(id.hostname, strings.TrimRight(id.name[:min(len(id.name), longest)], "-."))
	p.identity = id
}

func (p *pod) isIndexedJob() bool {
	const toTemplate = 2 // steps from what has the Job's spec
	return len(p.above) > toTemplate && p.above[len(p.above)-toTemplate].peek("completionMode").raw() == "Indexed"
}

// domainNames are those by which a headless Service has the pod found, the full one first.
func (p *pod) domainNames() []string {
	if p.identity.subdomain == "" {
		return nil
	}
	short := p.identity.hostname + "." + p.identity.subdomain
	inNamespace := short + "." + p.namespace()
	if !hostName.MatchString(inNamespace) {
		return nil
	}
	return []string{inNamespace + ".svc.cluster.local", inNamespace + ".svc", inNamespace, short}
}

func labelIfAny(v value) string {
	if v.text() == "" {
		return ""
	}
	return label(v)
}
