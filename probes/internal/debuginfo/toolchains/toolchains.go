// Package toolchains is for the specs that need more than gcc and the Go at hand. They run only on request:
//
//	go tool ginkgo -r --label-filter=toolchains ./probes/internal/debuginfo
package toolchains

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
)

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

// GoRoot returns the folder of a release of Go, which the go command downloads if need be.
func GoRoot(release string) (string, error) {
	ask := exec.Command("go", "env", "GOROOT")
	ask.Dir = "/" // in a module, it would refuse an older release
	if release != "" {
		ask.Env = append(os.Environ(), "GOTOOLCHAIN="+release)
	}
	var complaint strings.Builder
	ask.Stderr = &complaint
	root, err := ask.Output()
	if err != nil {
		return "", fmt.Errorf("get %s: %w: %s", release, err, &complaint)
	}
	return strings.TrimSpace(string(root)), nil
}
