package session

import (
	"bytes"
	"context"
	"regexp"
	"sync"

	"github.com/racewindow/racewindow/harness/internal/formats"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// This file completes the record of the files that a trial changed. Their bytes are not stored.

// results is what the latest undisturbed trial left in each file. It is safe
// for concurrent use.
type results struct {
	mu     sync.Mutex
	byPath map[string][]byte
}

// longestMasked bounds the files that are compared without their numbers, which is slow.
const longestMasked = 1 << 20

// number is what may differ between two whole files, as a time or a count does.
var number = regexp.MustCompile(`\d+`)

// compare records how a file that holds data stands to its result.
func (r *results) compare(file *probes.FileState, data []byte) {
	r.mu.Lock()
	result, known := r.byPath[file.Path]
	r.mu.Unlock()
	if !known || file.Grown || file.Format == probes.SQLite { // whose rest may be in its journal
		return
	}
	file.Cut = len(data) < len(result) && bytes.HasPrefix(result, data)
	file.Holed = hasHoles(data, result)
	if len(result) <= longestMasked {
		data, result = number.ReplaceAll(data, []byte("0")), number.ReplaceAll(result, []byte("0"))
		file.Alike = bytes.Equal(data, result)
		file.Short = !file.Alike && bytes.HasPrefix(result, data)
	}
}

// hasHoles takes a few zeros for a number of the program's own.
func hasHoles(data, result []byte) bool {
	const leastUnwritten = 32
	unwritten := 0
	for i, b := range data {
		if i >= len(result) || b != result[i] && b != 0 {
			return false
		} else if b != result[i] {
			unwritten++
		}
	}
	return unwritten >= leastUnwritten
}

func (r *results) keep(path string, data []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byPath == nil {
		r.byPath = map[string][]byte{}
	}
	r.byPath[path] = data
}

func (r *runner) parseFiles(ctx context.Context, result *wire.Result) error {
	const longestFault = 200
	if len(result.Bodies) == 0 {
		return nil
	}
	scratch, err := r.source.run.scratch()
	if err != nil {
		return err
	}
	for i, body := range result.Bodies {
		file := &result.Trial.Files.Changed[i]
		if file.Problem != "" {
			continue
		}
		fault, err := formats.Fault(ctx, file.Format, body, scratch.Path)
		if err != nil {
			file.Problem = err.Error()
		}
		file.Fault = words.Clip(words.OneLine(r.source.run.Secrets.Text(fault)), longestFault)
		if result.Trial.Ending == probes.Finished {
			r.results.keep(file.Path, body.Data)
		} else {
			r.results.compare(file, body.Data)
		}
	}
	return context.Cause(ctx)
}
