package sources

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const largestFile = 512 << 10

var extensions = strings.Fields(`.go .s .c .h .cc .cpp .cxx .c++ .hh .hpp .hxx .inl .ipp .tcc .rs .zig
	.py .sh .bash .java .kt .scala .js .mjs .cjs .ts .rb .pl`)

var privateKey = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY`)

// read returns the text of a file, if that looks like source: it is named like it, or is a
// script. A link goes by the name of what it leads to.
func read(file string) (text string, isSource bool) {
	if file == "" {
		return "", false
	}
	file, err := filepath.EvalSymlinks(file)
	if err != nil {
		return "", false
	}
	// The files of /proc are regular too, and have no size.
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 || info.Size() > largestFile {
		return "", false
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return "", false
	}
	text = string(content)
	if filepath.Base(file) == "Dockerfile" {
		return startingLines(text), true
	}
	isNamedSo := slices.Contains(extensions, strings.ToLower(filepath.Ext(file)))
	isScript := strings.HasPrefix(text, "#!")
	if !isNamedSo && !isScript || strings.ContainsRune(text, 0) || privateKey.MatchString(text) {
		return "", false
	}
	return text, true
}

var startsProgram = regexp.MustCompile(`(?i)^\s*(CMD|ENTRYPOINT)\s`)

// startingLines blanks all of a Dockerfile but its CMD and ENTRYPOINT, as the rest may hold secrets.
func startingLines(dockerfile string) string {
	lines := strings.Split(dockerfile, "\n")
	for i, line := range lines {
		if !startsProgram.MatchString(line) {
			lines[i] = ""
		}
	}
	return strings.Join(lines, "\n")
}
