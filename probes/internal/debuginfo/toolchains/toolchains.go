// Package toolchains is for the specs that need more than gcc and the Go at hand. They run only on request:
//
//	go tool ginkgo -r --label-filter=toolchains ./probes/internal/debuginfo
package toolchains

import "strings"

// Label marks those specs.
const Label = "toolchains"

// Releases are those of Go whose programs are read. The one at hand is "".
var Releases = []string{
	"go1.20.14", "go1.21.13", "go1.22.12", "go1.23.12", "go1.24.7", "go1.25.1", "", "go1.27.5", "go1.28rc1",
}

// OnRequest returns a label filter that leaves them out, unless the given one names them.
func OnRequest(filter string) string {
	switch {
	case filter == "":
		return "!" + Label
	case !strings.Contains(filter, Label):
		return "(" + filter + ") && !" + Label
	}
	return filter
}
