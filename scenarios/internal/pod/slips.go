package pod

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	inPod       = "in the pod's spec, beside `containers`"
	inContainer = "in a container, beside `image`"
	inLifecycle = "in a container's `lifecycle`"
)

// decisive are the keys that decide how a pod starts and stops, each with where it belongs. With
// one of them lost to a slip, a trial would judge another stop than the one that was meant.
var decisive = []struct{ key, home string }{
	{"terminationGracePeriodSeconds", inPod},
	{"shareProcessNamespace", inPod},
	{"initContainers", inPod},
	{"containers", "in the pod's spec"},
	{"restartPolicy", "in the pod's spec, or in a container"},
	{"lifecycle", inContainer},
	{"command", inContainer + ", or in an `exec`"},
	{"args", inContainer},
	{"startupProbe", inContainer},
	{"readinessProbe", inContainer},
	{"preStop", inLifecycle},
	{"postStart", inLifecycle},
	{"stopSignal", inLifecycle},
}

// refuseSlip refuses a key of parent that nobody asked for, if it is a decisive one misspelt or
// out of place.
func refuseSlip(parent value, f field) {
	for _, d := range decisive {
		switch {
		case !resembles(f.key, d.key):
		case slices.Contains(parent.file.asked[parent.node], d.key):
			f.refuseAsMisspelt(d.key)
		case f.key == d.key:
			f.refuse("%s has no effect there; it belongs %s", f.value, d.home)
		default:
			f.refuse("%s is not a key; did you mean %s? That belongs %s", f.value, d.key, d.home)
		}
	}
}

// refuseSlipsAbove looks for decisive keys that were indented too little to be in the pod's spec.
func (p *pod) refuseSlipsAbove() {
	if !p.workload.builtIn() {
		return // another kind may have such keys of its own
	}
	for _, level := range p.above {
		for _, f := range level.fields() {
			refuseSlip(level, f)
		}
	}
}

// refuseSlipsBelow looks for decisive keys that were indented too far, and so fell into a key
// that is not honoured.
func refuseSlipsBelow(parent field) {
	for _, f := range parent.fields() {
		isProbesOwn := parent.key == "livenessProbe" && f.key == "terminationGracePeriodSeconds"
		if !isProbesOwn {
			refuseSlip(parent.value, f)
		}
	}
}

// refuseMisspelt refuses a key of v that is nearly one of the given ones. It goes before the
// error for a missing key, as it gives the cause.
func refuseMisspelt(v value, keys ...string) {
	for _, f := range v.fields() {
		if slices.Contains(keys, f.key) || slices.Contains(v.file.asked[v.node], f.key) {
			continue
		}
		for _, key := range keys {
			if resembles(f.key, key) {
				f.refuseAsMisspelt(key)
			}
		}
	}
}

func (f field) refuseAsMisspelt(key string) {
	f.refuse("%s is not a key; did you mean %s?", f.value, key)
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// resembles reports whether written is key, or likely to be meant as key.
func resembles(written, key string) bool {
	if len(written) > 2*len(key) {
		return false
	}
	written = separators.Replace(strings.ToLower(written))
	key = strings.ToLower(key)
	allowed := max(2, len(key)/4) // which also lets a long key lose its "Seconds"
	if len(key) <= len("image") && !sameLetters(written, key) {
		allowed = 1 // two would make another word of it, unless they were swapped
	}
	return levenshtein.ComputeDistance(written, key) <= allowed
}

func sameLetters(a, b string) bool {
	sorted := func(text string) []byte { return slices.Sorted(slices.Values([]byte(text))) }
	return slices.Equal(sorted(a), sorted(b))
}
