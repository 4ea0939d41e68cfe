package naming

import (
	"regexp"
	"strings"

	"github.com/racewindow/racewindow/probes"
)

// A plain name counts all calls of a kind. Where that lumps together what a user would
// tell apart, a call has a second name, with a count of its own: by its socket's peer and
// message, and in a threaded program by the place that makes it.

// Refinement is what tells a call from others of its kind.
type Refinement struct {
	Peer    string
	Message []byte // the beginning of what it sends
	Site    probes.Location
	Within  string
}

// Refine counts a notable call among those that agree in all that is known of it. It gives no
// name before the first phase, or if nothing is.
func (n *Namer) Refine(p *Process, c Call, by Refinement) (name probes.Call, named bool) {
	if n.phase == 0 || p.isMinor(c) || by.Peer == "" && by.Site == (probes.Location{}) {
		return probes.Call{}, false
	}
	name = n.uncounted(p, c)
	name.Peer = by.Peer
	name.Sent = n.subjects.gist(by.Message)
	name.Site = by.Site
	name.Within = by.Within
	return count(n.counts, name), true
}

// General returns a path as it stands in a name.
func (n *Namer) General(path string) string { return n.subjects.generalise(path) }

const (
	gistWords = 4
	gistBytes = 96
)

var (
	messageWord = regexp.MustCompile(`\$\{\w+\}|[A-Za-z0-9_]+`)
	// date matches the words of one, which a case must outlive.
	date = regexp.MustCompile(`^(Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)$`)
)

// gist returns the first words of a message that are likely to be the same in every trial:
// those of its first line, and of the next if that gives only one. A message that is not text has none.
func (s *subjects) gist(message []byte) string {
	if !IsText(message) {
		return ""
	}
	text := BeforeCredentials(s.redact(string(message)))
	var words []string
	for line := range strings.Lines(text[:min(len(text), gistBytes)]) {
		for _, found := range messageWord.FindAllString(line, -1) {
			steady := len(found) > 1 && ordinary.MatchString(found) && !date.MatchString(found)
			if steady || found[0] == '$' {
				words = append(words, found)
			}
		}
		if len(words) > 1 {
			break
		}
	}
	return strings.Join(words[:min(len(words), gistWords)], " ")
}

// credentials matches a word that one follows, but not the name in a redacted ${PASSWORD}.
var credentials = regexp.MustCompile(
	`(?i)(?:^|[^{\w])(?:auth|authorization|bearer|cookie|login|pass|passwd|password|secret|token|api[-_]?key)\b`)

// BeforeCredentials cuts a message after the first word that announces a password.
func BeforeCredentials(message string) string {
	if found := credentials.FindStringIndex(message); found != nil {
		return message[:found[1]]
	}
	return message
}

// IsText reports whether at least two thirds of a message's beginning are printable. Of
// encrypted bytes, little more than one third is.
func IsText(message []byte) bool {
	head := message[:min(len(message), gistBytes)]
	printable := 0
	for _, b := range head {
		if ' ' <= b && b <= '~' || b == '\r' || b == '\n' || b == '\t' {
			printable++
		}
	}
	return 3*printable >= 2*len(head)
}
