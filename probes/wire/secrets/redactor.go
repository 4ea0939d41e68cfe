package secrets

import (
	"cmp"
	"slices"
	"strings"
)

// hidden stands for a secret that has no name, as only its form has given it away.
const hidden = "***"

// Redactor replaces secrets. It is safe for concurrent use. The zero Redactor knows none, and so
// goes only by their forms.
type Redactor struct {
	index     *index // nil if it knows none
	onlyKnown bool
}

// Redactor returns one for the secrets that the set has now.
func (s *Set) Redactor() Redactor { return Redactor{index: indexOf(s)} }

// OnlyKnown returns one that does not go by forms, and so takes little time.
func (r Redactor) OnlyKnown() Redactor { return Redactor{index: r.index, onlyKnown: true} }

// match is a part of a text that is to be replaced. It has no name if it is not known.
type match struct {
	from, to int
	name     string
}

func (m match) replacement() string {
	if m.name == "" {
		return hidden
	}
	return Secret{Name: m.name}.Reference()
}

// reading is how a text is to be taken.
type reading struct {
	style style
	isCut bool   // at its end
	key   string // of which it is the value, if it is that of a variable or a header
}

// matches returns them in order, and apart.
func (r Redactor) matches(text string, as reading) []match {
	found := r.index.matches(text, as.isCut)
	if r.onlyKnown {
		return found
	}
	places := placesIn(text, as.style)
	if value, is := valueOf(as.key, text); as.key != "" && is {
		places = append(places, value)
	}
	known := len(found)
	for _, p := range places {
		// What is known says best where it ends.
		overlaps := func(m match) bool { return m.from < p.to && p.from < m.to }
		if slices.ContainsFunc(found[:known], overlaps) {
			continue
		}
		if plain, is := r.index.plainAt(text[p.from:]); is {
			found = append(found, match{p.from, p.from + len(plain.Value), plain.Name})
		} else if p.isSure {
			found = append(found, match{from: p.from, to: p.to})
		}
	}
	return joined(found)
}

// joined makes one of those that overlap.
func joined(all []match) (apart []match) {
	slices.SortStableFunc(all, func(a, b match) int { return cmp.Or(a.from-b.from, b.to-a.to) })
	for _, m := range all {
		if last := len(apart) - 1; last >= 0 && m.from < apart[last].to {
			apart[last].to = max(apart[last].to, m.to)
		} else {
			apart = append(apart, m)
		}
	}
	return apart
}

// replace puts in the place of each match what a function makes of it, and of its text.
func replace(text string, matches []match, by func(match, string) string) string {
	if len(matches) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, m := range matches {
		out.WriteString(text[done:m.from])
		out.WriteString(by(m, text[m.from:m.to]))
		done = m.to
	}
	return out.String() + text[done:]
}

func byName(m match, _ string) string { return m.replacement() }

// Text returns a whole text without secrets. One that has been through it stays as it is.
func (r Redactor) Text(text string) string { return replace(text, r.matches(text, reading{}), byName) }

// Code is [Redactor.Text] for a source file, whose lines keep their numbers.
func (r Redactor) Code(text string) string {
	return replace(text, r.matches(text, reading{style: code}), func(m match, secret string) string {
		return m.replacement() + strings.Repeat("\n", strings.Count(secret, "\n"))
	})
}

// Head is [Redactor.Text] for a text whose end was cut off.
func (r Redactor) Head(text string) string {
	return replace(text, r.matches(text, reading{isCut: true}), byName)
}

// Tail is [Redactor.Text] for a text whose beginning was cut off.
func (r Redactor) Tail(text string) string {
	found := r.matches(text, reading{})
	if rest, is := r.index.restAt(text); is {
		found = joined(append(found, rest))
	}
	return replace(text, found, byName)
}

// Part is [Redactor.Text] for a part that a pattern has picked out of a whole text. It also
// reports whether a secret with no name was in it, so that other parts may have become the same.
func (r Redactor) Part(part, whole string) (text string, isAmbiguous bool) {
	known := r.OnlyKnown().matches(whole, reading{})
	if len(known) > 0 && len(part) >= shortest && !strings.Contains(replace(whole, known, byName), part) {
		for _, m := range known {
			if strings.Contains(whole[m.from:m.to], part) {
				return m.replacement(), false
			}
		}
	}
	text = r.Text(part)
	return text, text != part && strings.Contains(text, hidden)
}

// LastWords returns about the last n bytes of a whole text, without secrets.
func (r Redactor) LastWords(text string, n int) string {
	text = r.Text(text)
	return strings.TrimSpace(strings.ToValidUTF8(text[max(0, len(text)-n):], ""))
}

// words is [replace] for a text, or for the words of a command. Those before a word can give it away.
func (r Redactor) words(key string, words []string, by func(match, string) string) []string {
	var inAll []match
	if hasFlag(words) {
		inAll = r.matches(strings.Join(words, " "), reading{})
	}
	replaced := make([]string, len(words))
	start := 0
	for i, word := range words {
		found := r.matches(word, reading{key: key})
		own := len(found)
		for _, m := range inAll {
			m.from, m.to = max(0, m.from-start), min(len(word), m.to-start)
			overlaps := func(other match) bool { return m.from < other.to && other.from < m.to }
			if m.from < m.to && !slices.ContainsFunc(found[:own], overlaps) {
				found = append(found, m)
			}
		}
		replaced[i] = replace(word, joined(found), by)
		start += len(word) + 1
	}
	return replaced
}
