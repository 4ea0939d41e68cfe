package symbols

import (
	"bytes"
	"path"
	"runtime/debug"
	"strings"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/pclntab"
)

// No part of a Go program says in which folder a module was. But a function's name gives its
// package, and the folder of its file ends as the package's path does.

// mainModule returns the path of the main module, if there is one.
func mainModule(info *debug.BuildInfo) string {
	if info.Main.Path != "" {
		return info.Main.Path
	}
	// After `go build main.go` it is listed among the dependencies.
	for _, dependency := range info.Deps {
		if dependency.Version == unreleased && dependency.Replace == nil {
			return dependency.Path
		}
	}
	return ""
}

// mainFolder returns the root of the main module as the table has it, or else the folder of
// the main package.
func mainFolder(info *debug.BuildInfo, module string, table *pclntab.Table) string {
	file := fileOfFunction(table, "main.main")
	if root, found := rootOf(file, info.Path, module); found && !isGenerated(file) {
		return root
	}
	if root := moduleFolder(table, module); root != "" {
		return root
	}
	return path.Dir(file)
}

// moduleFolder returns the root on which most of a module's functions agree. Some do not: line
// directives move them, and a closure takes the name of the function that it is inlined into.
func moduleFolder(table *pclntab.Table, module string) string {
	const enough = 200
	votes := map[string]int{}
	best := ""
	prefix := []byte(module)
	for i, asked := 0, 0; i < table.Len() && asked < enough && module != ""; i++ {
		function := table.Function(i)
		name := table.Name(function.Name())
		if !bytes.HasPrefix(name, prefix) || bytes.Contains(name, []byte(".func")) {
			continue
		}
		id, known := function.File()
		file := string(table.File(id))
		if root, found := rootOf(file, packageOf(name), module); found && known && !isGenerated(file) {
			asked++
			if votes[root]++; votes[root] > votes[best] {
				best = root
			}
		}
	}
	return best
}

// rootOf returns the root of a module, given a file of one of its packages.
func rootOf(file, packagePath, module string) (string, bool) {
	within, found := strings.CutPrefix(packagePath, module)
	if !found || module == "" || within != "" && within[0] != '/' {
		return "", false
	}
	root, found := strings.CutSuffix(path.Dir(file), within)
	if root == "" {
		root = "/"
	}
	return root, found
}

// packageOf returns the package of a function. The linker escapes the dots in the last part
// of a package's path, so the next dot ends it.
func packageOf(function []byte) string {
	name, _, _ := strings.Cut(string(function), "[")
	folder, last := path.Split(name)
	last, _, _ = strings.Cut(last, ".")
	return folder + strings.ReplaceAll(last, "%2e", ".")
}

func fileOfFunction(table *pclntab.Table, name string) string {
	if function, found := table.Named(name); found {
		if id, known := function.File(); known {
			return string(table.File(id))
		}
	}
	return ""
}
