// Package page renders a summary as one HTML file, which needs nothing else.
package page

import (
	"embed"
	"html/template"
	"io"

	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/scenarios"
)

//go:embed page.html *.css *.js
var files embed.FS

var document = template.Must(template.New("page.html").Funcs(template.FuncMap{
	"style": func() template.CSS { return template.CSS(joined("page.css", "programs.css")) },
	"script": func() template.JS {
		return template.JS(joined("page.js", "sources.js", "clients.js", "lanes.js", "graph.js"))
	},
	"plain":   words.Plain,
	"oneLine": words.OneLine,
	"lines":   layout.Whole,
	"marked":  func(l summary.Listing, i int) bool { return l.Marked == i+1 },
}).ParseFS(files, "page.html"))

func joined(names ...string) (text string) {
	for _, name := range names {
		content, _ := files.ReadFile(name) // it is embedded
		text += string(content)
	}
	return text
}

// article is what is written out as HTML of one run; the script draws the rest from Data.
type article struct {
	Name, Word, Rest, Tested string
	Tone                     scenarios.Verdict
	Requests, Comparison     []string
	Figures, Outcomes        layout.Table
	Entries                  []layout.Entry
	Sections                 []summary.Section
	Data                     string
	IsFolded                 bool // it is one of an audit's runs
}

func articleOf(s *summary.Summary) article {
	word, rest := layout.Headline(s)
	return article{Word: word, Rest: rest, Tone: layout.Tone(s), Tested: s.Tested, Figures: layout.Figures(s), Entries: layout.Entries(s)}
}

// Write writes the page.
func Write(w io.Writer, s *summary.Summary) error {
	page := struct {
		Format int
		Title  string
		Runs   []article
	}{Format: summary.Version, Title: words.OneLine(s.Name)}
	if s.Kind == store.SuiteOfRuns {
		head := articleOf(s)
		head.Tested += " Ended by: " + layout.CommonestFirst(s.Endings) + "."
		head.Sections = layout.GapSections(s)
		page.Title, page.Runs = "suite", []article{head}
	}
	if s.Kind == store.AuditOfRuns {
		head := articleOf(s)
		head.Name, head.Figures, head.Entries, head.Sections = "audit", nil, nil, layout.GapSections(s)
		head.Tested += " Below are the audit's runs. A fault that several of them meet is told once, above."
		for _, c := range s.Checks {
			head.Entries = append(head.Entries, layout.CheckEntry(c))
		}
		page.Runs = []article{head}
	}
	for _, run := range summary.Runs(s) {
		a := articleOf(run)
		a.IsFolded = s.Kind == store.AuditOfRuns
		a.Name, a.Requests, a.Outcomes = words.OneLine(run.Name), layout.RequestLines(run), layout.Outcomes(run)
		a.Comparison, a.Sections = layout.Comparison(run), layout.Sections(run)
		var err error
		if a.Data, err = dataOf(run, summary.PageBudget/len(summary.Runs(s))); err != nil {
			return err
		}
		page.Runs = append(page.Runs, a)
	}
	return document.Execute(w, page)
}
