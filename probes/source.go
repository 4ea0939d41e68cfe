package probes

import (
	"embed"
	"io/fs"
	"path"
	"strings"
	"testing/fstest"

	"github.com/racewindow/racewindow/internal"
)

// Only source files are named: a whole folder would bring along what a test run
// leaves in it.
//
//go:embed *.go probe.mod probe.sum cmd/*/*.go internal/*/*.go internal/*/*.s internal/*/*/*.go
var source embed.FS

// The packages that the probe shares with the harness lie outside this folder.
// In the source tree they are a module within it, which probe.mod points to.
const (
	sharedFolder = "_shared"
	sharedModule = "module github.com/racewindow/racewindow/internal\n\ngo 1.26.0\n"
)

// Source returns the probe's source tree, from which a harness that was
// installed without prebuilt probes compiles one.
//
// Deprecated: Package harness finds or compiles the probe by itself.
func Source() fs.FS {
	tree := fstest.MapFS{path.Join(sharedFolder, "go.mod"): {Data: []byte(sharedModule)}}
	addSource(tree, ".", source)
	addSource(tree, sharedFolder, internal.ProbeSource)
	return tree
}

func addSource(tree fstest.MapFS, folder string, files embed.FS) {
	// Embedded files cannot fail to be read.
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() && !strings.HasSuffix(name, "_test.go") {
			content, _ := files.ReadFile(name)
			tree[path.Join(folder, name)] = &fstest.MapFile{Data: content}
		}
		return nil
	})
}
