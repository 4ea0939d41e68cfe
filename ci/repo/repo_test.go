// Package repo_test checks the shape of the repository, and that it installs.
package repo_test

import (
	"os"
	"os/exec"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const module = "github.com/racewindow/racewindow"

// sh runs a script at the root, with $T a new folder.
func sh(script string) string {
	GinkgoHelper()
	temp := GinkgoT().TempDir()
	cmd := exec.Command("bash", "-eo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = "../..", append(os.Environ(), "T="+temp, "MODULE="+module)
	cmd.Stderr = GinkgoWriter
	out, err := cmd.Output()
	Expect(err).NotTo(HaveOccurred(), "%s", out)
	return string(out)
}

// These compile everything again, for other systems or with cgo, so they have a lane of their own.
var _ = Describe("Installing", Label("install"), func() {
	It("by go install from a git URL, with cgo on, gives a command that runs the main job", func() {
		Expect(sh(`
			mkdir "$T/origin" "$T/use"; git ls-files -co --exclude-standard | tar -c --ignore-failed-read -T - | tar -x -C "$T/origin"
			export GOPROXY=file://$(go env GOMODCACHE)/cache/download GOCACHE=$(go env GOCACHE)
			export GIT_CONFIG_GLOBAL=$T/gitconfig GOMODCACHE=$T/modules GOFLAGS=-modcacherw GOPRIVATE=$MODULE GONOSUMDB='*' GOBIN=$T/bin XDG_CACHE_HOME=$T/cache
			git config --global "url.file://$T/origin.insteadOf" "https://$MODULE"
			cd "$T/origin"; git init -q; git add .; git -c user.name=test -c user.email=test@localhost commit -qm release; git tag v0.9.0
			cd "$T/use"; CGO_ENABLED=1 go install "$MODULE/harness/cmd/racewindow@v0.9.0"
			"$T/bin/racewindow" --version; "$T/bin/racewindow" demo -n 60 2>&1`)).
			To(And(ContainSubstring("version v0.9.0"), ContainSubstring("compiling the probe"), ContainSubstring("FIXED")))
	})

	It("from an archive needs no Go", func() {
		Expect(sh(`
			make -s dist DIST="$T/dist" VERSION=v0.9.0 >&2; cd "$T/dist"; shasum -c checksums.txt
			tar -xzf racewindow_v0.9.0_linux_$(go env GOARCH).tar.gz; mkdir path; ln -s /bin/false path/go # some systems have one in /usr/bin
			PATH=$T/dist/path:/usr/bin:/bin XDG_CACHE_HOME=$T/cache ./racewindow demo -n 60 2>&1`)).
			To(And(ContainSubstring("darwin_arm64.tar.gz: OK"), ContainSubstring("racewindow v0.9.0"), ContainSubstring("FIXED"), Not(ContainSubstring("compiling"))))
	})
})
