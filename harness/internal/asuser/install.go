package asuser

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/probebin"
)

// Raced labels the specs whose command runs under the race detector, if the suite does. That
// doubles its cost, so it is for those that have the harness do things side by side. With
// RACE=all in the environment, it is for every spec that names the command by [Project.Command].
var Raced = ginkgo.Label("raced")

const racedFolder = "raced"

// Install builds the command into a new folder that any user can read, with the probe in
// its cache.
func Install() string {
	home := Must(os.MkdirTemp("", "racewindow-test-"))
	const build = `go build "$@" ./harness/cmd/racewindow`
	Sh(Root(), "CGO_ENABLED=0 GOFLAGS= "+build, "-o", filepath.Join(home, "racewindow"))
	if underRace() {
		Sh(Root(), build, "-race", "-o", filepath.Join(home, racedFolder, "racewindow"))
	}
	probe := Must(probebin.Get(context.Background(), runtime.GOARCH, func() {}))
	write(filepath.Join(home, "cache/racewindow", probebin.Name(runtime.GOARCH)), string(probe))
	gomega.Expect(os.Chmod(home, 0o755)).To(gomega.Succeed())
	return home
}

// binary returns the command for the spec that is running.
func binary() string {
	wanted := os.Getenv("RACE") == "all" || slices.Contains(ginkgo.CurrentSpecReport().Labels(), Raced[0])
	if wanted && underRace() {
		return filepath.Join(Home, racedFolder, "racewindow")
	}
	return filepath.Join(Home, "racewindow")
}

func underRace() bool {
	build, _ := debug.ReadBuildInfo() // every test binary has it
	return slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
