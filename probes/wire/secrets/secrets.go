// Package secrets takes the values that came from the caller's environment out of text.
//
// Half a secret is still a secret, and no longer matches. So whoever cuts text, or is
// given text that the kernel has cut, says at which end: by [Redactor.Head] or
// [Redactor.Tail].
package secrets

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// shortest keeps a value such as "2" from garbling every number.
const shortest = 4

// Redactor replaces each secret by ${NAME}. It is safe for concurrent use, and the zero
// Redactor replaces nothing.
type Redactor struct {
	all      []secret // the longest first, as one may begin with another
	replacer *strings.Replacer
}

type secret struct{ value, reference string }

// New takes the secrets by the names of their variables.
func New(values map[string]string) Redactor {
	var r Redactor
	for _, name := range slices.Sorted(maps.Keys(values)) {
		for line := range strings.Lines(values[name]) { // output is recorded line by line
			for _, form := range formsOf(strings.TrimSpace(line)) {
				r.all = append(r.all, secret{value: form, reference: "${" + name + "}"})
			}
		}
	}
	slices.SortStableFunc(r.all, func(a, b secret) int { return cmp.Compare(len(b.value), len(a.value)) })
	var pairs []string
	for _, s := range r.all {
		pairs = append(pairs, s.value, s.reference)
	}
	r.replacer = strings.NewReplacer(pairs...)
	return r
}

// formsOf returns a value as it is, and as a log, a URL or a shell commonly changes it.
func formsOf(value string) []string {
	if len(value) < shortest {
		return nil
	}
	unquoted := func(text string) string { return text[1 : len(text)-1] }
	inJSON, _ := json.Marshal(value) // a string always can be
	forms := []string{
		value,
		unquoted(string(inJSON)),
		unquoted(strconv.Quote(value)),
		unquoted(strconv.QuoteToASCII(value)),
		url.QueryEscape(value),
		url.PathEscape(value),
		strings.Join(strings.Fields(value), " "),
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// Text returns a whole text without secrets.
func (r Redactor) Text(text string) string {
	if len(r.all) == 0 {
		return text
	}
	return r.replacer.Replace(text)
}

// Head is [Redactor.Text] for a text whose end was cut off.
func (r Redactor) Head(text string) string {
	for start := 0; len(r.all) > 0 && start+shortest <= len(text); start++ {
		for _, s := range r.all {
			if strings.HasPrefix(s.value, text[start:]) {
				return r.Text(text[:start]) + s.reference
			}
			if strings.HasPrefix(text[start:], s.value) { // no piece begins inside a whole one
				start += len(s.value) - 1
				break
			}
		}
	}
	return r.Text(text)
}

// Tail is [Redactor.Text] for a text whose beginning was cut off.
func (r Redactor) Tail(text string) string {
	var piece secret
	for _, s := range r.all {
		for end := min(len(text), len(s.value)); end >= shortest && end > len(piece.value); end-- {
			if strings.HasSuffix(s.value, text[:end]) {
				piece = secret{value: text[:end], reference: s.reference}
			}
		}
	}
	return piece.reference + r.Text(text[len(piece.value):])
}

// Part is [Redactor.Text] for a part that a pattern has picked out of a whole text.
func (r Redactor) Part(part, whole string) string {
	for _, s := range r.all {
		if len(part) >= shortest && strings.Contains(whole, s.value) && strings.Contains(s.value, part) {
			return s.reference
		}
	}
	return r.Text(part)
}

// LastWords returns about the last n bytes of a whole text, without secrets.
func (r Redactor) LastWords(text string, n int) string {
	text = r.Text(text)
	return strings.TrimSpace(strings.ToValidUTF8(text[max(0, len(text)-n):], ""))
}
