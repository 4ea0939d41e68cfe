// Package pod reads a Kubernetes manifest into a [topology.Topology]: the containers of one pod, as the
// kubelet would start and stop them.
//
// Nothing is dropped in silence. Each key that the reading asks for is noted, and afterwards every
// other key of the pod is either known to be harmless, or a [topology.Gap], or refused as a slip.
package pod

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/racewindow/racewindow/scenarios/internal/yamlfile"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// Read reads the manifest at path. workload is NAME or KIND/NAME (the kind in any case); it may be
// empty if the file has only one.
func Read(path, workload string) (*topology.Topology, error) { return ReadCopy(path, workload, Copy{}) }

// ReadCopy is [Read] for one of the workload's replicas.
func ReadCopy(path, workload string, which Copy) (*topology.Topology, error) {
	name := filepath.Base(path)
	data, err := yamlfile.Manifest.Read(path, name)
	if err != nil {
		return nil, err
	}
	parsed, err := yamlfile.Manifest.Parse(name, data)
	if err != nil {
		return nil, err
	}
	f := newFile(parsed)
	var objects []object
	for _, top := range parsed.Documents {
		objects = append(objects, objectsIn(value{file: f, node: top, line: top.Line}, "")...)
	}
	if f.err != nil {
		return nil, f.err
	}
	chosen, others, err := f.choose(objects, workload)
	if err != nil {
		return nil, err
	}
	result := newPod(chosen, objects, which).read(others)
	if f.err != nil {
		return nil, f.err
	}
	return result, nil
}

var (
	// The keys at the start of a line, as in YAML, or anywhere in quotes, as in JSON.
	yamlKeys = regexp.MustCompile(`(?m)^["']?(apiVersion|kind)["']?[ \t]*:`)
	jsonKeys = regexp.MustCompile(`"(apiVersion|kind)"\s*:`)
	// A brace, after any comments and fences that were pasted with it.
	jsonStart = regexp.MustCompile("^(\\s*(//|#|```).*\n)*\\s*\\{")
)

// Is reports whether the text looks like a manifest: some document has apiVersion and kind at its
// top level. Where a cheap look can tell, it also says so of a manifest with a slip or a template
// in it, so that the user gets the error of [Read], with its line.
func Is(data []byte) bool {
	text, _ := yamlfile.Manifest.Text("", data)
	if hasBoth(yamlKeys, text) {
		return true
	}
	parsed, err := yamlfile.Manifest.Parse("", data)
	if err != nil {
		return jsonStart.MatchString(text) && hasBoth(jsonKeys, text)
	}
	return slices.ContainsFunc(parsed.Documents, func(top *yaml.Node) bool {
		return yamlfile.Given(yamlfile.Child(top, "apiVersion")) && yamlfile.Given(yamlfile.Child(top, "kind"))
	})
}

// hasBoth reports whether one document of the text has both keys.
func hasBoth(keys *regexp.Regexp, text string) bool {
	for document := range strings.SplitSeq(text, "\n---") {
		found := map[string]bool{}
		for _, match := range keys.FindAllStringSubmatch(document, -1) {
			found[match[1]] = true
		}
		if len(found) == 2 {
			return true
		}
	}
	return false
}
