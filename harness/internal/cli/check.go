package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/racewindow/racewindow/harness/internal/hostfs"
	"github.com/racewindow/racewindow/harness/internal/session"
	"github.com/racewindow/racewindow/internal/judge/rules"
	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/limited"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

func (a *app) check() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check [SCENARIO | FOLDER]...",
		Short:   "Validate scenarios and print what would run; launches nothing",
		Example: "  racewindow check racewindow.yaml\n  racewindow check scenarios/ --set stop.as=kubernetes",
	}
	load := addScenarioFlags(cmd).load
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		all, err := load(args)
		if err != nil {
			return err
		}
		var documents []string
		for _, s := range all {
			checked, checkErr := check(cmd.Context(), s)
			documents, err = append(documents, checked...), errors.Join(err, checkErr)
		}
		if err == nil {
			_, err = fmt.Fprint(a.stdout, words.Plain(strings.Join(documents, "---\n")))
		}
		return err
	}
	return cmd
}

// check returns a scenario with its defaults and without its secrets, once for each stopper.
func check(ctx context.Context, given *scenarios.Scenario) (documents []string, err error) {
	s, err := mask.Supply(given)
	if err != nil {
		return nil, err
	}
	secrets := mask.Of(s)
	err = checkHost(ctx, s)
	for _, variant := range s.Variants() {
		outline, outlineErr := session.ReadOutline(ctx, variant, secrets)
		filled := secrets.Scenario(variant.WithDefaults(scenarios.Defaults{}))
		text, yamlErr := filled.YAML()
		documents = append(documents, secrets.Text(planComment(filled, outline))+string(text))
		err = cmp.Or(err, yamlErr, outlineErr)
	}
	return documents, secrets.Error(err)
}

// checkHost looks for what the scenario needs of this machine.
func checkHost(ctx context.Context, s *scenarios.Scenario) error {
	if _, err := session.ReadInputs(ctx, s); err != nil {
		return err
	}
	t := s.Target
	if _, err := os.Stat(t.Dir); t.Dir != "" && err != nil {
		return s.ErrorAt("target.dir", err.Error())
	}
	if t.Dockerfile != "" {
		if _, err := limited.Read(t.Dockerfile, limited.Dockerfile); err != nil {
			return s.ErrorAt("target.dockerfile", err.Error())
		}
	}
	for i, mount := range t.Mounts {
		if _, err := hostfs.Parse(mount); err != nil {
			return s.ErrorAt(fmt.Sprintf("target.mounts.%d", i), err.Error())
		}
	}
	// Any of these can supply the program later.
	mayComeLater := t.Image+t.Dockerfile+t.Build+t.Setup+t.Cwd+t.Env["PATH"] != "" || len(t.Mounts) > 0
	if !mayComeLater && len(t.Command) > 0 && paths.LookUp(t.Command[0], os.Getenv("PATH"), t.Dir) == "" {
		return s.ErrorAt("target.command", fmt.Sprintf("command %q not found, or it has no run bit", t.Command[0]))
	}
	return nil
}

// programsComment says how each program is stopped, and what is not honoured.
func programsComment(outline *topology.Outline) []string {
	lines := []string{"stopped as: " + outline.Stopper}
	for _, m := range outline.Members {
		ask := string(m.Signal)
		if m.File != "" {
			ask = "the file " + m.File
		} else if m.Command != "" {
			ask = "`" + m.Command + "`"
		}
		how := fmt.Sprintf("%s, KILL after %v", ask, m.Grace)
		if m.Hooks > 0 {
			how = "its hook, " + how
		}
		if len(m.After) > 0 {
			how += "; waits for " + strings.Join(m.After, ", ")
		}
		switch {
		case m.IsNew():
			how = "takes the place of an old one"
		case m.Finishes:
			how = "finishes before the stop"
		case m.Replica == nil && outline.Deploy == probes.Rollout:
			how = "stays up"
		case !m.Sidecar && outline.Deploy == probes.Job:
			how = "must end by itself"
		}
		lines = append(lines, "  "+m.Name+": "+how)
	}
	for _, gap := range outline.Gaps {
		lines = append(lines, "not covered: "+gap.Message)
	}
	return lines
}

func planComment(s *scenarios.Scenario, outline *topology.Outline) string {
	ready := "when the target first goes idle (in a sweep, at exec)"
	if s.Ready != nil {
		ready = s.Ready.String()
	}
	lines := []string{s.Name(), "ready: " + ready, fmt.Sprintf("rules: %s", strings.Trim(fmt.Sprint(rules.Names(s)), "[]"))}
	if outline != nil {
		lines = slices.Replace(lines, 1, 2, programsComment(outline)...)
	}
	if s.Target.Image+s.Target.Dockerfile != "" || s.From != "" {
		lines = append(lines, "the image supplies what is not set here, and its STOPSIGNAL replaces a default TERM")
	}
	var comment strings.Builder
	for _, line := range lines {
		comment.WriteString("# " + strings.ReplaceAll(line, "\n", " ") + "\n")
	}
	return comment.String()
}

func (a *app) schema() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of a scenario, for editors", Example: "  racewindow schema > racewindow.schema.json", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			schema, err := scenarios.Schema()
			if err == nil {
				_, err = a.stdout.Write(schema)
			}
			return err
		},
	}
}
