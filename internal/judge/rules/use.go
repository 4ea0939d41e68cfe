package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

var stoppedInUse = rule{
	name:    "stopped_in_use",
	set:     func(e scenarios.Expect) bool { return e.StoppedInUse != nil },
	implied: func(s *scenarios.Scenario) bool { return s.HasPrograms() && !s.RunsOn() },
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		limit := *cmp.Or(s.Expect.StoppedInUse, new(0))
		var broken, doubts []judge.Ruling
		late := 0
		for _, use := range judgedUses(h, s.Expect.StoppedInUse != nil) {
			switch {
			case use.From != "" && use.Late > 0:
				late += use.Late
				broken = append(broken, usedAfterExit(h, use))
			case use.Late > 0:
				doubts = append(doubts, judge.Suspect.Because(fmt.Sprintf(
					"%s was used after its exit, and it could not be told by which program", use.To)))
			case limit == 0 && failedWithout(h, use):
				doubts = append(doubts, judge.Suspect.Because(fmt.Sprintf("%s ended with %v before its own signal, once %s, "+
					"which it uses, was stopping", use.From, h.LifeOf(use.From).Exit, use.To)))
			case use.Refused != nil && limit == 0:
				doubts = append(doubts, refusedInStop(use))
			case use.Socket != "" && limit == 0 && outlived(h, use):
				doubts = append(doubts, judge.Suspect.Because(fmt.Sprintf("%s outlived %s, whose Unix socket %s it had connected to, "+
					"and a write to that cannot be seen; have %[1]s stop first", use.From, use.To, use.Socket)))
			}
		}
		switch {
		case late > limit:
			ruling := judge.Together(broken).Of(float64(late))
			if limit > 0 {
				ruling.Reason += fmt.Sprintf(" (%s in all; the limit is %d)", words.Count(late, "time"), limit)
			}
			if s.Expect.StoppedInUse == nil && !s.IsFormat1() {
				ruling = ruling.Remarking("If it is meant to cope with that, set expect.stopped_in_use to the number of tries to allow.")
			}
			return ruling
		case h.UsesUnseen != "":
			return judge.Unknown.Because("use between the programs may have been missed: " + h.UsesUnseen)
		case len(doubts) > 0:
			return doubts[0]
		case len(h.Uses) > 0:
			return kept
		}
		return noUse(h, s.Expect.StoppedInUse != nil)
	},
}

// judgedUses leaves out those of a program that chaos took away and, unless all are asked for,
// the polls between programs in a declared order. The use of the program that went first comes first.
func judgedUses(h *judge.History, all bool) (uses []probes.Use) {
	o := h.Model.Outline
	for _, use := range h.Uses {
		reason := h.LifeOf(use.To).Reason
		isOpen := use.From != "" && o.Open(use.From, use.To) || use.From == "" && len(o.Unordered(use.To)) > 0
		switch {
		case reason != probes.ByStopper && reason != probes.QuitUnasked:
		case !all && !isOpen && (h.Model.Format1 || use.From == "" || h.IsPoll(use)):
		case h.Order != nil && use.To == h.Order.First:
			uses = slices.Insert(uses, 0, use)
		default:
			uses = append(uses, use)
		}
	}
	return uses
}

func usedAfterExit(h *judge.History, use probes.Use) judge.Ruling {
	o := h.Model.Outline
	exit, _ := h.LifeOf(use.To).First(probes.Exited)
	act := "wrote to"
	if use.FirstLate.Connect {
		act = "tried to connect to"
	}
	order := "nothing orders them"
	switch {
	case o.Precedes(use.To, use.From):
		order = fmt.Sprintf("the declared order stops %s first", use.To)
	case o.Precedes(use.From, use.To):
		order = fmt.Sprintf("the declared order stops %s first, but %s did not last until then", use.From, use.To)
	}
	ruling := judge.Broken.Because(fmt.Sprintf("%s %s %s %s after %[3]s had exited; %[5]s",
		use.From, act, use.To, words.Duration(use.FirstLate.At-exit.At), order))
	switch isMutual := slices.ContainsFunc(h.Uses, func(u probes.Use) bool { return u.From == use.To && u.To == use.From }); {
	case isMutual:
		ruling.Remarks = []string{"Each uses the other, so no order suits both: one must be able to do without."}
	case o.Open(use.From, use.To):
		ruling.Fix = orderingLines(o, use.From, use.To)
	case o.Precedes(use.To, use.From) && !h.Model.Format1:
		ruling.Remarks = []string{fmt.Sprintf("The declared order is the cause: it is the wrong way round. %s must stop before %s, "+
			"so %[1]s is the one that depends on %[2]s.", use.From, use.To)}
	}
	ruling.Program, ruling.Used = use.From, use.To
	return ruling.About(use.From + " → " + use.To)
}

