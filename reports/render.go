package reports

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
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
	Text: func(s *Summary, w io.Writer) error { return s.WriteText(w, false) },
	JSON: writeSummary, Markdown: writeMarkdown, HTML: writeHTML, JUnit: writeJUnit, CSV: writeCSV, Bench: writeBench,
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

// Render writes a report. All formats but JSON need a summary that came from
// [Open] or the harness; HTML reads the stored trials again.
func (s *Summary) Render(w io.Writer, format Format) error {
	if _, err := ParseFormat(string(format)); err != nil {
		return err
	}
	for _, run := range s.parts() {
		if last := run.sides()[len(run.sides())-1]; format != JSON && (last == nil || last.side == nil) {
			return fmt.Errorf("a %s report needs the trials; open the run's folder with reports.Open", format)
		}
	}
	return renderers[format](s, w)
}

func writeSummary(s *Summary, w io.Writer) error {
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	// GitHub's runner reads ##[ as a command wherever it stands in a line.
	_, err = w.Write(append(bytes.ReplaceAll(text, []byte("##["), []byte(`#\u0023[`)), '\n'))
	return err
}
