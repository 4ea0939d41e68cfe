package cli_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	"github.com/racewindow/racewindow/harness/internal/cli"
)

// These specs run no trial. Those that do are in package harness.
func TestCLI(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "harness/internal/cli")
}

var refusal = asuser.Refusal

// racewindow runs the command in a new folder that has these files.
func racewindow(files asuser.Files, args ...string) asuser.Result {
	return asuser.New(files).Call(cli.Main, args...)
}
