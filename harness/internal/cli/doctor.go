package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/racewindow/racewindow/harness/internal/doctor"
	"github.com/racewindow/racewindow/probes/wire/words"
)

func (a *app) doctor() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Check the engine, namespaces, ptrace and this machine's timing error",
		Example: "  racewindow doctor\n  racewindow doctor -n 400 --format json",
		Args:    cobra.NoArgs,
	}
	trials := cmd.Flags().IntP("trials", "n", 100, "trials to measure the timing error by")
	format := cmd.Flags().String("format", "text", "what to print: text or json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *trials < 1 || *format != "text" && *format != "json" {
			return errors.New("--trials must be 1 or more, and --format text or json")
		}
		a.patience.ask(toRemove)
		report := doctor.Examine(cmd.Context(), *trials, a.say)
		if err := cmd.Context().Err(); err != nil { // its checks failed for that alone
			return err
		}
		if !report.Usable {
			a.status = exitBadInput
		}
		if *format == "json" {
			return json.NewEncoder(a.stdout).Encode(report)
		}
		for _, c := range report.Checks {
			result := "no"
			if c.OK {
				result = "ok"
			}
			text := fmt.Sprintf("%-4s  %-16s %s", result, c.Name, c.Seen)
			if c.Remedy != "" {
				text += "\n" + c.Remedy
			}
			indented := strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", 23))
			fmt.Fprintln(a.stdout, words.Plain(indented))
		}
		return nil
	}
	return cmd
}
