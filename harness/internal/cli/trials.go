package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/racewindow/racewindow/harness"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

// withScenarios completes a command that runs scenarios.
func (a *app) withScenarios(cmd *cobra.Command, work func(harness.Options, []*scenarios.Scenario) (*reports.Summary, error)) *runFlags {
	flags := addRunFlags(cmd)
	load := addScenarioFlags(cmd).load
	folder := cmd.Flags().String("resume", "", "go on with the run in this `folder`, which was cut short")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("resume") {
			return a.resume(cmd, flags, *folder, args)
		}
		all, err := load(args)
		if err != nil {
			return err
		}
		return a.execute(cmd, flags, func(o harness.Options) (*reports.Summary, error) { return work(o, all) })
	}
	return flags
}

func (a *app) resume(cmd *cobra.Command, flags *runFlags, folder string, others []string) error {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"resume", "budget", "jobs", "format", "verbose"}, flag.Name) {
			others = append(others, "--"+flag.Name)
		}
	})
	if len(others) > 0 {
		return fmt.Errorf("--resume goes on with a run as it was begun, so it takes only --budget, --jobs and --format; leave out %s", words.Some(others))
	}
	return a.execute(cmd, flags, func(o harness.Options) (*reports.Summary, error) { return harness.Resume(cmd.Context(), o, folder) })
}

func (a *app) run() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [SCENARIO | FOLDER]... [-- COMMAND...]",
		Short: "Stop the target many times, and measure its shutdown",
		Example: `  racewindow run racewindow.yaml -n 300
  racewindow run -- ./app
  racewindow run --sentinel state/stopping --start 'started/{id}' -- bash watcher.sh
  racewindow run --image app --as docker,kubernetes`,
	}
	a.withScenarios(cmd, func(o harness.Options, all []*scenarios.Scenario) (*reports.Summary, error) {
		return harness.Run(cmd.Context(), o, all...)
	}).addBudgetFlag(cmd, fmt.Sprintf("time for the trials (default: %v if no number of trials is given, else no limit)", harness.DefaultRunBudget))
	return cmd
}

func (a *app) sweep() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sweep [SCENARIO | FOLDER]... [-- COMMAND...]",
		Short: "Send the signal at each system call and source line that can matter, and save what breaks as a case",
		Example: `  racewindow sweep -- timeout 30 sleep 30
  racewindow sweep racewindow.yaml --hold 20ms,500ms --budget 2m
  racewindow sweep --points lines --only pool.go -- ./app
  racewindow sweep --resume .racewindow/RUN`,
	}
	a.withScenarios(cmd, func(o harness.Options, all []*scenarios.Scenario) (*reports.Summary, error) {
		return harness.Sweep(cmd.Context(), o, all...)
	}).addBudgetFlag(cmd, fmt.Sprintf("time for the whole sweep (default %v)", harness.DefaultBudget)).addSweepFlags(cmd)
	return cmd
}

func (a *app) compare() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare [SCENARIO] --before X [--after Y]",
		Short: "Run two versions, and say whether the race is fixed",
		Long:  "Run two versions under one scenario. Each is a folder that stands in for target.dir,\na git ref, image:NAME, or a Compose file, manifest or Dockerfile.",
		Example: `  racewindow compare racewindow.yaml --before main --format markdown
  racewindow compare racewindow.yaml --before old/ --after new/ --require fixed
  racewindow compare racewindow.yaml --before v1.2.0 --sweep
  racewindow compare --before deploy.yaml --after deploy-prestop.yaml --load http://localhost:8080/`,
	}
	var sides harness.Sides
	cmd.Flags().StringVar(&sides.Before, "before", "", "the version with the bug")
	cmd.Flags().StringVar(&sides.After, "after", "", "the version with the fix (default: the working tree)")
	cmd.Flags().BoolVar(&sides.Sweep, "sweep", false, "sweep both sides instead of timing them")
	cmd.Flags().StringVar((*string)(&sides.Require), "require", "", "exit 1 unless this is the `change`, as in fixed")
	choices(cmd, "require", "fixed", "narrowed", "clean")
	a.withScenarios(cmd, func(o harness.Options, all []*scenarios.Scenario) (*reports.Summary, error) {
		if !sides.Sweep && slices.ContainsFunc(sweepFlags, cmd.Flags().Changed) {
			return nil, errors.New("--points, --only and --hold go with --sweep")
		}
		return harness.Compare(cmd.Context(), o, sides, all...)
	}).addBudgetFlag(cmd, fmt.Sprintf("time for each side (default: %v if no number of trials is given; with --sweep, %v)",
		harness.DefaultRunBudget, harness.DefaultBudget)).addSweepFlags(cmd)
	return cmd
}

func (a *app) replay() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay CASE",
		Short: "Run one finding again, on this or another version",
		Example: `  racewindow replay run/cases/1.json
  racewindow replay run/cases/1.json --dir ../fixed -n 20`,
		Args: cobra.ExactArgs(1),
	}
	flags := addRunFlags(cmd)
	sets := addSetFlag(cmd)
	on := cmd.Flags().String("dir", "", "another version: a folder, a git ref or image:NAME")
	hold := cmd.Flags().Duration("hold", 0, "hold the point's thread this long (default: as the case does)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		saved := harness.Case{Path: args[0], On: *on, Overrides: *sets}
		if cmd.Flags().Changed("hold") {
			saved.Hold = hold
		}
		return a.execute(cmd, flags, func(o harness.Options) (*reports.Summary, error) {
			return harness.Replay(cmd.Context(), o, saved)
		})
	}
	return cmd
}
