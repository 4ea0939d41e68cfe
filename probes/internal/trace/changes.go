//go:build linux

package trace

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/sandbox/seccomp"
	"github.com/racewindow/racewindow/probes/internal/trace/naming"
)

// This file sees the calls by which a file that must stay intact loses its content, or is synced. They are
// few, as no write is among them.

// Files is told of those calls, on the tracer's thread and before their thread goes on.
type Files interface {
	Wants(file string) bool
	Changed(file string, change probes.Change)
}

// operand is a file that a call acts on.
type operand struct {
	kind    probes.ChangeKind
	subject subject
	arg     int
	flags   int // the argument with the open flags, if not 0
}

const forWriting = unix.O_WRONLY | unix.O_RDWR | unix.O_TRUNC

var (
	renamedAt = []operand{
		{kind: probes.RenamedAway, subject: aPathAt, arg: 1},
		{kind: probes.RenamedOver, subject: aPathAt, arg: 3},
	}
	operands = map[string][]operand{
		"open":      {{kind: probes.Opened, subject: aPath, flags: 1}},
		"openat":    {{kind: probes.Opened, subject: aPathAt, arg: 1, flags: 2}},
		"creat":     {{kind: probes.Truncated, subject: aPath}},
		"truncate":  {{kind: probes.Truncated, subject: aPath}},
		"ftruncate": {{kind: probes.Truncated, subject: aFile}},
		"fsync":     {{kind: probes.Synced, subject: aFile}},
		"fdatasync": {{kind: probes.Synced, subject: aFile}},
		"unlink":    {{kind: probes.Unlinked, subject: aPath}},
		"unlinkat":  {{kind: probes.Unlinked, subject: aPathAt, arg: 1}},
		"rename":    {{kind: probes.RenamedAway, subject: aPath}, {kind: probes.RenamedOver, subject: aPath, arg: 1}},
		"renameat":  renamedAt,
		"renameat2": renamedAt,
	}
)

// change is what a call under way is to do to a wanted file.
type change struct {
	file string
	probes.Change
}

func (o Options) changePicks() (picks []seccomp.Pick) {
	if o.Files == nil {
		return nil
	}
	for name, all := range operands {
		pick := seccomp.Pick{Call: name}
		if flags := all[0].flags; flags != 0 {
			pick.If = &seccomp.Test{Argument: flags, Is: bpf.JumpBitsSet, Value: forWriting}
		}
		picks = append(picks, pick)
	}
	return picks
}

// changesOf reads a call at its entry.
func changesOf(c *call, wanted Files) (changes []change) {
	var files []string
	for _, op := range operands[c.name] {
		if op.flags != 0 && c.info.args[op.flags]&forWriting == 0 {
			return nil
		}
		files = append(files, op.pathIn(c))
	}
	for i, op := range operands[c.name] {
		if !wanted.Wants(files[i]) {
			continue
		}
		made := probes.Change{Kind: op.kind, Call: wordsOf(c, files)}
		if op.flags != 0 && c.info.args[op.flags]&unix.O_TRUNC != 0 {
			made.Kind = probes.Truncated
			made.Call += ", O_TRUNC"
		}
		if op.kind != probes.Synced {
			stack, _ := c.thread.stack(false) // a change is told of without its place, too
			made.At = callerOf(stack)
		}
		changes = append(changes, change{file: files[i], Change: made})
	}
	return changes
}

func (op operand) pathIn(c *call) string {
	if op.subject == aFile {
		return c.thread.file(c.info.args[op.arg])
	}
	named := call{signature: signature{subject: op.subject, arg: op.arg}, thread: c.thread, info: c.info}
	named.detail = proc.PeekString(c.thread.id, c.info.args[op.arg])
	return path.Clean(named.resolve())
}

func wordsOf(c *call, files []string) string {
	words := []string{c.name}
	for _, file := range files {
		words = append(words, naming.Relative(file, c.thread.process.dir))
	}
	return strings.Join(words, " ")
}

// callerOf returns the innermost line of the program's own or, with none, of a dependency's.
func callerOf(stack []probes.Frame) probes.Frame {
	for _, origin := range []probes.Origin{probes.Own, probes.Dependency} {
		fits := func(f probes.Frame) bool { return f.Origin == origin && f.Line > 0 }
		if i := slices.IndexFunc(stack, fits); i >= 0 {
			return stack[i]
		}
	}
	return probes.Frame{}
}

// tellChanges takes in a call that has returned.
func tellChanges(c *call, files Files) {
	if c.result < 0 {
		return
	}
	for _, made := range c.changes {
		files.Changed(made.file, made.Change)
	}
}
