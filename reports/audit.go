package reports

import (
	"io"
	"path/filepath"

	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/reports/internal/audit"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/reports/internal/terminal"
)

// Audit sums up the audit in a folder as far as it has come, given the summaries of its runs by their folders.
// It is for package harness; [Open] does the same for an audit that is stored.
func Audit(record store.Audit, dir string, runs map[string]*Summary) *Summary {
	return audit.SumUp(record, dir, runs)
}

func openAudit(record store.Audit, dir string) (*Summary, error) {
	runs := map[string]*Summary{}
	for _, step := range record.Steps {
		if folder := filepath.Join(dir, step.Folder); step.Folder != "" && paths.IsFolder(folder) {
			run, err := OpenShard(folder)
			if err != nil {
				return nil, err
			}
			runs[step.Folder] = run
		}
	}
	return Audit(record, dir, runs), nil
}

// Live writes an audit's text report while the audit goes on.
type Live struct {
	To     io.Writer
	Colour bool

	written int
}

// Found writes a finding. It fits harness.Options.Found.
func (l *Live) Found(c Check) {
	_ = terminal.Check(l.To, c, l.Colour) // if that fails, so does End
	l.written++
}

// End writes the rest.
func (l *Live) End(s *summary.Summary) error { return terminal.Rest(l.To, s, l.written, l.Colour) }
