// Package cli is the racewindow command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/racewindow/racewindow/harness/internal/version"
	"github.com/racewindow/racewindow/probes/wire/words"
)

const (
	exitBadInput = 2
	exitBySignal = 128
)

// app is one invocation.
type app struct {
	args           []string
	stdout, stderr io.Writer
	status         int
}

// interruption is the cause of a context that a signal ended.
type interruption syscall.Signal

func (i interruption) Error() string { return "stopped by a signal: " + syscall.Signal(i).String() }

// Main runs the command, and returns its exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		first, _ := (<-signals).(syscall.Signal)
		cancel(interruption(first))
		// After a second Ctrl-C the probes go by themselves, as their input ends.
		for next := range signals {
			if next == syscall.SIGINT {
				os.Exit(exitBySignal + int(first))
			}
		}
	}()

	a := &app{args: args, stdout: stdout, stderr: stderr}
	root := a.root()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if stopped := interruption(0); errors.As(context.Cause(ctx), &stopped) {
		a.say("racewindow: " + stopped.Error())
		return exitBySignal + int(stopped)
	}
	if err != nil {
		a.say("racewindow: " + err.Error())
		if a.status == 0 {
			return exitBadInput
		}
	}
	return a.status
}

func (a *app) say(message string) { fmt.Fprintln(a.stderr, words.Plain(message)) }

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "racewindow",
		Short: "Find, measure and prove fixed the races in a program's shutdown",
		Long: `racewindow finds, measures and proves fixed the races in a program's shutdown.

Exit status: 0 held, 1 violated, 2 bad input or set-up, 3 inconclusive,
128+n stopped by signal n.`,
		Example: `  racewindow demo
  racewindow run -- ./app
  racewindow sweep -- ./app
  racewindow compare racewindow.yaml --before main`,
		Version: version.String(), SilenceUsage: true, SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(a.run(), a.compare(), a.sweep(), a.replay(), a.report(), a.init(), a.check(), a.demo(), a.doctor(), a.schema())
	return root
}
