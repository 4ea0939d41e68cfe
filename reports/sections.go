package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/scenarios"
)

// section is a part of a report in words. Its title is ours; the rest may hold the user's text.
type section struct {
	Title  string
	Lines  []string // sentences, which may be wrapped
	Fixed  []string // a timeline or a command, which may not
	Urgent bool     // Markdown does not fold it away
}

// sections returns all that a report says beside its table, most telling first.
func (s *Summary) sections() (all []section) {
	for _, x := range s.sides() {
		prefix := ""
		if x.side.Name != "" {
			prefix = x.side.Name + ": "
		}
		for _, part := range slices.Concat(x.findingSections(), x.troubleSections(), x.diagnosisSections()) {
			part.Title = prefix + part.Title
			all = append(all, part)
		}
	}
	if len(s.Warnings) > 0 {
		all = append(all, section{Title: "warnings", Lines: s.Warnings, Urgent: true})
	}
	if notes := s.notes(); len(notes) > 0 {
		all = append(all, section{Title: "notes", Lines: notes})
	}
	return append(all, section{Title: "to repeat it", Fixed: s.provenance()})
}

func (s *Summary) findingSections() (all []section) {
	for i, f := range s.Findings {
		all = append(all, section{
			Title:  fmt.Sprintf("finding %d, %s: %d of %d points, replays %d of %d", i+1, f.Rule, f.Points, s.Points.Total, f.Reproduced, f.Replays),
			Lines:  f.Explanation,
			Fixed:  append(f.example.timeline(), "", f.Replay),
			Urgent: true,
		})
	}
	return all
}

func (s *Summary) troubleSections() (all []section) {
	worst := s.side.worst
	if s.Verdict == scenarios.Violated && len(s.Findings) == 0 {
		part := section{Title: fmt.Sprintf("trial %d, one that broke a rule", worst.Index), Fixed: worst.timeline()}
		for _, v := range worst.Violations() {
			part.Lines = append(part.Lines, fmt.Sprintf("%s: %s", v.Rule, v.Reason))
		}
		if worst.Aim != nil {
			part.Lines = append(part.Lines, "at "+worst.Aim.String())
		}
		all = append(all, part)
	}
	doubts := section{Title: "not established", Lines: slices.Clone(s.Doubts), Urgent: s.Verdict == scenarios.Inconclusive}
	causes := slices.SortedFunc(maps.Keys(s.Causes), func(a, b string) int { return cmp.Or(s.Causes[b]-s.Causes[a], strings.Compare(a, b)) })
	for _, cause := range causes[:min(len(causes), 5)] {
		doubts.Lines = append(doubts.Lines, fmt.Sprintf("%d × %s", s.Causes[cause], cause))
	}
	for _, r := range s.Rules {
		if r.Untested != "" && s.Trials > s.Inconclusive {
			doubts.Lines = append(doubts.Lines, fmt.Sprintf("%s is %s: %s", r.Rule, r.describe(false), r.Untested))
		}
	}
	if s.Verdict == scenarios.Inconclusive && worst != nil {
		doubts.Fixed = worst.timeline()
	}
	if len(doubts.Lines) > 0 {
		all = append(all, doubts)
	}
	return all
}

func (s *Summary) diagnosisSections() (all []section) {
	for _, d := range s.Diagnoses {
		all = append(all, section{Title: "diagnosis " + d.Code, Lines: []string{d.Message, "Next: " + d.Next}, Urgent: true})
	}
	return all
}

func (s *Summary) notes() (notes []string) {
	late, held, polled := 0, 0, 0
	var polls []string
	for _, x := range s.sides() {
		late, held, polled = late+x.LateStarts.Total, held+x.side.heldFolders, polled+x.Window.Polled
		if p := x.Poll; p != nil {
			polls = append(polls, fmt.Sprintf("every %s (p99 %s)%s", duration(p.Median), duration(p.P99), x.side.on()))
		}
		if p := x.Points; p != nil && p.Folded+p.Unstable+p.Inert > 0 {
			notes = append(notes, fmt.Sprintf("Not made points%s: %d calls that repeat a loop, %d that did not recur between profiles, "+
				"and %d of child processes that nothing else can see.",
				x.side.on(), p.Folded, p.Unstable, p.Inert))
		}
	}
	if dating := s.sides()[0].side.scenario.Workers.DatedBy; late > 0 && dating == scenarios.ByMarker {
		notes = append(notes, "Starts are dated by their markers, so a worker forked before the signal can count as late.")
	} else if dating == scenarios.ByFork {
		notes = append(notes, "Starts are dated by the fork of the process that wrote the marker.")
	}
	if len(polls) > 0 {
		notes = append(notes, "Windows come from kernel events, checked by a poll that ran "+strings.Join(polls, " and ")+".")
	}
	if polled > 0 {
		notes = append(notes, fmt.Sprintf("In %s only the poll saw the sentinel; such a window may be a millisecond long.", trialCount(polled)))
	}
	if s.Window.Traced && s.Window.N > 0 {
		notes = append(notes, "The target was traced, which slows it: do not set these windows beside untraced ones.")
	}
	if held > 0 {
		notes = append(notes, fmt.Sprintf("In %d trials the target ran under ptrace, to be held while a new folder got its watch. "+
			"That slows forks and signals a little; making the folders in target.setup avoids it.", held))
	}
	return notes
}

func (s *Summary) provenance() []string {
	m := s.Run
	setting := fmt.Sprintf("runtime %s, seed %d, kernel %s, racewindow %s", m.Runtime, m.Seed, m.Kernel, m.Version)
	if m.Shard.Count > 0 {
		setting += ", shard " + m.Shard.String()
	}
	var lines []string
	if m.Command != "" {
		lines = append(lines, m.Command)
	}
	lines = append(lines, setting)
	for _, x := range s.sides() {
		side := x.side.Side
		var facts []string
		add := func(known bool, fact string) {
			if known {
				facts = append(facts, fact)
			}
		}
		add(side.Source != "", side.Source)
		add(side.Commit != "", "commit "+side.Commit)
		add(side.Dirty, "with uncommitted changes")
		add(side.ImageID != "", "image "+side.ImageID)
		if len(facts) > 0 {
			lines = append(lines, cmp.Or(side.Name, "target")+": "+strings.Join(facts, ", "))
		}
	}
	if t := s.Target; t != nil && s.Verdict != scenarios.Held {
		handled, _ := t.Handled.MarshalText() // it cannot fail
		line := fmt.Sprintf("pid %d `%s` in %s, handling %s", t.PID, t.Command, t.Cwd, clip(cmp.Or(string(handled), "no signal"), 60))
		if blocked, _ := t.Blocked.MarshalText(); len(blocked) > 0 {
			line += ", blocking or awaiting " + clip(string(blocked), 60)
		}
		lines = append(lines, line)
	}
	if s.Verdict != scenarios.Held {
		for _, name := range slices.Sorted(maps.Keys(s.Watched)) {
			lines = append(lines, fmt.Sprintf("%s was watched at %s", name, s.Watched[name]))
		}
	}
	return lines
}
