package compose

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/template"
	"go.yaml.in/yaml/v4"

	"github.com/racewindow/racewindow/scenarios/internal/yamlfile"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// compose-go sets no limit to what variables, include and extends make of small files. So each
// file is followed and weighed here, before compose-go sees it.

const (
	mostDocuments  = 200
	mostServices   = 1000
	mostLines      = 10_000 // of a file of variables
	mostReferences = 200    // in one line, which is scanned again for each default in it
	// longestRead is for what is within every limit, and still slow.
	longestRead = 15 * time.Second
)

// budget is what a project has come to so far. Once it is over a limit, it keeps that error.
type budget struct {
	values, bytes int
	documents     map[string]bool
	err           error
}

func (b *budget) refuse(at topology.Place, format string, args ...any) {
	if b.err == nil {
		b.err = errorAt(at, format, args...)
	}
}

func (b *budget) spend(at topology.Place, values, bytes int) {
	b.values += values
	b.bytes += bytes
	if kind := yamlfile.Compose; b.values > kind.MaxValues || b.bytes > int(kind.MaxExpanded) {
		b.refuse(at, "with its variables, includes, extends and ranges of ports filled in, %s may come to at most %d values and %v; "+
			"look for what multiplies here, or %s", kind.Name, kind.MaxValues, kind.MaxExpanded, kind.Shorten)
	}
}

// checkReferences takes a text whose first line is at a place.
func (b *budget) checkReferences(at topology.Place, text string) {
	for line := range strings.Lines(text) {
		if strings.Count(line, "${") > mostReferences {
			b.refuse(at, "a line may have at most %d variables in braces; split this one", mostReferences)
		}
		at.Line++
	}
}

// weigh counts a node of a file as it is once interpolated.
func (r *reader) weigh(file *source, node *yaml.Node, in scope) {
	if r.budget.err != nil {
		return
	}
	r.budget.spend(file.at(node.Line), 1, len(node.Value)+len(in.environment[node.Value])) // a bare name takes its value
	r.interpolate(file, node, in)
	for _, child := range node.Content {
		r.weigh(file, child, in)
	}
}

// interpolate returns the text of a node, and counts what its variables add. If it is not valid,
// compose-go says why.
func (r *reader) interpolate(file *source, node *yaml.Node, in scope) (text string, isValid bool) {
	if !strings.Contains(node.Value, "$") {
		return node.Value, true
	}
	at := file.at(node.Line)
	if r.budget.checkReferences(at, node.Value); r.budget.err != nil {
		return "", false
	}
	text, err := template.Substitute(node.Value, func(name string) (string, bool) {
		value, found := in.environment[name]
		if r.budget.spend(at, 0, len(value)); r.budget.err != nil {
			return "", true
		}
		return value, found
	})
	return text, err == nil && r.budget.err == nil
}

var portRange = regexp.MustCompile(`\b(\d{1,5})-(\d{1,5})(/\w+)?$`)

// weighPorts counts the mapping that compose-go makes for each port of a range.
func (r *reader) weighPorts(service declaration, in scope) {
	const valuesOfAPort = 4
	for _, port := range yamlfile.Entries(yamlfile.Child(service.Value, "ports")) {
		text, _ := r.interpolate(service.file, port.Value, in)
		if match := portRange.FindStringSubmatch(text); match != nil {
			first, _ := strconv.Atoi(match[1]) // they are digits
			last, _ := strconv.Atoi(match[2])
			r.budget.spend(service.file.at(port.Line), max(0, last-first)*valuesOfAPort, 0)
		}
	}
}

// countDocuments counts those of a file once for each scope, as compose-go validates them so often.
func (b *budget) countDocuments(file *source, in scope) {
	for i, top := range file.Documents {
		b.documents[fmt.Sprint(file.path, i, in.dir, in.files)] = true
		if len(b.documents) > mostDocuments {
			b.refuse(file.at(top.Line), "a project may have at most %d files or documents; %s", mostDocuments, yamlfile.Compose.Shorten)
			return
		}
	}
}
