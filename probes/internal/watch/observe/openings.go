//go:build linux

package observe

import "bytes"

// openings follows a log's writers from their first write to their close. What was
// written and then wiped before the observer read it leaves no other trace.
type openings struct {
	open        bool // it has been written to since it was last closed
	begun       int  // how many openings began since the log's lines were last placed
	wasOpen     bool // a writer had it open then, and had left text in it
	emptiedOnce bool // since then
}

func (p *openings) noteWrite() {
	if !p.open {
		p.begun++
	}
	p.open = true
}

func (p *openings) noteClose()   { p.open = false }
func (p *openings) noteEmptied() { p.emptiedOnce = true }

// checkOpenings is called before the bytes that were read are placed.
func (s *stream) checkOpenings() {
	log := s.log
	if len(s.marks) == 0 && len(s.data) == 0 && !log.emptiedOnce {
		log.wasOpen = log.wasOpen && log.open
		return
	}
	lines := bytes.Count(s.data, []byte("\n"))
	writerOverrun := log.begun > 1 && (log.emptiedOnce || lines < log.begun)
	mayRepeatEvidence := len(log.matched) > 0 || log.from > 0
	didNotGrow := log.begun > 0 && len(s.data) == 0 && !log.emptiedOnce && !s.owed
	switch {
	case writerOverrun, log.emptiedOnce && log.wasOpen:
		s.blind("was emptied, perhaps before all its lines were read; have the target only append to it")
	case didNotGrow && mayRepeatEvidence:
		s.blind("was written to and did not grow; have the target only append to it")
	}
	log.openings = openings{open: log.open, wasOpen: log.open && log.offset > 0}
}
