package released_test

import (
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("The Go API", func() {
	for _, description := range stored("*/api.zip") {
		It("has no incompatible change since "+filepath.Dir(description), func() {
			// apidiff exits with 0 whatever it finds, so its output is the verdict.
			apidiff := exec.Command("go", "tool", "apidiff", "-m", "-incompatible", description, module)
			apidiff.Stderr = GinkgoWriter
			Expect(string(must(apidiff.Output()))).To(BeEmpty())
		})
	}
})
