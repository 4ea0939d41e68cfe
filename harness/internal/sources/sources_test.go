package sources_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/sources"
	"github.com/racewindow/racewindow/internal/store"
)

type files = map[string]string

func folder(content files) string {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	for name, text := range content {
		Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644)).To(Succeed())
	}
	return dir
}

func texts(f sources.Finder, names ...string) files {
	found := files{}
	for _, source := range f.Find(context.Background(), names) {
		found[source.File] = source.Text
	}
	return found
}

var _ = Describe("Finding sources", func() {
	It("finds a file in the tree, or in a module below it if only one fits", func() {
		tree := folder(files{"a.go": "a", "svc/pool/b.go": "b", "x/c.go": "1", "y/c.go": "2", "x/mya.go": "3"})
		Expect(texts(sources.Finder{Tree: tree}, "a.go", "pool/b.go", "c.go", "ool/b.go", "gone.go")).
			To(Equal(files{"a.go": "a", "pool/b.go": "b"}))
	})

	It("finds a file of a module above the tree, and no namesake in another folder", func() {
		finder := sources.Finder{Tree: folder(files{"main.go": "m"}), Home: "/repo/cmd/app"}
		Expect(texts(finder, "cmd/app/main.go", "cmd/other/main.go")).To(Equal(files{"cmd/app/main.go": "m"}))
	})

	It("takes a side's own version of a file of the working tree, with its path in the repository", func(ctx context.Context) {
		repo := folder(files{".git/HEAD": "", "app/main.go": "new", "lib/lib.go": "lib"})
		home := filepath.Join(repo, "app")
		outside := filepath.Join(folder(files{"x.c": "x"}), "x.c")
		finder := sources.Finder{Tree: folder(files{"main.go": "old"}), Home: home, Roots: []string{repo}}
		Expect(finder.Find(ctx, []string{"app/main.go", home + "/main.go", "lib/lib.go", outside})).To(HaveExactElements(
			store.Source{File: "app/main.go", Path: "app/main.go", Text: "old"},
			store.Source{File: home + "/main.go", Path: "app/main.go", Text: "old"},
			store.Source{File: "lib/lib.go", Path: "lib/lib.go", Text: "lib"},
			store.Source{File: outside, Text: "x"},
		))
	})

	It("finds a dependency in the module cache, or vendored", func() {
		GinkgoT().Setenv("GOMODCACHE", folder(files{"x.org/!big@v1.2.0/Pool.go": "cached"}))
		finder := sources.Finder{Tree: folder(files{"vendor/x.org/small/q.go": "vendored"})}
		Expect(texts(finder, "x.org/Big@v1.2.0/Pool.go", "x.org/small@v0.1.0/q.go", "x.org/Big@v1.3.0/Pool.go")).
			To(Equal(files{"x.org/Big@v1.2.0/Pool.go": "cached", "x.org/small@v0.1.0/q.go": "vendored"}))
	})

	It("takes only what looks like source", func() {
		content := files{
			"passwd": "root:x:0:0", "key.go": "-----BEGIN RSA PRIVATE KEY-----", "binary.c": "a\x00b",
			"huge.c": strings.Repeat("x", 1<<20), "script": "#!/bin/sh", "folder.go/x": "x",
		}
		tree := folder(content)
		Expect(os.Symlink("passwd", filepath.Join(tree, "link.go"))).To(Succeed())
		names := []string{"link.go", "folder.go", tree + "/passwd", ""}
		for name := range content {
			names = append(names, name)
		}
		Expect(texts(sources.Finder{Tree: tree}, names...)).To(Equal(files{"script": "#!/bin/sh"}))
	})

	It("keeps the first files of too many", func() {
		content := files{}
		var names []string
		for i := range 300 {
			names = append(names, fmt.Sprintf("%d.go", i))
			content[names[i]] = "package main"
		}
		Expect(texts(sources.Finder{Tree: folder(content)}, names...)).To(And(HaveLen(200), HaveKey("0.go")))
	})
})

var _ = Describe("The lines that a change touched", func() {
	type lines = map[int]bool

	It("are those that differ, the neighbours of a deletion, and all of a new file", func(ctx context.Context) {
		before := folder(files{"a.go": "1\n2\n3\n4\n5\n6\n7\n", "same.go": "s\n"})
		after := folder(files{"a.go": "1\nx\n3\n4\n6\n7\n", "same.go": "s\n", "new.go": "1\n2\n"})
		Expect(sources.Changed(ctx, sources.Finder{Tree: after}, sources.Finder{Tree: before},
			[]string{"a.go", "same.go", "new.go", "gone.go"})).
			To(Equal(map[string]lines{"a.go": {2: true, 4: true, 5: true}, "new.go": {1: true, 2: true}}))
	})

	It("are none where the other side's lack of a file says nothing", func(ctx context.Context) {
		ours := sources.Finder{Tree: folder(files{"a.go": "1\n", "vendor/x.org/m/q.go": "1\n"})}
		Expect(sources.Changed(ctx, ours, sources.Finder{}, []string{"a.go"})).To(BeEmpty())
		Expect(sources.Changed(ctx, ours, sources.Finder{Tree: folder(nil)}, []string{"x.org/m@v1.0.0/q.go"})).To(BeEmpty())
	})
})
