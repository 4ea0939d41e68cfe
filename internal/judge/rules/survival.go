package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

var recovers = rule{
	name:   "recovers",
	set:    func(e scenarios.Expect) bool { return e.Recovers != nil && *e.Recovers },
	traits: judge.Traits{BrokenByWaiting: true, Aftermath: true},
	judge: func(_ *scenarios.Scenario, h *judge.History) judge.Ruling {
		if !h.Restarted() {
			return notRecorded
		}
		return h.Recovery()
	},
}

var lost = rule{
	name:   "lost",
	set:    func(e scenarios.Expect) bool { return e.Lost != nil },
	traits: judge.Traits{BrokenByWaiting: true, Aftermath: true},
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		sources := h.Model.Work
		work := h.Work
		if work == nil || work.Accepted.From != sources.Accepted.String() || work.Kept.From != sources.Kept.String() {
			return notRecorded
		}
		acceptedDoubt := idsDoubt(h, sources.Accepted, work.Accepted)
		keptDoubt := idsDoubt(h, sources.Kept, work.Kept)
		tooMany := work.Lost > *s.Expect.Lost
		switch {
		case work.Accepted.Count == 0 && acceptedDoubt == "":
			return judge.Idle.Because("no id was accepted, by " + work.Accepted.From)
		case work.Kept.Problem != "" && h.AftermathDoubt() == "": // the stop may have ruined what it reads
			return judge.Suspect.Because(keptDoubt)
		case keptDoubt != "":
			return judge.Unknown.Because(keptDoubt)
		case tooMany && work.Unlike:
			return judge.Suspect.Because(fmt.Sprintf("none of the kept ids, such as %q, is like an accepted one, such as %q; "+
				"have work.kept give them as they were accepted", work.Stranger, work.Items[0].ID))
		case tooMany && h.Restarted() && h.Recovery().Outcome != judge.Kept:
			return judge.Unknown.Because("ids are missing, and the second life did not get far enough to make up for them")
		case tooMany && h.Behind():
			return judge.Suspect.Because("the second life was still making up for missing ids when its time ran out; raise restart.within")
		case tooMany:
			return lostIDs(s, h)
		case acceptedDoubt != "":
			return judge.Unknown.Because(acceptedDoubt)
		case work.Seeded > 0:
			return judge.Unknown.Because(fmt.Sprintf("%s %s kept before the launch already, so a loss could not show; "+
				"take those out of the test data", words.Count(work.Seeded, "accepted id"), words.Were(work.Seeded)))
		case work.Settled == work.Accepted.Count:
			return judge.Idle.Because("every accepted id was kept before the launch already, by " + work.Kept.From)
		}
		return kept
	},
}

// idsDoubt says why a source may lack some of its ids.
func idsDoubt(h *judge.History, source wire.IDs, read probes.IDs) string {
	var missed string
	if source.Events != "" {
		missed = h.Doubt(source.Events)
	}
	return cmp.Or(h.AftermathDoubt(), read.Problem, missed)
}

func lostIDs(s *scenarios.Scenario, h *judge.History) judge.Ruling {
	work := h.Work
	items := slices.DeleteFunc(slices.Clone(work.Items), func(item probes.Item) bool { return item.Kept > 0 })
	reason := fmt.Sprintf("%d of %s %s not kept (%s)", work.Lost,
		words.Count(work.Accepted.Count, "accepted id"), words.Were(work.Lost), namesOf(items, work.Lost))
	ruling := judge.Broken.Because(reason + limitIfAny(*s.Expect.Lost)).Of(float64(work.Lost))
	ruling.Histories = h.Histories(items)
	if work.Stranger != "" {
		ruling.Remarks = append(ruling.Remarks, fmt.Sprintf(
			"None of the kept ids, such as %q, had been accepted: check that both are written alike.", work.Stranger))
	}
	switch {
	case s.Restart == nil || s.Restart.Until != nil || s.Finishes():
	case h.Model.Format1:
		ruling.Remarks = append(ruling.Remarks, "The second life was stopped once it had made up for none in 1s. "+
			"If it needs longer, say under restart.until when it has caught up.")
	case judge.WasStuck(h.Trial):
		ruling.Remarks = append(ruling.Remarks,
			fmt.Sprintf("The second life had %v to make up for them. If it needs longer, raise restart.within.", s.Restart.Within))
	}
	return ruling
}

