//go:build linux

package trace

import (
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols"
)

// This file holds the second thread of a pair; see [probes.Partner].

// partner is how far that has come.
type partner struct {
	passes   int
	isSpent  bool    // it has come, or is no longer waited for
	waiting  *thread // it is at its line, and the thread at the point has not yet been let go
	from     time.Duration
	hit      probes.PartnerHit
	giveUpAt time.Duration // for whichever of the two is waiting
	looked   time.Duration
}

func (in *injection) awaitsPartner() bool {
	return in.aim != nil && in.aim.IsPair() && !in.partner.isSpent
}

// passLine counts a thread's coming to a line. It reports whether that is the partner's, and whether this is its pass.
func (in *injection) passLine(th *thread, line *symbols.Line, shuttingDown bool) (isItsLine, isItsPass bool) {
	if !in.awaitsPartner() || th.process.Lineage != in.aim.Process || !in.aim.Then.Is(line.Location, line.Anchor) {
		return false, false
	}
	if shuttingDown {
		in.partner.passes++
	}
	return true, shuttingDown && in.partner.passes >= in.aim.Then.N
}

func (in *injection) atPartner(th *thread, line *symbols.Line) {
	stack, _ := th.stack(true) // the point's own stack says what is lacking
	in.partner = partner{
		isSpent: true, waiting: th, from: in.now(), giveUpAt: in.now() + in.aim.Then.Wait,
		hit: probes.PartnerHit{Site: line.Location, Stack: stack, Early: in.paused == nil},
	}
}

// endWait lets the thread at the point go on, if that is there too, and the partner take over the hold. It lets
// the partner go on if no thread is going to come to the point.
func (in *injection) endWait(threads map[int]*thread) *thread {
	first, second := in.paused, in.partner.waiting
	if first == nil && (in.now() < in.partner.from+in.aim.Hold || in.mayYetCome(threads, second)) {
		return nil
	}
	in.partner.waiting = nil
	if first == nil {
		in.pauses = append(in.pauses, probes.Span{From: in.partner.from, To: in.now()})
		return second
	}
	in.pausedFrom = min(in.pausedFrom, in.partner.from)
	in.release()
	in.hit.Partner = &in.partner.hit
	in.paused, in.pausedFrom = second, in.now()
	in.beginHold()
	return first
}

// mayYetCome reports whether it is worth waiting on for the other thread of the pair.
func (in *injection) mayYetCome(threads map[int]*thread, waiting *thread) bool {
	const every = 5 * time.Millisecond
	switch now := in.now(); {
	case now >= in.partner.giveUpAt:
		return false
	case now-in.partner.looked < every:
		return true
	default:
		in.partner.looked = now
		return !othersAreSettled(threads, waiting, now)
	}
}
