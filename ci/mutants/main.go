// Command mutants takes out each guarantee in turn, in a copy of the tree, and
// shows that a spec fails. Run it through `make mutants`; ONLY picks by name.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/ci/internal/drive"
)

// mutant replaces old by new in file; the specs of suite that match focus must then fail.
type mutant struct{ name, file, old, new, suite, focus string }

var specFailed = regexp.MustCompile(`FAIL! -- \d+ Passed \| [1-9]\d* Failed`)

func main() {
	if survivors := hunt(); survivors > 0 {
		log.Fatalf("%d mutants were not caught", survivors)
	}
}

func hunt() (survivors int) {
	tree := drive.New().Dir
	defer os.RemoveAll(tree)
	drive.Check(exec.Command("sh", "-c", `git ls-files -co --exclude-standard | tar -c --ignore-failed-read -T - | tar -x -C "$0"`, tree).Run())
	for _, m := range mutants {
		if len(os.Args) > 1 && !slices.Contains(os.Args[1:], m.name) {
			continue
		}
		result := m.try(tree)
		if result != "caught" {
			survivors++
		}
		fmt.Printf("%-24s %s\n", m.name, result)
	}
	return survivors
}

func (m mutant) try(tree string) string {
	path := filepath.Join(tree, m.file)
	original := drive.Must(os.ReadFile(path))
	if bytes.Count(original, []byte(m.old)) != 1 {
		return "STALE: its text is not in " + m.file + " exactly once"
	}
	drive.Check(os.WriteFile(path, []byte(strings.Replace(string(original), m.old, m.new, 1)), 0o644))
	defer func() { drive.Check(os.WriteFile(path, original, 0o644)) }()
	test := exec.Command("go", "test", "-vet=off", "-run", "^Test", "./"+m.suite, "-ginkgo.no-color", "-ginkgo.fail-fast", "-ginkgo.focus", m.focus)
	test.Dir = tree
	test.Env = append(os.Environ(), "CI=true")
	switch out, err := test.CombinedOutput(); {
	case err == nil:
		return "SURVIVED"
	case specFailed.Match(out): // and not a build or a set-up, which would fail any mutant
		return "caught"
	default:
		return "BROKEN: no spec ran\n" + string(out[max(0, len(out)-800):])
	}
}
