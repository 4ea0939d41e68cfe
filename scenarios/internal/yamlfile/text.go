// Package yamlfile reads the YAML that people write: scenarios, Compose files and manifests.
//
// It turns bytes into text, and text into nodes with no alias or merge key left in them, within
// limits. Of a slip it gives the line, the cause and the cure, and never quotes the line, which
// may hold a secret.
package yamlfile

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/racewindow/racewindow/probes/wire/limited"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// Kind is what a file is for, and how much it may hold.
type Kind struct {
	Name     string // as in "a scenario"
	MaxBytes limited.Size
	// These three count with aliases expanded.
	MaxValues, MaxDepth int
	MaxExpanded         limited.Size
	Shorten             string // what to do about a file that is over a limit
	// RepeatsKeys lets a mapping have a key twice. The last value counts.
	RepeatsKeys bool
}

// The kinds of file.
var (
	Scenario = Kind{"a scenario", 256 * limited.KiB, 20_000, 32, limited.MiB, "move scripts and data to files of their own", false}
	Compose  = Kind{"a Compose file", 4 * limited.MiB, 200_000, 50, 16 * limited.MiB, "keep only the services under test", false}
	// Manifest allows for install files, which carry megabytes of resource definitions, and for
	// charts, which often repeat a label.
	Manifest = Kind{"a manifest", 8 * limited.MiB, 500_000, 200, MaxExpanded, "keep only the workload and what it needs", true}
	// Variables is a .env or an env_file, which is only read as text.
	Variables = Kind{Name: "a file of variables", MaxBytes: limited.Variables, Shorten: "keep only those that are used"}
	// Any is a file whose kind is yet to be told from its text.
	Any = Kind{"a file", Manifest.MaxBytes, Manifest.MaxValues, Manifest.MaxDepth, MaxExpanded, "keep only what is under test", true}
)

// Error is a fault in a file's content. Line and Column count from 1, and are 0 if not known.
type Error struct {
	topology.Place
	Column  int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %s", e.Place, e.Message) }

func errorAt(name string, line int, message string) *Error {
	return &Error{Place: topology.Place{File: name, Line: line}, Message: message}
}

// Read returns the [Kind.Text] of the file at path, which an [Error] calls name. Any other error
// is an [fs.PathError].
func (k Kind) Read(path, name string) ([]byte, error) {
	data, err := limited.Read(path, k.MaxBytes)
	if errors.Is(err, limited.ErrTooLarge) {
		return nil, k.tooLarge(name)
	} else if err != nil {
		return nil, err
	}
	text, err := k.Text(name, data)
	return []byte(text), err
}

// Files that were joined with cat have a byte order mark at the start of each.
var lineEnds = strings.NewReplacer("\r\n\ufeff", "\n", "\n\ufeff", "\n", "\r\n", "\n", "\r", "\n")

// Text decodes UTF-8, or UTF-16 with a byte order mark, and ends every line with \n. With an error
// about one line it still returns the text.
func (k Kind) Text(name string, data []byte) (string, error) {
	if len(data) > int(k.MaxBytes) {
		return "", k.tooLarge(name)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", errorAt(name, 0, err.Error())
	}
	text := lineEnds.Replace(string(data))
	number := 0
	for line := range strings.Lines(text) {
		switch number++; {
		case strings.ContainsRune(line, 0):
			return text, errorAt(name, number,
				"this line has a NUL byte, as in UTF-16 with no byte order mark or in UTF-32; save the file as UTF-8")
		case !utf8.ValidString(line):
			return text, errorAt(name, number, "this line is not UTF-8; save the file as UTF-8")
		}
	}
	return text, nil
}

func (k Kind) tooLarge(name string) error {
	return errorAt(name, 0, fmt.Sprintf("%s may have at most %v; %s", k.Name, k.MaxBytes, k.Shorten))
}
