package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/racewindow/racewindow/harness"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

// inputs are those of action.yml.
type inputs struct {
	scenario, merge, post, token string
	comment, audit               bool
	sides                        harness.Sides
	options                      harness.Options
}

func readInputs() (inputs, error) {
	var errs []error
	text := func(name string) string { return strings.TrimSpace(os.Getenv("INPUT_" + strings.ToUpper(name))) }
	parse := func(name, expected string, read func(string) error) {
		if value := text(name); value != "" && read(value) != nil {
			errs = append(errs, fmt.Errorf("the input %s must be %s, not %q", name, expected, value))
		}
	}
	in := inputs{scenario: text("scenario"), merge: text("merge"), post: text("post"), token: text("token")}
	in.sides = harness.Sides{Before: text("before"), After: text("after"), Require: reports.Change(text("require"))}
	in.options.Runtime = harness.Runtime(text("runtime"))
	parse("sweep", "true or false", func(v string) (err error) { in.sides.Sweep, err = strconv.ParseBool(v); return err })
	parse("comment", "true or false", func(v string) (err error) { in.comment, err = strconv.ParseBool(v); return err })
	parse("audit", "true or false", func(v string) (err error) { in.audit, err = strconv.ParseBool(v); return err })
	parse("strict", "true or false", func(v string) (err error) { in.options.Strict, err = strconv.ParseBool(v); return err })
	parse("budget", "a time such as 5m", func(v string) (err error) {
		if in.options.Budget, err = time.ParseDuration(v); in.options.Budget <= 0 {
			return strconv.ErrRange
		}
		return err
	})
	parse("shard", "I/N", func(v string) (err error) { in.options.Shard, err = reports.ParseShard(v); return err })
	parse("trials", "a number of 1 or more", func(v string) (err error) {
		if in.options.Trials, err = strconv.Atoi(v); in.options.Trials < 1 {
			return strconv.ErrRange
		}
		return err
	})
	if in.audit {
		in.scenario = cmp.Or(in.scenario, ".")
		for _, name := range []string{"before", "after", "trials", "require", "shard", "merge"} {
			if text(name) != "" {
				errs = append(errs, fmt.Errorf("the input %s is for a comparison, and does not go with audit", name))
			}
		}
	}
	in.scenario = cmp.Or(in.scenario, scenarios.DefaultFile)
	seed := uint64(1)
	if in.options.Shard.Count == 0 {
		seed = uint64(rand.Uint32())
	}
	parse("seed", "a whole number", func(v string) (err error) { seed, err = strconv.ParseUint(v, 10, 64); return err })
	in.options.Seed = &seed
	// target.build runs the pull request's code, in this environment.
	return in, errors.Join(append(errs, os.Unsetenv("INPUT_TOKEN"))...)
}

// command is the same comparison as one would run it by hand.
func (in inputs) command() scenarios.Command {
	command := scenarios.Command{"racewindow", "compare", in.scenario, "--before", in.sides.Before, "--seed", strconv.FormatUint(*in.options.Seed, 10)}
	if in.sides.After != "" {
		command = append(command, "--after", in.sides.After)
	}
	if in.options.Trials > 0 {
		command = append(command, "-n", strconv.Itoa(in.options.Trials))
	}
	if in.options.Budget > 0 {
		command = append(command, "--budget", in.options.Budget.String())
	}
	if in.sides.Sweep {
		command = append(command, "--sweep")
	}
	return command
}

// commentKey tells this use of the Action from others on the same pull request.
func (in inputs) commentKey() string {
	if in.audit {
		return in.scenario + " audit"
	}
	return fmt.Sprint(in.scenario, in.sides.Sweep)
}
