package layout_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/layout"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios"
)

func TestLayout(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "harness/internal/layout")
}

var app = scenarios.Command{"app"}

var _ = DescribeTable("A lone target runs in the folder that the scenario and its image give", func(target scenarios.Target, dir, want string) {
	Expect(layout.Lone(target, wire.Shell{Cwd: dir}, []string{"/entry"}, "/srv").Shell.Cwd).To(Equal(want))
},
	Entry("its own", scenarios.Target{Command: app}, "/files", "/files"),
	Entry("one below that", scenarios.Target{Command: app, Cwd: "sub"}, "/files", "/files/sub"),
	Entry("any other", scenarios.Target{Command: app, Cwd: "/tmp/"}, "/files", "/tmp"),
	Entry("the image's", scenarios.Target{}, "", "/srv"),
	Entry("one below the image's", scenarios.Target{Cwd: "sub"}, "", "/srv/sub"),
)
