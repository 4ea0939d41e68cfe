package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/harness/internal/draft"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

func (a *app) init() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "init [FILE | FOLDER] [-- COMMAND...]",
		Short:   "Watch a program start and stop as an audit does, and write its scenario",
		Example: "  racewindow init\n  racewindow init -- ./app --port 8080\n  racewindow init -o web.yaml --set target.env.PORT=3000 -- node server.js",
	}
	flags := addScenarioFlags(cmd)
	var runtime string
	addRuntimeFlag(cmd, &runtime)
	path := cmd.Flags().StringP("output", "o", scenarios.DefaultFile, "the file to write; it is never overwritten")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		taken := fmt.Errorf("%s exists already; name another file with -o", *path)
		if _, err := os.Lstat(*path); err == nil {
			return taken
		}
		folder, err := filepath.Abs(filepath.Dir(*path))
		if err != nil {
			return err
		}
		if err := unix.Access(folder, unix.W_OK|unix.X_OK); err != nil {
			return fmt.Errorf("no file can be written in %s (%w); name one elsewhere with -o", folder, err)
		}
		scenario, err := flags.one(args)
		if err != nil {
			return err
		}
		a.patience.ask(toRemove)
		drafted, err := draft.Write(cmd.Context(), scenario, runtime, folder, a.say)
		if withheld := draft.Withheld(scenario, os.Environ(), fmt.Sprint(err)); withheld != "" && (err == nil || errors.Is(err, draft.ErrUnfit)) {
			a.say(withheld)
		}
		if err != nil {
			return err
		}
		file, err := os.OpenFile(*path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if errors.Is(err, os.ErrExist) {
			return taken
		} else if err != nil {
			return err
		}
		_, err = file.WriteString(drafted.Text)
		if err = errors.Join(err, file.Close()); err != nil {
			return errors.Join(err, os.Remove(*path)) // or the next try would find it taken
		}
		fmt.Fprint(a.stdout, words.Plain(drafted.Text))
		next := ": " + scenarios.Command{"racewindow", "run", *path}.String()
		if variables := drafted.Scenario.Secrets; len(variables) > 0 {
			next = " give it its secrets: " + strings.Join(variables, "=… ") + "=…" + next[1:]
		}
		a.say(fmt.Sprintf("wrote %s; check its guesses, then%s", *path, next))
		return nil
	}
	return cmd
}
