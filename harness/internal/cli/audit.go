package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/racewindow/racewindow/harness"
	"github.com/racewindow/racewindow/harness/internal/draft"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

func (a *app) audit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit [FILE | FOLDER] [-- COMMAND...]",
		Short: "Find out what is wrong with a shutdown; start here",
		Long: `Watch a program come up, stop it in every way that applies, and say what is wrong: each fault with
its cause, its place and its cure.

With no argument it takes what this folder has: racewindow.yaml, a Compose file, a Kubernetes
manifest or a Dockerfile. It finds the ports itself, and sends only requests that change nothing.`,
		Example: `  racewindow audit
  racewindow audit -- python3 app.py
  racewindow audit --image shop:1.4
  racewindow audit compose.yaml --load http://localhost:8000/orders --budget 5m`,
	}
	flags := addAuditFlags(cmd).addBudgetFlag(cmd, fmt.Sprintf("time for all the checks (default %v)", harness.DefaultRunBudget))
	cmd.Flags().BoolVar(&flags.options.Strict, "strict", false, "exit with 1 on advice too")
	described := addScenarioFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		scenario, err := described.one(args)
		if err != nil {
			return err
		}
		return a.execute(cmd, flags, func(o harness.Options) (*reports.Summary, error) {
			summary, err := harness.Audit(cmd.Context(), o, scenario)
			why := whyNeverUp(summary)
			if withheld := draft.Withheld(scenario, os.Environ(), why); withheld != "" && why != "" {
				o.Log(withheld)
			}
			return summary, err
		})
	}
	return cmd
}

func whyNeverUp(s *reports.Summary) string {
	if s == nil || s.Verdict != scenarios.Inconclusive {
		return ""
	}
	for _, c := range s.Checks {
		if c.Name == store.CheckStop && c.Verdict == reports.CheckInconclusive {
			return c.Headline
		}
	}
	return ""
}
