//go:build linux

package files

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/probes/wire/secrets"
)

const (
	headSize  = 1 << 10 // enough for a secret that begins in what is shown to be found whole
	shownSize = 60
)

// reading is what one pass over a file gave.
type reading struct {
	probes.Content
	head       []byte
	sumOfFirst string // of as many bytes as were asked for
	problem    string
}

func isRegular(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// read returns the zero reading if there is no regular file.
func read(name string, first int64) reading {
	if !isRegular(name) {
		return reading{}
	}
	file, err := os.Open(name)
	if err != nil {
		return reading{problem: err.Error()}
	}
	defer file.Close()
	return readOpen(file, first)
}

func readOpen(file *os.File, first int64) (r reading) {
	r.head, _ = io.ReadAll(io.NewSectionReader(file, 0, headSize)) // an error shows below
	digest := sha256.New()
	beginning, firstErr := io.Copy(digest, io.LimitReader(file, first))
	r.sumOfFirst = sumOf(digest)
	rest, restErr := io.Copy(digest, file)
	if err := errors.Join(firstErr, restErr); err != nil {
		return reading{problem: err.Error()}
	}
	r.Content = probes.Content{Size: beginning + rest, Sum: sumOf(digest)}
	return r
}

func sumOf(digest hash.Hash) string {
	const kept = 12 // bytes
	return hex.EncodeToString(digest.Sum(nil)[:kept])
}

func (r reading) quotedStart(redactor secrets.Redactor) string {
	if len(r.head) == 0 {
		return ""
	}
	start := redactor.Head(string(r.head))
	if len(start) > shownSize {
		return strconv.Quote(start[:shownSize]) + "…"
	}
	return strconv.Quote(start)
}

var byExtension = map[string]probes.FileFormat{
	".json": probes.JSON,
	".yaml": probes.YAML,
	".yml":  probes.YAML,
	".toml": probes.TOML,
	".xml":  probes.XML,
	".gz":   probes.Gzip,
	".tgz":  probes.Gzip,
}

// guessFormat returns "" if neither a file's name nor its beginning tells.
func guessFormat(name string, head []byte) probes.FileFormat {
	if bytes.HasPrefix(head, []byte("SQLite format 3\x00")) {
		return probes.SQLite
	}
	return byExtension[strings.ToLower(path.Ext(name))]
}

// Kinds tells what kind of file is at a path. It is the target's folder.
type Kinds string

// Format takes the files that go with a database for a part of it.
func (Kinds) Format(name string) (format probes.FileFormat) {
	for _, suffix := range slices.Concat(journals, []string{"-shm", ""}) {
		if main, isOf := strings.CutSuffix(name, suffix); isOf && format == "" {
			format = guessFormat(main, headOf(main))
		}
	}
	return format
}

// IsScratch is as in a [probes.FileState].
func (base Kinds) IsScratch(name string, size int64) bool { return isScratch(name, string(base), size) }

func headOf(name string) []byte {
	if !isRegular(name) {
		return nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil // its name must tell
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, headSize))
	return head
}

// journals are what SQLite adds to a database's name for the files without which that is not whole.
var journals = []string{"-journal", "-wal"}

func journalsOf(name string, format probes.FileFormat) (suffixes []string) {
	for _, suffix := range journals {
		if format == probes.SQLite && paths.Exists(name+suffix) {
			suffixes = append(suffixes, suffix)
		}
	}
	return suffixes
}

// bodyOf takes a file's bytes out of the budget that is left. Failing that, it notes the problem.
func bodyOf(name string, file *probes.FileState, budget *int64) wire.Body {
	take := func(name string) []byte {
		info, err := os.Stat(name)
		if err == nil && info.Size() > *budget {
			err = fmt.Errorf("a trial has at most %d MiB parsed", mostParsed>>20)
		}
		var data []byte
		if err == nil {
			data, err = os.ReadFile(name)
		}
		if err != nil {
			file.Problem = err.Error()
		}
		*budget -= int64(len(data))
		return data
	}
	body := wire.Body{Data: take(name), Beside: map[string][]byte{}}
	for _, suffix := range journalsOf(name, file.Format) {
		body.Beside[suffix] = take(name + suffix)
	}
	return body
}
