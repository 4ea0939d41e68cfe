package scenarios

import (
	"fmt"
	"strings"
	"time"
)

// rule is one key under expect.
type rule struct {
	name     Rule
	set      func(*Scenario) bool
	needs    func(*Scenario) string // what the scenario lacks for it
	implied  func(*Scenario) bool   // it is judged even when not set
	atLaunch bool                   // it can be judged in a trial that never got ready
	judge    func(*history) Ruling
}

func (r rule) applies(s *Scenario) bool { return r.set(s) || r.implied != nil && r.implied(s) }

// WindowRule is the one rule that measures the race rather than its harm.
const WindowRule Rule = "window"

var rules = []rule{
	{name: "ready_within", set: func(s *Scenario) bool { return s.Expect.ReadyWithin != nil }, atLaunch: true, judge: readyWithin},
	{
		name: WindowRule, set: func(s *Scenario) bool { return s.Expect.Window != nil }, needs: needSentinel, judge: window,
		// A sentinel that never comes must break some rule.
		implied: func(s *Scenario) bool { return s.Sentinel != nil && s.Expect.StartsAfterSentinel == nil },
	},
	{name: "late_starts", set: func(s *Scenario) bool { return s.Expect.LateStarts != nil }, needs: needStart, judge: lateStarts},
	{
		name: "starts_after_sentinel", set: func(s *Scenario) bool { return s.Expect.StartsAfterSentinel != nil }, judge: startsAfterSentinel,
		needs: func(s *Scenario) string {
			return lacking(s.Sentinel != nil && s.Workers.Start != nil, "sentinel and workers.start")
		},
	},
	{name: "starts", set: func(s *Scenario) bool { return s.Expect.Starts != nil }, needs: needStart, judge: starts},
	{
		name: "duplicates", set: func(s *Scenario) bool { return s.Expect.Duplicates != nil }, judge: duplicates,
		needs: func(s *Scenario) string {
			start := s.Workers.Start
			return lacking(start != nil && start.capturesID() && start.Changed == "", "workers.start, as file, line or exec evidence that captures an id")
		},
	},
	{name: "last_start", set: func(s *Scenario) bool { return s.Expect.LastStart != nil }, needs: needStart, judge: lastStart},
	{
		name: "unfinished", set: func(s *Scenario) bool { return s.Expect.Unfinished != nil }, judge: unfinished,
		needs: func(s *Scenario) string { return lacking(s.Workers.Done != nil, "workers.start and workers.done") },
	},
	{name: "dropped_requests", set: func(s *Scenario) bool { return s.Expect.DroppedRequests != nil }, needs: needRequests, judge: droppedRequests},
	{name: "keeps_serving", set: func(s *Scenario) bool { return s.Expect.KeepsServing != nil }, needs: needRequests, judge: keepsServing},
	{name: "orphans", set: func(s *Scenario) bool { return s.Expect.Orphans != nil }, judge: orphans},
	{name: "exit_within", set: func(s *Scenario) bool { return s.Expect.ExitWithin != nil }, judge: exitWithin},
	{name: "exit", set: func(s *Scenario) bool { return len(s.Expect.Exit) > 0 }, judge: exit},
	{name: "leftovers", set: func(s *Scenario) bool { return len(s.Expect.Leftovers) > 0 }, judge: leftovers},
	{name: "order", set: func(s *Scenario) bool { return len(s.Expect.Order) > 0 }, judge: order},
	{name: "within", set: func(s *Scenario) bool { return len(s.Expect.Within) > 0 }, judge: within},
	{name: "check", set: func(s *Scenario) bool { return s.Expect.Check != "" }, judge: check},
}

func lacking(has bool, what string) string {
	if has {
		return ""
	}
	return what
}

func needSentinel(s *Scenario) string { return lacking(s.Sentinel != nil, "sentinel") }
func needStart(s *Scenario) string    { return lacking(s.Workers.Start != nil, "workers.start") }
func needRequests(s *Scenario) string { return lacking(s.Load.HTTP != "", "load.http") }

var kept = Ruling{Outcome: Kept}

func broken(reason string) Ruling  { return Ruling{Outcome: Broken, Reason: reason} }
func unknown(reason string) Ruling { return Ruling{Outcome: Unknown, Reason: reason} }
func idle(reason string) Ruling    { return Ruling{Outcome: Idle, Reason: reason} }

func (r Ruling) about(subject string) Ruling {
	r.Subject = subject
	return r
}

// millis words a measured time.
func millis(d time.Duration) string {
	if d >= time.Second {
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return fmt.Sprintf("%.2f ms", float64(d)/float64(time.Millisecond))
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// some lists the first few of many.
func some(items []string) string {
	const shown = 4
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return strings.Join(items, ", ")
}
