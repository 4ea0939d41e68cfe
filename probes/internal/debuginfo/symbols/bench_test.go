package symbols_test

import (
	"cmp"
	"os"
	"testing"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols"
)

// BenchmarkLines reads the binary that `make bench` names, or else this one.
func BenchmarkLines(b *testing.B) {
	path := cmp.Or(os.Getenv("RACEWINDOW_BENCH_BINARY"), "/proc/self/exe")
	b.ReportAllocs()
	for b.Loop() {
		file, err := os.Open(path)
		if err != nil {
			b.Fatal(err)
		}
		module, err := symbols.OpenAnew(file)
		if err != nil {
			b.Fatal(err)
		}
		table, err := module.Lines()
		if err != nil || len(table.Lines) == 0 {
			b.Fatalf("%s has no lines: %v", path, err)
		}
		file.Close()
	}
}
