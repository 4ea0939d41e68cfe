package secrets

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	shortest = 4 // of what is looked for anywhere in a text
	// So many characters of a token are enough to know it by: as when it is wrapped, cut or
	// escaped in a way that we do not know.
	pieceSize = 8
	// Of a longer token, the pieces lie end to end, and do not overlap.
	longestSlid = 4 << 10
	mostPieces  = 500_000 // which bounds the memory; whole values and lines are always known
)

// index is the known secrets, in all the ways that they may be written. A nil index has none.
type index struct {
	open      string
	spellings map[string][]spelling // by their first bytes, the longest first
	added     map[string]bool
	pieces    map[string]string // the name of the secret that each is of
	plain     []Secret          // those that are hidden only where a secret stands, the longest first
}

type spelling struct {
	Secret
	isWord bool // it counts only with no letter or digit beside it
}

func indexOf(s *Set) *index {
	if len(s.All) == 0 {
		return nil
	}
	x := &index{open: strings.Join(s.Open, "\n"), spellings: map[string][]spelling{}, added: map[string]bool{}, pieces: map[string]string{}}
	for _, secret := range s.All { // as they are, before any that only comes to the same
		x.add(secret.Name, secret.Value)
	}
	for _, secret := range s.All {
		x.addForms(secret)
	}
	for _, list := range x.spellings {
		slices.SortStableFunc(list, func(a, b spelling) int { return len(b.Value) - len(a.Value) })
	}
	slices.SortStableFunc(x.plain, func(a, b Secret) int { return len(b.Value) - len(a.Value) })
	return x
}

func (x *index) isPlain(value string) bool {
	return len(value) < shortest || isPlain(value) || strings.Contains(x.open, value)
}

func (x *index) add(name, value string) {
	switch {
	case x.added[value], strings.TrimSpace(value) == "":
	case x.isPlain(value):
		x.plain = append(x.plain, Secret{name, value})
	default:
		x.spellings[value[:shortest]] = append(x.spellings[value[:shortest]], spelling{Secret{name, value}, lowerWord.MatchString(value)})
	}
	x.added[value] = true
}

func (x *index) addForms(secret Secret) {
	value := strings.TrimSpace(secret.Value)
	x.add(secret.Name, value)
	if x.isPlain(value) {
		x.addEncodings(secret.Name, value)
		return
	}
	if decoded, err := url.QueryUnescape(value); err == nil && decoded != value && utf8.ValidString(decoded) && !strings.Contains(value, "+") {
		x.addForms(Secret{secret.Name, decoded}) // as that of a URL is
	}
	x.addEncodings(secret.Name, secret.Value)
	if !utf8.ValidString(value) {
		return
	}
	for line := range strings.Lines(value) { // output is recorded line by line
		if line = strings.TrimSpace(line); !x.isPlain(line) && run.MatchString(line) {
			for _, form := range escapesOf(line) {
				x.add(secret.Name, form)
			}
		}
	}
	for _, part := range run.FindAllString(value, -1) {
		if !ordinary.MatchString(part) {
			x.add(secret.Name, part)
			x.addPieces(secret.Name, part, isWordLike)
		}
	}
}

// escapesOf returns a value as it is, and as a log, a URL, a page or a shell commonly changes it.
func escapesOf(value string) []string {
	unquoted := func(text string) string { return text[1 : len(text)-1] }
	inJSON, _ := json.Marshal(value) // a string always can be
	return []string{
		value,
		unquoted(string(inJSON)),
		unquoted(strconv.Quote(value)),
		unquoted(strconv.QuoteToASCII(value)),
		url.QueryEscape(value),
		url.PathEscape(value),
		html.EscapeString(value),
		strings.Join(strings.Fields(value), " "),
	}
}

