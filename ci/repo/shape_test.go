package repo_test

import (
	"os"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// floors has the top folders, the lowest first. The twins import nothing of ours, and the command
// embeds two of them for its demos, so they come before all.
var floors = []string{"fixtures", "probes", "scenarios", "internal", "reports", "harness", "ci"}

// wings has the parts of the probe, likewise.
var wings = []string{"sandbox", "debuginfo", "watch", "trace", "clients", "run"}

// rank returns the place among some names of the folder in which a package lies below a prefix, or -1.
func rank(names []string, prefix, pkg string) int {
	rest, isBelow := strings.CutPrefix(pkg, prefix)
	if folder, _, _ := strings.Cut(rest, "/"); isBelow {
		return slices.Index(names, folder)
	}
	return -1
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
			const inProbe = "probes/internal/"
			floor, wing := rank(floors, "", pkg), rank(wings, inProbe, pkg)
			Expect(floor).NotTo(Equal(-1), "%s is on no floor", pkg)
			if strings.HasPrefix(pkg, inProbe) {
				Expect(wing).NotTo(Equal(-1), "%s is in no wing", pkg)
			}
			for _, path := range imported {
				ours, isOurs := strings.CutPrefix(path, "./")
				switch {
				case isOurs && wing >= 0:
					Expect(rank(wings, inProbe, ours)).To(BeNumerically("<=", wing), "%s imports %s", pkg, ours)
					fallthrough
				case isOurs:
					Expect(rank(floors, "", ours)).To(BeNumerically("<=", floor), "%s imports %s", pkg, ours)
				case floor < slices.Index(floors, "harness"):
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
