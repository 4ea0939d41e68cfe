package harness_test

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
)

func TestHarness(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute) // a bound on hangs, not a measure
	RunSpecs(t, "harness")
}

var _ = SynchronizedBeforeSuite(func() []byte { return []byte(asuser.Install()) }, func(home []byte) { asuser.Home = string(home) })

var _ = SynchronizedAfterSuite(func() {}, func() { Expect(os.RemoveAll(asuser.Home)).To(Succeed()) })

// long starts specs first, so that no process is left to run one alone at the end.
const long = SpecPriority(1)

// onBothRuntimes declares the same specs for docker and for local.
func onBothRuntimes(text string, specs func(runtime string)) bool { //nolint:unparam // a result lets it be called at the top level
	for _, runtime := range []string{"docker", "local"} {
		Describe(text+" on "+runtime, Label(runtime), func() {
			BeforeEach(func() { asuser.Need(runtime) })
			specs(runtime)
		})
	}
	return true
}

// idle ends a shell script: it gets ready, and waits for the signal.
const idle = "\n: >ready\nwhile true; do sleep 0.01; done\n"

// patient begins a shell script that dies of TERM only once its `sleep` has ended, and so
// leaves no orphan, however long a loaded machine takes over that.
const patient = "trap 'trap - TERM; kill $$' TERM; "

// python begins a script that takes TERM only when it asks for it, so that the order of
// what it does is forced.
//
// What a program does at once on TERM may be tied with the signal, if the probe has not yet
// raised its second fence. So stopped() also waits for a CONT, which the probe sends only
// after that fence. taken() returns once the observer has read all that happened before it:
// in each round the observer reads the queue, up to 1 MiB of a pipe that holds as much, and logs.
const python = `import os, signal, sys, time
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
def touch(name): os.close(os.open(name, os.O_CREAT | os.O_WRONLY))
def say(text): os.write(1, text.encode() + b"\n")
def stopped():
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCONT])
    touch("ready")
    signal.sigwait([signal.SIGTERM])
    signal.sigwait([signal.SIGCONT])
def taken():
    for _ in range(800): os.write(2, b" " * 4095 + b"\n")
`

// thenCONT is a stop that sends the target TERM, and then CONT.
const thenCONT = "stop: {as: systemd, to: process}\n"

// script makes a project that runs app.sh, ready at the file "ready", under the rest of a scenario.
func script(body, rest string) *asuser.Project {
	return asuser.New(asuser.Files{"app.sh": patient + body, "s.yaml": "target: {command: bash app.sh}\nready: ready\n" + rest})
}

// pythonScript is script for app.py, which begins with python.
func pythonScript(body, rest string) *asuser.Project {
	if strings.Contains(body, "stopped()") {
		rest = thenCONT + rest
	}
	return asuser.New(asuser.Files{"app.py": python + body, "s.yaml": "target: {command: python3 app.py}\nready: ready\n" + rest})
}

// run runs n trials of a project's s.yaml.
func run(p *asuser.Project, runtime string, n int, more ...string) asuser.Result {
	return p.Run(append([]string{"run", "s.yaml", "--runtime", runtime, "-n", strconv.Itoa(n)}, more...)...)
}

// sweep sweeps a project's s.yaml.
func sweep(p *asuser.Project, more ...string) asuser.Result {
	return p.Run(append([]string{"sweep", "s.yaml", "--runtime", "local"}, more...)...)
}

var refusal = asuser.Refusal
