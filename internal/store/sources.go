package store

import "github.com/racewindow/racewindow/probes"

// Source is a source file of one side, as it was at the time of the run. It is stored so
// that a report can show its lines on any machine.
type Source struct {
	Format int    `json:"format"`
	Side   string `json:"side,omitempty"`
	File   string `json:"file"`           // as a [probes.Location] names it
	Path   string `json:"path,omitempty"` // from the root of the git repository, if it lies in that
	Text   string `json:"text"`
}

// Sources stores source files of one side. It may be called again with more; of a file
// that is stored twice, the first counts.
func (r *Recorder) Sources(side string, sources []Source) error {
	for _, source := range sources {
		source.Format = probes.Format
		source.Side = side
		source.Text = r.secrets.Redactor().Code(source.Text)
		if err := appendMasked(r, sourcesFile, source); err != nil {
			return err
		}
	}
	return nil
}

// EachSource visits the source files of all sides, in every shard.
func (r *Run) EachSource(visit func(*Source)) error {
	return r.eachFolder(func(f *Folder) error { return eachLine(f, sourcesFile, visit) })
}
