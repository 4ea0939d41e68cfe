// Package locate finds the file that a command runs, and explains what would
// keep it from starting. The kernel's own word for most such faults is "no such
// file", which names the wrong one.
package locate

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/environ"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

// interpreter matches the programs, other than shells, whose first argument is a script.
var interpreter = regexp.MustCompile(`^(python[0-9.]*|node|ruby|perl|php)$`)

// Program returns the file that argv runs, as the calling thread sees the file
// system. A refusal is blamed on the scenario's key.
func Program(key string, argv []string, shell wire.Shell) (string, error) {
	if !paths.IsFolder(shell.Cwd) {
		message := "the trial has no folder " + shell.Cwd + " to run in"
		return "", &wire.Refusal{Key: "target.cwd", Message: message}
	}
	c := command{argv: argv, cwd: shell.Cwd, searchPath: environ.Get(shell.Env, "PATH")}
	file, err := c.find()
	if err == nil {
		err = c.checkScripts(file)
	}
	if err != nil {
		return "", &wire.Refusal{Key: key, Message: err.Error()}
	}
	return file, nil
}

type command struct {
	argv       []string
	cwd        string
	searchPath string
}

func (c command) find() (string, error) {
	name := c.argv[0]
	file := c.lookUp(name)
	info, err := os.Stat(file)
	switch {
	case file == "" && paths.Exists(c.absolute(name)):
		return "", fmt.Errorf(
			"command %q is not on the trial's PATH; for the file in its folder, write ./%[1]s", name)
	case file == "" && len(c.argv) == 1 && strings.Contains(name, " "):
		return "", fmt.Errorf("command %q is not on the trial's PATH; give its words one by one, with no quotes around them all", name)
	case file == "":
		return "", fmt.Errorf("command %q is not on the trial's PATH", name)
	case err != nil:
		return "", fmt.Errorf("command %q not found: the trial has no %s", name, file)
	case info.IsDir():
		return "", fmt.Errorf("command %q is a folder", name)
	case info.Mode()&0o111 == 0:
		return "", fmt.Errorf(
			"%s has no run bit; run chmod +x on it, or name its interpreter in the command", name)
	}
	return file, nil
}

// checkScripts checks the file, if it is a script, and the script that it is given.
func (c command) checkScripts(file string) error {
	isShellScript, byFirstLine := c.checkFirstLine(file)
	givenToShell, byArgument := c.checkArgument()
	switch {
	case byFirstLine != nil:
		return byFirstLine
	case byArgument != nil:
		return byArgument
	case givenToShell != "":
		return c.checkLineEnds(givenToShell)
	case isShellScript:
		return c.checkLineEnds(file)
	}
	return nil
}

// checkFirstLine checks the interpreter that a #! line names.
func (c command) checkFirstLine(file string) (isShellScript bool, err error) {
	name := c.argv[0]
	firstLine, _, _ := bytes.Cut(head(file), []byte("\n"))
	line, isScript := strings.CutPrefix(string(firstLine), "#!")
	words := strings.Fields(line)
	switch {
	case !isScript:
		return false, nil
	case strings.HasSuffix(line, "\r"):
		return false, hasCRLF(name, 1)
	case len(words) == 0:
		return false, nil
	case !paths.Exists(c.absolute(words[0])):
		return false, fmt.Errorf("%s:1: the trial has no interpreter %s", name, words[0])
	case len(words) == 2 && path.Base(words[0]) == "env" && c.lookUp(words[1]) == "":
		return false, fmt.Errorf("%s:1: the interpreter %q is not on the trial's PATH", name, words[1])
	}
	return paths.IsShell(words[0]) || paths.IsShell(words[len(words)-1]), nil
}

// checkArgument checks that the script given to a shell or interpreter is there.
// It returns that script if it is a shell's.
func (c command) checkArgument() (shellScript string, err error) {
	if len(c.argv) < 2 || strings.HasPrefix(c.argv[1], "-") {
		return "", nil
	}
	given := c.absolute(c.argv[1])
	toShell := paths.IsShell(c.argv[0])
	toInterpreter := interpreter.MatchString(path.Base(c.argv[0])) && path.Ext(given) != ""
	missing := !paths.Exists(given) && c.lookUp(c.argv[1]) == ""
	switch {
	case missing && (toShell || toInterpreter):
		return "", fmt.Errorf("script %q not found: the trial has no %s", c.argv[1], given)
	case toShell:
		return given, nil
	}
	return "", nil
}

func (c command) checkLineEnds(script string) error {
	before, _, found := bytes.Cut(head(script), []byte("\r\n"))
	if !found {
		return nil
	}
	return hasCRLF(strings.TrimPrefix(script, c.cwd+"/"), bytes.Count(before, []byte("\n"))+1)
}

func hasCRLF(script string, line int) error {
	return fmt.Errorf("%s:%d: the script has CRLF line ends, which Linux reads as part of each line; "+
		"convert it to LF, as with dos2unix", script, line)
}

// absolute leaves an absolute name as it is: a ".." after a link is the kernel's to resolve.
func (c command) absolute(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(c.cwd, name)
}

// lookUp returns the file that name stands for, or "" if it is not on the PATH.
func (c command) lookUp(name string) string {
	if strings.Contains(name, "/") {
		return c.absolute(name)
	}
	return paths.LookUp(name, c.searchPath, c.cwd)
}

// head returns the beginning of a regular file, if it can be read.
func head(name string) []byte {
	const size = 512
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	beginning, _ := io.ReadAll(io.LimitReader(file, size)) // what could be read will do
	return beginning
}
