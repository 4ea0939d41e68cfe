package cli

import (
	"github.com/spf13/cobra"

	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

func (a *app) report() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report RUN_DIR...",
		Short: "Print saved runs again, merging shards",
		Example: `  racewindow report run --format html > report.html
  racewindow report shard-1 shard-2 shard-3 --format markdown
  racewindow report run --scenario stricter.yaml`,
		Args: cobra.MinimumNArgs(1),
	}
	var formatName string
	verbose := addFormatFlags(cmd, &formatName)
	path := cmd.Flags().String("scenario", "", "judge the trials again by the expect of this scenario, which must not differ in what is run")
	cmd.RunE = func(_ *cobra.Command, dirs []string) error {
		format, err := parseFormat(formatName, *verbose)
		if err != nil {
			return err
		}
		var rules *scenarios.Scenario
		if *path != "" {
			if rules, err = scenarios.Load(*path); err != nil {
				return err
			}
		}
		summary, err := reports.Rejudge(rules, dirs...)
		if err != nil {
			return err
		}
		return a.print(summary, format)
	}
	return cmd
}
