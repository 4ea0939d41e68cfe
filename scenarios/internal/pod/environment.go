package pod

import (
	"maps"
	"slices"
	"strings"
)

// longestString is the most that Linux passes to a program as one argument or variable.
const longestString = 128 << 10

// environment is a container's variables, in the order in which each was first set.
type environment struct {
	names  []string
	values map[string]string
}

func newEnvironment() *environment { return &environment{values: map[string]string{}} }

// set sets a variable that is declared at v.
func (e *environment) set(v value, name, text string) {
	switch {
	case strings.Contains(name, "="):
		v.refuse("the name of a variable in %s holds a =; give the name and the value apart", v)
	case strings.ContainsRune(text, 0):
		v.refuse("%s in %s would hold a NUL byte, which no variable can; mount it as a file", name, v)
	}
	const overhead = 64 // so that empty ones count too
	if v.file.spend(v.line, len(name)+len(text)+overhead); v.file.err != nil {
		return
	}
	if _, known := e.values[name]; !known {
		e.names = append(e.names, name)
	}
	e.values[name] = text
}

func (e *environment) list() []string {
	var list []string
	for _, name := range e.names {
		list = append(list, name+"="+e.values[name])
	}
	return list
}

// expand fills in each $(VAR) of a string as the kubelet does: $$ is one $, a reference to no
// variable stays as it is, and what is filled in is not looked at again.
func (e *environment) expand(v value) string {
	var out strings.Builder
	rest := v.text()
	for out.Len() <= longestString {
		before, after, found := strings.Cut(rest, "$")
		out.WriteString(before)
		if !found {
			break
		}
		var text string
		text, rest = e.afterDollar(after)
		out.WriteString(text)
	}
	if out.Len() > longestString {
		v.refuse("%s comes to more than the %d KiB that Linux passes to a program; mount it as a file",
			v, longestString>>10)
		return ""
	}
	if v.file.spend(v.line, out.Len()); v.file.err != nil {
		return ""
	}
	return out.String()
}

// afterDollar returns what a $ that is followed by after stands for, and what is left to expand.
func (e *environment) afterDollar(after string) (text, rest string) {
	if !strings.HasPrefix(after, "(") {
		return "$", strings.TrimPrefix(after, "$")
	}
	name, rest, closed := strings.Cut(after[1:], ")")
	if !closed { // and so is no later reference
		return "$" + strings.ReplaceAll(after, "$$", "$"), ""
	}
	if text, known := e.values[name]; known {
		return text, rest
	}
	return "$(" + name + ")", rest
}

// expandAll returns nil for an empty list, which Kubernetes takes for none.
func (e *environment) expandAll(list value) []string {
	var all []string
	for _, item := range list.items() {
		all = append(all, e.expand(item))
	}
	return all
}

// environment reads envFrom and then env. Each value sees the variables before it.
func (c *container) environment() *environment {
	env := newEnvironment()
	for _, source := range c.get("envFrom").items() {
		prefix := source.get("prefix").text()
		var from *store
		switch kind, ref := oneOf(source, "configMapRef", "secretRef"); kind {
		case "configMapRef":
			from = c.pod.store(configMap, ref, "name")
		case "secretRef":
			from = c.pod.store(secret, ref, "name")
		}
		if from == nil || c.file.err != nil {
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(from.data)) {
			env.set(source, prefix+key, from.data[key])
		}
	}
	for _, item := range c.get("env").items() {
		name := item.get("name").name()
		text := env.expand(item.get("value"))
		found := true
		if from := item.get("valueFrom"); from.set() {
			if text != "" {
				from.refuse("%s in %s has both value and valueFrom; keep one of the two", name, item)
			}
			text, found = c.valueFrom(from)
		}
		if found {
			env.set(item, name, text)
		}
	}
	const index = "JOB_COMPLETION_INDEX"
	if _, isSet := env.values[index]; !isSet && c.pod.isIndexedJob() {
		env.set(c.value, index, "0")
	}
	return env
}

// valueFrom returns what a variable refers to, and whether there is such a thing.
func (c *container) valueFrom(v value) (string, bool) {
	known := []string{"configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef"}
	if !slices.ContainsFunc(known, func(key string) bool { return v.get(key).given() }) {
		return "", false // the key that it has instead becomes a gap
	}
	switch kind, ref := oneOf(v, known...); kind {
	case "configMapKeyRef":
		return c.pod.keyRef(configMap, ref)
	case "secretKeyRef":
		return c.pod.keyRef(secret, ref)
	case "fieldRef":
		return c.pod.fieldRef(ref), true
	default:
		return c.pod.resourceFieldRef(ref, c.name), true
	}
}

// literals is what the kubelet expands a probe's command with: only the `value` of each item of
// env, as it was written. A variable that has valueFrom is thus empty.
func (c *container) literals() *environment {
	env := newEnvironment()
	for _, item := range c.get("env").items() {
		env.set(item, item.get("name").text(), item.get("value").text())
	}
	return env
}
