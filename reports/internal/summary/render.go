package summary

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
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
	Verbose  Format = "verbose" // text, with all the details
	JSON     Format = "json"
	Markdown Format = "markdown"
	HTML     Format = "html"
	JUnit    Format = "junit"
	CSV      Format = "csv"
	Bench    Format = "bench"
)

// Renderer writes one kind of report.
type Renderer func(io.Writer, *Summary) error

// Package reports sets these, since the renderers import this package.
var (
	Renderers map[Format]Renderer
	InColour  map[Format]Renderer
)

// ParseFormat checks a format's name.
func ParseFormat(name string) (Format, error) {
	if Renderers[Format(name)] != nil {
		return Format(name), nil
	}
	var names []string
	for _, format := range slices.Sorted(maps.Keys(Renderers)) {
		names = append(names, string(format))
	}
	return "", fmt.Errorf("unknown format %q; the choices are %s", name, strings.Join(names, ", "))
}

// Render writes a report: of a run, of a suite, or of one side of a comparison. The summary may
// have been decoded from JSON.
func (s *Summary) Render(w io.Writer, format Format) error {
	if _, err := ParseFormat(string(format)); err != nil {
		return err
	}
	return s.render(w, Renderers[format])
}

// WriteText writes the terminal's report, in colour if asked.
func (s *Summary) WriteText(w io.Writer, colour bool) error {
	if colour {
		return s.RenderInColour(w, Text)
	}
	return s.Render(w, Text)
}

// RenderInColour is [Summary.Render] for a terminal.
func (s *Summary) RenderInColour(w io.Writer, format Format) error {
	if InColour[format] == nil {
		return s.Render(w, format)
	}
	return s.render(w, InColour[format])
}

func (s *Summary) render(w io.Writer, renderer Renderer) error {
	if slices.ContainsFunc(Runs(s), lacksParts) {
		return errors.New("the summary lacks a run, or a side of its comparison; open the run's folder with reports.Open")
	}
	return renderer(w, s)
}

// lacksParts reports whether a run was decoded from JSON that racewindow did not write so.
func lacksParts(run *Summary) bool {
	return run == nil || slices.ContainsFunc(Sides(run), func(side *Summary) bool {
		return side == nil || len(side.Rules) != len(run.Rules)
	})
}

// Save writes summary.json, report.md and report.html into dir, and for a
// suite also junit.xml.
func (s *Summary) Save(dir string) error {
	files := map[string]Format{store.SummaryFile: JSON, store.MarkdownFile: Markdown, store.HTMLFile: HTML}
	if HasRuns(s) {
		files[store.JUnitFile] = JUnit
	}
	var errs []error
	for name, format := range files {
		render := func(w io.Writer) error { return s.Render(w, format) }
		errs = append(errs, store.ReplaceFile(filepath.Join(dir, name), render))
	}
	return errors.Join(errs...)
}

// WriteJSON writes summary.json.
func WriteJSON(w io.Writer, s *Summary) error {
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	// GitHub's runner reads ##[ as a command wherever it stands in a line.
	text = bytes.ReplaceAll(text, []byte("##["), []byte(`#\u0023[`))
	_, err = w.Write(append(text, '\n'))
	return err
}
