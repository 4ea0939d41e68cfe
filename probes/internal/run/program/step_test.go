//go:build linux

package program

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = DescribeTable("A step of GitHub Actions", func(command, want string) {
	step := strings.Join(asStep(strings.Fields(command), "bash"), " ")
	Expect(strings.ReplaceAll(step, staysParent, ";exit")).To(Equal(want))
},
	Entry("has a shell before a program", "./server -c x", `bash -e -c "$@";exit step ./server -c x`),
	Entry("has one before a script", "bash deploy.sh -e -c x", `bash -e -c "$@";exit step bash deploy.sh -e -c x`),
	Entry("is the text of a shell, which must not exec by itself", "sh -c ./server name", "sh -c ./server;exit name"),
	Entry("is that text after options too", "bash -eo pipefail -c ./server", "bash -eo pipefail -c ./server;exit"),
	Entry("is the runner's own call", "bash --norc -e -o pipefail step.sh", "bash --norc -e -o pipefail step.sh"),
)
