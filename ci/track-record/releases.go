package main

import (
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// release is one version of a subject.
type release struct {
	version string
	fixed   bool
	flags   []string // that make the subject's scenario run it
}

// releases returns the one that the scenario runs as it is, and then any fixed one.
func (s subject) releases() []release {
	const fixedModules = "fixed.mod"
	if s.Debian == "" {
		all := []release{{version: s.moduleVersion("go.mod")}}
		if _, err := os.Stat(filepath.Join(s.dir, fixedModules)); err == nil {
			flags := []string{"--set", "target.env.GOFLAGS=-buildvcs=false -modfile=" + fixedModules}
			all = append(all, release{version: s.moduleVersion(fixedModules), fixed: true, flags: flags})
		}
		return all
	}
	all := []release{s.inSuite(s.SeenIn)}
	if s.FixedIn != "" {
		all = append(all, s.inSuite(s.FixedIn))
		all[1].fixed = true
	}
	return all
}

// hostSuite is that of the machine which measures.
const hostSuite = "bookworm"

func (s subject) inSuite(suite string) release {
	if suite == "" || suite == hostSuite {
		return release{version: debianVersion(s.Debian)}
	}
	image := debianImage(suite, s.packages())
	return release{version: debianVersion(s.Debian, "docker", "run", "--rm", image), flags: []string{"--set", "target.image=" + image}}
}

func (s subject) moduleVersion(modFile string) string {
	if s.Module == "std" {
		return output("go", "env", "GOVERSION")
	}
	return output("go", "-C", s.dir, "list", "-modfile="+modFile, "-m", "-f", "{{.Version}}", s.Module)
}

// debianVersion asks this machine, or else the one on which the command `on` runs its arguments.
func debianVersion(name string, on ...string) string {
	return output(append(on, "dpkg-query", "-W", "-f", "${source:Upstream-Version}", name)...)
}

// debianImage returns an image of the suite with these packages, and makes it if it is not there.
// No registry is needed, but debootstrap needs root.
func debianImage(suite string, packages []string) string {
	const (
		makeBase = `root=$(mktemp -d) && debootstrap --variant=minbase "$1" "$root" >/dev/null &&
			tar -C "$root" -c . | docker import - "$2" && rm -rf "$root"`
		addPackages = `printf 'FROM %s\nRUN apt-get update -qq && apt-get install -qq -y --no-install-recommends %s\n' "$1" "$2" |
			docker build --quiet --network host --tag "$3" -`
	)
	exists := func(image string) bool { return exec.Command("docker", "image", "inspect", image).Run() == nil }
	list := strings.Join(packages, " ")
	base := "racewindow-debian:" + suite
	image := fmt.Sprintf("%s-%.4x", base, sha256.Sum256([]byte(list)))
	if !exists(base) {
		output("bash", ".ci/install", "debootstrap")
		output("sh", "-c", makeBase, "sh", suite, base)
	}
	if !exists(image) {
		output("sh", "-c", addPackages, "sh", base, list, image)
	}
	return image
}

func output(command ...string) string {
	cmd := exec.Command(command[0], command[1:]...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		log.Panicf("%q: %v: %s", command, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}
