//go:build linux

package files

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/racewindow/racewindow/probes/internal/trace/naming"
)

// scratchWords are those by which a path says that its file can be done without. Nothing that a
// program does tells a log from a result, so the name must.
var scratchWords = []string{"log", "logs", "pid", "cache", "caches", "pycache", "tmp", "temp"}

// longestLock is the most that a lock holds, such as a process id. A longer one lists packages.
const longestLock = 64

// isScratch reports whether a file is a log, a pid file, a lock, a cache or a temporary file. To lie
// under /tmp is not enough, as that is the one place where every trial can keep data.
func isScratch(name, base string, size int64) bool {
	own := strings.TrimPrefix(naming.Relative(name, base), "/tmp/")
	words := strings.FieldsFunc(strings.ToLower(own), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(scratchWords, word) }) ||
		path.Ext(name) == ".lock" && size <= longestLock
}
