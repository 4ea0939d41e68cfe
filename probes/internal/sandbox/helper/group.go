//go:build linux

package helper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/guard"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/internal/sandbox/locate"
	"github.com/racewindow/racewindow/probes/internal/sandbox/spawn"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/environ"
)

// Group is the helpers of one trial. It belongs to the sandbox's first thread, but that any thread
// of the sandbox may start one beside a program.
type Group struct {
	sandbox *isolate.Sandbox
	shell   wire.Shell

	init     *spawn.Process // heads the PID namespace that the helpers share; nil until needed
	spinners []*spawn.Process
	guard    *guard.Guard // nil if they have none
	guarding sync.WaitGroup
	over     *latch.Latch

	mu      sync.Mutex
	helpers []*Helper
}

// NewGroup returns a group whose commands all start in one folder and environment.
func NewGroup(sandbox *isolate.Sandbox, shell wire.Shell) *Group {
	return &Group{sandbox: sandbox, shell: sandbox.WithHome(shell), over: latch.New()}
}

// Command is a helper to start.
type Command struct {
	Key        string // the scenario key that asks for it
	Argv       []string
	Env        []string      // on top of the group's
	User       *isolate.User // nil for the target's
	Site       isolate.Site
	Shell      *wire.Shell // in place of the group's
	StderrOnly bool        // its standard output is dropped
	Stdout     *os.File    // or goes here

	// Beside is a process of a program whose PID namespace the helper joins, so that
	// it can signal the program. Without one, neither can see the other.
	Beside *spawn.Process
	// Proc is the /proc that it gets there.
	Proc isolate.View
}

// Script returns the command that has sh run text.
func Script(key, text string) Command {
	return Command{Key: key, Argv: []string{"sh", "-c", text}}
}

func (g *Group) shellOf(c Command) wire.Shell {
	shell := g.shell
	var home []string
	switch rootfs := c.Site.RootFS; {
	case c.Shell != nil:
		shell = *c.Shell
	case rootfs != nil:
		shell = rootfs.Shell
		home = []string{"HOME=" + cmp.Or(environ.Get(shell.Env, "HOME"), "/tmp")}
	}
	if c.User != nil && c.Shell == nil {
		home = []string{"HOME=" + c.User.Home()}
	}
	return wire.Shell{Cwd: shell.Cwd, Env: environ.Merge(shell.Env, home, c.Env)}
}

// In returns the command as one that runs in a rootfs for helpers or, for the empty name, as it is.
func (g *Group) In(rootfs string, c Command) Command {
	c.Site.RootFS = g.sandbox.RootFS(rootfs)
	return c
}

func (g *Group) locate(c Command) (file string, err error) {
	g.sandbox.Visit(c.Site.RootFS, func() { file, err = locate.Program(c.Key, c.Argv, g.shellOf(c)) })
	var refusal *wire.Refusal
	if errors.As(err, &refusal) && c.Site.RootFS == nil && g.sandbox.Image && canMove(c.Key) {
		refusal.Message += "; to run it on this machine's files and not the image's, give it host: true"
	}
	return file, err
}

// canMove reports whether a scenario can have the command of a key run on other files.
func canMove(key string) bool {
	return key == wire.CheckKey || wire.IsLoadKey(key) || strings.HasPrefix(key, "services.")
}

// Check finds what would keep a command from starting, without starting it.
func (g *Group) Check(c Command) error {
	_, err := g.locate(c)
	return err
}

// Start starts a command.
func (g *Group) Start(c Command) (*Helper, error) {
	file, err := g.locate(c)
	if err != nil {
		return nil, err
	}
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writeEnd.Close()
	process, err := g.launch(c, file, int(writeEnd.Fd()))
	if err != nil {
		err = errors.Join(err, readEnd.Close())
		return nil, &wire.Refusal{Key: c.Key, Message: "cannot " + err.Error()}
	}
	h := g.watch(c.Key, process, readEnd)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.helpers = append(g.helpers, h)
	return h, nil
}

func (g *Group) launch(c Command, file string, output int) (*spawn.Process, error) {
	command := isolate.Command{
		Path:  file,
		Argv:  c.Argv,
		Shell: g.shellOf(c),
		User:  c.User,
		Site:  c.Site,
		Stdio: [3]int{g.sandbox.Null, output, output},
		Proc:  c.Proc,
	}
	if c.StderrOnly {
		command.Stdio[1] = g.sandbox.Null
	}
	if c.Stdout != nil {
		command.Stdio[1] = int(c.Stdout.Fd())
	}
	if c.Beside != nil {
		return g.sandbox.Launch(command, c.Beside)
	}
	if err := g.startInit(); err != nil {
		return nil, err
	}
	command.Proc = isolate.PrivateProc
	return g.sandbox.Launch(command, g.init)
}

func (g *Group) startInit() (err error) {
	if g.init != nil {
		return nil
	}
	if g.init, err = g.sandbox.StartInit(); err == nil && g.guard != nil {
		namespace := g.sandbox.Proc.Link(g.init.PID, "ns/pid")
		g.guard.PIDs = func() []int { return g.sandbox.Proc.InNamespace(namespace) }
		g.guarding.Go(func() { g.guard.Run(g.over.Done()) })
	}
	return err
}

// Guard limits the memory of the helpers that share a PID namespace. It comes before any is started.
func (g *Group) Guard(memory probes.Bytes, abort func(error)) {
	g.guard = &guard.Guard{Title: "a service, script or client's command", Proc: g.sandbox.Proc, Launcher: os.Getpid(), Memory: memory, Abort: abort}
	g.guard.Kill = func() { g.init.Signal(unix.SIGKILL) }
}

// Run runs a command that must succeed within the timeout.
func (g *Group) Run(ctx context.Context, c Command, timeout time.Duration) error {
	h, err := g.Start(c)
	if err != nil {
		return err
	}
	switch ended, err := h.WaitFor(ctx, timeout); {
	case err != nil:
		return err
	case !ended:
		return h.Refusal(c.Key, fmt.Sprintf("the script did not end within %v", timeout))
	case h.Failed():
		return h.Refusal(c.Key, fmt.Sprintf("the script failed with %v", h.Status()))
	}
	return nil
}

// StartSpinner starts a process that only keeps one of the cores busy.
func (g *Group) StartSpinner(cpus *unix.CPUSet) error {
	if err := g.startInit(); err != nil {
		return err
	}
	spinner, err := g.sandbox.StartSpinner(g.init, cpus)
	if err == nil {
		g.spinners = append(g.spinners, spinner)
	}
	return err
}

// End kills all helpers, and waits until they are gone. Those beside a program
// go with that program, which must have been ended first.
func (g *Group) End() {
	g.over.Set()
	g.guarding.Wait()
	if g.init != nil {
		g.init.Signal(unix.SIGKILL)
	}
	for _, h := range g.helpers {
		h.Wait()
		_ = h.pipe.Close() // nothing more is wanted from it
	}
	for _, spinner := range g.spinners {
		spinner.Wait()
	}
	if g.init != nil {
		g.init.Wait() // returns only after all others in its namespace are reaped
	}
}
