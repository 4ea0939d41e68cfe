// Package cli is the racewindow command.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/racewindow/racewindow/harness/internal/version"
	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/probes/wire/words"
)

const (
	exitBadInput = 2
	exitBySignal = 128
)

// app is one invocation.
type app struct {
	args           []string
	secrets        *mask.Secrets // among those
	stdout, stderr io.Writer
	status         int
	patience       patience
}

// Main runs the command, and returns its exit status. After a signal, the caller must exit.
func Main(args []string, stdout, stderr io.Writer) int {
	a := &app{args: args, secrets: mask.OfArguments(args), stdout: stdout, stderr: stderr}
	return a.untilSignalled(a.main)
}

func (a *app) main(ctx context.Context) int {
	root := a.root()
	root.SetArgs(a.args)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	if err := root.ExecuteContext(ctx); err != nil && ctx.Err() == nil {
		a.say("racewindow: " + err.Error())
		if a.status == 0 {
			return exitBadInput
		}
	}
	return a.status
}

func (a *app) say(message string) { fmt.Fprintln(a.stderr, words.Plain(a.secrets.Text(message))) }

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func isDiscarded(w io.Writer) bool {
	file, isFile := w.(*os.File)
	if !isFile {
		return false
	}
	info, _ := file.Stat() // with none, it is not the same
	null, _ := os.Stat(os.DevNull)
	return os.SameFile(info, null)
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "racewindow",
		Short: "Find, measure and prove fixed the races in a program's shutdown",
		Long: `racewindow finds, measures and proves fixed the races in a program's shutdown.

Exit status: 0 held, 1 violated, 2 bad input or set-up, 3 inconclusive,
128+n stopped by signal n.`,
		Example: `  racewindow audit
  racewindow demo
  racewindow run -- ./app
  racewindow sweep -- ./app
  racewindow compare racewindow.yaml --before main`,
		Version: version.String(), SilenceUsage: true, SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(a.audit(), a.run(), a.compare(), a.sweep(), a.replay(), a.report(), a.init(), a.check(), a.demo(), a.doctor(), a.schema())
	return root
}
