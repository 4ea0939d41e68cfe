//go:build linux

package observe

import (
	"bytes"
	"regexp"

	"github.com/racewindow/racewindow/probes"
)

const (
	maxLine    = 64 << 10 // the rest of a longer line is not matched
	maxText    = 1 << 10  // nor is more than this kept
	headLines  = 20
	tailLines  = 40
	bufferSize = 4096 // stdio's smallest buffer, and the most that one packet holds
)

// colours are what programs add to their lines when given a terminal.
var colours = regexp.MustCompile("\x1b\\[[0-9;]*[A-Za-z]")

// placeLines gives the bytes read their places in the queue.
//
// inotify announces a write with no byte count, and merges announcements that
// are neighbours. With n writes and m ≤ n announcements, write i therefore
// belongs to one of the announcements m-(n-i) to i. Where writes cannot be
// told apart, only the last byte has a certain place.
func (o *Observer) placeLines(settled bool) {
	for _, s := range o.streams {
		if len(s.chunks) == 0 {
			s.owed = s.owed && len(s.marks) == 0
			s.marks = s.marks[:0]
			continue
		}
		late := 0 // 1 if the first announcement is of a write that was placed last time
		if s.owed {
			late = 1
		}
		s.owed = len(s.marks) == 0 || !settled
		if s.owed {
			o.seq++
			s.marks = append(s.marks, probes.Place{At: o.Now(), Seq: o.seq})
		}
		n, m := len(s.chunks), len(s.marks)
		if s.packets && settled && n+late >= m {
			for i, chunk := range s.chunks {
				earliest := s.marks[max(0, m-(n-i))]
				latest := s.marks[min(m-1, i+late)]
				o.takeBytes(s, chunk, between(earliest, latest))
			}
		} else {
			o.placeUnsplit(s, settled)
		}
		clear(s.chunks)
		s.chunks = s.chunks[:0]
		s.marks = s.marks[:0]
	}
}

func (o *Observer) placeUnsplit(s *stream, settled bool) {
	data := bytes.Join(s.chunks, nil)
	last := s.marks[len(s.marks)-1]
	cut := len(data)
	if settled && len(s.marks) > 1 {
		cut = bytes.LastIndexByte(data[:len(data)-1], '\n') + 1
	}
	o.takeBytes(s, data[:cut], between(s.marks[0], last))
	o.takeBytes(s, data[cut:], last)
}

func between(first, last probes.Place) probes.Place {
	return probes.Place{At: last.At, Seq: first.Seq, Spread: last.Seq - first.Seq}
}

func (o *Observer) takeBytes(s *stream, data []byte, place probes.Place) {
	if len(data) == 0 {
		return
	}
	s.last = place
	s.stats.Last = 0
	block := s.packets && len(data) == bufferSize && bytes.Count(data, []byte("\n")) > 1
	for len(data) > 0 {
		piece, rest, ended := bytes.Cut(data, []byte("\n"))
		s.partial = append(s.partial, piece[:min(len(piece), maxLine-len(s.partial))]...)
		if ended && o.takeLine(s) && block {
			s.stats.Blocks++
			block = false
		}
		data = rest
	}
}

// takeLine reports whether the line was evidence.
func (o *Observer) takeLine(s *stream) (matched bool) {
	raw := bytes.TrimSuffix(s.partial, []byte("\r"))
	s.partial = s.partial[:0]
	line := raw
	if bytes.IndexByte(line, 0x1b) >= 0 {
		line = colours.ReplaceAll(line, nil)
	}
	s.stats.Lines++
	s.stats.Last++
	place := s.last
	place.Stream = s.name
	place.Line = s.stats.Lines
	text := line[:min(len(line), maxText)]
	if !s.isLog {
		o.kept.add(probes.OutputLine{At: place.At, Stream: s.name, Text: string(text)})
	}
	for _, w := range s.watches {
		id, matches := w.MatchText(line)
		if !matches {
			continue
		}
		if id == "" && s.isLog {
			id, _ = w.Glob.Match(s.file)
		}
		id = id[:min(len(id), maxText)]
		by := o.writerOf(raw)
		w.add(probes.Event{Place: place, ID: id, Text: string(text), PID: by.PID, Fork: by.Fork})
		matched = true
	}
	return matched
}

// flushLines takes the last lines that never got their newline.
func (o *Observer) flushLines(streams []*stream) {
	for _, s := range streams {
		if len(s.partial) > 0 {
			o.takeLine(s)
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

func (o *Observer) reportOutput(t *probes.Trial) {
	t.Output = o.kept.head
	t.Omitted = max(0, o.kept.later-tailLines)
	for i := t.Omitted; i < o.kept.later; i++ {
		t.Output = append(t.Output, o.kept.ring[i%tailLines])
	}
	t.Streams = map[string]probes.Stream{}
	for _, s := range o.streams {
		if len(s.watches) > 0 && s.stats.Lines > 0 {
			t.Streams[s.name] = s.stats
		}
	}
}
