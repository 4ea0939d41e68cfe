package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// Stack is what the trials of a side with several programs came to.
type Stack struct {
	*topology.Outline
	Programs map[string]*Program
	Uses     []*Use          // by who uses whom
	Findings []*OrderFinding // of a timed run, in the order of their first trials
	Typical  *Judged         // the first trial that ran to its end

	led map[string]bool // the programs that have gone first
}

// Program is one of them over all trials.
type Program struct {
	Endings map[string]int
	// Stops is the time from its signal to its exit, in each trial in which it had one.
	Stops []time.Duration

	reasons    map[probes.EndReason]int
	hookFaults int
	hookFault  string // the first
	relaunched int
	sockets    []string
}

// Use is all that one program sent to another.
type Use struct {
	From, To string // From is empty if it is not known
	Ports    []int
	Trials   int
	Late     Count // after To had exited
}

func newStack(outline *topology.Outline) *Stack {
	if outline.IsLone() {
		return nil
	}
	k := &Stack{Outline: outline, Programs: map[string]*Program{}, led: map[string]bool{}}
	for _, m := range outline.Members {
		k.Programs[m.Name] = &Program{Endings: map[string]int{}, reasons: map[probes.EndReason]int{}}
	}
	return k
}

func (k *Stack) add(t Judged) {
	if t.Ending != probes.Complete {
		return
	}
	k.Typical = cmp.Or(k.Typical, &t)
	if t.Order != nil {
		k.led[t.Order.First] = true
	}
	for name, life := range t.Lives(0) {
		if known := k.Programs[name]; known != nil {
			known.add(t.Trial, name, life)
		}
	}
	late := map[*Use]int{}
	for _, seen := range t.Uses {
		use := k.use(seen.From, seen.To)
		if !slices.Contains(use.Ports, seen.Port) {
			use.Ports = append(use.Ports, seen.Port)
		}
		late[use] += seen.Late
	}
	for use, n := range late {
		use.Trials++
		use.Late.add(n)
	}
}

func (k *Stack) use(from, to string) *Use {
	i, known := slices.BinarySearchFunc(k.Uses, &Use{From: from, To: to}, func(a, b *Use) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
	})
	if !known {
		k.Uses = slices.Insert(k.Uses, i, &Use{From: from, To: to})
	}
	return k.Uses[i]
}

func (known *Program) add(t *probes.Trial, name string, p *probes.Life) {
	known.Endings[EndingOf(t, name)]++
	known.reasons[p.Reason]++
	if signal, signalled := t.FirstOf(name, 0, probes.Stopped); signalled && p.Reason == probes.ByStopper {
		exit, _ := t.FirstOf(name, 0, probes.Exited)
		known.Stops = append(known.Stops, exit.At-signal.At)
	}
	if p.HookFault != "" {
		known.hookFaults++
		known.hookFault = cmp.Or(known.hookFault, p.HookFault)
	}
	known.relaunched += min(p.Relaunches, 1)
	for _, socket := range p.Sockets {
		const mostListed = 4 // a name may be new in each trial
		if !slices.Contains(known.sockets, socket) && len(known.sockets) < mostListed {
			known.sockets = append(known.sockets, socket)
		}
	}
}

// checkStack lists what the trials of a stack do not speak for.
func (s *Side) checkStack() {
	k := s.Stack
	for _, gap := range k.Gaps {
		s.note(gap.Code, gap.Message)
	}
	if k.Typical == nil {
		return
	}
	for _, m := range k.Members {
		s.checkProgram(m, k.Programs[m.Name])
	}
	s.checkUses()
	if s.Sweep == nil && s.Replay == nil {
		s.checkOrders()
	} else if s.Sweep != nil && len(k.Leaders()) > 0 {
		s.note("orders-left", "a sweep does not try the orders that the stopper leaves open; racewindow run does")
	}
}

func (s *Side) checkProgram(m topology.Member, p *Program) {
	inTrials := func(n int) string { return " in " + words.Count(n, "trial") }
	if n := p.reasons[probes.RanToEnd]; n > 0 && !m.Finishes {
		s.note("program-finished", fmt.Sprintf("%s ended by itself before the stop%s, so its shutdown was not tested there", m.Name, inTrials(n)))
	}
	if n := p.reasons[probes.QuitUnasked]; n > 0 {
		s.note("program-quit", fmt.Sprintf("%s ended during the stop, before its own signal,%s", m.Name, inTrials(n)))
	}
	if p.relaunched > 0 {
		s.note("program-relaunched", fmt.Sprintf("%s failed while the others started, and was launched again,%s", m.Name, inTrials(p.relaunched)))
	}
	givesUp := s.Stack.Stopper == string(topology.Compose)
	hooksAreJudged := givesUp && s.Model.HasRule(func(t judge.Traits) bool { return t.CoversHooks })
	if p.hookFaults > 0 && !hooksAreJudged {
		s.note("helper-failed", fmt.Sprintf("the hook of %s failed%s, which no rule judges: %s", m.Name, inTrials(p.hookFaults), p.hookFault))
	}
	if len(p.sockets) > 0 {
		s.note("unix-socket", fmt.Sprintf("%s listens on %s; use over a Unix socket is not seen", m.Name, strings.Join(p.sockets, ", ")))
	}
}

func (s *Side) checkUses() {
	k := s.Stack
	if len(k.Uses) == 0 && len(k.Stopped()) > 1 {
		message := "no program was seen to use another, so their order was not tested"
		if len(s.Model.Clients) == 0 {
			message += "; put them under load, as with --load URL"
		}
		s.note("no-use", message)
	}
	for _, use := range k.Uses {
		if use.From != "" && use.Late.Trials == 0 && k.Open(use.From, use.To) && k.Programs[use.To].reasons[probes.ByStopper] > 0 {
			s.note("order-by-timing", fmt.Sprintf("%s uses %s, and nothing orders them; that it never did after %[2]s's "+
				"exit rests on their timing", use.From, use.To))
		}
	}
	if s.Scenario.Expect.StoppedInUse != nil {
		return
	}
	for _, use := range k.Uses {
		upset := k.Programs[use.To].reasons[probes.KilledByChaos]+k.Programs[use.To].reasons[probes.RanToEnd] > 0
		if use.From != "" && use.Late.Trials > 0 && !k.Open(use.From, use.To) && !upset {
			s.note("use-unjudged", fmt.Sprintf("%s used %s after its exit in %s; their order is declared, so only "+
				"expect.stopped_in_use judges that", use.From, use.To, words.Count(use.Late.Trials, "trial")))
		}
	}
}

// checkOrders keeps a side from holding if a program that is used never went ahead of its user.
func (s *Side) checkOrders() {
	k := s.Stack
	var left []string
	matters := len(s.Scenario.Expect.Order) > 0
	for _, name := range k.Leaders() {
		if k.led[name] || k.Programs[name].reasons[probes.ByStopper] == 0 {
			continue
		}
		left = append(left, name)
		matters = matters || slices.ContainsFunc(k.Uses, func(use *Use) bool { return use.To == name && k.Open(use.From, name) })
	}
	gap := Gap{Code: "orders-left", Message: "not every order that the stopper allows was tried"}
	switch {
	case len(left) == 0:
		return
	case *s.Scenario.Stop.Skew == 0:
		gap.Detail = "stop.skew is 0"
	default:
		gap.Shortfall = matters && s.Violated == 0
		gap.Detail = fmt.Sprintf("%s never went first; that takes %d trials", words.Some(left), len(k.Leaders()))
	}
	s.Gaps = append(s.Gaps, gap)
}
