package judge_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/scenarios"
)

func TestJudge(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "internal/judge")
}

func parse(text string, overrides ...string) *scenarios.Scenario {
	GinkgoHelper()
	s, err := scenarios.Parse("/here/s.yaml", []byte(text), overrides...)
	Expect(err).NotTo(HaveOccurred())
	return s
}
