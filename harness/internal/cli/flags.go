package cli

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/racewindow/racewindow/harness"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

// runFlags are the flags of every command that runs trials.
type runFlags struct {
	options       harness.Options
	runtime       string
	format, shard string
	seed          uint64
	points        []string
	verbose       *bool
}

func choices(cmd *cobra.Command, flag string, values ...string) {
	completions := cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, completions))
}

func addRuntimeFlag(cmd *cobra.Command, runtime *string) {
	cmd.Flags().StringVar(runtime, "runtime", "auto", "where trials run: auto, docker or local")
	choices(cmd, "runtime", "auto", "docker", "local")
}

// addFormatFlags returns the value of --verbose.
func addFormatFlags(cmd *cobra.Command, format *string) (verbose *bool) {
	cmd.Flags().StringVar(format, "format", "text",
		"what to print: text, json, markdown, html, junit, csv or bench")
	choices(cmd, "format", "text", "json", "markdown", "html", "junit", "csv", "bench")
	return cmd.Flags().BoolP("verbose", "v", false, "print all the details: tables, timelines, stacks and notes")
}

func parseFormat(name string, verbose bool) (reports.Format, error) {
	format, err := reports.ParseFormat(name)
	if verbose && format == reports.Text {
		return reports.Verbose, err
	}
	return format, err
}

// addAuditFlags adds those that an audit has too.
func addAuditFlags(cmd *cobra.Command) *runFlags {
	f, flags := &runFlags{}, cmd.Flags()
	flags.StringVar(&f.options.Out, "out", "", "the run's folder (default: a new one under .racewindow/)")
	flags.Uint64Var(&f.seed, "seed", 0, "seed for delays and order (default: random; with --shard, 1)")
	addRuntimeFlag(cmd, &f.runtime)
	f.verbose = addFormatFlags(cmd, &f.format)
	return f
}

func addRunFlags(cmd *cobra.Command) *runFlags {
	f, flags := addAuditFlags(cmd), cmd.Flags()
	flags.IntVarP(&f.options.Trials, "trials", "n", 0,
		"how many trials (default: the scenario's, or up to 100 within the budget; for a replay, as many as its case needs)")
	flags.IntVar(&f.options.Jobs, "jobs", 0,
		"trials at once, which disturbs timings (default 1; in a sweep, as many as there is room for)")
	flags.StringVar(&f.shard, "shard", "", "run only part `I/N` of the plan")
	return f
}

func (f *runFlags) addBudgetFlag(cmd *cobra.Command, usage string) *runFlags {
	cmd.Flags().DurationVar(&f.options.Budget, "budget", 0, usage)
	return f
}

var sweepFlags = []string{"points", "only", "hold"}

func (f *runFlags) addSweepFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&f.points, "points", nil, "the `kinds` of point: calls, lines, or all that there are (default: those of both kinds that can matter)")
	choices(cmd, "points", string(harness.Calls), string(harness.Lines), string(harness.All))
	flags.StringArrayVar(&f.options.Only, "only", nil,
		"only points whose process, call, path, function or file has this `pattern` in it; can be repeated")
	flags.DurationSliceVar(&f.options.Holds, "hold", nil, fmt.Sprintf(
		"hold each point's thread for these `times`; 0 for never (default %v, and longer where it can matter)",
		harness.DefaultHold))
	flags.Lookup("hold").DefValue = "" // or the help would show an empty list
}

