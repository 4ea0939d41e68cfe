package pod

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// gap is one key that a trial does not honour, with all the places that set it.
type gap struct {
	fact   string
	places []value // one for each owner
}

// note records that a trial does otherwise than v says. fact ends a sentence that begins with
// v's name, and accounts for all that is in v.
func (v value) note(fact string) {
	v.settle()
	id := [2]string{v.path, fact}
	g := v.file.gapOf[id]
	if g == nil {
		g = &gap{fact: fact}
		v.file.gapOf[id] = g
		v.file.gaps = append(v.file.gaps, g)
	}
	if !slices.ContainsFunc(g.places, func(place value) bool { return place.owner == v.owner }) {
		g.places = append(g.places, v)
	}
}

// wordGaps returns the gaps in the order of the file.
func (f *file) wordGaps() []topology.Gap {
	for _, g := range f.gaps {
		slices.SortStableFunc(g.places, func(a, b value) int { return a.line - b.line })
	}
	slices.SortStableFunc(f.gaps, func(a, b *gap) int { return a.places[0].line - b.places[0].line })
	var gaps []topology.Gap
	for _, g := range f.gaps {
		first := g.places[0]
		subjects := []string{first.String()}
		for _, other := range g.places[1:] {
			subjects = append(subjects, fmt.Sprintf("%s (line %d)", other.owner, other.line))
		}
		message := fmt.Sprintf("%s: %s %s", f.place(first.line), words.All(subjects), g.fact)
		gaps = append(gaps, topology.Gap{Code: topology.NotHonoured, Message: words.OneLine(message)})
	}
	return gaps
}

func noteOthers(others []object, chosen object) {
	var names []string
	for _, o := range others {
		names = append(names, o.String())
	}
	others[0].of(chosen.String()).note("is run without " +
		words.Count(len(others), "other workload") + " of the file: " + words.Some(names))
}

// set reports whether v says anything. Charts are full of {}, [] and "".
func (v value) set() bool {
	return v.given() && (len(v.node.Content) > 0 || v.node.Value != "")
}

// noteUnread goes over what is in v, and accounts for each key that the reading did not ask for.
func noteUnread(v value) {
	if !v.given() || v.file.whole[v.node] {
		return
	}
	if v.is(yaml.SequenceNode) {
		for _, item := range v.items() {
			noteUnread(item)
		}
	}
	for _, f := range v.fields() {
		if slices.Contains(v.file.asked[v.node], f.key) {
			noteUnread(f.value)
		} else {
			noteKey(v, f)
		}
	}
}

// noteKey accounts for a key of parent that is not honoured.
func noteKey(parent value, f field) {
	fact, known := facts[f.key]
	switch {
	case harmless[f.key], isDefault(f):
	case f.key == "serviceAccount" && parent.peek("serviceAccountName").set(): // its older name
	case !known:
		refuseSlip(parent, f)
		if f.set() {
			f.note("is not known, and so not honoured")
		}
	case f.set() && !isOff(f.value):
		refuseSlipsBelow(f)
		f.note(fact)
	}
}

// defaults are values that say no more than their absence does. A cluster prints some of them.
var defaults = map[string]string{
	"automountServiceAccountToken": "true",
	"enableServiceLinks":           "true",
	"hostUsers":                    "true",
	"procMount":                    "Default",
	"recursiveReadOnly":            "Disabled",
	"serviceAccount":               "default",
	"serviceAccountName":           "default",
	"supplementalGroupsPolicy":     "Merge",
}

func isDefault(f field) bool { return f.raw() != "" && f.raw() == defaults[f.key] }

// isOff reports whether a key that we know asks for nothing.
func isOff(v value) bool {
	var on bool
	return v.raw() == "0" || v.is(yaml.ScalarNode) && v.node.Decode(&on) == nil && !on
}

// harmless are the keys that can make no difference to a trial.
var harmless = setOf(
	// Where and when the pod is scheduled.
	"affinity", "nodeName", "nodeSelector", "os", "overhead", "preemptionPolicy", "priority",
	"priorityClassName", "schedulerName", "schedulingGates", "tolerations",
	"topologySpreadConstraints",
	// How the image gets to a node.
	"imagePullPolicy", "imagePullSecrets",
	// What the cluster is told, or does to a pod that runs on.
	"readinessGates", "resizePolicy", "terminationMessagePath", "terminationMessagePolicy",
	// Which server is asked for names, where none can be reached.
	"dnsPolicy",
	// A chore before a container starts.
	"fsGroupChangePolicy",
)

func setOf(keys ...string) map[string]bool {
	set := map[string]bool{}
	for _, key := range keys {
		set[key] = true
	}
	return set
}

const (
	notGranted  = "is never granted"
	notApplied  = "is not applied"
	notEnforced = "is not enforced"
	noCluster   = "is left out: a trial has no cluster, and so no token and no API server"
)

// facts says what becomes of each key that we know and do not honour.
var facts = map[string]string{
	"livenessProbe":       "is not run",
	"ephemeralContainers": "is not run",
	"restartPolicyRules":  notApplied,
	"stdin":               "is not kept open",
	"stdinOnce":           notApplied,

	"activeDeadlineSeconds": notEnforced,
	"cpu":                   notEnforced,
	"ephemeral-storage":     notEnforced,
	"sizeLimit":             notEnforced,

	"claims":         notGranted,
	"hostIPC":        notGranted,
	"hostPID":        notGranted,
	"hostUsers":      notGranted,
	"privileged":     notGranted,
	"procMount":      notGranted,
	"resourceClaims": notGranted,
	"sysctls":        notGranted,
	"volumeDevices":  notGranted,
	"hostNetwork":    "is never granted: the pod has the trial's network, which stands for the node's",
	"hostPort":       "is not opened on the host",
	"hostIP":         "is not used: no port is opened on the host",

	"appArmorProfile":          notApplied,
	"recursiveReadOnly":        notApplied,
	"runtimeClassName":         notApplied,
	"seLinuxChangePolicy":      notApplied,
	"seLinuxOptions":           notApplied,
	"seccompProfile":           notApplied,
	"supplementalGroupsPolicy": notApplied,
	"windowsOptions":           notApplied,

	"automountServiceAccountToken": noCluster,
	"clusterTrustBundle":           noCluster,
	"podCertificate":               noCluster,
	"serviceAccount":               noCluster,
	"serviceAccountName":           noCluster,
	"serviceAccountToken":          noCluster,
	"enableServiceLinks":           "sets no variables: a trial has no Services",
	"fileKeyRef":                   "is not read, and its variable is not set",
	"dnsConfig":                    notApplied,
	"hostnameOverride":             notApplied,
	"setHostnameAsFQDN":            notApplied,
}
