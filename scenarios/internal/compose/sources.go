package compose

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/racewindow/racewindow/scenarios/internal/yamlfile"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// source is a file that was read.
type source struct {
	*yamlfile.File        // with no documents, for a file of variables
	path           string // absolute; Name is from the folder of the file that was named
	indexed        bool
	weighedAsBase  bool
}

func (f *source) at(line int) topology.Place { return topology.Place{File: f.Name, Line: line} }

// declaration is where a file gives a service, or what one extends.
type declaration struct {
	file *source
	yamlfile.Entry
}

// sources knows where things are written, which compose-go forgets.
type sources struct {
	dir       string
	files     []*source // the Compose files
	variables []*source // .env and each env_file

	order []string // the services, as they are first declared
	// declared has the declarations of each service, of which the last overrides the others.
	declared map[string][]declaration
	// extended has what each service extends, the nearest first.
	extended map[string][]declaration
}

func (s *sources) name(path string) string {
	if relative, err := filepath.Rel(s.dir, path); err == nil {
		return relative
	}
	return path
}

// open reads and parses a Compose file, once.
func (s *sources) open(path string) (*source, error) {
	if i := slices.IndexFunc(s.files, func(f *source) bool { return f.path == path }); i >= 0 {
		return s.files[i], nil
	}
	name := s.name(path)
	data, err := yamlfile.Compose.Read(path, name)
	if cause := systemCause(err); cause != nil {
		return nil, fmt.Errorf("%s: cannot be read: %w; give the path of a Compose file", name, cause)
	} else if err != nil {
		return nil, err
	}
	file := &source{path: path}
	if file.File, err = yamlfile.Compose.Parse(name, data); err != nil {
		return nil, err
	}
	for _, top := range file.Documents {
		if top.Kind != yaml.MappingNode {
			return nil, file.ErrorAt(top, "this document is not a mapping; begin it with `services:`, or remove a stray ---")
		}
	}
	s.files = append(s.files, file)
	return file, nil
}

// systemCause returns why the system could not read a file, without its path, or else nil.
func systemCause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return nil
}

// service returns where a service is first declared.
func (s *sources) service(name string) topology.Place {
	if all := s.declared[name]; len(all) > 0 {
		return all[0].file.at(all[0].Line)
	}
	return topology.Place{File: s.files[0].Name}
}

// attribute returns where a service has the attribute at a dotted path, or what is nearest to it.
func (s *sources) attribute(name, path string) topology.Place {
	all := slices.Clone(s.declared[name])
	slices.Reverse(all)
	return nearest(append(all, s.extended[name]...), path, s.service(name))
}

// top returns the place of a dotted path from the top of the files, such as volumes.data.
func (s *sources) top(path string) topology.Place {
	var all []declaration
	for _, file := range s.files {
		for _, top := range file.Documents {
			all = append(all, declaration{file, yamlfile.Entry{Value: top}})
		}
	}
	return nearest(all, path, topology.Place{File: s.files[0].Name})
}

// nearest returns the place of the first declaration that has the most of the path.
func nearest(all []declaration, path string, otherwise topology.Place) topology.Place {
	place := otherwise
	shortest := len(path)
	for _, d := range all {
		if line, rest := descend(d.Value, path); len(rest) < shortest {
			place = d.file.at(line)
			shortest = len(rest)
		}
	}
	return place
}

// descend follows a dotted path as far as it leads, and returns the part that is left. A key may
// hold dots itself. An item of a list is named by its index, or by a part of its text.
func descend(node *yaml.Node, path string) (line int, rest string) {
	for path != "" {
		var next yamlfile.Entry
		for _, e := range yamlfile.Entries(node) {
			if key := keyOf(node, e, path); len(key) > len(next.Key) {
				next = e
				next.Key = key
			}
		}
		if next.Value == nil {
			break
		}
		node = next.Value
		line = next.Line
		path = strings.TrimPrefix(path[len(next.Key):], ".")
	}
	return line, path
}

// keyOf returns the start of the path that names an entry of the node, or "".
func keyOf(node *yaml.Node, e yamlfile.Entry, path string) string {
	if path == e.Key || strings.HasPrefix(path, e.Key+".") {
		return e.Key
	}
	if node.Kind != yaml.SequenceNode || strings.Trim(path[:1], "0123456789") == "" {
		return ""
	}
	// The short syntax has its parts between colons, and the long one under keys.
	parts := strings.FieldsFunc(e.Value.Value, func(c rune) bool { return c == ':' || c == '=' })
	for _, field := range yamlfile.Entries(e.Value) {
		parts = append(parts, field.Value.Value)
	}
	if slices.Contains(parts, path) {
		return path
	}
	return ""
}

// find returns the first line that matches and is not a comment.
func (s *sources) find(pattern *regexp.Regexp) (topology.Place, bool) {
	for _, file := range slices.Concat(s.files, s.variables) {
		number := 0
		for line := range strings.SplitSeq(file.Text, "\n") {
			if number++; pattern.MatchString(line) && !strings.HasPrefix(strings.TrimSpace(line), "#") {
				return file.at(number), true
			}
		}
	}
	return topology.Place{}, false
}
