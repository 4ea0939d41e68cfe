package pod

import (
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/scenarios/internal/yamlfile"
)

// storeKind is the kind of an object that keeps values by key.
type storeKind string

const (
	configMap storeKind = "ConfigMap"
	secret    storeKind = "Secret"
)

// store is a ConfigMap or a Secret.
type store struct {
	object
	data   map[string]string
	binary map[string]string // a ConfigMap's binaryData, which only volumes see
}

// madeByCluster are in every namespace, and so in no manifest.
var madeByCluster = setOf("ConfigMap/kube-root-ca.crt", "ConfigMap/openshift-service-ca.crt")

// store returns the object that ref names under nameKey. It is nil if that is not in the file,
// which is refused unless ref is optional.
func (p *pod) store(kind storeKind, ref value, nameKey string) *store {
	name := ref.get(nameKey).name()
	optional := ref.get("optional").flag()
	id := string(kind) + "/" + name
	found, looked := p.stores[id]
	if !looked {
		if o, ok := p.find(string(kind), name); ok {
			found = p.readStore(kind, o)
		}
		p.stores[id] = found
	}
	if found == nil && madeByCluster[id] {
		ref.note(noCluster)
	} else if found == nil && !optional {
		where := "this file"
		if p.workload.namespace != "" {
			where = "this file, in the namespace " + p.workload.namespace + " or in none"
		}
		ref.refuse("%s needs the %s %s, which is not in %s; add it to the file, after a line of ---",
			ref, kind, name, where)
	}
	return found
}

// find returns the object that the pod would see. As with kubectl apply, the last one counts.
func (p *pod) find(kind, name string) (found object, ok bool) {
	own := p.workload.namespace
	for _, o := range p.objects {
		visible := o.namespace == own || o.namespace == "" || own == ""
		nearer := !ok || o.namespace == own || found.namespace != own
		if o.kind == kind && o.name == name && visible && nearer {
			found = o
			ok = true
		}
	}
	return found, ok
}

func (p *pod) readStore(kind storeKind, o object) *store {
	s := &store{object: o, data: map[string]string{}, binary: map[string]string{}}
	if kind == configMap {
		readKeys(s.data, o.get("data"), value.content)
		readKeys(s.binary, o.get("binaryData"), decoded)
		return s
	}
	readKeys(s.data, o.get("data"), decoded)
	readKeys(s.data, o.get("stringData"), value.content)
	for _, key := range slices.Sorted(maps.Keys(s.data)) {
		p.result.Secrets.Stored(o.name+"/"+key, s.data[key])
	}
	return s
}

var storeKey = regexp.MustCompile(`^[-.\w]{1,253}$`)

func readKeys(into map[string]string, mapping value, read func(value) string) {
	for _, entry := range mapping.entries() {
		if !storeKey.MatchString(entry.key) || entry.key == "." || strings.HasPrefix(entry.key, "..") {
			// Not shown: a slip of indentation makes a key of a line of a secret.
			entry.refuse("a key in %s cannot name a file; use letters, digits, -, _ and . only, "+
				"and no .. at the start", mapping)
		}
		into[entry.key] = read(entry.value)
	}
}

func decoded(v value) string {
	text := v.content()
	if strings.Contains(text, "{{") {
		v.refuse(yamlfile.Unrendered)
	}
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		v.refuse("%s is not base64; encode it, or put plain text under a Secret's stringData "+
			"or a ConfigMap's data", v)
	}
	return string(data)
}

// keyRef returns the value that a configMapKeyRef or a secretKeyRef refers to, if there is one.
func (p *pod) keyRef(kind storeKind, ref value) (string, bool) {
	key := ref.get("key")
	name := key.name()
	from := p.store(kind, ref, "name")
	if from == nil {
		return "", false
	}
	text, found := from.data[name]
	if !found && !ref.get("optional").flag() {
		from.refuseMissing(key)
	}
	return text, found
}

func (s *store) refuseMissing(key value) {
	key.refuse("%s, on line %d, has no key %s, which %s needs; add it there",
		s.object, s.line, key.raw(), key.owner)
}
