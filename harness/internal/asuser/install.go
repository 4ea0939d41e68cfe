package asuser

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/probebin"
)

// Install builds the command into a new folder that any user can read, with the probe in
// its cache. If the suite was built with -race, so is the command.
func Install() string {
	home := Must(os.MkdirTemp("", "racewindow-test-"))
	flags := []string{"-o", filepath.Join(home, "racewindow")}
	if underRace() {
		flags = append(flags, "-race", "-overlay", withoutBuiltProbes(home))
	}
	Sh(Root(), `go build "$@" ./harness/cmd/racewindow`, flags...)
	probe := Must(probebin.Get(context.Background(), runtime.GOARCH, func() {}))
	write(filepath.Join(home, "cache/racewindow", probebin.Name(runtime.GOARCH)), string(probe))
	gomega.Expect(os.Chmod(home, 0o755)).To(gomega.Succeed())
	return home
}

func underRace() bool {
	build, _ := debug.ReadBuildInfo() // every test binary has it
	return slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// withoutBuiltProbes writes an overlay that has the command take its probe from the cache.
// Under the race detector, unpacking a built-in one adds half a second to every command.
func withoutBuiltProbes(folder string) string {
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for _, probe := range Must(filepath.Glob(filepath.Join(Root(), "harness/internal/probebin/built/*.gz"))) {
		overlay.Replace[probe] = ""
	}
	file := filepath.Join(folder, "overlay.json")
	write(file, string(Must(json.Marshal(overlay))))
	return file
}
