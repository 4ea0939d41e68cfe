package compose

import (
	"path/filepath"
	"slices"

	"github.com/compose-spec/compose-go/v2/template"
	"go.yaml.in/yaml/v4"

	"github.com/racewindow/racewindow/probes/wire/paths"
)

// index notes where a file, and those that it includes or extends, declare their services.
// dir is where the file's relative paths start.
func (r *reader) index(file *source, dir string) error {
	if file.indexed {
		return nil
	}
	file.indexed = true
	for _, top := range file.tops {
		for _, section := range entries(top) {
			var err error
			switch section.key {
			case "services":
				err = r.indexServices(file, section.value, dir)
			case "include":
				err = r.indexIncludes(file, section.value, dir)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) indexServices(file *source, services *yaml.Node, dir string) error {
	s := &r.sources
	for _, e := range entries(services) {
		if s.declared[e.key] == nil {
			s.order = append(s.order, e.key)
		}
		declared := declaration{file, e}
		s.declared[e.key] = append(s.declared[e.key], declared)
		if err := r.indexBases(e.key, declared, dir); err != nil {
			return err
		}
	}
	return nil
}

// indexBases follows a chain of extends. It leaves a broken chain for compose-go to refuse.
func (r *reader) indexBases(name string, from declaration, dir string) error {
	extends := child(from.value, "extends")
	if extends == nil {
		return nil
	}
	base := extends.Value
	if named := child(extends, "service"); named != nil {
		base = named.Value
	}
	file := from.file
	if named := child(extends, "file"); named != nil {
		var err error
		if file, err = r.follow(from.file, named, dir); file == nil {
			return err
		}
		dir = filepath.Dir(file.path)
	}
	for _, top := range file.tops {
		for _, e := range entries(child(top, "services")) {
			found := declaration{file, e}
			if e.key == base && !slices.Contains(r.sources.extended[name], found) {
				r.sources.extended[name] = append(r.sources.extended[name], found)
				return r.indexBases(name, found, dir)
			}
		}
	}
	return nil
}

func (r *reader) indexIncludes(file *source, includes *yaml.Node, dir string) error {
	for _, include := range entries(includes) {
		names := include.value
		if names.Kind == yaml.MappingNode {
			names = child(names, "path")
		}
		var projectDir string
		if named := child(include.value, "project_directory"); named != nil {
			projectDir = paths.From(dir, named.Value)
		}
		for _, name := range scalars(names) {
			included, err := r.follow(file, name.value, dir)
			if err != nil {
				return err
			}
			if included == nil {
				continue
			}
			if projectDir == "" {
				projectDir = filepath.Dir(included.path)
			}
			if err := r.index(included, projectDir); err != nil {
				return err
			}
		}
	}
	return nil
}

// follow opens the file that a node names. It returns nil, and no error, where the name has a
// variable and leads nowhere: an included file has variables that only compose-go knows.
func (r *reader) follow(from *source, named *yaml.Node, dir string) (*source, error) {
	name, err := template.SubstituteWithOptions(named.Value, r.environment.Resolve, template.WithoutLogging)
	isKnown := err == nil && name == named.Value
	path := paths.From(dir, name)
	switch {
	case named.Kind != yaml.ScalarNode:
		return nil, errorAt(from.at(named.Line), "this is not a path; give one file")
	case remote.MatchString(name):
		return nil, errorAt(from.at(named.Line), "%w", errRemote)
	case paths.Exists(path) && !paths.IsFolder(path):
		return r.sources.open(path)
	case isKnown:
		return nil, errorAt(from.at(named.Line), "there is no file %q; give its path from this file's folder", name)
	}
	return nil, nil
}
