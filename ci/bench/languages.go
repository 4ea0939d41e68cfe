package main

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/racewindow/racewindow/ci/internal/drive"
	"github.com/racewindow/racewindow/probes"
)

// languageTwins race between two lines of Java, Python or JavaScript.
var languageTwins = []struct {
	twins
	command string // runs the broken one with no pause in its work, so that chance finds its fault
}{
	{twins{"closed-executor", "crashes"}, "java Feeder.java 0"},
	{twins{"racing-hooks", "crashes"}, "java Journal.java 0"},
	{twins{"handler-lock", "exit_within"}, "python3 meter.py 0"},
	{twins{"closed-outbox", "crashes"}, "python3 outbox.py 0"},
	{twins{"lost-cancel", "exit_within"}, "python3 consumer.py 0"},
	{twins{"claimed-job", "leftovers"}, "node worker.js 0"},
	{twins{"live-interval", "exit_within"}, "node reporter.js"},
}

// languages prints what a sweep with no flag makes of them, and how soon each fault shows with no racewindow.
func languages(b *drive.Bench) {
	fmt.Println("Targets: first finding within 10 s, in Java 20 s; 19 replays of 20; no finding in the fixed twin.")
	fmt.Println("| Twin | Without racewindow | Random timing | First finding | Replays | Broken: points, time | Fixed: points, time |")
	fmt.Println("|---|---|---|---|---|---|---|")
	for _, t := range languageTwins {
		random := b.Run("run", t.broken("-n", "100")...)
		before, after := b.Run("sweep", t.broken()...), b.Run("sweep", t.fixed()...)
		first, replays := before.Finding(t.rule)
		fmt.Printf("| %s | %s | %d of %d | %s | %s | %s | %s |\n", t.name, showUnaided(b, t.name, t.command),
			random.Violations[t.rule], random.Trials, first, replays, pointsAndTime(before), pointsAndTime(after))
	}
}

// showUnaided stops a broken twin at random times, until its fault shows.
func showUnaided(b *drive.Bench, name, command string) string {
	const mostStops = 1000
	for stop := 1; stop <= mostStops; stop++ {
		dir := drive.Must(os.MkdirTemp(b.Dir, name))
		drive.Check(os.CopyFS(dir, os.DirFS(filepath.Join("fixtures", name, "before"))))
		if failsToStop(dir, strings.Fields(command)) {
			return fmt.Sprintf("at stop %d", stop)
		}
	}
	return fmt.Sprintf("not in %d stops", mostStops)
}

// failsToStop reports whether a program hangs, throws, or leaves a claimed job.
func failsToStop(dir string, command []string) bool {
	var stderr bytes.Buffer
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout := drive.Must(cmd.StdoutPipe())
	drive.Check(cmd.Start())
	drive.Must(bufio.NewReader(stdout).ReadString('\n'))
	time.Sleep(rand.N(20 * time.Millisecond))
	drive.Check(cmd.Process.Signal(syscall.SIGTERM))
	grace := time.AfterFunc(3*time.Second, func() { _ = cmd.Process.Kill() })
	_ = cmd.Wait() // a JVM ends with 143
	hung := !grace.Stop()
	return hung || strings.Contains(stderr.String(), "Exception in thread") || len(drive.Must(filepath.Glob(dir+"/claimed/*"))) > 0
}

const nodeImports = `for (const name of ['http', 'https', 'http2', 'crypto', 'zlib', 'stream', 'readline', 'child_process', 'dns', 'tls']) require(name);
console.log('up');
async function work() {
  for (;;) await new Promise((resolve) => setTimeout(resolve, 5));
}
work();
`

// languageLaunch sets the time to ready in a trial that is aimed at a line beside that in a timed one.
func languageLaunch(b *drive.Bench) {
	for _, program := range []struct{ name, command, line, dir string }{
		{"a JVM", "java Service", "Service.touch", javaService(b)},
		{"Python, large imports", "python3 app.py", "app.py", folderWith(b, map[string]string{"app.py": pythonImports})},
		{"Node", "node app.js", "app.js", folderWith(b, map[string]string{"app.js": nodeImports})},
	} {
		scenario := program.dir + ".yaml"
		text := fmt.Sprintf("target: {command: %s, dir: %q}\nready: {line: ^up}\nstop: {delay: 60ms}", program.command, program.dir)
		drive.Check(os.WriteFile(scenario, []byte(text), 0o644))
		var aimed, untraced []float64
		for range 3 {
			swept := b.Run("sweep", scenario, "--points", "lines", "--only", program.line, "--hold", "0", "--jobs", "1", "--runtime", "local")
			aimed = append(aimed, timesTo(probes.Ready, swept)...)
			untraced = append(untraced, timesTo(probes.Ready, b.Run("run", scenario, "-n", "5", "--runtime", "local"))...)
		}
		plain(program.name+": to ready, untraced, median", median(untraced), "ms")
		against(program.name+": aimed at a line, against untraced", median(aimed)/median(untraced), "×", "≤", 1.5)
	}
}
