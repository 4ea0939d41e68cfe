//go:build linux

package ledger

import (
	"bytes"
	"encoding/json"
	"hash/maphash"
	"sync"
	"unicode/utf8"

	"github.com/racewindow/racewindow/probes"
)

// longestContent is the most of a body that is kept. Of a longer one, it is known only that it is not empty.
const longestContent = 1 << 20

// Content takes the body of an answer as it comes.
type Content struct {
	text     *bytes.Buffer // nil while there is none
	isOpaque bool
}

// Large answers would be most of the garbage.
var texts = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (c *Content) Write(data []byte) (int, error) {
	if c.text == nil && !c.isOpaque {
		c.text = texts.Get().(*bytes.Buffer)
	}
	if c.isOpaque || c.text.Len()+len(data) > longestContent {
		c.Opaque()
	} else {
		c.text.Write(data)
	}
	return len(data), nil
}

// Opaque says that the body is not empty, and that no more is to be made of it.
func (c *Content) Opaque() {
	if c.text != nil {
		c.text.Reset()
		texts.Put(c.text)
	}
	*c = Content{isOpaque: true}
}

// outline is as much of a body as it takes to set it against another.
type outline struct {
	isEmpty bool
	isText  bool
	form    string // "json", or the tag with which it ends, or none
	opening string // of JSON, up to its first key
	words   uint64 // a hash of all but its numbers, which a clock or a counter may move at any time
}

var seed = maphash.MakeSeed()

// outline lets go of the body.
func (c *Content) outline() outline {
	defer c.Opaque()
	var text []byte
	if c.text != nil {
		text = bytes.TrimSpace(c.text.Bytes())
	}
	if c.isOpaque || !utf8.Valid(text) {
		return outline{}
	}
	o := outline{isEmpty: len(text) == 0, isText: true, form: formOf(text)}
	text = maskNumbers(text)
	o.words = maphash.Bytes(seed, text)
	if o.form == "json" {
		o.opening = string(text[:1])
		if parts := bytes.SplitN(text, []byte(`"`), 3); text[0] == '{' && len(parts) == 3 {
			o.opening += string(parts[1])
		}
	}
	return o
}

func formOf(text []byte) string {
	const longestTag = 64
	switch {
	case bytes.HasPrefix(text, []byte("{")), bytes.HasPrefix(text, []byte("[")):
		if json.Valid(text) {
			return "json"
		}
	case bytes.HasPrefix(text, []byte("<")) && bytes.HasSuffix(text, []byte(">")):
		if tag := text[bytes.LastIndexByte(text, '<'):]; bytes.HasPrefix(tag, []byte("</")) && len(tag) < longestTag {
			return string(tag)
		}
	}
	return ""
}

// maskNumbers writes over the text, with one 0 for each number and its unit, as in 980ms or 1m2.5s.
func maskNumbers(text []byte) []byte {
	masked, inNumber := text[:0], false
	for _, char := range text {
		wasInNumber := inNumber
		inNumber = '0' <= char && char <= '9' || inNumber && (char == '.' || 'a' <= char && char <= 'z' || char >= utf8.RuneSelf)
		if !inNumber {
			masked = append(masked, char)
		} else if !wasInNumber {
			masked = append(masked, '0')
		}
	}
	return masked
}

// against returns how it differs from the first.
func (o outline) against(first outline) probes.Body {
	switch {
	case o.isEmpty && !first.isEmpty:
		return probes.EmptyBody
	case !o.isText || !first.isText:
		return ""
	case first.form != "" && o.form != first.form:
		return probes.UnparsableBody
	case o.opening != first.opening:
		return probes.ReshapedBody
	case o.words != first.words:
		return probes.ChangedBody
	}
	return ""
}

// compare marks a served request by its body. It is called under the lock.
func (l *Ledger) compare(e *entry, body outline) {
	first, isKnown := l.firstBodies[e.Fate]
	if isKnown {
		e.Body = body.against(first)
	} else {
		l.firstBodies[e.Fate] = body
	}
}
