package cli_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("The command", func() {
	It("has a version, completion, and examples in every help", func() {
		Expect(racewindow(nil, "--version").Stdout).To(HavePrefix("racewindow version "))
		Expect(racewindow(nil, "completion", "bash").Stdout).To(ContainSubstring("complete"))
		for command := range strings.FieldsSeq("run compare sweep replay report init check demo doctor schema") {
			Expect(racewindow(nil, command, "--help").Stdout).To(ContainSubstring("Examples:\n  racewindow " + command))
		}
	})

	It("completes the values of a flag", func() {
		Expect(racewindow(nil, "__complete", "run", "--runtime", "").Stdout).To(HavePrefix("auto\ndocker\nlocal\n"))
	})
})