// addEncodings adds a value in hex and in base64: by itself, and at each place in a longer text.
func (x *index) addEncodings(name, value string) {
	if len(value) < shortest {
		return
	}
	x.add(name, hex.EncodeToString([]byte(value)))
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		line := strings.TrimSpace(value)
		x.add(name, encoding.EncodeToString([]byte(line)))
		x.add(name, encoding.EncodeToString([]byte(line+"\n")))
		for before := range 3 {
			whole := encoding.EncodeToString([]byte(strings.Repeat(" ", before) + line))
			own := whole[(8*before+5)/6 : 8*(before+len(line))/6] // the characters that no neighbour has a part in
			if len(own) >= pieceSize && !x.isPlain(line) {
				x.add(name, own)
				x.addPieces(name, own, isOneLetter)
			}
		}
	}
}

func (x *index) addPieces(name, token string, isCommon func(piece string) bool) {
	step := 1
	if len(token) > longestSlid {
		step = pieceSize
	}
	for i := 0; i+pieceSize <= len(token) && len(x.pieces) < mostPieces; i += step {
		piece := token[i : i+pieceSize]
		if x.pieces[piece] == "" && !isCommon(piece) && !strings.Contains(x.open, piece) {
			x.pieces[piece] = name
		}
	}
}

// isWordLike reports whether a piece may as well be of a word, a number or a row of zeros.
func isWordLike(piece string) bool {
	const lower = "abcdefghijklmnopqrstuvwxyz"
	return strings.Trim(piece[1:], lower) == "" || strings.Trim(piece, "0123456789") == "" || isOneLetter(piece)
}

func isOneLetter(piece string) bool { return strings.Trim(piece, piece[:1]) == "" }

// matches returns them in order, and apart. If the text is cut, its end may be the beginning of one.
func (x *index) matches(text string, isCut bool) (found []match) {
	if x == nil {
		return nil
	}
	for i := 0; i+shortest <= len(text); i++ {
		rest := text[i:]
		if rest[0] == '$' && leadsOnward.MatchString(rest) { // it has been replaced already
			i += strings.IndexByte(rest, '}')
			continue
		}
		for _, s := range x.spellings[rest[:shortest]] {
			end := i + len(s.Value)
			isInWord := s.isWord && (i > 0 && isLetterOrDigit(text[i-1]) || end < len(text) && isLetterOrDigit(text[end]))
			if !isInWord && (strings.HasPrefix(rest, s.Value) || isCut && strings.HasPrefix(s.Value, rest)) {
				found = append(found, match{i, min(end, len(text)), s.Name})
				break
			}
		}
		if name := x.pieces[rest[:min(len(rest), pieceSize)]]; name != "" {
			found = append(found, match{i, i + pieceSize, name})
		}
	}
	return touching(joined(found))
}

// touching makes one of the pieces of a secret that lie end to end.
func touching(all []match) (apart []match) {
	for _, m := range all {
		if last := len(apart) - 1; last >= 0 && m.from == apart[last].to && m.name == apart[last].name {
			apart[last].to = m.to
		} else {
			apart = append(apart, m)
		}
	}
	return apart
}

func isLetterOrDigit(b byte) bool { return isWordByte(b) && b != '_' }

// plainAt returns the plain secret with which a text begins, if it does with one.
func (x *index) plainAt(text string) (Secret, bool) {
	if x == nil {
		return Secret{}, false
	}
	for _, secret := range x.plain {
		if rest, begins := strings.CutPrefix(text, secret.Value); begins && (rest == "" || !isWordByte(rest[0]) && rest[0] != '-') {
			return secret, true
		}
	}
	return Secret{}, false
}

// restAt returns the longest end of a secret with which a text begins, if it does with one.
func (x *index) restAt(text string) (longest match, found bool) {
	if x == nil {
		return longest, false
	}
	for _, list := range x.spellings {
		for _, s := range list {
			for end := min(len(text), len(s.Value)); end >= shortest && end > longest.to; end-- {
				if strings.HasSuffix(s.Value, text[:end]) {
					longest = match{to: end, name: s.Name}
				}
			}
		}
	}
	return longest, longest.to > 0
}
