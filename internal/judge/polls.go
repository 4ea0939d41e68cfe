package judge

import (
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/probes"
)

// An exporter that outlives its app goes on polling it, and no harm comes of that. A program that
// saves its state as it stops is another matter. One trial with no load, stopped late, shows the
// polls that go on anyway, and their period. Its users stop first, so it also shows what else they
// would have sent.

// shortestPollWatch is the least that such a trial runs.
const shortestPollWatch = 2 * time.Second

// pairOfPrograms is a user, and the program that it uses.
type pairOfPrograms struct{ from, to string }

// IsPoll reports whether all that one program sent another after its exit kept the beat of a poll,
// and did it no harm.
func (h *History) IsPoll(use probes.Use) bool {
	pair := pairOfPrograms{use.From, use.To}
	period := h.known.periods[pair]
	user := h.LifeOf(use.From)
	keptBeat := use.LatePause == 0 || 2*use.LatePause >= period
	return period > 2*probes.Burst && keptBeat && !h.known.addsInStop[pair] &&
		user.EndedWell() && user.Reason == probes.ByStopper && len(user.Crashes()) == 0
}

// noteUses keeps the users whose late use may be such a poll.
func (v *Survey) noteUses(t *probes.Trial) {
	for _, use := range t.Uses {
		mayBePoll := use.From != "" && (use.Late > 0 || use.Refused != nil) && !v.Model.Outline.Open(use.From, use.To)
		if mayBePoll && !slices.Contains(v.lateUsers, use.From) {
			v.lateUsers = append(v.lateUsers, use.From)
			v.lateUseTook = max(v.lateUseTook, t.Events[len(t.Events)-1].At)
		}
	}
}

// PollTrial describes the trial that shows the polls, if it is wanted.
func (v *Survey) PollTrial() (d plan.Diagnosis, wanted bool) {
	if len(v.lateUsers) == 0 || v.Model.Rule("stopped_in_use").Asked {
		return d, false
	}
	// A poll that came in that trial has a period no longer than it, and two must be seen.
	const periods = 2.5
	delay := max(shortestPollWatch, time.Duration(periods*float64(v.lateUseTook)))
	return plan.Diagnosis{Delay: delay, GraceLimit: diagnosisWait, First: v.lateUsers}, true
}

func (v *Survey) notePolls(settled *probes.Trial) {
	for _, use := range settled.Uses {
		pair := pairOfPrograms{use.From, use.To}
		v.known.periods[pair] = max(v.known.periods[pair], use.Period)
		v.known.addsInStop[pair] = v.known.addsInStop[pair] || use.Novel
	}
}
