package asuser

import (
	"os"
	"os/exec"
	"path/filepath"

	"github.com/onsi/ginkgo/v2"
)

// Need skips a spec whose tool or runtime is missing; with CI=true it fails instead.
// Each tool has a line in .ci/missing, so that `make test` can install it.
func Need(tools ...string) {
	ginkgo.GinkgoHelper()
	for _, tool := range tools {
		switch err := find(tool); {
		case err == nil:
		case os.Getenv("CI") == "true":
			ginkgo.Fail("needs " + tool + ": " + err.Error())
		default:
			ginkgo.Skip("needs " + tool)
		}
	}
}

func find(tool string) error {
	switch tool {
	case "local":
		return nil
	case "root":
		if os.Getuid() == 0 {
			return nil
		}
		return exec.Command("sudo", "-n", "true").Run()
	case "docker":
		return exec.Command("docker", "version").Run()
	}
	if filepath.IsAbs(tool) { // it may be a library
		_, err := os.Stat(tool)
		return err
	}
	for _, folder := range filepath.SplitList(Path) { // an ordinary user's own PATH has no sbin
		if _, err := exec.LookPath(filepath.Join(folder, tool)); err == nil {
			return nil
		}
	}
	_, err := exec.LookPath(tool)
	return err
}
