// Command bench measures racewindow against its targets. Run it through
// `make bench`, on a quiet machine; ONLY="timing cost" picks parts.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/racewindow/racewindow/ci/internal/drive"
)

var runtimes = []string{"docker", "local"}

func main() {
	b := drive.New()
	defer os.RemoveAll(b.Dir)
	for _, part := range []struct {
		name string
		run  func(*drive.Bench)
	}{
		{"timing", timing}, {"cost", cost}, {"against", againstCommit}, {"traced", traced},
		{"launch", launch}, {"job", mainJob}, {"sweeps", sweeps},
		{"pond", pond}, {"service", service}, {"line-table", lineTable}, {"budget", budget}, {"scale", scale}, {"clients", clients},
		{"lateness", lateness}, {"restarts", restarts}, {"programs", programs}, {"deploys", deploys}, {"disks", disks},
		{"languages", languages}, {"language-launch", languageLaunch}, {"frameworks", frameworks},
	} {
		if len(os.Args) == 1 || slices.Contains(os.Args[1:], part.name) {
			fmt.Printf("\n## %s\n", part.name)
			part.run(b)
		}
	}
}

// against prints a figure beside its target.
func against(what string, figure float64, unit, relation string, target float64) {
	verdict := "MISSED"
	if relation == "≤" && figure <= target || relation == "≥" && figure >= target {
		verdict = "met"
	}
	fmt.Printf("%-62s %9.2f %-2s  target %s %g: %s\n", what, figure, unit, relation, target, verdict)
}

func plain(what string, figure float64, unit string) {
	fmt.Printf("%-62s %9.2f %s\n", what, figure, unit)
}

// folderWith makes a new folder that holds the given files, by name.
func folderWith(b *drive.Bench, files map[string]string) string {
	dir := drive.Must(os.MkdirTemp(b.Dir, "target"))
	for name, text := range files {
		drive.Check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

// runIn runs a tool in a folder, and returns what it printed.
func runIn(dir, tool string, args ...string) string {
	cmd := exec.Command(tool, args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		log.Panicf("%v: %v: %s", cmd.Args, err, output)
	}
	return string(output)
}

func median(values []float64) float64 {
	slices.Sort(values)
	return stat.Quantile(0.5, stat.Empirical, values, nil)
}
