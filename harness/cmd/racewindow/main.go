// Command racewindow finds, measures and proves fixed the races in a program's shutdown.
package main

import (
	"io"
	"log"
	"os"

	containerlog "github.com/testcontainers/testcontainers-go/log"

	"github.com/racewindow/racewindow/harness/internal/cli"
)

func main() {
	containerlog.SetDefault(log.New(io.Discard, "", 0))
	os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
}
