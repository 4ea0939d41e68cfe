//go:build linux

package stacks

import (
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	maxScript      = 4 << 20
	maxScriptFiles = 256
)

// scriptKey is a file's name as bash was given it, and the folder that bash is in now.
type scriptKey struct{ source, folder string }

// scriptFile is a file that bash has taken commands from.
type scriptFile struct {
	name   string // for frames
	path   string // empty if it cannot be found
	lines  []string
	isRead bool
}

// script returns the file that an entry of BASH_SOURCE stands for, or nil if that is in doubt.
func (b *bash) script(source string) *scriptFile {
	key := scriptKey{source: source}
	if !path.IsAbs(source) {
		key.folder = b.memory.text(b.memory.word(b.globals.folder))
	}
	script, known := b.scripts[key]
	if !known {
		if len(b.scripts) == maxScriptFiles {
			clear(b.scripts)
		}
		script = b.findScript(source)
		b.scripts[key] = script
	}
	return script
}

// findScript has to do without the folder that bash was in when it opened the file. It tries
// the present one, and the one in which the program was started. Of the main script it can be
// sure, for as long as that is open.
func (b *bash) findScript(source string) *scriptFile {
	p := b.process
	candidates := []string{source}
	if !path.IsAbs(source) {
		folder := p.procs.Link(b.memory.thread, "cwd")
		candidates = slices.Compact([]string{path.Join(folder, source), path.Join(p.dir, source)})
	}
	candidates = slices.DeleteFunc(candidates, func(file string) bool {
		return !path.IsAbs(file) || p.procs.FileKind(b.memory.thread, "root"+file) != unix.S_IFREG
	})
	if descriptor, isOpen := b.descriptorOf(source); isOpen {
		// A name that leads to it comes before the kernel's, as a forked child has no other.
		candidates = append(candidates, p.procs.Link(b.memory.thread, descriptor))
		isScript := func(file string) bool { return b.isSameFile("root"+file, descriptor) }
		i := slices.IndexFunc(candidates, isScript)
		if i < 0 || p.procs.FileKind(b.memory.thread, descriptor) != unix.S_IFREG {
			return nil // it has been replaced, or is a pipe
		}
		candidates = candidates[i : i+1]
	}
	switch {
	case len(candidates) == 1:
		return &scriptFile{name: ScriptName(candidates[0], p.dir), path: candidates[0]}
	case len(candidates) == 0 && source != "" && !path.IsAbs(source):
		return &scriptFile{name: path.Clean(source)}
	default:
		return nil
	}
}

// descriptorOf returns the link in /proc from which bash reads its script, if that is the source.
func (b *bash) descriptorOf(source string) (link string, isOpen bool) {
	descriptor := b.memory.int(b.globals.scriptDescriptor)
	isScript := b.memory.holds(b.memory.word(b.globals.scriptName), source+"\x00")
	return "fd/" + strconv.Itoa(descriptor), isScript && descriptor > 0
}

func (b *bash) isSameFile(link, other string) bool {
	first, foundFirst := b.process.procs.Stat(b.memory.thread, link)
	second, foundSecond := b.process.procs.Stat(b.memory.thread, other)
	return foundFirst && foundSecond && first.Dev == second.Dev && first.Ino == second.Ino
}

// isDefinedIn reports whether a function's definition is in a file, where bash takes it to be.
// One that came from an eval, the environment or a command line has lines of no file.
func (b *bash) isDefinedIn(script *scriptFile, function string) bool {
	if !script.isRead {
		script.lines = b.readLines(script.path)
		script.isRead = true
	}
	line := b.definitionLine(function)
	return line > 0 && line <= len(script.lines) && defines(script.lines[line-1], function)
}

func (b *bash) readLines(name string) []string {
	if name == "" {
		return nil
	}
	file := b.process.procs.OpenFile(b.memory.thread, "root"+name)
	if file == nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxScript)) // a part of it still has true lines
	return strings.Split(string(text), "\n")
}

// defines reports whether a line has "name ()" or "function name" in it.
func defines(line, name string) bool {
	words := strings.Fields(strings.ReplaceAll(strings.ReplaceAll(line, ";", " "), "(", " ( "))
	for i, word := range words {
		hasKeyword := i > 0 && words[i-1] == "function"
		hasBrackets := i+1 < len(words) && words[i+1] == "("
		if word == name && (hasKeyword || hasBrackets) {
			return true
		}
	}
	return false
}