func outlived(h *judge.History, use probes.Use) bool {
	user, _ := h.LifeOf(use.From).First(probes.Exited)
	used, _ := h.LifeOf(use.To).First(probes.Exited)
	return user.At > used.At
}

// failedWithout reports whether a user failed, unasked, once the other had had its signal. One that
// waits for an answer sends nothing more.
func failedWithout(h *judge.History, use probes.Use) bool {
	user := h.LifeOf(use.From)
	exit, _ := h.LifeOf(use.From).First(probes.Exited)
	signal, wasSignalled := h.LifeOf(use.To).First(probes.Stopped)
	hasFailed := user.Reason == probes.QuitUnasked && user.Exit != nil && *user.Exit != probes.Status{}
	return hasFailed && wasSignalled && signal.At < exit.At
}

func refusedInStop(use probes.Use) judge.Ruling {
	user := cmp.Or(use.From, "a program")
	if use.Refused.Connect {
		return judge.Suspect.Because(fmt.Sprintf("%s refused a connection of %s while it was stopping", use.To, user))
	}
	return judge.Suspect.Because(fmt.Sprintf(
		"%s reset a connection of %s while it was stopping, and a later write to that cannot be seen", use.To, user))
}

func noUse(h *judge.History, asked bool) judge.Ruling {
	const unused = "no program was seen to use another"
	for name, life := range h.Lives(0) {
		if !h.UnixSeen && len(life.Sockets) > 0 && len(h.Model.Outline.Unordered(name)) > 0 {
			return judge.Idle.Because(fmt.Sprintf("%s, but %s listens on a Unix socket, whose use is not seen", unused, name))
		}
	}
	if asked {
		return judge.Idle.Because(unused)
	}
	return judge.NotApplicable.Because(unused)
}

// orderingLines returns what to write so that a program stops before one that it uses.
func orderingLines(o *topology.Outline, user, used string) judge.Fix {
	bySidecar := o.Stopper == string(topology.Kubernetes)
	changed := o.Member(user)
	if bySidecar {
		changed = o.Member(used)
	}
	switch inFile := changed.Place.File != ""; {
	case bySidecar && inFile && o.Origin == topology.Kubernetes:
		return nativeSidecar(changed)
	case bySidecar:
		return judge.Fix{Where: "add to the scenario", Lines: []string{"programs:", "  " + used + ":", "    sidecar: true"}}
	case inFile && o.Origin == topology.Compose:
		entry := "      - " + used
		if slices.ContainsFunc(o.Members, func(m topology.Member) bool { return slices.Contains(m.After, user) }) {
			entry += fmt.Sprintf("   # or, among conditions, %s: {condition: service_started}", used)
		}
		return judge.Fix{
			Where: fmt.Sprintf("add to %s (%v)", user, changed.Place),
			Lines: []string{"services:", "  " + user + ":", "    depends_on:", entry},
		}
	}
	return judge.Fix{Where: "add to the scenario", Lines: []string{"programs:", "  " + user + ":", "    needs: [" + used + "]"}}
}

func nativeSidecar(m topology.Member) judge.Fix {
	return judge.Fix{
		Where: fmt.Sprintf("make %s (%v) a native sidecar: move it to initContainers, above any that use it", m.Name, m.Place),
		Lines: []string{"initContainers:", "  - name: " + m.Name, "    restartPolicy: Always"},
	}
}
