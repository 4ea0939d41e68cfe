package files_test

import (
	"maps"
	"os"
	"slices"
	"testing"
	"testing/fstest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/files"
)

func TestFiles(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "harness/internal/files")
}

var _ = DescribeTable("The files behind a command", func(command string, want ...string) {
	tree := files.Tree{Root: GinkgoT().TempDir()}
	Expect(os.CopyFS(tree.Root, fstest.MapFS{
		"Makefile":        {Data: []byte("verify:\n\tsh tests/v.sh")},
		"tests/v.sh":      {Data: []byte(`. "$(dirname "$0")/lib.sh"; grep ok data.txt`)},
		"tests/lib.sh":    {},
		"tests/verify.py": {Data: []byte("import helper")},
		"tests/helper.py": {},
		"data.txt":        {},
		"judge.c":         {},
	})).To(Succeed())
	Expect(slices.Collect(maps.Keys(tree.Behind("", command)))).To(ConsistOf(want))
},
	Entry("are its scripts, and not the data that they read", "sh tests/v.sh", "tests/v.sh", "tests/lib.sh"),
	Entry("are found below a variable", `sh "$PWD/tests/v.sh"`, "tests/v.sh", "tests/lib.sh"),
	Entry("are a module and its imports", "python3 -m tests.verify", "tests/verify.py", "tests/helper.py"),
	Entry("are a task's", "make verify", "Makefile", "tests/v.sh", "tests/lib.sh"),
	Entry("are the source of what is yet to be built", "./judge", "judge.c"),
	Entry("are none outside the tree", "cat /etc/hosts ../x ."),
)
