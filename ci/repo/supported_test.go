package repo_test

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// exported is a top-level name of a public package, with the methods and constants of a type.
type exported struct {
	deprecated bool
	mentions   []string // the names in its declaration, as package.Name
}

func publicNames() map[string]exported {
	names := map[string]exported{}
	for pkg := range imports() {
		if strings.Contains(pkg, "internal") || strings.HasPrefix(pkg, "ci/") {
			continue
		}
		if documented := documentationOf(pkg); documented.Name != "main" {
			addNames(names, documented)
		}
	}
	return names
}

func documentationOf(pkg string) *doc.Package {
	GinkgoHelper()
	sources, _ := filepath.Glob(filepath.Join("../..", pkg, "*.go")) // the pattern is valid
	positions := token.NewFileSet()
	var files []*ast.File
	for _, source := range sources {
		file, err := parser.ParseFile(positions, source, nil, parser.ParseComments)
		Expect(err).NotTo(HaveOccurred())
		files = append(files, file)
	}
	documented, err := doc.NewFromFiles(positions, files, pkg)
	Expect(err).NotTo(HaveOccurred())
	return documented
}

func addNames(names map[string]exported, pkg *doc.Package) {
	add := func(name, comment string, declaration ast.Node) {
		names[pkg.Name+"."+name] = exported{
			deprecated: strings.Contains(pkg.Doc+comment, "\nDeprecated: "),
			mentions:   mentionedIn(declaration, pkg.Name),
		}
	}
	functions := pkg.Funcs
	for _, t := range pkg.Types {
		add(t.Name, t.Doc, t.Decl)
		functions = append(functions, t.Funcs...)
	}
	for _, f := range functions {
		add(f.Name, f.Doc, f.Decl.Type)
	}
	for _, values := range slices.Concat(pkg.Consts, pkg.Vars) {
		for _, name := range values.Names {
			add(name, values.Doc, values.Decl)
		}
	}
}

func mentionedIn(declaration ast.Node, pkg string) (names []string) {
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Field: // its own name is none of the package's
			ast.Inspect(node.Type, visit)
			return false
		case *ast.SelectorExpr:
			names = append(names, node.X.(*ast.Ident).Name+"."+node.Sel.Name)
			return false
		case *ast.Ident:
			names = append(names, pkg+"."+node.Name)
		}
		return true
	}
	ast.Inspect(declaration, visit)
	return names
}

var _ = Describe("The supported set in docs/go-api.md", func() {
	It("has every exported name that is not deprecated, and no other", func() {
		names := publicNames()
		row := regexp.MustCompile("^\\| `([a-z]+)` \\|(.*)")
		var listed []string
		for _, line := range linesOf("docs/go-api.md") {
			if match := row.FindStringSubmatch(line); match != nil {
				for _, name := range regexp.MustCompile("`([A-Z]\\w+)`").FindAllStringSubmatch(match[2], -1) {
					listed = append(listed, match[1]+"."+name[1])
				}
			}
		}
		Expect(slices.Collect(maps.Keys(names))).To(ContainElements(listed))

		// The types of a supported name's fields and arguments are supported with it.
		supported := map[string]bool{}
		for pending := listed; len(pending) > 0; pending = pending[1:] {
			if name := pending[0]; !supported[name] {
				supported[name] = true
				pending = append(pending, names[name].mentions...)
			}
		}
		var wrong []string
		for name, e := range names {
			if supported[name] == e.deprecated {
				wrong = append(wrong, name)
			}
		}
		Expect(wrong).To(BeEmpty(), "each must be either supported or deprecated")
	})
})
