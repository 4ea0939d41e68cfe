package session

import (
	"bytes"
	"context"
	"sync"

	"github.com/racewindow/racewindow/harness/internal/formats"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/secrets"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// This file completes the record of the files that a trial changed. Their bytes are not stored.

// results is what the latest undisturbed trial left in each file. It is safe
// for concurrent use.
type results struct {
	mu     sync.Mutex
	byPath map[string][]byte
}

// beginWith reports whether a file's result is longer than data, and begins with it.
func (r *results) beginWith(path string, data []byte) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(data) < len(r.byPath[path]) && bytes.HasPrefix(r.byPath[path], data)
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
	redactor := secrets.New(r.source.secrets())
	for i, body := range result.Bodies {
		file := &result.Trial.Files.Changed[i]
		if file.Problem != "" {
			continue
		}
		fault, err := formats.Fault(ctx, file.Format, body, scratch.Path)
		if err != nil {
			file.Problem = redactor.Text(err.Error())
		}
		file.Fault = words.Clip(words.OneLine(redactor.Text(fault)), longestFault)
		if result.Trial.Ending == probes.Finished {
			r.results.keep(file.Path, body.Data)
		} else {
			file.Cut = !file.Grown && r.results.beginWith(file.Path, body.Data)
		}
	}
	return context.Cause(ctx)
}
