package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/racewindow/racewindow/fixtures"
	"github.com/racewindow/racewindow/harness"
	"github.com/racewindow/racewindow/harness/internal/scratch"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

// shopFolder is where the shop is unpacked. It stays, for its findings name its lines, and replay.
var shopFolder = filepath.Join(".racewindow", "shop")

// shopURLs is where the load goes, by the file that the shop is run from.
var shopURLs = map[string]string{"compose": "http://localhost:8080", "pod": "http://localhost"}

func (a *app) demo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo [compose | pod]",
		Short: "Compare a built-in example before and after its fix",
		Long: "Compare a built-in example before and after its fix: a bash watcher or, as a Compose file or\n" +
			"as a pod, nginx in front of an app that writes to Redis.",
		Example:   "  racewindow demo\n  racewindow demo -n 300 --runtime local\n  racewindow demo compose",
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		ValidArgs: []string{"compose", "pod"},
	}
	flags := addRunFlags(cmd)
	compare := func(before string, scenario *scenarios.Scenario) error {
		return a.execute(cmd, flags, func(o harness.Options) (*reports.Summary, error) {
			return harness.Compare(cmd.Context(), o, harness.Sides{Before: before}, scenario)
		})
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		a.patience.ask(toRemove)
		if len(args) == 0 {
			return demoWatcher(compare)
		}
		return a.demoShop(args[0], compare)
	}
	return cmd
}

type comparer func(before string, scenario *scenarios.Scenario) error

func demoWatcher(compare comparer) (err error) {
	work, err := scratch.New()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, work.Remove()) }()
	if err := unpack(fixtures.Watcher, "watcher", work.Path); err != nil {
		return err
	}
	scenario, err := scenarios.Parse("demo", []byte(scenarios.Demo), "target.dir="+quote(filepath.Join(work.Path, "after")))
	if err != nil {
		return err
	}
	return compare(filepath.Join(work.Path, "before"), scenario)
}

func (a *app) demoShop(kind string, compare comparer) error {
	if !paths.Exists(shopFolder) { // else it may have the user's own changes
		if err := unpackShop(); err != nil {
			return fmt.Errorf("%w; run it from a folder that you can write to", err)
		}
	}
	overrides := []string{
		"load={concurrency: 4, http: " + quote(shopURLs[kind]+"/orders/{id}") + "}",
		"stop.delay=20ms..50ms",
		"trials=20",
	}
	isMissing := func(program string) bool {
		_, err := exec.LookPath(program)
		return err != nil
	}
	if runtime.GOOS == "linux" && !slices.ContainsFunc([]string{"nginx", "python3", "redis-server", "redis-cli"}, isMissing) {
		a.say("this machine's nginx, python3 and redis-server stand in for the images")
		// QUIT is the STOPSIGNAL of nginx's image.
		overrides = append(overrides, "programs={web: {host: true, stop: {signal: QUIT}}, app: {host: true}, db: {host: true}}")
	}
	scenario, err := scenarios.Load(filepath.Join(shopFolder, "after", kind+".yaml"), overrides...)
	if err != nil {
		return err
	}
	return compare(filepath.Join(shopFolder, "before"), scenario)
}

// unpackShop leaves the shop whole, or not at all.
func unpackShop() error {
	pending := fmt.Sprint(shopFolder, ".", os.Getpid())
	defer os.RemoveAll(pending)
	if err := unpack(fixtures.Shop, "shop", pending); err != nil {
		return err
	}
	return os.Rename(pending, shopFolder)
}

func unpack(all fs.FS, name, into string) error {
	files, err := fs.Sub(all, name)
	if err == nil {
		err = os.CopyFS(into, files)
	}
	if err != nil {
		return fmt.Errorf("unpack the demo: %w", err)
	}
	return nil
}
