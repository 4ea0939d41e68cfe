package rules

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// overPrograms judges each program of a stack by a rule that is written for a lone target.
func (r rule) overPrograms(s *scenarios.Scenario, h *judge.History) judge.Ruling {
	rulings := []judge.Ruling{judge.NotApplicable.Because("no program was stopped")}
	var broken []judge.Ruling
	for _, p := range h.Programs {
		if !slices.Contains(r.courses, p.Course) {
			continue
		}
		alone := *s
		alone.Stop = scenarios.StopOfMember(h.Stack(), h.Stack().Member(p.Name))
		alone.Expect.ExitWithin = cmp.Or(s.Expect.ExitWithin, new(scenarios.Duration(math.MaxInt64))) // its grace bounds it
		ruling := r.judge(&alone, h.Of(p)).Blaming(p.Name)
		rulings = slices.Insert(rulings, len(rulings)-1, ruling)
		if ruling.Outcome == judge.Broken {
			broken = append(broken, ruling)
		}
	}
	if len(broken) > 0 {
		return together(broken)
	}
	return judge.Gravest(rulings)
}

// together has the first of several violations of one rule stand for all.
func together(broken []judge.Ruling) judge.Ruling {
	first := broken[0]
	for _, other := range broken[1:] {
		first.Aliases = slices.Concat(first.Aliases, []string{other.Subject}, other.Aliases)
		first.Remarks = append(first.Remarks, "In the same trial, "+other.Reason+".")
	}
	return first
}

// stopAborted rules on a program whose hook has failed, where that keeps its stopper from going on.
func stopAborted(s *scenarios.Scenario, h *judge.History) (ruling judge.Ruling, aborted bool) {
	if h.HookFault == "" || !s.Stop.Stopper().AbortsOnHook {
		return ruling, false
	}
	reason := "the hook of the target failed, so Compose would give up its stop and leave it running: " + h.HookFault
	return judge.Broken.Because(reason).About("pre_stop").Of(math.Inf(1)), true
}

var stoppedInUse = rule{
	name:    "stopped_in_use",
	set:     func(e scenarios.Expect) bool { return e.StoppedInUse != nil },
	implied: (*scenarios.Scenario).HasPrograms,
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
					"which it uses, was stopping", use.From, h.Program(use.From).Exit, use.To)))
			case use.Rebuffed != nil && limit == 0:
				doubts = append(doubts, rebuffed(use))
			}
		}
		switch {
		case late > limit:
			ruling := together(broken).Of(float64(late))
			if limit > 0 {
				ruling.Reason += fmt.Sprintf(" (%s in all; the limit is %d)", words.Count(late, "time"), limit)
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
// those between programs in a declared order. The use that the trial leant towards comes first.
func judgedUses(h *judge.History, all bool) (uses []probes.Use) {
	o := h.Stack()
	for _, use := range h.Uses {
		course := h.Program(use.To).Course
		isOpen := use.From != "" && o.Open(use.From, use.To) || use.From == "" && len(o.Unordered(use.To)) > 0
		switch {
		case course != "" && course != probes.QuitUnasked, !all && !isOpen:
		case h.Order != nil && use.To == h.Order.First:
			uses = slices.Insert(uses, 0, use)
		default:
			uses = append(uses, use)
		}
	}
	return uses
}

func usedAfterExit(h *judge.History, use probes.Use) judge.Ruling {
	o := h.Stack()
	exit, _ := h.First(probes.Exited.Of(use.To))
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
	}
	return ruling.About(use.From + " → " + use.To)
}

// failedWithout reports whether a user failed, unasked, once the other had had its signal. One that
// waits for an answer sends nothing more.
func failedWithout(h *judge.History, use probes.Use) bool {
	user := h.Program(use.From)
	exit, _ := h.First(probes.Exited.Of(use.From))
	signal, wasSignalled := h.First(probes.Stopped.Of(use.To))
	hasFailed := user.Course == probes.QuitUnasked && user.Exit != nil && *user.Exit != probes.Status{}
	return hasFailed && wasSignalled && signal.At < exit.At
}

func rebuffed(use probes.Use) judge.Ruling {
	user := cmp.Or(use.From, "a program")
	if use.Rebuffed.Connect {
		return judge.Suspect.Because(fmt.Sprintf("%s refused a connection of %s while it was stopping", use.To, user))
	}
	return judge.Suspect.Because(fmt.Sprintf(
		"%s reset a connection of %s while it was stopping, and a later write to that cannot be seen", use.To, user))
}

func noUse(h *judge.History, asked bool) judge.Ruling {
	const unused = "no program was seen to use another"
	for _, p := range h.Programs {
		if len(p.Sockets) > 0 && len(h.Stack().Unordered(p.Name)) > 0 {
			return judge.Idle.Because(fmt.Sprintf("%s, but %s listens on a Unix socket, whose use is not seen", unused, p.Name))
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
		return judge.Fix{
			Where: fmt.Sprintf("make %s (%v) a native sidecar: move it to initContainers, above any that use it", used, changed.Place),
			Lines: []string{"initContainers:", "  - name: " + used, "    restartPolicy: Always"},
		}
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
