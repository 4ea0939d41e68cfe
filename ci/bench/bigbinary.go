package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/racewindow/racewindow/ci/internal/drive"
)

// These make about 100 MB, nearly all of it code and its tables, and none of it padding.
const (
	bigPackages         = 70
	functionsPerPackage = 500
	callsPerFunction    = 16
)

// bigBinary generates and builds a large Go program, and returns its path. The source is the
// same each time and its folder is trimmed from the build, so Go's cache has it after the first.
func bigBinary(b *drive.Bench) string {
	var imports, uses strings.Builder
	dir := folderWith(b, map[string]string{"go.mod": "module example.com/big\n\ngo 1.26\n"})
	for i := range bigPackages {
		name := fmt.Sprint("part", i)
		drive.Check(os.Mkdir(filepath.Join(dir, name), 0o755))
		drive.Check(os.WriteFile(filepath.Join(dir, name, "part.go"), []byte(bigPackage(name)), 0o644))
		fmt.Fprintf(&imports, "import \"example.com/big/%s\"\n", name)
		fmt.Fprintf(&uses, "\t%s.Run()\n", name)
	}
	source := fmt.Sprintf("package main\n%sfunc main() {\n%s}\n", &imports, &uses)
	drive.Check(os.WriteFile(filepath.Join(dir, "main.go"), []byte(source), 0o644))
	runIn(dir, "go", "build", "-trimpath", "-o", "big", ".")
	return filepath.Join(dir, "big")
}

// bigPackage returns the source of a package whose Run reaches all its functions, so that
// the linker keeps them. Each line has an inlined call, as many lines of real programs do.
func bigPackage(name string) string {
	var source, calls strings.Builder
	fmt.Fprintf(&source, "package %s\nimport \"fmt\"\n", name)
	for function := range functionsPerPackage {
		fmt.Fprintf(&source, "func step%d(job string) {\n", function)
		for call := range callsPerFunction {
			fmt.Fprintf(&source, "\tfmt.Println(job, %d)\n", call)
		}
		source.WriteString("}\n")
		fmt.Fprintf(&calls, "\tstep%d(%q)\n", function, name)
	}
	fmt.Fprintf(&source, "func Run() {\n%s}\n", &calls)
	return source.String()
}
