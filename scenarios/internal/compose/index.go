package compose

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"
	"go.yaml.in/yaml/v4"

	"github.com/racewindow/racewindow/probes/wire/limited"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/scenarios/internal/yamlfile"
)

// scope is what a file is read with. An included file has its own.
type scope struct {
	dir         string // where its relative paths start
	environment types.Mapping
	files       []string  // of variables, which includes have added to that
	within      []*source // the files that led to it
}

// index weighs a file, and those that it includes or extends, and notes where they declare their
// services. It leaves a cycle, and any other broken reference, for compose-go to refuse.
func (r *reader) index(file *source, in scope) error {
	if slices.Contains(in.within, file) {
		return nil
	}
	in.within = append(slices.Clip(in.within), file)
	isNew := !file.indexed
	file.indexed = true
	r.weighFile(file, in)
	for _, top := range file.Documents {
		for _, section := range yamlfile.Entries(top) {
			for _, e := range yamlfile.Entries(section.Value) {
				var err error
				switch section.Key {
				case "services", "jobs":
					err = r.indexService(declaration{file, e}, in, isNew && section.Key == "services")
				case "include":
					err = r.indexInclude(file, e.Value, in)
				}
				if err = cmp.Or(r.budget.err, err); err != nil {
					return err
				}
			}
		}
	}
	return r.budget.err
}

func (r *reader) weighFile(file *source, in scope) {
	r.budget.countDocuments(file, in)
	for _, top := range file.Documents {
		r.weigh(file, top, in)
	}
}

func (r *reader) indexService(declared declaration, in scope, isNew bool) error {
	s, name := &r.sources, declared.Key
	bases, err := r.basesOf(declared, in)
	for _, part := range append(bases, declared) {
		r.weighPorts(part, in)
	}
	if !isNew {
		return err
	}
	if s.declared[name] == nil {
		s.order = append(s.order, name)
	}
	if len(s.order) > mostServices {
		r.budget.refuse(declared.file.at(declared.Line), "a project may have at most %d services; %s", mostServices, yamlfile.Compose.Shorten)
	}
	s.declared[name] = append(s.declared[name], declared)
	s.extended[name] = append(s.extended[name], bases...)
	return err
}

// basesOf follows a chain of extends.
func (r *reader) basesOf(from declaration, in scope) (bases []declaration, err error) {
	for r.budget.err == nil {
		extends := yamlfile.Child(from.Value, "extends")
		if extends == nil {
			break
		}
		base, _ := r.interpolate(from.file, cmp.Or(yamlfile.Child(extends, "service"), extends), in)
		file := from.file
		if named := yamlfile.Child(extends, "file"); named != nil {
			if file, err = r.follow(from.file, named, in); file == nil {
				break
			}
			in.dir = filepath.Dir(file.path)
			if !file.weighedAsBase {
				file.weighedAsBase = true
				r.weighFile(file, in)
			}
		}
		found, isThere := r.sources.declarationFor(file, base)
		if !isThere || slices.Contains(bases, found) {
			break
		}
		r.weigh(found.file, found.Value, in)
		bases, from = append(bases, found), found
	}
	return bases, err
}

// declarationFor finds the service that a file means by a name: its own, or else an included one.
func (s *sources) declarationFor(file *source, name string) (declaration, bool) {
	for _, top := range file.Documents {
		services := yamlfile.Child(top, "services")
		if i := yamlfile.Index(services, name); i > 0 && services.Kind == yaml.MappingNode {
			return declaration{file, yamlfile.Entry{Key: name, Line: services.Content[i-1].Line, Value: services.Content[i]}}, true
		}
	}
	if all := s.declared[name]; len(all) > 0 {
		return all[0], true
	}
	return declaration{}, false
}

func (r *reader) indexInclude(file *source, include *yaml.Node, outer scope) error {
	names := include
	if include.Kind == yaml.MappingNode {
		names = yamlfile.Child(include, "path")
	}
	var inner scope
	for i, name := range oneOrMore(names) {
		included, err := r.follow(file, name, outer)
		if included == nil {
			return err
		}
		if i == 0 {
			if inner, err = r.scopeOf(file, include, filepath.Dir(included.path), outer); err != nil {
				return err
			}
		}
		if err := r.index(included, inner); err != nil {
			return err
		}
	}
	return nil
}

// scopeOf returns that of an include, whose first file lies in dir.
func (r *reader) scopeOf(file *source, include *yaml.Node, dir string, outer scope) (scope, error) {
	pathOf := func(named *yaml.Node) string {
		name, _ := r.interpolate(file, named, outer)
		return paths.From(outer.dir, name)
	}
	in := outer
	if in.dir = dir; yamlfile.Given(yamlfile.Child(include, "project_directory")) {
		in.dir = pathOf(yamlfile.Child(include, "project_directory"))
	}
	var files []string
	for _, named := range oneOrMore(yamlfile.Child(include, "env_file")) {
		files = append(files, pathOf(named))
	}
	if own := filepath.Join(in.dir, ".env"); files == nil && paths.Exists(own) && !paths.IsFolder(own) {
		files = []string{own}
	}
	added := types.Mapping{}
	for _, path := range files {
		if path == os.DevNull || !paths.Exists(path) {
			continue
		}
		if err := r.checkRereadable(path, file, include); err != nil {
			return in, err
		}
		read, err := r.readVariables(path)
		if err == nil {
			added, err = r.parseVariablesOver(added, read, outer.environment.Resolve)
		}
		if err != nil {
			return in, err
		}
		if !slices.Contains(in.files, path) {
			in.files = append(slices.Clip(in.files), path)
		}
	}
	if len(added) > 0 {
		in.environment = outer.environment.Clone().Merge(added)
	}
	return in, nil
}

func oneOrMore(node *yaml.Node) []*yaml.Node {
	switch {
	case yamlfile.Is(node, yaml.SequenceNode):
		return node.Content
	case yamlfile.Given(node):
		return []*yaml.Node{node}
	}
	return nil
}

// follow opens the file that a node names. It returns nil, and no error, if the name cannot be
// interpolated.
func (r *reader) follow(from *source, named *yaml.Node, in scope) (*source, error) {
	name, isValid := r.interpolate(from, named, in)
	path := paths.From(in.dir, name)
	switch {
	case named.Kind != yaml.ScalarNode:
		return nil, errorAt(from.at(named.Line), "this is not a path; give one file")
	case !isValid:
		return nil, nil
	case remote.MatchString(name):
		return nil, errorAt(from.at(named.Line), "%w", errRemote)
	case !paths.Exists(path) || paths.IsFolder(path): // as it is written, since a variable may hold a secret
		return nil, errorAt(from.at(named.Line), "there is no file %q; give its path from this file's folder", named.Value)
	}
	if err := r.checkRereadable(path, from, named); err != nil {
		return nil, err
	}
	return r.sources.open(path)
}

// checkRereadable is for a file that compose-go reads again, with no limit of its own.
func (r *reader) checkRereadable(path string, from *source, named *yaml.Node) error {
	file, err := limited.Open(path)
	if err != nil {
		return errorAt(from.at(named.Line), "%s cannot be read: %w; name a file that can", r.showPath(path), systemCause(err))
	}
	return file.Close()
}
