//go:build linux

package program

import (
	"regexp"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes/internal/sandbox/locate"
	"github.com/racewindow/racewindow/probes/wire/environ"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

// GitHub's runner writes a step's text to a file, and runs `bash -e FILE`, or sh where there is no
// bash. A shell stays the parent of even the last command of a file. One that is given its text by
// -c would exec that command, unless another follows.
const staysParent = "\n\nexit" // the empty line ends one that a backslash would go on with

// givesText matches the options of a shell, such as -c or -ec, that its script follows.
var givesText = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)

// becomeStep puts the shell of a step in front of the command, unless the command is that shell.
func (p *Program) becomeStep() (err error) {
	p.Shell.Env = environ.Merge([]string{"CI=true"}, p.Shell.Env, []string{"GITHUB_ACTIONS=true"})
	shell := "bash"
	if paths.LookUp(shell, environ.Get(p.Shell.Env, "PATH"), p.Shell.Cwd) == "" {
		shell = "sh"
	}
	p.Command = asStep(p.Command, shell)
	p.file, err = locate.Program(p.Key(), p.Command, p.Shell)
	return err
}

// asStep takes `sh -c TEXT` for the text of a step, and `bash -e FILE` for the runner's own call. Any other
// command, also `bash FILE`, is one that a step's text would name.
func asStep(command []string, shell string) []string {
	if paths.IsShell(command[0]) {
		script := 1
		for script < len(command) && strings.HasPrefix(command[script], "-") {
			if strings.HasSuffix(command[script], "o") { // as in -eo pipefail
				script++
			}
			script++
		}
		switch options := command[1:min(script, len(command))]; {
		case script < len(command) && slices.ContainsFunc(options, givesText.MatchString):
			return slices.Concat(command[:script], []string{command[script] + staysParent}, command[script+1:])
		case slices.Contains(options, "-e"):
			return command
		}
	}
	return slices.Concat([]string{shell, "-e", "-c", `"$@"` + staysParent, "step"}, command)
}
