// Command track-record runs racewindow on real, unmodified programs, and prints
// the tables of docs/track-record.md. Run it through `make track-record`; ONLY
// picks by name, and KEEP names a folder to keep the runs in.
package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/ci/internal/drive"
	"github.com/racewindow/racewindow/scenarios"
)

// subject is one program. A reproduction counts only if it breaks rule; a mature program has none.
type subject struct {
	name, debian, module string
	rule                 scenarios.Rule
	trials, jobs         string
}

var subjects = []subject{
	{name: "timeout", debian: "coreutils", rule: "orphans", trials: "1000"},
	{name: "bash", debian: "bash", rule: "leftovers", trials: "100"},
	{name: "gocron", module: "broken", rule: "starts_after_sentinel", trials: "100"},
	{name: "gocron", module: "fixed", rule: "starts_after_sentinel", trials: "100"},
	{name: "fasthttp", module: "broken", rule: "exit_within", trials: "20"},
	{name: "fasthttp", module: "fixed", rule: "exit_within", trials: "20"},
	{name: "nginx", debian: "nginx", trials: "100"},
	{name: "supervisord", debian: "supervisor", trials: "20", jobs: "10"}, // it mostly sleeps
	{name: "tini", debian: "tini", trials: "100"},
	{name: "dumb-init", debian: "dumb-init", trials: "100"},
}

func main() {
	b := &drive.Bench{Dir: os.Getenv("KEEP")}
	if b.Dir == "" {
		b = drive.New()
		defer os.RemoveAll(b.Dir)
	}
	fmt.Println("| Program | Rule | Random timing | Points | First finding | Replays |\n|---|---|---|---|---|---|")
	var explanations []string
	for _, s := range subjects {
		if len(os.Args) > 1 && !slices.Contains(os.Args[1:], s.name) {
			continue
		}
		args := []string{"ci/track-record/programs/" + s.name + ".yaml"}
		if s.module != "" {
			args = append(args, "--set", "target.env.VERSIONS="+s.module)
		}
		title := s.name + " " + s.version()
		random := b.Run("run", append(args, "-n", s.trials)...)
		swept := b.Run("sweep", append(args, "--budget", "3m", "--jobs", cmp.Or(s.jobs, "2"))...)
		rule := s.rule
		broken := random.Violations[s.rule]
		if rule == "" {
			if broken = random.Violated; len(swept.Findings) > 0 {
				rule = swept.Findings[0].Rule
			}
		}
		first, replays := swept.Finding(rule)
		p := swept.Points
		fmt.Printf("| %s | %s | %d of %d | %d of %d (%d reached) | %s | %s |\n", title, rule, broken, random.Trials-random.Inconclusive, p.Violated, p.Total, p.Reached, first, replays)
		for _, f := range swept.Findings {
			explanations = append(explanations, fmt.Sprintf("%s, %s (%d points, %d of %d): %s", title, f.Rule, f.Points, f.Reproduced, f.Replays, strings.Join(f.Explanation, " ")))
		}
	}
	fmt.Println("\n" + strings.Join(explanations, "\n"))
}

func (s subject) version() string {
	if s.debian != "" {
		return string(drive.Must(exec.Command("dpkg-query", "-W", "-f", "${Version}", s.debian).Output()))
	}
	_, rest, _ := strings.Cut(string(drive.Must(os.ReadFile("ci/track-record/drivers/"+s.module+".mod"))), "/"+s.name+" ")
	return strings.Fields(rest)[0]
}
