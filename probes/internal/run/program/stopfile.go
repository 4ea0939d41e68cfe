//go:build linux

package program

import (
	"cmp"
	"errors"
	"os"
	"path"
	"slices"

	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

// stopFile is the file by which a program is asked to stop. The zero stopFile is none.
type stopFile struct {
	asked   string // as the plan has it
	inside  string // its path for the program
	outside string // and for the probe
	isStale bool   // it was there before the first launch, and the program has not removed it
}

// findStopFile is called among the program's files.
func (p *Program) findStopFile() {
	for _, action := range slices.Concat(p.setting.Plan.Loaded...) {
		if action.Program != p.Name || action.Ask == nil || action.Ask.File == "" {
			continue
		}
		inside := paths.From(cmp.Or(p.Base, p.setting.Base), action.Ask.File)
		p.stopFile = stopFile{asked: action.Ask.File, inside: inside, outside: inside, isStale: paths.Exists(inside)}
		if p.site.RootFS != nil {
			p.stopFile.outside = wire.FilesOf(p.RootFS) + paths.WithoutLinks(inside)
		}
	}
}

func (f *stopFile) prepare() error {
	f.isStale = f.isStale && paths.Exists(f.outside)
	return aboutStopFile(os.MkdirAll(path.Dir(f.outside), 0o777))
}

func (f *stopFile) make(sandbox *isolate.Sandbox) error {
	return aboutStopFile(errors.Join(os.WriteFile(f.outside, nil, 0o644), sandbox.Own(f.outside)))
}

// remove keeps it from stopping a later life too.
func (f *stopFile) remove() {
	if f.outside != "" {
		_ = os.Remove(f.outside) // the program may have done so
	}
}

func aboutStopFile(err error) error {
	if err == nil {
		return nil
	}
	return &wire.Refusal{Key: "stop.file", Message: err.Error()}
}
