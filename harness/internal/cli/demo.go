package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/racewindow/racewindow/fixtures"
	"github.com/racewindow/racewindow/harness"
	"github.com/racewindow/racewindow/harness/internal/scratch"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

func (a *app) demo() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "demo",
		Short:   "Compare a built-in bash watcher before and after its fix",
		Example: "  racewindow demo\n  racewindow demo -n 300 --runtime local",
		Args:    cobra.NoArgs,
	}
	flags := addRunFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		work, err := scratch.New()
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, work.Remove()) }()
		watcher, err := fs.Sub(fixtures.Watcher, "watcher")
		if err == nil {
			err = os.CopyFS(work.Path, watcher)
		}
		if err != nil {
			return fmt.Errorf("unpack the demo: %w", err)
		}
		before := filepath.Join(work.Path, "before")
		after := filepath.Join(work.Path, "after")
		scenario, err := scenarios.Parse("demo", []byte(scenarios.Demo), "target.dir="+quote(after))
		if err != nil {
			return err
		}
		return a.execute(cmd, flags, func(o harness.Options) (*reports.Summary, error) {
			return harness.Compare(cmd.Context(), o, harness.Sides{Before: before}, scenario)
		})
	}
	return cmd
}
