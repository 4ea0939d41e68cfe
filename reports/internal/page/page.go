// Package page is the self-contained HTML report.
package page

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"html/template"
	"io"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
	//go:embed sources.js
	sourcesScript string
	//go:embed clients.js
	clientsScript string
	//go:embed lanes.js
	lanesScript string
	//go:embed graph.js
	graphScript string
	//go:embed programs.css
	programsStyle string

	layout = template.Must(template.New("page").Funcs(template.FuncMap{
		"style": func() template.CSS { return template.CSS(style + programsStyle) },
		"script": func() template.JS {
			return template.JS(script + sourcesScript + clientsScript + lanesScript + graphScript)
		},
	}).Parse(markup))
)

// Page is a whole report.
type Page struct {
	Format int
	Title  string
	Runs   []Run
}

// Run is what is written out as HTML of one run; the script draws the rest from Data.
type Run struct {
	Name, Word, Rest, Tone string
	Tested                 string
	Requests               []string // a line for each side
	Figures, Outcomes      Table
	Comparison             []string
	Sections               []Section
	Data                   string
}

// Table is rows of cells, of which the first is the header.
type Table [][]string

// Section is a part of the report in words.
type Section struct {
	Title    string
	Lines    []string
	Listings []Listing
	Fixed    string
	Replay   string
	Open     bool
}

// Listing is lines of source, of a stack or of a trace.
type Listing struct {
	Title string
	Lines []Line
}

// Line is one line of a listing.
type Line struct {
	Text   string
	Marked bool
}

// Write writes the page.
func (p Page) Write(w io.Writer) error { return layout.Execute(w, p) }

// Plot is the histogram, and a row for every trial.
type Plot struct {
	Edges  []float64 `json:"edges"`
	Counts [][]int   `json:"counts"`
	Log    bool      `json:"log"`
	Sides  []Side    `json:"sides"`
}

// Side holds its trials by column, which packs tighter. Their times are in µs.
type Side struct {
	Name    string   `json:"name"`
	Min     *float64 `json:"min"`
	Max     *float64 `json:"max"`
	Index   []int    `json:"index"`
	Verdict []string `json:"verdict"`
	Note    []string `json:"note"`
	Delay   []*int   `json:"delay"`
	Window  []*int   `json:"window"`
	Exit    []*int   `json:"exit"`
	Map     []MapRow `json:"map"`

	Files    []File `json:"files"`
	Unplaced string `json:"unplaced"` // tells of the points that are in none of the files

	Stack *Stack `json:"stack,omitempty"` // nil for a lone target
}

// File is a source file in which points were swept.
type File struct {
	Name       string   `json:"name"`
	Dependency bool     `json:"dependency"`
	Tally      string   `json:"tally"`
	Violated   bool     `json:"violated"`
	Blamed     string   `json:"blamed"` // those lines, in words, unless it is no narrow race
	Marks      []Mark   `json:"marks"`  // in the order of their lines
	Text       []string `json:"text"`   // all its lines, or none
	Lacks      string   `json:"lacks"`  // why there are none
}

// Mark is what became of the points of one line.
type Mark struct {
	Line   int    `json:"line"`
	Result string `json:"result"`
	Points string `json:"points"` // their tally
	Row    *int   `json:"row"`    // of the worst trial there, if there was any
}

// MapRow is the swept calls of one process.
type MapRow struct {
	Label  string   `json:"label"`
	Marks  string   `json:"marks"`
	Points []string `json:"points"`
}

// Timeline is the moments of one trial, by column.
type Timeline struct {
	Side    int      `json:"side"`
	Row     int      `json:"row"`
	Reasons []string `json:"reasons"`
	Omitted int      `json:"omitted"`
	Lane    []string `json:"lane"`
	Text    []string `json:"text"`
	Bad     []int    `json:"bad"`
	Step    []int    `json:"step"` // µs from the moment before
	Clients []Client `json:"clients,omitempty"`
	Stop    *Stop    `json:"stop,omitempty"` // of several programs

	last int
}

// Add appends a moment, at so many µs from the signal.
func (t *Timeline) Add(at int, lane, text string, bad bool) {
	if bad {
		t.Bad = append(t.Bad, len(t.Step))
	}
	t.Step = append(t.Step, at-t.last)
	t.Lane = append(t.Lane, lane)
	t.Text = append(t.Text, text)
	t.last = at
}

// Pack compresses a Plot and then Timelines, one JSON document a line.
type Pack struct {
	budget int
	packed bytes.Buffer
	zip    *gzip.Writer
	err    error
}

// NewPack begins a pack of about budget bytes at most.
func NewPack(budget int) *Pack {
	p := &Pack{budget: budget}
	p.zip = gzip.NewWriter(&p.packed)
	return p
}

// Full reports whether the budget is spent.
func (p *Pack) Full() bool { return p.packed.Len() >= p.budget }

// Plot must come first.
func (p *Pack) Plot(plot Plot) { p.err = json.NewEncoder(p.zip).Encode(plot) }

// Timeline adds one trial's timeline.
func (p *Pack) Timeline(t Timeline) { p.err = errors.Join(p.err, json.NewEncoder(p.zip).Encode(t)) }

// Close returns the pack in the URL-safe base64 that needs no escaping in HTML.
func (p *Pack) Close() (string, error) {
	err := errors.Join(p.err, p.zip.Close())
	return base64.RawURLEncoding.EncodeToString(p.packed.Bytes()), err
}
