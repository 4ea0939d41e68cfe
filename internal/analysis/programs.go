package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// Program is one of several, over all trials.
type Program struct {
	Name   string        `json:"name"`
	Signal probes.Signal `json:"signal,omitempty"`
	// StopFile or StopCommand is set in place of Signal, if that is what stops it.
	StopFile    string  `json:"stop_file,omitempty"`
	StopCommand string  `json:"stop_command,omitempty"`
	Grace       float64 `json:"grace_ms"`
	// After is the programs whose exit its signal waits for, as the stopper has it.
	After   []string       `json:"after"`
	Endings map[string]int `json:"endings"`
	// The time from its signal to its exit. Each is nil if it never had a signal.
	StopMedian *float64 `json:"stop_median_ms"`
	StopMax    *float64 `json:"stop_max_ms"`
}

// Use is one program that was seen to send to another.
type Use struct {
	From   string   `json:"from"` // empty if it could not be told which
	To     string   `json:"to"`
	Ports  []int    `json:"ports"`
	Socket string   `json:"unix_socket,omitempty"` // the first
	Trials int      `json:"trials"`                // in which it did
	Order  UseOrder `json:"order"`
	Late   Count    `json:"after_exit"` // what it sent once the other had exited
}

// UseOrder is what is declared of the order in which a user and the program that it uses stop.
type UseOrder string

// The orders.
const (
	UserFirst UseOrder = "user-first"
	UsedFirst UseOrder = "used-first"
	OpenOrder UseOrder = "open"
)

// program is one over the trials that ran to their end.
type program struct {
	endings    map[string]int
	reasons    map[probes.EndReason]int
	stops      []float64 // the ms from its signal to its exit, in each trial in which it had one
	hookFaults int
	hookFault  string // the first
	relaunched int
	sockets    []string
}

func newPrograms(outline *topology.Outline) map[string]*program {
	programs := map[string]*program{}
	for _, m := range outline.Members {
		programs[m.Name] = &program{endings: map[string]int{}, reasons: map[probes.EndReason]int{}}
	}
	return programs
}

func (s *Side) addPrograms(t Judged) {
	if t.Ending != probes.Complete {
		return
	}
	s.Typical = cmp.Or(s.Typical, &t)
	if t.Order != nil {
		s.led[t.Order.First] = true
	}
	for name, life := range t.Lives(0) {
		if known := s.programs[name]; known != nil {
			known.add(t.Trial, name, life, s.judgesHook(t.Trial, name))
		}
	}
	late := map[[2]string]int{} // by who uses whom
	for _, seen := range t.Uses {
		use := s.use(seen.From, seen.To)
		if i, known := slices.BinarySearch(use.Ports, seen.Port); !known && seen.Socket == "" {
			use.Ports = slices.Insert(use.Ports, i, seen.Port)
		}
		use.Socket = cmp.Or(use.Socket, seen.Socket)
		late[[2]string{seen.From, seen.To}] += seen.Late
	}
	for pair, n := range late {
		use := s.use(pair[0], pair[1])
		use.Trials++
		use.Late.add(n)
	}
}

// use finds or adds one. The result is good until the next is added.
func (s *Side) use(from, to string) *Use {
	use := Use{From: from, To: to, Order: OpenOrder}
	i, known := slices.BinarySearchFunc(s.Uses, use, func(a, b Use) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
	})
	if !known {
		if s.Model.Outline.Precedes(from, to) {
			use.Order = UserFirst
		} else if s.Model.Outline.Precedes(to, from) {
			use.Order = UsedFirst
		}
		s.Uses = slices.Insert(s.Uses, i, use)
	}
	return &s.Uses[i]
}

// judgesHook reports whether a rule has the say on the failure of a program's hook.
func (s *Side) judgesHook(t *probes.Trial, name string) bool {
	if t.Life(name, 0).HookFault == "" || !s.Model.HasRule(func(t judge.Traits) bool { return t.CoversHooks }) {
		return false
	}
	return s.Model.Outline.Stopper == string(topology.Compose) || s.Model.Read(t).LifeOf(name).HookTookGrace()
}

func (known *program) add(t *probes.Trial, name string, p *probes.Life, isHookJudged bool) {
	known.endings[EndingOf(t, name)]++
	known.reasons[p.Reason]++
	if signal, signalled := t.FirstOf(name, 0, probes.Stopped); signalled && p.Reason == probes.ByStopper {
		exit, _ := t.FirstOf(name, 0, probes.Exited)
		known.stops = append(known.stops, words.Milliseconds(exit.At-signal.At))
	}
	if p.HookFault != "" && !isHookJudged {
		known.hookFaults++
		known.hookFault = cmp.Or(known.hookFault, p.HookFault)
	}
	known.relaunched += min(p.Relaunches, 1)
	for _, socket := range p.Sockets {
		const mostListed = 4 // a name may be new in each trial
		if !t.UnixSeen && !slices.Contains(known.sockets, socket) && len(known.sockets) < mostListed {
			known.sockets = append(known.sockets, socket)
		}
	}
}

