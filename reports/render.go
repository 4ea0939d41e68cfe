package reports

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/store"
)

// Format is a kind of report.
type Format string

// The formats.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
	HTML     Format = "html"
	JUnit    Format = "junit"
	CSV      Format = "csv"
	Bench    Format = "bench"
)

var renderers = map[Format]func(*Summary, io.Writer) error{
	Text:     func(s *Summary, w io.Writer) error { return s.WriteText(w, false) },
	JSON:     writeJSON,
	Markdown: writeMarkdown,
	HTML:     writeHTML,
	JUnit:    writeJUnit,
	CSV:      writeCSV,
	Bench:    writeBench,
}

// ParseFormat checks a format's name.
func ParseFormat(name string) (Format, error) {
	if renderers[Format(name)] != nil {
		return Format(name), nil
	}
	var names []string
	for format := range renderers {
		names = append(names, string(format))
	}
	slices.Sort(names)
	return "", fmt.Errorf("unknown format %q; the choices are %s", name, strings.Join(names, ", "))
}

// Render writes a report: of a run, of a suite, or of one side of a comparison. All
// formats but JSON need a summary that came from [Open] or the harness; HTML reads the
// stored trials again.
func (s *Summary) Render(w io.Writer, format Format) error {
	if _, err := ParseFormat(string(format)); err != nil {
		return err
	}
	if format != JSON {
		if err := needTrials(format, s.parts()); err != nil {
			return err
		}
	}
	return renderers[format](s, w)
}

// needTrials refuses runs whose summaries were decoded from JSON.
func needTrials(format Format, runs []*Summary) error {
	lacksTrials := func(side *Summary) bool { return side == nil || side.side == nil }
	for _, run := range runs {
		if slices.ContainsFunc(run.sides(), lacksTrials) {
			return fmt.Errorf(
				"a %s report needs the trials; open the run's folder with reports.Open", format)
		}
	}
	return nil
}

// Save writes summary.json, report.md and report.html into dir, and for a
// suite also junit.xml.
func (s *Summary) Save(dir string) error {
	files := map[string]Format{store.SummaryFile: JSON, store.MarkdownFile: Markdown, store.HTMLFile: HTML}
	if s.Kind == KindSuite {
		files[store.JUnitFile] = JUnit
	}
	var errs []error
	for name, format := range files {
		render := func(w io.Writer) error { return s.Render(w, format) }
		errs = append(errs, store.ReplaceFile(filepath.Join(dir, name), render))
	}
	return errors.Join(errs...)
}

func writeJSON(s *Summary, w io.Writer) error {
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	// GitHub's runner reads ##[ as a command wherever it stands in a line.
	text = bytes.ReplaceAll(text, []byte("##["), []byte(`#\u0023[`))
	_, err = w.Write(append(text, '\n'))
	return err
}
