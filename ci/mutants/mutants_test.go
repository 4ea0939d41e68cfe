package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestMutants(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "ci/mutants")
}

// To run them takes long, so a change that moves their code must show sooner.
var _ = It("Each mutant quotes code that stands in its file exactly once", func() {
	for _, m := range mutants {
		source, err := os.ReadFile(filepath.Join("../..", m.file))
		Expect(err).NotTo(HaveOccurred(), m.name)
		Expect(strings.Count(string(source), m.old)).To(Equal(1), m.name)
	}
})
