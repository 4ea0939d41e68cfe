//go:build linux

package observe

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/evidence"
)

const maxLine = 1 << 20 // the rest of a longer line is not matched

// colours are what programs add to their lines when given a terminal.
var colours = regexp.MustCompile("\x1b\\[[0-9;]*[A-Za-z]")

// takeBytes takes bytes that share a place. If their first has a certain one, that is firstByte.
func (s *stream) takeBytes(data []byte, place probes.Place, firstByte *probes.Place) {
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
			s.takeLine(firstByte)
		}
		data = rest
		firstByte = nil
	}
}

// takeLine takes the line in s.partial, which has ended.
func (s *stream) takeLine(firstByte *probes.Place) {
	raw := bytes.TrimSuffix(s.partial, []byte("\r"))
	s.partial = s.partial[:0]
	line := raw
	if bytes.IndexByte(line, 0x1b) >= 0 {
		line = colours.ReplaceAll(line, nil)
	}
	if s.transcript != nil && s.transcript.muted {
		s.transcript.addToDump(s.journal.shorten(line))
		s.tooLong = false
		return
	}
	s.stats.Lines++
	s.stats.Last++
	if s.log == nil {
		s.transcript.add(line, probes.OutputLine{At: s.last.At, Stream: s.name, Text: s.journal.shorten(line)})
	}
	for _, w := range s.watches {
		if match, matches := w.MatchText(line); matches {
			s.recordLine(w, matchedLine{match, line, s.journal.intents.writerOf(raw)}, firstByte)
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

func (s *stream) recordLine(w *watch, line matchedLine, firstByte *probes.Place) {
	e := line.writer.event(s.last, s.journal.idOf(line.ID, string(line.text)), s.journal.shorten(line.text))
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
			e.ID = s.journal.idOf(id, s.log.path)
		}
	}
	if added := w.add(e); added && !certain {
		s.lastPlaced = append(s.lastPlaced, len(s.journal.events)-1)
	}
}

// flushLines takes the last lines that never got their newline.
func flushLines(streams ...*stream) {
	for _, s := range streams {
		if len(s.partial) > 0 {
			s.takeLine(nil)
		}
	}
}