// concludePrograms sums up each of several programs, and lists what their trials do not speak for.
func (s *Side) concludePrograms() {
	outline := s.Model.Outline
	for _, declared := range outline.Gaps {
		s.note(gap.Code(declared.Code), "%s", declared.Message)
	}
	for _, m := range outline.Members {
		seen := s.programs[m.Name]
		p := Program{
			Name: m.Name, Signal: m.Signal, StopFile: m.File, StopCommand: m.Command,
			Grace: words.Milliseconds(m.Grace), After: append([]string{}, m.After...), Endings: seen.endings,
		}
		if outline.Deploy == probes.Rollout { // in which only a pod's containers wait for each other
			p.After = slices.DeleteFunc(p.After, func(name string) bool { return m.Replica == nil || !m.Replica.IsWith(outline.Member(name).Replica) })
		}
		p.StopMedian, p.StopMax = medianAndMax(seen.stops)
		s.Programs = append(s.Programs, p)
		s.checkProgram(m, seen)
	}
	if s.Typical == nil || outline.Deploy != "" || s.Model.Disk != "" {
		return
	}
	s.checkUses()
	if s.Sweep == nil && s.Replay == nil {
		s.checkOrders()
	} else if s.Sweep != nil && len(outline.Leaders()) > 0 {
		s.note(gap.OrdersLeft, "a sweep does not try the orders that the stopper leaves open; racewindow run does")
	}
}

func (s *Side) checkProgram(m topology.Member, p *program) {
	inTrials := func(n int) string { return " in " + words.Count(n, "trial") }
	if n := p.reasons[probes.RanToEnd]; n > 0 && !m.Finishes && s.Model.Outline.Deploy != probes.Job {
		s.note(gap.ProgramFinished, "%s ended by itself before the stop%s, so its shutdown was not tested there", m.Name, inTrials(n))
	}
	if n := p.reasons[probes.QuitUnasked]; n > 0 {
		s.note(gap.ProgramQuit, "%s ended during the stop, before its own signal,%s", m.Name, inTrials(n))
	}
	if p.relaunched > 0 {
		s.note(gap.ProgramRelaunched, "%s failed while the others started, and was launched again,%s", m.Name, inTrials(p.relaunched))
	}
	if p.hookFaults > 0 {
		s.noteWith(p.hookFault, gap.HelperFailed, "the hook of %s failed%s, which no rule judges", m.Name, inTrials(p.hookFaults))
	}
	if len(p.sockets) > 0 {
		s.note(gap.UnixSocket, "%s listens on %s; use over a Unix socket is not seen", m.Name, strings.Join(p.sockets, ", "))
	}
}

func (s *Side) checkUses() {
	isOpen := func(use Use) bool { return s.Model.Outline.Open(use.From, use.To) }
	if len(s.Uses) == 0 && len(s.Model.Outline.Stopped()) > 1 {
		message := "no program was seen to use another, so their order was not tested"
		if len(s.Model.Clients) == 0 {
			message += "; put them under load, as with --load URL"
		}
		s.note(gap.NoUse, "%s", message)
	}
	for _, use := range s.Uses {
		if use.From != "" && use.Late.Trials == 0 && isOpen(use) && s.programs[use.To].reasons[probes.ByStopper] > 0 {
			s.note(gap.OrderByTiming, "%s uses %s, and nothing orders them; that it never did after %[2]s's "+
				"exit rests on their timing", use.From, use.To)
		}
	}
	if s.Scenario.Expect.StoppedInUse != nil {
		return
	}
	for _, use := range s.Uses {
		goneBeforeStop := s.programs[use.To].reasons[probes.KilledByChaos]+s.programs[use.To].reasons[probes.RanToEnd] > 0
		switch {
		case use.From == "" || use.Late.Trials == 0 || isOpen(use) || goneBeforeStop:
		case !s.Model.Format1 && s.Violated == 0:
			s.note(gap.UseUnjudged, "%s went on polling %s after its exit in %s, as it does with no stop, and ended well; "+
				"set expect.stopped_in_use to judge that too", use.From, use.To, words.Count(use.Late.Trials, "trial"))
		case s.Model.Format1:
			s.note(gap.UseUnjudged, "%s used %s after its exit in %s; their order is declared, so only "+
				"expect.stopped_in_use judges that", use.From, use.To, words.Count(use.Late.Trials, "trial"))
		}
	}
}
