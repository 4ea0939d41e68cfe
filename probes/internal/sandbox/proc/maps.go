//go:build linux

package proc

import (
	"fmt"
	"io"
	"strconv"
	"strings"
)

// Mapping is a stretch of a process's memory.
type Mapping struct {
	Start, End uint64
	Offset     uint64 // in its file
	// Path is that of its file, a name such as "[vdso]", or empty. If the file has been
	// removed it ends in " (deleted)", as the link to a program does.
	Path string
}

// Code returns the executable mappings of a process, in order. A thread that has exited has none.
func (p FS) Code(pid int) []Mapping {
	return p.mappings(pid, func(rights, _ string) bool { return strings.Contains(rights, "x") })
}

// Mapped returns those of one file.
func (p FS) Mapped(pid int, file string) []Mapping {
	return p.mappings(pid, func(_, path string) bool { return path == file })
}

// Shared returns those whose changes go to their files.
func (p FS) Shared(pid int) []Mapping {
	return p.mappings(pid, func(rights, _ string) bool { return strings.HasSuffix(rights, "s") })
}

func (p FS) mappings(pid int, fits func(rights, path string) bool) []Mapping {
	file := p.OpenFile(pid, "maps")
	if file == nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(file) // the process may end meanwhile
	var all []Mapping
	for line := range strings.Lines(string(text)) {
		if mapping, ok := parseMapping(strings.TrimSuffix(line, "\n"), fits); ok {
			all = append(all, mapping)
		}
	}
	return all
}

// parseMapping reads "start-end rwxp offset device inode   path", in which the path may have spaces.
func parseMapping(line string, fits func(rights, path string) bool) (m Mapping, ok bool) {
	const span, rights, offset, path, count = 0, 1, 2, 5, 6
	fields := strings.SplitN(line, " ", count)
	if len(fields) < count || !fits(fields[rights], strings.TrimLeft(fields[path], " ")) {
		return m, false
	}
	m.Path = strings.ReplaceAll(strings.TrimLeft(fields[path], " "), `\012`, "\n")
	_, err := fmt.Sscanf(fields[span]+" "+fields[offset], "%x-%x %x", &m.Start, &m.End, &m.Offset)
	return m, err == nil
}

// Call returns the number of the system call that a blocked or stopped thread is in.
func (p FS) Call(tid int) (number int, inCall bool) {
	first, _, _ := strings.Cut(p.read(tid, "syscall"), " ")
	number, err := strconv.Atoi(first)
	return number, err == nil && number >= 0
}
