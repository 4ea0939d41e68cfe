package main

import (
	"fmt"
	"os"

	"github.com/racewindow/racewindow/ci/internal/drive"
	"github.com/racewindow/racewindow/probes"
)

// slowStarter is a program with much to do before it prints "up". It then waits a moment,
// so that it is known to be ready, and opens aimedFile.
type slowStarter struct {
	name    string
	command string
	process string // as a point names it
	dir     string
}

const pythonImports = `import argparse, asyncio, concurrent.futures, csv, decimal, doctest, email.mime.text
import http.server, json, logging.handlers, multiprocessing, pydoc, sqlite3, ssl, tarfile, time
import unittest.mock, urllib.request, xml.dom.minidom, xmlrpc.client, zipfile
print("up", flush=True)
time.sleep(0.02)
open("` + aimedFile + `", "w").close()
time.sleep(60)
`

// launch sets the time to ready in an aimed trial beside that in a timed one, which is not traced.
func launch(b *drive.Bench) {
	const script = manyForks + "; echo up; sleep 0.02; : >" + aimedFile + "; exec sleep 60"
	python := folderWith(b, map[string]string{"app.py": pythonImports})
	for _, program := range []slowStarter{
		{"a JVM", "java Service", "java", javaService(b)},
		{"Python, large imports", "python3 app.py", "python*", python},
		{"a script of 100 forks", "sh app.sh", "sh", folderWith(b, map[string]string{"app.sh": script})},
	} {
		program.timeLaunches(b)
	}
}

func (s slowStarter) timeLaunches(b *drive.Bench) {
	scenario := fmt.Sprintf("target: {command: %s, dir: %q}\nready: {line: ^up}", s.command, s.dir)
	scenarioFile := s.dir + ".yaml"
	drive.Check(os.WriteFile(scenarioFile, []byte(scenario), 0o644))
	saved := saveCase(s.dir, s.process, scenario)
	timesToReady := func(subcommand, file string) []float64 {
		return timesTo(probes.Ready, b.Run(subcommand, file, "-n", "2", "--jobs", "1", "--runtime", "local"))
	}
	var aimed, untraced []float64
	for range tracedRounds {
		aimed = append(aimed, timesToReady("replay", saved)...)
		untraced = append(untraced, timesToReady("run", scenarioFile)...)
	}
	plain(s.name+": to ready, untraced, median", median(untraced), "ms")
	against(s.name+": aimed, against untraced", median(aimed)/median(untraced), "×", "≤", 1.2)
}
