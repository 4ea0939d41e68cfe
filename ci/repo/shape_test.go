package repo_test

import (
	"os"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// layers gives every package its place. A package may import those of its own layer and
// of the layers before it. A name stands for the packages below it too, except for
// "internal": each package there must be named.
var layers = [][]string{
	{"fixtures", "probes"},
	{"scenarios/topology"},
	{"internal/plan", "internal/judge", "internal/compiled"},
	{"scenarios"},
	{"internal/store"},
	{"internal/analysis"},
	{"reports"},
	{"harness"},
	{"ci"},
}

// layerOf goes by the longest name that fits, and returns -1 if none does.
func layerOf(pkg string) int {
	for name := pkg; ; {
		if i := slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, name) }); i >= 0 {
			return i
		}
		end := strings.LastIndex(name, "/")
		if end < 0 || name[:end] == "internal" {
			return -1
		}
		name = name[:end]
	}
}

// imports returns what each package of the module imports, all by their paths within it.
func imports() map[string][]string {
	all := map[string][]string{}
	listing := sh(`go list -f '{{.ImportPath}} {{join .Imports " "}}' ./...`)
	for line := range strings.Lines(strings.ReplaceAll(listing, module+"/", "./")) {
		paths := strings.Fields(line)
		all[strings.TrimPrefix(paths[0], "./")] = paths[1:]
	}
	return all
}

func linesOf(file string) []string {
	GinkgoHelper()
	text, err := os.ReadFile("../../" + file)
	Expect(err).NotTo(HaveOccurred())
	return strings.Split(strings.ReplaceAll(string(text), " // indirect", ""), "\n")
}

var _ = Describe("The repository", func() {
	It("has imports that run one way", func() {
		all := imports()
		Expect(all).To(HaveKey("harness"))
		for pkg, imported := range all {
			Expect(layerOf(pkg)).NotTo(Equal(-1), "%s has no place in layers", pkg)
			for _, path := range imported {
				if ours, isOurs := strings.CutPrefix(path, "./"); isOurs {
					Expect(layerOf(ours)).To(BeNumerically("<=", layerOf(pkg)), "%s imports %s", pkg, ours)
				} else if layerOf(pkg) < layerOf("harness") {
					Expect(path).NotTo(MatchRegexp("os/exec|testcontainers|moby"), pkg)
				}
			}
		}
	})

	It("compiles the probe on its own with the project's versions", func() {
		notRequired := func(line string) bool { return !strings.HasPrefix(line, "\t") }
		required := slices.DeleteFunc(linesOf("probes/probe.mod"), notRequired)
		Expect(required).NotTo(BeEmpty())
		Expect(linesOf("go.mod")).To(ContainElements(required))
		Expect(linesOf("go.sum")).To(ContainElements(linesOf("probes/probe.sum")))
	})
})
