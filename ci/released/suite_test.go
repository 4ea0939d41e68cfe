// Package released_test guards the two promises made of every release: the
// programs of its manual keep working, and what it stored still opens.
//
// Each folder under testdata is one release, and is never regenerated. See
// "Guarding a release" in docs/architecture.md for what it holds.
package released_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const module = "github.com/racewindow/racewindow"

// wholeRun labels the specs that run trials, which `make quick` leaves out.
var wholeRun = Label("whole-run")

func TestReleased(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "ci/released")
}

// stored lists the test data that matches a pattern. It panics if there is
// none, so that a guard cannot pass by having lost its files.
func stored(pattern string) []string {
	found, err := filepath.Glob(filepath.Join("testdata", pattern))
	if err != nil || len(found) == 0 {
		panic("no test data matches " + pattern)
	}
	return found
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func read(path string) []byte {
	GinkgoHelper()
	return must(os.ReadFile(path))
}
