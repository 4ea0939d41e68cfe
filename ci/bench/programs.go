package main

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/ci/internal/drive"
)

// part waits for TERM, as PID 1 must, and exits.
const part = `#include <signal.h>
int main(void) {
	sigset_t term;
	int got;
	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	sigprocmask(SIG_BLOCK, &term, 0);
	return sigwait(&term, &got);
}
`

func programs(b *drive.Bench) {
	image := "racewindow-bench:" + strings.ToLower(rand.Text())
	folder := folderWith(b, map[string]string{"part.c": part, "Dockerfile": "FROM scratch\nCOPY part /\nCMD [\"/part\"]\n"})
	runIn(folder, "cc", "-static", "-o", "part", "part.c")
	runIn(folder, "docker", "build", "-q", "-t", image, ".")
	defer runIn(folder, "docker", "rmi", image)

	three := composeFile(b, image, 3, true)
	ours := timeOfATrial(b, 200, three)
	theirs := timeOfUpAndDown(filepath.Dir(three))
	plain("a trial of 3 programs, each of which needs the next", ours, "ms")
	plain("docker-compose up -d and down, on the same file", theirs, "ms")
	against("trials a second, against docker-compose", theirs/ours, "×", "≥", 30)
	plain("a trial of 3 programs in no order, with the default skew", timeOfATrial(b, 200, composeFile(b, image, 3, false)), "ms")

	// A trial has a floor, under which its first few programs hide. So it is the cost of each
	// program that must not grow, and not that of one more.
	var each []float64
	for _, n := range []int{2, 5, 10, 20, 40} {
		took := timeOfATrial(b, 100, composeFile(b, image, n, true), "--delay", "0s")
		plain(fmt.Sprintf("a trial of %d programs, with no delay", n), took, "ms")
		each = append(each, took/float64(n))
	}
	against("the cost of each of 20, against the least among fewer", each[3]/slices.Min(each[:3]), "×", "≤", 1.25)
}

func composeFile(b *drive.Bench, image string, programs int, chained bool) string {
	text := "services:\n"
	for i := range programs {
		text += fmt.Sprintf("  p%d:\n    image: %s\n", i, image)
		if chained && i > 0 {
			text += fmt.Sprintf("    depends_on: [p%d]\n", i-1)
		}
	}
	return filepath.Join(folderWith(b, map[string]string{"compose.yaml": text}), "compose.yaml")
}

func timeOfUpAndDown(folder string) (ms float64) {
	const rounds = 5
	began := time.Now()
	for range rounds {
		runIn(folder, "docker-compose", "up", "-d")
		runIn(folder, "docker-compose", "down")
	}
	return float64(time.Since(began).Milliseconds()) / rounds
}
