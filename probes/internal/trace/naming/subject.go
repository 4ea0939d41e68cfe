package naming

import (
	"regexp"
	"strings"
	"unicode"
)

// mostRemembered bounds the memory that a program with ever new paths can cost.
const mostRemembered = 100_000

var (
	word     = regexp.MustCompile(`[A-Za-z0-9_]+`)
	numbered = regexp.MustCompile(`^([A-Za-z][a-z_]*)?[0-9]+$`)
	ordinary = regexp.MustCompile(`^(_*([A-Z]?[a-z_]*|[A-Z_]*)|x86_64)$`)
	// temporary matches the templates of mktemp(1) and of Python's tempfile, whose
	// random part can look like a word.
	temporary = regexp.MustCompile(`\btmp(\.[A-Za-z0-9]{10}|[a-z0-9_]{8})\b`)
)

// subjects makes the subjects of calls the same from trial to trial.
type subjects struct {
	dir        string
	redact     func(string) string
	remembered map[string]string
}

// Relative leaves the folder dir out of a path that lies in it.
func Relative(text, dir string) string {
	if dir == "" {
		return text
	}
	return strings.TrimPrefix(text, dir+"/")
}

// generalise puts * for what differs from trial to trial: numbers and random names.
func (s *subjects) generalise(text string) string {
	if general, known := s.remembered[text]; known {
		return general
	}
	general := s.redact(Relative(text, s.dir))
	general = temporary.ReplaceAllString(general, "tmp*")
	general = word.ReplaceAllStringFunc(general, generaliseWord)
	general = strings.ToValidUTF8(general, "?") // a name must survive JSON to be found again
	if s.remembered == nil || len(s.remembered) > mostRemembered {
		s.remembered = map[string]string{}
	}
	s.remembered[text] = general
	return general
}

func generaliseWord(text string) string {
	switch {
	case ordinary.MatchString(text):
		return text
	case numbered.MatchString(text):
		return strings.TrimRightFunc(text, unicode.IsDigit) + "*"
	default:
		return "*"
	}
}
