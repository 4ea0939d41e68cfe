package main

import (
	"fmt"
	"log"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/racewindow/racewindow/ci/internal/drive"
)

// binaryVariable tells the benchmarks of the probe's symbols package which binary to read.
const binaryVariable = "RACEWINDOW_BENCH_BINARY"

// benchmarkLine matches a benchmark's name and its time in the output of go test.
var benchmarkLine = regexp.MustCompile(`(?m)^Benchmark(\S+?)(?:-\d+)?\s+\d+\s+(\d+) ns/op`)

// lineTable times the reading of a large Go binary's line table. The reader is internal to
// the probe, so it is reached through its own benchmarks.
func lineTable(b *drive.Bench) {
	binary := bigBinary(b)
	plain("the binary's size", float64(drive.Must(os.Stat(binary)).Size())/1e6, "MB")
	output := runIn(".", "env", binaryVariable+"="+binary,
		"go", "test", "./probes/internal/debuginfo/symbols", "-run", "^$", "-bench", ".", "-benchtime", "3x")
	results := benchmarkLine.FindAllStringSubmatch(output, -1)
	if len(results) == 0 {
		log.Panicf("no benchmark ran:\n%s", output)
	}
	for _, result := range results {
		took := time.Duration(drive.Must(strconv.ParseInt(result[2], 10, 64)))
		against(fmt.Sprintf("reading its line table (%s)", result[1]), took.Seconds(), "s", "≤", 2)
	}
}