var doubled = rule{
	name:   "doubled",
	set:    func(e scenarios.Expect) bool { return e.Doubled != nil },
	traits: judge.Traits{Aftermath: true},
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		source := h.Model.Work.Kept
		work := h.Work
		if work == nil || work.Kept.From != source.String() {
			return notRecorded
		}
		if s.KeptOnlyOnce() {
			return judge.NotApplicable.Because("a file of work.kept can be there only once; " +
				"to count how often each is made, watch them as workers.done")
		}
		if h.Disk != nil && (h.Disk.State == probes.DataCut || h.Disk.State == probes.WriteCut) {
			return judge.NotApplicable.Because("an id that is cut short can read as another")
		}
		limit := *s.Expect.Doubled
		switch doubt := idsDoubt(h, source, work.Kept); {
		case work.Doubled > limit:
			items := slices.DeleteFunc(slices.Clone(work.Items), func(item probes.Item) bool { return item.Kept == 0 })
			reason := fmt.Sprintf("%d of %s %s kept more than once (%s)", work.Doubled,
				words.Count(work.Kept.Count, "id"), words.Were(work.Doubled), namesOf(items, work.Doubled))
			ruling := judge.Broken.Because(reason + limitIfAny(limit)).Of(float64(work.Doubled))
			ruling.Histories = h.Histories(items)
			return ruling
		case doubt != "" && (work.Accepted.Count > 0 || work.Accepted.From == ""):
			return judge.Unknown.Because(doubt)
		case work.Doubled+work.Rewritten > limit:
			return judge.Suspect.Because("a done marker that was there already was written again, which may " +
				"be a second time; watch it as changed or as a line, or say under work.kept what is kept")
		case work.Kept.Count == 0:
			return judge.Idle.Because(cmp.Or(doubt, "no id was kept, by "+work.Kept.From))
		}
		return kept
	},
}

func limitIfAny(limit int) string {
	if limit == 0 {
		return ""
	}
	return fmt.Sprintf("; the limit is %d", limit)
}

func namesOf(items []probes.Item, total int) string {
	var ids []string
	for _, item := range items {
		ids = append(ids, item.ID)
	}
	return words.SomeOf(ids, total)
}

var intact = rule{
	name: "intact",
	set: func(e scenarios.Expect) bool {
		return slices.ContainsFunc(e.Intact, func(i scenarios.Intact) bool { return !i.Replaced })
	},
	implied: func(s *scenarios.Scenario) bool { return s.ChecksReplaced() || s.ChecksDocuments() },
	traits:  judge.Traits{Aftermath: true, ChecksFiles: true},
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		ruling := knownFilesIntact(h)
		if h.Disk == nil || s.Expect.Intact != nil && !s.Expect.ChecksReplaced() || ruling.Outcome == judge.Broken {
			return ruling
		}
		if made := h.NewFilesIntact(); made.Outcome == judge.Broken || ruling.Outcome == judge.NotApplicable {
			return made
		}
		return ruling
	},
}

func knownFilesIntact(h *judge.History) judge.Ruling {
	var patterns []string
	if files := h.Model.Files; files != nil {
		for _, pattern := range files.Patterns {
			patterns = append(patterns, pattern.String())
		}
	}
	switch {
	case h.Model.ChecksDocuments:
		return h.DocumentsIntact()
	case h.Files == nil && len(patterns) == 0:
		return judge.NotApplicable.Because("no undisturbed run was seen to replace a file")
	case h.Files == nil || strings.Join(h.Files.Patterns, "\n") != strings.Join(patterns, "\n"):
		return notRecorded
	}
	return h.Intact()
}