// execute runs work with the flags' options, and prints its summary.
func (a *app) execute(cmd *cobra.Command, f *runFlags, work func(harness.Options) (*reports.Summary, error)) error {
	format, err := parseFormat(f.format, *f.verbose)
	if err != nil {
		return err
	}
	o := f.options
	changed := cmd.Flags().Changed
	if changed("trials") && o.Trials < 1 || changed("jobs") && o.Jobs < 1 {
		return errors.New("--trials and --jobs must be 1 or more")
	}
	if changed("budget") && o.Budget <= 0 {
		return errors.New("--budget must be longer than 0s")
	}
	if changed("shard") {
		if o.Shard, err = reports.ParseShard(f.shard); err != nil {
			return err
		}
	}
	if changed("points") && len(f.points) == 0 {
		return errors.New("--points needs calls, lines or all")
	}
	for _, kind := range f.points {
		o.Points = append(o.Points, harness.PointKind(strings.TrimSpace(kind)))
	}
	command := append([]string{"racewindow"}, withoutOut(a.args)...)
	if !changed("seed") && o.Shard.Count == 0 {
		f.seed = uint64(rand.Uint32())
		end := slices.Index(append(command, "--"), "--")
		command = slices.Insert(command, end, "--seed", strconv.FormatUint(f.seed, 10))
	}
	if changed("seed") || o.Shard.Count == 0 {
		o.Seed = &f.seed
	}
	progress := newProgress(a)
	o.Runtime = harness.Runtime(f.runtime)
	o.Command = scenarios.Command(command).String()
	o.Log = progress.log
	o.Progress = progress.update
	live := &reports.Live{To: a.stdout, Colour: a.hasColour()}
	if format != reports.Text { // the report has them all at its end
		live = &reports.Live{To: a.stderr}
	}
	o.Found = func(c reports.Check) { progress.apart(func() { live.Found(c) }) }
	progress.isBrief = cmd.Name() == "audit"
	a.patience.ask(toRemove)
	summary, err := work(o)
	a.patience.ask(toRemove)
	progress.clear()
	if summary == nil {
		return err
	}
	if !progress.isQuiet {
		a.say("saved in " + summary.Dirs[0])
	}
	if format == reports.Text {
		a.status = summary.ExitCode()
		return errors.Join(err, live.End(summary))
	}
	return errors.Join(err, a.print(summary, format))
}

// withoutOut drops the one flag that cannot be repeated, as its folder then holds a run.
func withoutOut(args []string) (kept []string) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return append(kept, args[i:]...)
		case arg == "--out":
			i++
		case !strings.HasPrefix(arg, "--out="):
			kept = append(kept, arg)
		}
	}
	return kept
}

func (a *app) print(summary *reports.Summary, format reports.Format) error {
	a.status = summary.ExitCode()
	switch isText := format == reports.Text || format == reports.Verbose; {
	case isText && a.hasColour():
		return summary.RenderInColour(a.stdout, format)
	case isText:
		return summary.Render(a.stdout, format)
	}
	for _, warning := range summary.Warnings { // not every format has a place for them
		a.say("warning: " + warning)
	}
	return summary.Render(a.stdout, format)
}

func (a *app) hasColour() bool { return isTerminal(a.stdout) && os.Getenv("NO_COLOR") == "" }

// scenarioFiles expands folders to the scenarios directly in them.
func scenarioFiles(args []string) (files []string, err error) {
	for _, arg := range args {
		if !paths.IsFolder(arg) {
			files = append(files, arg) // if it is no file either, loading it says so
			continue
		}
		entries, err := os.ReadDir(arg)
		if err != nil {
			return nil, fmt.Errorf("%w; name a folder that can be listed, or the files in it", err)
		}
		before := len(files)
		for _, entry := range entries {
			ext := filepath.Ext(entry.Name())
			hidden := entry.Name()[0] == '.'
			isOverride := strings.HasSuffix(entry.Name(), "compose.override"+ext) // it is read with its Compose file
			if !entry.IsDir() && !hidden && !isOverride && (ext == ".yaml" || ext == ".yml") {
				files = append(files, filepath.Join(arg, entry.Name()))
			}
		}
		if len(files) == before {
			return nil, fmt.Errorf("the folder %s has no .yaml or .yml file; name a scenario, or a command after --", arg)
		}
	}
	return files, nil
}
