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
			./racewindow --version
			PATH=$T/dist/path:/usr/bin:/bin XDG_CACHE_HOME=$T/cache ./racewindow demo -n 60 2>&1`)).
			To(And(ContainSubstring("darwin_arm64.tar.gz: OK"), ContainSubstring("racewindow version v0.9.0"), ContainSubstring("FIXED"), Not(ContainSubstring("compiling"))))
	})
})

// The scripts get a PATH with no tool of the specs. Its apt-get, sudo and id are stand-ins.
var _ = Describe("The tools of the specs, on a fresh machine", func() {
	onFreshMachine := func(standIns, script string) string {
		GinkgoHelper()
		return sh(`
			mkdir "$T/bin"
			for tool in bash env dirname cut paste true; do ln -s "$(type -P $tool)" "$T/bin"; done
			stand_in() { printf '#!/bin/sh\n%s\n' "$2" >"$T/bin/$1"; chmod +x "$T/bin/$1"; }
			: >"$T/asked"
			stand_in apt-get 'echo "apt-get $*" >>"$T/asked"'
			` + standIns + `
			PATH=$T/bin ` + script + ` 2>&1 && status=0 || status=$?
			cat "$T/asked"; echo "exit $status"`)
	}
	const asRoot, asUser = "stand_in id 'echo 0'\n", "stand_in id 'echo 1000'\n"
	installsRedis := MatchRegexp(`apt-get .*-y .* install .*redis-server`)

	It("are installed by root", func() {
		Expect(onFreshMachine(asRoot, ".ci/install")).To(And(installsRedis, HaveSuffix("exit 0\n")))
	})

	It("are installed through a sudo that is told not to prompt", func() {
		const sudo = `stand_in sudo 'test "$1" = -n && shift && exec "$@"'`
		Expect(onFreshMachine(asUser+sudo, ".ci/install")).To(And(installsRedis, HaveSuffix("exit 0\n")))
	})

	It("are installed one by one if apt lacks one", func() {
		const apt = `stand_in apt-get 'case "$*" in *chromium*) exit 100;; esac; echo "apt-get $*" >>"$T/asked"'`
		Expect(onFreshMachine(asRoot+apt, ".ci/install")).To(And(installsRedis, HaveSuffix("exit 1\n")))
	})

	DescribeTable("are not installed", func(standIns, why string) {
		Expect(onFreshMachine(standIns, ".ci/install")).To(And(
			ContainSubstring(why), Not(ContainSubstring("apt-get ")), HaveSuffix("exit 1\n")))
	},
		Entry("where sudo wants a password", asUser+"stand_in sudo 'exit 1'", "sudo with no password"),
		Entry("where there is no apt", asRoot+`rm "$T/bin/apt-get"`, "no apt"),
	)

	It("are named at the end, with their specs and the way to get them", func() {
		Expect(onFreshMachine("", ".ci/skipped")).To(And(
			MatchRegexp(`sqlite3 +SQLite files`), MatchRegexp(`sudo apt-get install .*sqlite3`),
			ContainSubstring("reaches no engine"), HaveSuffix("exit 0\n")))
	})
})
