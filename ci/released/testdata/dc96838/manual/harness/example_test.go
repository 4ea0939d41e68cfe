package harness_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/racewindow/racewindow/harness"
	"github.com/racewindow/racewindow/scenarios"
)

func example(name string) (*scenarios.Scenario, harness.Options) {
	scenario, err := scenarios.Load("../scenarios/examples/" + name + ".yaml")
	if err != nil {
		log.Fatal(err)
	}
	out, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	return scenario, harness.Options{Out: out, Trials: 8}
}

func ExampleRun() {
	scenario, options := example("watcher")
	defer os.RemoveAll(options.Out)
	summary, err := harness.Run(context.Background(), options, scenario)
	if err != nil {
		panic(err)
	}
	fmt.Println(summary.Verdict, summary.Window.N, "windows")
	// Output: held 8 windows
}

func ExampleCompare() {
	scenario, options := example("detached")
	defer os.RemoveAll(options.Out)
	summary, err := harness.Compare(context.Background(), options, harness.Sides{Before: "../fixtures/detached/before"}, scenario)
	if err != nil {
		panic(err)
	}
	fmt.Println(summary.Change, summary.Before.Violations)
	// Output: fixed map[orphans:8]
}

func ExampleSweep() {
	scenario, options := example("lost-wakeup")
	defer os.RemoveAll(options.Out)
	scenario.Target.Dir = "../fixtures/lost-wakeup/before"
	summary, err := harness.Sweep(context.Background(), options, scenario)
	if err != nil {
		panic(err)
	}
	fmt.Println(summary.Findings[0].Rule, "at", summary.Findings[0].Aim.Point)
	// Output: exit_within at daemon: entry of pause #1
}
