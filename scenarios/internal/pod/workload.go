package pod

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/racewindow/racewindow/probes/wire/words"
)

// object is a document of the file, or an item of a list.
type object struct {
	value
	kind      string
	name      string
	namespace string // empty if it gives none
}

func (o object) String() string { return o.kind + "/" + o.name }

// objectsIn unpacks lists. The items of a PodList and its like need not repeat their kind.
func objectsIn(v value, kind string) []object {
	kinds := slices.DeleteFunc(v.fields(), func(f field) bool { return f.key != "kind" })
	if len(kinds) > 1 {
		kinds[1].refuse("kind was already given on line %d; put a line of --- between two objects",
			kinds[0].line)
	}
	if own := v.peek("kind").raw(); own != "" {
		kind = own
	}
	if itemKind, isList := strings.CutSuffix(kind, "List"); isList && v.peek("items").given() {
		var all []object
		for _, item := range v.peek("items").items() {
			all = append(all, objectsIn(item, itemKind)...)
		}
		return all
	}
	if kind == "" {
		if v.peek("apiVersion").given() && v.peek("spec").given() {
			v.refuse("this object has no kind; add one, such as `kind: Deployment`")
		}
		return nil // such as what Helm says of a chart that it pulled
	}
	o := object{
		kind:      kind,
		name:      v.peek("metadata", "name").raw(),
		namespace: v.peek("metadata", "namespace").raw(),
	}
	if o.name == "" {
		o.name = strings.TrimRight(v.peek("metadata", "generateName").raw(), "-")
	}
	if o.name == "" {
		o.name = strings.ToLower(kind)
	}
	o.value = v.of(o.String())
	return []object{o}
}

// templatePaths leads from each kind of Kubernetes' own to what has the pod's metadata and spec.
var templatePaths = map[string][]string{
	"Pod":                   {},
	"PodTemplate":           {"template"},
	"CronJob":               {"spec", "jobTemplate", "spec", "template"},
	"DaemonSet":             {"spec", "template"},
	"Deployment":            {"spec", "template"},
	"Job":                   {"spec", "template"},
	"ReplicaSet":            {"spec", "template"},
	"ReplicationController": {"spec", "template"},
	"StatefulSet":           {"spec", "template"},
}

// builtIn reports whether o is one of Kubernetes' own workloads, and no namesake of one.
func (o object) builtIn() bool {
	_, known := templatePaths[o.kind]
	return known && !strings.Contains(o.peek("apiVersion").raw(), ".")
}

// templatePath returns the keys that lead to o's pod, if it is a workload.
func (o object) templatePath() (keys []string, ok bool) {
	if o.builtIn() {
		return templatePaths[o.kind], true
	}
	for _, kind := range []string{"Deployment", "CronJob"} {
		if o.peek(templatePaths[kind]...).peek("spec", "containers").is(yaml.SequenceNode) {
			return templatePaths[kind], true
		}
	}
	return nil, false
}

func (o object) isHelmHook() bool { return o.peek("metadata", "annotations", "helm.sh/hook").given() }

// isFromCluster reports whether it is as kubectl get prints it: an API server has taken it in.
func (o object) isFromCluster() bool { return o.peek("metadata", "uid").set() }

// owner returns KIND/NAME of the workload that made it, or "".
func (o object) owner() string {
	if owners := o.peek("metadata", "ownerReferences"); owners.is(yaml.SequenceNode) {
		for _, ref := range owners.items() {
			if ref.peek("controller").raw() == "true" {
				return ref.peek("kind").raw() + "/" + ref.peek("name").raw()
			}
		}
	}
	return ""
}

func (o object) answersTo(wanted string) bool {
	kind, name, hasKind := strings.Cut(wanted, "/")
	if !hasKind {
		return o.name == wanted
	}
	return o.name == name && strings.EqualFold(o.kind, kind)
}

// choose picks the workload to run, and returns the others too.
func (f *file) choose(objects []object, wanted string) (chosen object, others []object, err error) {
	all := slices.DeleteFunc(slices.Clone(objects), func(o object) bool {
		_, isWorkload := o.templatePath()
		return !isWorkload
	})
	// Of what a cluster lists, one stands for its replicas, and an owner for all that it has made.
	covered := map[string]bool{}
	for _, o := range all {
		covered[o.String()] = true
	}
	var candidates []object
	for _, o := range all {
		owner := o.owner()
		switch {
		case o.answersTo(wanted), wanted == "" && !o.isHelmHook() && !covered[owner]:
			candidates = append(candidates, o)
		case !covered[owner]:
			others = append(others, o)
		}
		covered[owner] = owner != ""
	}
	const pick = "pick one with `--set workload=NAME`"
	switch {
	case len(candidates) == 1:
		return candidates[0], others, nil
	case len(all) == 0:
		f.refuse(1, noWorkload(objects))
	case len(candidates) == 0 && wanted == "":
		all[0].refuse("the only workloads are Helm's hooks and tests: %s; %s", list(all), pick)
	case len(candidates) == 0:
		all[0].refuse("no workload is called %q; there is %s", wanted, list(all))
	case wanted == "":
		candidates[0].refuse("there are %d workloads: %s; %s", len(candidates), list(candidates), pick)
	case candidates[0].kind == candidates[1].kind:
		candidates[1].refuse("%s was already declared on line %d; keep one of the two",
			candidates[1], candidates[0].line)
	default:
		candidates[0].refuse("%d workloads are called %q: %s; pick one with `--set workload=KIND/NAME`",
			len(candidates), wanted, list(candidates))
	}
	return object{}, nil, f.err
}

func noWorkload(objects []object) string {
	const next = "; name a file with a Pod, or a Deployment or the like"
	var kinds []string
	for _, o := range objects {
		kinds = append(kinds, o.kind)
	}
	slices.Sort(kinds)
	switch {
	case len(kinds) == 0:
		return "there is no workload, as no document has a kind" + next
	case slices.Contains(kinds, "Kustomization"):
		return "a Kustomization holds no workload; name what `kubectl kustomize` makes of it"
	}
	return "there is no workload, only " + words.Some(slices.Compact(kinds)) + next
}

// list names all the workloads, as any may be the one that the user wants.
func list(workloads []object) string {
	names := make([]string, len(workloads))
	for i, o := range workloads {
		names[i] = fmt.Sprintf("%s (line %d)", o, o.line)
	}
	return strings.Join(names, ", ")
}
