package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// This file sets the delays that really were beside those that were asked for.

// A signal lies outside its span if it is past the end by more than both of these. A busy machine
// stays well within them.
const (
	leastLateness = 250 * time.Millisecond
	lateShare     = 4 // of the span's end
)

// Delays is the range of those that were measured, in milliseconds.
type Delays struct {
	N   int     `json:"n"`
	Min float64 `json:"min_ms"`
	Max float64 `json:"max_ms"`
}

func (d *Delays) with(delay time.Duration) *Delays {
	ms := rounded(words.Milliseconds(delay))
	return d.Plus(&Delays{N: 1, Min: ms, Max: ms})
}

// Plus returns the range of both. Either may be nil.
func (d *Delays) Plus(more *Delays) *Delays {
	if d == nil || more == nil {
		return cmp.Or(d, more)
	}
	return &Delays{N: d.N + more.N, Min: min(d.Min, more.Min), Max: max(d.Max, more.Max)}
}

func (d *Delays) String() string {
	least, most := words.Figure(d.Min), words.Figure(d.Max)
	if least == most {
		return least
	}
	return least + " to " + most
}

// lateness counts the trials whose signals came after the spans that were asked for.
type lateness struct {
	trials int
	worst  time.Duration // past the end
}

// DelayOf returns how long a timed trial really ran before its first hook or signal.
func DelayOf(t *probes.Trial) (delay time.Duration, known bool) {
	began, stopped := judge.StopBegan(t)
	return began - t.DelayFrom, stopped && t.DelayFrom != 0 && t.Aim == nil && !t.AtEnd && t.FullAt == 0
}

// AsItWas returns the params that bring a trial about again: with its own delay, if that is known.
func AsItWas(t *probes.Trial) probes.Params {
	params := t.Params
	if delay, known := DelayOf(t); known {
		params.Delay = delay
	}
	return params
}

// againOf returns when a program got its second signal, from its first. If it had ended before
// that went out, it returns the time up to then.
func againOf(t *probes.Trial, program string) (after time.Duration, sent bool) {
	signal, _ := t.FirstOf(program, 0, probes.Stopped)
	later := t.NamedOf(program, 0, probes.Again)
	// A stopper may have signals of its own, which come sooner.
	if i := slices.IndexFunc(later, func(e probes.Event) bool { return e.At-signal.At >= *t.Again }); i >= 0 {
		return later[i].At - signal.At, true
	}
	if exit, ended := t.FirstOf(program, 0, probes.Exited); ended && t.Life(program, 0).AtKill == nil {
		return exit.At - exit.Late - signal.At, false
	}
	return 0, false
}

func (s *Side) addDelays(t *probes.Trial) {
	delay, known := DelayOf(t)
	if !known {
		return
	}
	if s.Delay = s.Delay.with(delay); s.Model.RunsOn { // a deploy meets the same steady traffic, whenever it begins
		return
	}
	past := pastSpan(delay, max(t.Delay, time.Duration(s.Scenario.Stop.Delay.Max)))
	for _, m := range s.Model.Outline.Members {
		if _, stopped := t.FirstOf(m.Name, 0, probes.Stopped); !stopped || t.Again == nil || m.Signal == "" {
			continue
		}
		after, sent := againOf(t, m.Name)
		if sent {
			s.Again = s.Again.with(after)
		}
		past = max(past, pastSpan(after, max(*t.Again, time.Duration(s.Scenario.Stop.Again.Max))))
	}
	if past > 0 {
		s.late = lateness{s.late.trials + 1, max(s.late.worst, past)}
	}
}

// pastSpan returns 0 for a delay that stands for one within the span.
func pastSpan(delay, end time.Duration) time.Duration {
	if delay-end <= max(leastLateness, end/lateShare) {
		return 0
	}
	return delay - end
}

// checkDelays lets one trial pass among others, as the whole machine may stand still for a moment.
func (s *Side) checkDelays() {
	late := s.late.trials
	if late == 0 {
		return
	}
	s.addGap(gap.SignalsLate, late*lackingOneIn > s.Delay.N && late >= min(2, s.Delay.N),
		fmt.Sprintf("in %s a signal was up to %s later than asked", words.Of(late, s.Delay.N, "trial"), words.Duration(s.late.worst)),
		"racewindow was kept from running; lighten the load or the machine, or lower --jobs")
}
