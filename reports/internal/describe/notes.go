package describe

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/scenarios"
)

// This file words how a run was made: how to read its figures, and how to repeat it.

func notes(sides []side) (notes []string) {
	last := sides[len(sides)-1]
	var lateStarts, foldersTraced, polled int
	var polls []string
	for _, x := range sides {
		lateStarts += x.LateStarts.Total
		foldersTraced += x.FoldersTraced
		polled += x.Window.Polled
		if p := x.Poll; p != nil {
			polls = append(polls, fmt.Sprintf("every %s (p99 %s)%s",
				words.Figure(p.Median), words.Figure(p.P99), layout.On(x.Name)))
		}
	}
	if sides[0].Model.DatedByFork {
		notes = append(notes, "Starts are dated by the fork of the process that wrote the marker.")
	} else if lateStarts > 0 {
		notes = append(notes, "Starts are dated by their markers, "+
			"so a worker forked before the signal can count as late.")
	}
	if len(polls) > 0 {
		notes = append(notes, "Windows come from kernel events, checked by a poll that ran "+
			strings.Join(polls, " and ")+".")
	}
	if polled > 0 {
		notes = append(notes, fmt.Sprintf("In %s only the poll saw the sentinel; "+
			"such a window may be a millisecond long.", words.Count(polled, "trial")))
	}
	if last.Window.Traced && last.Window.N > 0 {
		notes = append(notes, "The target was traced, which slows it: "+
			"do not set these windows beside untraced ones.")
	}
	if last.Window.N > 0 && sides[0].Paused {
		notes = append(notes, "A window includes the time for which racewindow paused or held the target.")
	}
	if foldersTraced > 0 {
		notes = append(notes, fmt.Sprintf("In %s the target ran under ptrace, to be held "+
			"while a new folder got its watch. That slows forks and signals a little; making the "+
			"folders in target.setup avoids it.", words.Count(foldersTraced, "trial")))
	}
	return notes
}

func provenance(m store.Manifest, sides []side) (lines []string) {
	last := sides[len(sides)-1]
	if m.Command != "" {
		lines = append(lines, m.Command)
	}
	setting := fmt.Sprintf("runtime %s, seed %d, kernel %s, racewindow %s",
		m.Runtime, m.Seed, m.Kernel, m.Version)
	if m.Shard.Count > 0 {
		setting += ", shard " + m.Shard.String()
	}
	lines = append(lines, setting)
	for _, x := range sides {
		if facts := x.version(); len(facts) > 0 {
			lines = append(lines, cmp.Or(x.Name, "target")+": "+strings.Join(facts, ", "))
		}
	}
	if last.Verdict == scenarios.Held {
		return lines
	}
	if last.Target != nil && len(last.Programs) == 0 {
		lines = append(lines, describeProcess(last.Target))
	}
	for _, name := range slices.Sorted(maps.Keys(last.Watched)) {
		lines = append(lines, fmt.Sprintf("%s was watched at %s", name, last.Watched[name]))
	}
	return lines
}

// version returns what is known of the version of the target that the side ran.
func (x side) version() (facts []string) {
	add := func(known bool, fact string) {
		if known {
			facts = append(facts, fact)
		}
	}
	add(x.Source != "", x.Source)
	add(x.Commit != "", "commit "+x.Commit)
	add(x.Dirty, "with uncommitted changes")
	add(x.ImageID != "", "image "+x.ImageID)
	return facts
}

func describeProcess(p *probes.Process) string {
	const widest = 60
	handled, _ := p.Handled.MarshalText() // neither can fail
	blocked, _ := p.Blocked.MarshalText()
	line := fmt.Sprintf("pid %d `%s` in %s, handling %s",
		p.PID, p.Command, p.Cwd, words.Clip(cmp.Or(string(handled), "no signal"), widest))
	if len(blocked) > 0 {
		line += ", blocking or awaiting " + words.Clip(string(blocked), widest)
	}
	return line
}
