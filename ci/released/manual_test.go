package released_test

import (
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// runIn runs a command in a folder, and returns all that it printed.
func runIn(folder string, command ...string) string {
	GinkgoHelper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = folder
	out, err := cmd.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", out)
	return string(out)
}

// ownModule copies a folder into a new module that requires this checkout, and returns that.
func ownModule(folder string) string {
	GinkgoHelper()
	checkout := must(filepath.Abs("../.."))
	user := GinkgoT().TempDir()
	Expect(os.CopyFS(user, os.DirFS(folder))).To(Succeed())
	for _, name := range []string{"go.mod", "go.sum"} { // with the same versions, nothing is fetched
		Expect(os.WriteFile(filepath.Join(user, name), read(filepath.Join(checkout, name)), 0o644)).To(Succeed())
	}
	runIn(user, "go", "mod", "edit", "-module", "example.com/user",
		"-require", module+"@v0.0.0", "-replace", module+"="+checkout)
	return user
}

var _ = Describe("The Go programs of a release's manual", wholeRun, func() {
	for _, manual := range stored("*/manual") {
		It("run from a module of their own, as examples and as parallel specs: "+manual, SpecPriority(1), func() {
			programs := filepath.Join(ownModule(manual), "harness")
			runIn(programs, "go", "test", "-c", "-vet=off", "-o", "manual.test")

			Expect(runIn(programs, "./manual.test", "-test.run=^Example", "-test.v")).To(ContainSubstring("--- PASS: ExampleRun"))

			specs := runIn(programs, "go", "tool", "ginkgo", "--procs=2", "-v", "--no-color", "--fail-on-empty",
				"manual.test", "--", "-test.run=^Test")
			Expect(specs).To(ContainSubstring("0 Failed | 0 Pending | 0 Skipped"))
			Expect(specs).To(And(ContainSubstring("racewindow - "), ContainSubstring("FIXED: before")), "a summary is a report entry")
		})
	}
})
