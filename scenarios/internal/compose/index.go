package compose

import (
	"path/filepath"
	"slices"

	"github.com/compose-spec/compose-go/v2/template"
	"go.yaml.in/yaml/v4"

	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/scenarios/internal/yamlfile"
)

// index notes where a file, and those that it includes or extends, declare their services.
// dir is where the file's relative paths start.
func (r *reader) index(file *source, dir string) error {
	if file.indexed {
		return nil
	}
	file.indexed = true
	for _, top := range file.Documents {
		for _, section := range yamlfile.Entries(top) {
			var err error
			switch section.Key {
			case "services":
				err = r.indexServices(file, section.Value, dir)
			case "include":
				err = r.indexIncludes(file, section.Value, dir)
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
	for _, e := range yamlfile.Entries(services) {
		if s.declared[e.Key] == nil {
			s.order = append(s.order, e.Key)
		}
		declared := declaration{file, e}
		s.declared[e.Key] = append(s.declared[e.Key], declared)
		if err := r.indexBases(e.Key, declared, dir); err != nil {
			return err
		}
	}
	return nil
}

// indexBases follows a chain of extends. It leaves a broken chain for compose-go to refuse.
func (r *reader) indexBases(name string, from declaration, dir string) error {
	extends := yamlfile.Child(from.Value, "extends")
	if extends == nil {
		return nil
	}
	base := extends.Value
	if named := yamlfile.Child(extends, "service"); named != nil {
		base = named.Value
	}
	file := from.file
	if named := yamlfile.Child(extends, "file"); named != nil {
		var err error
		if file, err = r.follow(from.file, named, dir); file == nil {
			return err
		}
		dir = filepath.Dir(file.path)
	}
	for _, top := range file.Documents {
		for _, e := range yamlfile.Entries(yamlfile.Child(top, "services")) {
			found := declaration{file, e}
			if e.Key == base && !slices.Contains(r.sources.extended[name], found) {
				r.sources.extended[name] = append(r.sources.extended[name], found)
				return r.indexBases(name, found, dir)
			}
		}
	}
	return nil
}

func (r *reader) indexIncludes(file *source, includes *yaml.Node, dir string) error {
	for _, include := range yamlfile.Entries(includes) {
		names := include.Value
		if names.Kind == yaml.MappingNode {
			names = yamlfile.Child(names, "path")
		}
		var projectDir string
		if named := yamlfile.Child(include.Value, "project_directory"); named != nil {
			projectDir = paths.From(dir, named.Value)
		}
		all := yamlfile.Entries(names)
		if yamlfile.Is(names, yaml.ScalarNode) {
			all = []yamlfile.Entry{{Value: names}}
		}
		for _, name := range all {
			included, err := r.follow(file, name.Value, dir)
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
