package serve_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/run/serve"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/evidence"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

// These specs speak to a probe over the wire, with real processes and real signals,
// and with no harness. The probe is this test binary, started again in a user
// namespace, so that under -race the probe's own threads are checked.

const asProbe = "be-the-probe"

// As in the real probe, the first thread must never enter a trial.
func init() { runtime.LockOSThread() }

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == asProbe {
		if err := serve.Serve(os.Stdin, os.Stdout); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

func TestServe(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "probes/internal/run/serve")
}

var probe *wire.Conn

var _ = BeforeEach(func(ctx SpecContext) {
	cmd := exec.Command("/proc/self/exe", asProbe)
	cmd.Env = []string{"GORACE=halt_on_error=1 atexit_sleep_ms=0"}
	cmd.Stderr = GinkgoWriter
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	stdin := must(cmd.StdinPipe())
	probe = wire.NewConn(must(cmd.StdoutPipe()), stdin)
	Expect(cmd.Start()).To(Succeed())
	DeferCleanup(func() error { return errors.Join(stdin.Close(), cmd.Wait()) })

	workspace := wire.Workspace{Dir: shell.Cwd}
	workspace.Secrets.Add("TOKEN", "hunter2")
	for _, folder := range []string{"/usr", "/etc", "/bin", "/lib", "/lib64"} {
		if paths.Exists(folder) {
			workspace.Mounts = append(workspace.Mounts, wire.Mount{Source: folder, Path: folder})
		}
	}
	must(probe.Open(ctx, workspace))
})

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// forEver is a wait that must not run out. A spec in which it is waited out times out.
const forEver = time.Hour

var (
	bounded = SpecTimeout(time.Minute)
	shell   = wire.Shell{Cwd: "/work", Env: []string{"PATH=/usr/bin:/bin"}}
)

// prelude blocks the signals that specs send, so that a program takes each when it
// chooses to, and the order of what it does is forced.
const prelude = `import os, signal, socket, sys, time
from signal import SIGHUP, SIGINT, SIGTERM, SIGUSR1
signal.pthread_sigmask(signal.SIG_BLOCK, [SIGHUP, SIGINT, SIGTERM, SIGUSR1])
def say(*words): os.write(1, " ".join(map(str, words)).encode() + b"\n")
def touch(name): os.close(os.open(name, os.O_CREAT | os.O_WRONLY))
def take(*signals): return signal.sigwait(signals).name
def hang(): time.sleep(3600)
`

// python returns a program that is ready once it has said "up".
func python(name, body string) wire.Program {
	return wire.Program{
		Name:    name,
		Command: []string{"python3", "-S", "-c", prelude + body},
		Shell:   shell,
	}
}

// planOf launches each program once the one before it is ready.
func planOf(programs []wire.Program, actions ...wire.Action) wire.Plan {
	plan := wire.Plan{Shell: shell, Programs: programs, Loaded: []wire.Phase{actions}}
	for i, program := range programs {
		if i > 0 {
			plan.Start = append(plan.Start, of(program.Name, after(programs[i-1].Name, wire.Ready)))
		}
		plan.Start = append(plan.Start, of(program.Name, launch()))
		plan.Watches = append(plan.Watches, lineWatch(probes.Ready, program.Name, "^up$"))
	}
	return plan
}

// lone is planOf for one program with no name.
func lone(body string, actions ...wire.Action) wire.Plan {
	return planOf([]wire.Program{python("", body)}, actions...)
}

func lineWatch(name probes.Name, program, pattern string) wire.Watch {
	return wire.Watch{Name: name, Program: program, Evidence: evidence.Spec{Kind: evidence.Line, Pattern: pattern}}
}

func fileWatch(name probes.Name, glob string) wire.Watch {
	return wire.Watch{Name: name, Evidence: evidence.Spec{Kind: evidence.File, Path: glob}}
}

func ask(signal probes.Signal, grace time.Duration) wire.Action {
	return wire.Action{Ask: &wire.Ask{Signal: signal, To: probes.ToProcess, AgainSignal: signal, AgainTo: probes.ToProcess, Grace: grace}}
}

func later(signal probes.Signal, after time.Duration) wire.Action {
	return wire.Action{Signal: &wire.Signal{Signal: signal, To: probes.ToProcess, After: after}}
}

func launch() wire.Action { return wire.Action{Launch: &wire.Launch{ReadyTimeout: forEver}} }

func after(program string, until wire.Milestone) wire.Action {
	return wire.Action{Await: &wire.Await{Programs: []string{program}, Until: until}}
}

// second returns a phase of the second lives.
func second(actions ...wire.Action) wire.Phase {
	for i := range actions {
		actions[i].Life = 1
	}
	return actions
}

func hook(script string, limit time.Duration) wire.Action {
	return wire.Action{Hook: &wire.Hook{Script: script, Limit: limit}}
}

var (
	term = ask("TERM", forEver)
	kill = wire.Action{Kill: &wire.Kill{}}
)

func of(program string, action wire.Action) wire.Action {
	action.Program = program
	return action
}

// story words a trial's events in their order: "signal", "db.exit", "ready#2".
func story(result *wire.Result) (events []string) {
	for _, e := range result.Trial.Events {
		word := string(e.Name)
		if e.Program != "" {
			word = e.Program + "." + word
		}
		if e.Life > 0 {
			word += fmt.Sprint("#", e.Life+1)
		}
		events = append(events, word)
	}
	return events
}

// said returns the lines of one stream.
func said(result *wire.Result, stream string) (lines []string) {
	output, _ := result.Trial.Output(0)
	for _, line := range output {
		if line.Stream == stream {
			lines = append(lines, line.Text)
		}
	}
	return lines
}

// event returns the one event of a name.
func event(result *wire.Result, name probes.Name) probes.Event {
	GinkgoHelper()
	events := result.Trial.Named(name)
	Expect(events).To(HaveLen(1))
	return events[0]
}
