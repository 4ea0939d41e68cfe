package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/ci/internal/drive"
	"github.com/racewindow/racewindow/scenarios"
)

// reload is one that a server's own manual describes.
type reload struct {
	server
	by string // a signal or a command
}

var reloads = []reload{
	{server{name: "nginx", debian: "nginx", title: "HUP"}, "HUP"},
	{server{name: "haproxy", debian: "haproxy", title: "USR2 to the master"}, "USR2"},
	{server{name: "gunicorn", debian: "gunicorn", title: "HUP"}, "HUP"},
	{server{name: "gunicorn", debian: "gunicorn", title: "USR2, and TERM to the old master"}, "kill -USR2 $MAINPID && sleep 1 && kill $MAINPID"},
	{server{name: "puma", debian: "puma", title: "USR1, phased"}, "USR1"},
	{server{name: "puma", debian: "puma", title: "USR2, hot"}, "USR2"},
	{server{name: "caddy", debian: "caddy", title: "`caddy reload`"}, "caddy reload --force"},
	{server{name: "tableflip", prints: "echo v1.2.3", title: "HUP"}, "HUP"},
}

func printReloads(b *drive.Bench, wanted func(name string) bool) {
	picked := slices.DeleteFunc(slices.Clone(reloads), func(r reload) bool { return !wanted(r.name) && !wanted("reloads") })
	if len(picked) == 0 {
		return
	}
	installServers()
	fmt.Println("\n| Server | Reload | New connections | Keep-alive POST | TERM in the middle | Sweep |\n|---|---|---|---|---|---|")
	var notes []string
	for _, r := range picked {
		args := append(r.args(), "--reload", r.by)
		cells := []string{r.name + " " + r.version(), r.title}
		for _, run := range []drive.Result{
			b.Run("run", append(args, "-n", "20", "--load", newEach)...),
			b.Run("run", append(args, "-n", "20", "--load", keepAlive)...),
			b.Run("run", append(args, "-n", "20", "--set", "reload.interrupted_by=TERM", "--grace", "3s")...),
			b.Run("sweep", append(args, "--load", newEach, "--budget", "60s")...),
		} {
			cells = append(cells, cellOf(run))
			for _, f := range run.Faults {
				notes = append(notes, fmt.Sprintf("%s, %s: %s (%s, %s)", r.name, r.title, f.Cause, f.Share, run.Dir))
			}
		}
		fmt.Println("| " + strings.Join(cells, " | ") + " |")
	}
	fmt.Println("\n" + strings.Join(notes, "\n"))
}

// cellOf counts the trials or the points that broke a rule.
func cellOf(run drive.Result) string {
	cell := fmt.Sprintf("%d of %d", run.Violated, run.Trials)
	if p := run.Points; p != nil {
		cell = fmt.Sprintf("%d of %d (%d)", p.Violated, p.Total, p.Reached)
	}
	if run.Verdict == scenarios.Inconclusive {
		cell += ", inconclusive"
	}
	return cell
}
