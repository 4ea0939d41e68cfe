//go:build linux

package trial

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/racewindow/racewindow/probes"
)

var (
	shell       = regexp.MustCompile(`^(ba|da|a|k|z)?sh$`)
	interpreter = regexp.MustCompile(`^(python[0-9.]*|node|ruby|perl|php)$`)
)

// inspect finds a command's program, and explains what would keep it from
// starting; the kernel's own word for most of these is "no such file".
func (r *run) inspect(key string, argv []string) (string, error) {
	fail := func(message string) (string, error) { return "", &probes.SetupError{Key: key, Message: message} }
	if info, err := os.Stat(r.plan.Cwd); err != nil || !info.IsDir() {
		return "", &probes.SetupError{Key: "target.cwd", Message: "the trial has no folder " + r.plan.Cwd + " to run in"}
	}
	name := argv[0]
	program := r.lookPath(name)
	info, err := os.Stat(program)
	switch {
	case program == "" && exists(r.absolute(name)):
		return fail(fmt.Sprintf("command %q is not on the trial's PATH; for the file in its folder, write ./%[1]s", name))
	case program == "":
		return fail(fmt.Sprintf("command %q is not on the trial's PATH", name))
	case err != nil:
		return fail(fmt.Sprintf("command %q not found: the trial has no %s", name, program))
	case info.IsDir():
		return fail(fmt.Sprintf("command %q is a folder", name))
	case info.Mode()&0o111 == 0:
		return fail(fmt.Sprintf("%s has no run bit; run chmod +x on it, or name its interpreter in the command", name))
	}
	script := ""
	if line, ok := strings.CutPrefix(firstLine(program), "#!"); ok {
		words := strings.Fields(line)
		switch {
		case strings.HasSuffix(line, "\r"):
			return fail(fmt.Sprintf(crlf, name, 1))
		case len(words) > 0 && !exists(r.absolute(words[0])):
			return fail(fmt.Sprintf("%s:1: the trial has no interpreter %s", name, words[0]))
		case len(words) == 2 && path.Base(words[0]) == "env" && r.lookPath(words[1]) == "":
			return fail(fmt.Sprintf("%s:1: the interpreter %q is not on the trial's PATH", name, words[1]))
		case len(words) > 0 && (shell.MatchString(path.Base(words[0])) || shell.MatchString(words[len(words)-1])):
			script = program
		}
	}
	if base := path.Base(name); len(argv) > 1 && !strings.HasPrefix(argv[1], "-") {
		given := r.absolute(argv[1])
		if shell.MatchString(base) {
			script = given
		}
		if (script == given || interpreter.MatchString(base) && path.Ext(given) != "") && !exists(given) && r.lookPath(argv[1]) == "" {
			return fail(fmt.Sprintf("script %q not found: the trial has no %s", argv[1], given))
		}
	}
	if before, _, found := bytes.Cut(head(script), []byte("\r\n")); found {
		line := bytes.Count(before, []byte("\n")) + 1
		return fail(fmt.Sprintf(crlf, strings.TrimPrefix(script, r.plan.Cwd+"/"), line))
	}
	return program, nil
}

const crlf = "%s:%d: the script has CRLF line ends, which Linux reads as part of each line; convert it to LF, as with dos2unix"

func (r *run) absolute(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(r.plan.Cwd, name)
}

// lookPath returns the file that name stands for, or "" if it is not on PATH.
func (r *run) lookPath(name string) string {
	if strings.Contains(name, "/") {
		return r.absolute(name)
	}
	for dir := range strings.SplitSeq(r.getenv("PATH"), ":") {
		candidate := path.Join(r.absolute(dir), name)
		if info, err := os.Stat(candidate); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			return candidate
		}
	}
	return ""
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// head returns the beginning of a regular file, if it can be read.
func head(name string) []byte {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	buf := make([]byte, 512)
	n, _ := io.ReadFull(file, buf)
	return buf[:n]
}

func firstLine(name string) string {
	line, _, _ := bytes.Cut(head(name), []byte("\n"))
	return string(line)
}
