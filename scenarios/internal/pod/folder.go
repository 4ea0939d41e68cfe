package pod

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"

	"github.com/racewindow/racewindow/probes/wire"
)

// folder gathers the files that the kubelet would write into a volume.
type folder struct {
	pod   *pod
	mode  fs.FileMode // of a file that gives none
	files map[string]wire.VolumeFile
}

func newFolder(p *pod) *folder {
	return &folder{pod: p, mode: 0o644, files: map[string]wire.VolumeFile{}}
}

// fill reads a configMap, secret, downwardAPI or projected volume.
func (f *folder) fill(source field) {
	f.mode = f.modeAt(source.get("defaultMode"))
	switch source.key {
	case "configMap":
		f.addStore(configMap, source.value, "name")
	case "secret":
		f.addStore(secret, source.value, "secretName")
	case "downwardAPI":
		f.addFields(source.value)
	case "projected":
		for _, part := range source.get("sources").items() { // any other part becomes a gap
			if ref := part.get("configMap"); ref.given() {
				f.addStore(configMap, ref, "name")
			}
			if ref := part.get("secret"); ref.given() {
				f.addStore(secret, ref, "name")
			}
			f.addFields(part.get("downwardAPI"))
		}
	}
}

func (f *folder) modeAt(v value) fs.FileMode {
	if !v.given() {
		return f.mode
	}
	const most = 0o777
	if v.number(0, 0o7777) > most {
		v.refuse("%s is no mode of a file; write it in octal with a 0 before it, such as 0644", v)
	}
	return fs.FileMode(v.number(0, most))
}

func (f *folder) addStore(kind storeKind, ref value, nameKey string) {
	from := f.pod.store(kind, ref, nameKey)
	items := ref.get("items")
	if from == nil || ref.file.err != nil {
		items.settle()
		return
	}
	all := maps.Clone(from.binary)
	maps.Copy(all, from.data)
	if len(items.items()) == 0 {
		for key, data := range all {
			f.add(ref, key, data, f.mode)
		}
	}
	for _, item := range items.items() {
		key := item.get("key")
		data, found := all[key.name()]
		name := fileName(item.get("path"))
		mode := f.modeAt(item.get("mode"))
		if found {
			f.add(item, name, data, mode)
		} else if !ref.get("optional").flag() {
			from.refuseMissing(key)
		}
	}
}

func (f *folder) addFields(downward value) {
	for _, item := range downward.get("items").items() {
		var data string
		switch kind, ref := oneOf(item, "fieldRef", "resourceFieldRef"); kind {
		case "fieldRef":
			data = f.pod.fieldRef(ref)
		case "resourceFieldRef":
			data = f.pod.resourceFieldRef(ref, "")
		}
		f.add(item, fileName(item.get("path")), data, f.modeAt(item.get("mode")))
	}
}

func fileName(v value) string {
	name := within(v, v.name())
	if name == "." {
		v.refuse("%s is the volume itself; name a file in it", v)
	}
	return name
}

// add adds a file that is declared at v. Of two with one name, the later stays.
func (f *folder) add(v value, name, data string, mode fs.FileMode) {
	const overhead = 64 // so that empty ones count too
	if v.file.spend(v.line, len(name)+len(data)+overhead); v.file.err != nil {
		return
	}
	file := wire.VolumeFile{Name: name, Data: []byte(data), Mode: mode}
	if group := f.pod.security().get("fsGroup"); group.given() {
		file.Mode |= 0o440                      // the kubelet lets that group read them
		file.Group, _ = strconv.Atoi(id(group)) // that is a number
	}
	f.files[name] = file
}

// list returns the files of a volume by name.
func (f *folder) list(volume value) []wire.VolumeFile {
	var files []wire.VolumeFile
	for _, name := range slices.Sorted(maps.Keys(f.files)) {
		for dir := path.Dir(name); dir != path.Dir(dir); dir = path.Dir(dir) {
			if _, clash := f.files[dir]; clash {
				volume.refuse("in %s, %s is both a file and a folder; give one another path", volume, dir)
			}
		}
		files = append(files, f.files[name])
	}
	return files
}
