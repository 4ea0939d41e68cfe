//go:build linux

package observe

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/evidence"
)

const (
	maxLine   = 1 << 20 // the rest of a longer line is not matched
	maxText   = 1 << 10 // nor is more than this kept
	headLines = 20
	tailLines = 40
)

// colours are what programs add to their lines when given a terminal.
var colours = regexp.MustCompile("\x1b\\[[0-9;]*[A-Za-z]")

// takeBytes takes bytes that share a place. If their first has a certain one, that is firstByte.
func (o *Observer) takeBytes(s *stream, data []byte, place probes.Place, firstByte *probes.Place) {
	for len(data) > 0 {
		s.last = place
		piece, rest, ended := bytes.Cut(data, []byte("\n"))
		if s.log != nil && len(s.partial) == 0 {
			piece = bytes.TrimLeft(piece, "\x00") // a hole
		}
		room := maxLine - len(s.partial)
		s.tooLong = s.tooLong || len(piece) > room
		s.partial = append(s.partial, piece[:min(len(piece), room)]...)
		if ended {
			o.takeLine(s, firstByte)
		}
		data = rest
		firstByte = nil
	}
}

// takeLine takes the line in s.partial, which has ended.
func (o *Observer) takeLine(s *stream, firstByte *probes.Place) {
	raw := bytes.TrimSuffix(s.partial, []byte("\r"))
	s.partial = s.partial[:0]
	line := raw
	if bytes.IndexByte(line, 0x1b) >= 0 {
		line = colours.ReplaceAll(line, nil)
	}
	if s.life != nil && s.life.muted {
		s.life.addToDump(line)
		s.tooLong = false
		return
	}
	s.stats.Lines++
	s.stats.Last++
	if s.log == nil {
		o.keepOutput(s, line)
	}
	for _, w := range s.watches {
		if match, matches := w.MatchText(line); matches {
			o.recordLine(s, w, matchedLine{match, line, o.writerOf(raw)}, firstByte)
		} else if s.tooLong {
			w.blind = fmt.Sprintf("%s had a line over %d MiB, whose rest was not read", s.name, maxLine>>20)
		}
	}
	s.tooLong = false
}

type matchedLine struct {
	evidence.Match
	text   []byte
	writer Actor
}

func (o *Observer) recordLine(s *stream, w *watch, line matchedLine, firstByte *probes.Place) {
	e := line.writer.event(s.last, o.IDOf(line.ID, string(line.text)), o.shorten(line.text))
	certain := firstByte != nil && line.AtStart
	if certain {
		e.Place = *firstByte
	}
	e.Stream = s.name
	e.Line = s.stats.Lines
	if s.log != nil {
		e.Rewritten = s.log.repeats(e.Line, line.text)
		if e.ID == "" {
			id, _ := w.Glob.Match(s.log.path)
			e.ID = o.IDOf(id, s.log.path)
		}
	}
	if added := w.add(e); added && !certain {
		s.lastPlaced = append(s.lastPlaced, len(o.events)-1)
	}
}

func (o *Observer) keepOutput(s *stream, line []byte) {
	output := probes.OutputLine{At: s.last.At, Stream: s.name, Text: o.shorten(line)}
	s.life.excerpt.add(output)
	if s.life.panicked.Wants(s.name, line) {
		s.life.panicked.Add(s.name, o.shorten(line))
	}
}

func (o *Observer) shorten(line []byte) string {
	if len(line) <= maxText {
		return string(line)
	}
	return o.secrets.Head(string(line[:maxText]))
}

// IDOf returns what a pattern has captured in a text, as it is stored. Long ids that differ
// only towards their end stay apart.
func (o *Observer) IDOf(captured, text string) string {
	const longest = 200
	id := o.secrets.Part(captured, text)
	if len(id) <= longest {
		return id
	}
	return fmt.Sprintf("%.*s…%08x", longest/4, id, crc32.ChecksumIEEE([]byte(id)))
}

// flushLines takes the last lines that never got their newline.
func (o *Observer) flushLines(streams ...*stream) {
	for _, s := range streams {
		if len(s.partial) > 0 {
			o.takeLine(s, nil)
		}
	}
}

// excerpt is the first and the last lines of the output.
type excerpt struct {
	head  []probes.OutputLine
	ring  [tailLines]probes.OutputLine
	later int // how many lines came after the head
}

func (e *excerpt) add(line probes.OutputLine) {
	if len(e.head) < headLines {
		e.head = append(e.head, line)
		return
	}
	e.ring[e.later%tailLines] = line
	e.later++
}

// lines also returns how many were left out between the first and the last.
func (e *excerpt) lines() (lines []probes.OutputLine, omitted int) {
	lines = slices.Clone(e.head)
	omitted = max(0, e.later-tailLines)
	for i := omitted; i < e.later; i++ {
		lines = append(lines, e.ring[i%tailLines])
	}
	return lines, omitted
}

func (o *Observer) reportStreams(t *probes.Trial) {
	t.Streams = map[string]probes.Stream{}
	for _, s := range o.streams {
		if len(s.watches) > 0 && s.stats.Lines > 0 {
			t.Streams[s.name] = s.stats
		}
	}
}
