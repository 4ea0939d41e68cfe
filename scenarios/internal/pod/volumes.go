package pod

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes/wire"
)

// volume is one that the pod declares. Like the kubelet, a trial makes only those that are
// mounted, so that what the others refer to need not exist.
type volume struct {
	value
	name     string
	claimed  bool // by a StatefulSet's volumeClaimTemplates
	made     bool
	tmpfs    *wire.Tmpfs
	readOnly bool // whatever a mount says; known once it is made
}

func (p *pod) declareVolumes() {
	list := p.spec.get("volumes")
	list.settle() // each is gone over when it is made
	for _, item := range list.items() {
		name := label(item.of("a volume").get("name"))
		if first := p.volumes[name]; first != nil {
			item.refuse("there is already a volume called %s, on line %d; rename one", name, first.line)
		}
		p.volumes[name] = &volume{value: item.of("the volume " + name), name: name}
	}
	// A claim takes the place of the pod's volume of the same name.
	for _, claim := range p.workload.peek("spec", "volumeClaimTemplates").items() {
		name := label(claim.get("metadata").get("name"))
		p.volumes[name] = &volume{value: claim.of("the volume " + name), name: name, claimed: true}
	}
}

const startsEmpty = "is an empty folder that is new in each trial"

// makeVolume adds a volume to the topology.
func (p *pod) makeVolume(v *volume) {
	v.made = true
	files := newFolder(p)
	if v.claimed {
		v.child("volumeClaimTemplates", v.line, v.node).note(startsEmpty)
	} else {
		p.readSource(v, files)
	}
	p.result.Volumes = append(p.result.Volumes, wire.Volume{Name: p.nameOf(v), Tmpfs: v.tmpfs, Files: files.list(v.value)})
}

// nameOf returns a name that a volume has in just those replicas that share it.
func (p *pod) nameOf(v *volume) string {
	isShared := func(key string) bool { return v.peek(key).given() }
	switch {
	case p.copy.Suffix == "", !v.claimed && slices.ContainsFunc([]string{"persistentVolumeClaim", "hostPath", "nfs"}, isShared):
		return v.name
	case v.claimed:
		return v.name + "-" + p.identity.name
	}
	return v.name + p.copy.Suffix
}

// readSource reads what a volume is made of. One that does not say is an emptyDir.
func (p *pod) readSource(v *volume, files *folder) {
	sources := slices.DeleteFunc(v.fields(), func(f field) bool { return f.key == "name" || !f.given() })
	if len(sources) > 1 {
		sources[1].refuse("%s has both %s and %s; keep one of the two, or indent one below the other",
			v.value, sources[0].key, sources[1].key)
	}
	if len(sources) == 0 {
		return
	}
	source := sources[0]
	if strings.HasPrefix(v.name, "kube-api-access-") && source.key == "projected" { // a cluster adds it to every pod
		v.readOnly = true
		v.note("is empty: a trial has no cluster, and so no token and no API server")
		return
	}
	switch source.key {
	case "emptyDir":
		if source.get("medium").text() == "Memory" { // on a disk, the pod is evicted instead
			v.tmpfs = &wire.Tmpfs{Size: bytesOf(source.get("sizeLimit")), Mode: 0o1777}
		}
	case "configMap", "secret", "downwardAPI", "projected":
		v.readOnly = true
		files.fill(source)
	case "hostPath":
		source.note(startsEmpty + ": nothing of the host is mounted")
	case "persistentVolumeClaim":
		v.readOnly = source.get("readOnly").flag()
		source.note(startsEmpty)
	default:
		refuseMisspelt(v.value, "emptyDir", "configMap", "secret", "downwardAPI", "projected")
		source.note(startsEmpty)
	}
	noteUnread(source.value)
}

func (c *container) mounts(env *environment) []wire.VolumeMount {
	var mounts []wire.VolumeMount
	lines := map[string]int{}
	for _, item := range c.get("volumeMounts").items() {
		name := item.get("name")
		v := c.pod.volumes[name.name()]
		if v == nil {
			refuseMisspelt(c.pod.spec, "volumes")
			name.refuse("%s mounts the volume %s, which the pod does not have; add it under `volumes`",
				c.name, name.raw())
			continue
		}
		if !v.made {
			c.pod.makeVolume(v)
		}
		at := item.get("mountPath")
		mount := wire.VolumeMount{
			Path:     path.Join("/", at.name()),
			Volume:   c.pod.nameOf(v),
			SubPath:  subPath(item, env),
			ReadOnly: item.get("readOnly").flag() || v.readOnly,
		}
		if mount.Path == "/" {
			at.refuse("%s would hide all of the image's files; name a folder below /", at)
		}
		if first, repeated := lines[mount.Path]; repeated {
			at.refuse("%s already has a volume at %s, on line %d; keep one of the two",
				c.name, mount.Path, first)
		}
		lines[mount.Path] = at.line
		if propagation := item.get("mountPropagation"); cmp.Or(propagation.text(), "None") != "None" {
			propagation.note(notGranted)
		}
		mounts = append(mounts, mount)
	}
	// A runtime mounts the outer of two first, in whatever order they are declared.
	slices.SortStableFunc(mounts, func(a, b wire.VolumeMount) int {
		return strings.Count(a.Path, "/") - strings.Count(b.Path, "/")
	})
	return mounts
}

// reference matches $(VAR), and the $$ that would escape one.
var reference = regexp.MustCompile(`\$\$|\$\(([^)]*)\)`)

func subPath(mount value, env *environment) string {
	v := mount.get("subPath")
	name := v.text()
	if expression := mount.get("subPathExpr"); expression.text() != "" {
		if name != "" {
			expression.refuse("%s has both subPath and subPathExpr; keep one of the two", mount)
		}
		for _, match := range reference.FindAllStringSubmatch(expression.text(), -1) {
			if match[1] != "" && env.values[match[1]] == "" { // the kubelet fails the container
				expression.refuse("%s needs the variable %s, which is empty or not set; add it to env",
					expression, match[1])
			}
		}
		v = expression
		name = env.expand(expression)
	}
	if name = within(v, name); name == "." {
		return ""
	}
	return name
}

// within cleans a path, and refuses one that could leave its volume. It does not show the path,
// as a variable may have put a secret there.
func within(v value, name string) string {
	if path.IsAbs(name) || slices.Contains(strings.Split(name, "/"), "..") {
		v.refuse("%s must stay within its volume; give a relative path with no .. in it", v)
	}
	return path.Clean(name)
}
