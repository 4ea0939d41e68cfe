package reports

import (
	"strings"

	"github.com/racewindow/racewindow/probes/wire/words"
)

// fact is a named line of text.
type fact struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

// scope says what was proved, for the formats that have no room for sections.
func (s *Summary) scope() []fact {
	return []fact{
		{"tested", words.OneLine(s.Tested)},
		{"endings", commonestFirst(s.Endings)},
		{"not_covered", words.OneLine(strings.Join(s.gapLines(), " | "))},
	}
}
