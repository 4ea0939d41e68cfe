package analysis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// OrderFinding is all violations of one way in a timed run of several programs.
type OrderFinding struct {
	Way
	Trials int
	// Example is the trial whose params are most likely to show it again.
	Example Judged
	Case    *store.SavedCase // nil if none was saved
	Replays Repeats
}

func (s *Side) addOrders(t Judged) {
	for _, violation := range t.Violations() {
		way := Way{Rule: violation.Rule, Subject: violation.Subject}
		i := slices.IndexFunc(s.Orders, func(f *OrderFinding) bool { return f.Way == way })
		if i < 0 {
			i = len(s.Orders)
			s.Orders = append(s.Orders, &OrderFinding{Way: way, Example: t})
		}
		f := s.Orders[i]
		f.Trials++
		if slices.Compare(f.promise(t), f.promise(f.Example)) > 0 {
			f.Example = t
		}
	}
}

// promise ranks trials. An order that was brought about comes again, and one by chance may not.
func (f *OrderFinding) promise(t Judged) []float64 {
	violation, _ := t.Violation(f.Rule)
	if t.Disk != nil {
		rank := intricacy(t)
		return []float64{-float64(rank[0]), -float64(rank[1])}
	}
	var arranged float64
	if t.Order != nil && t.Order.First != "" {
		arranged = 1
		if strings.HasSuffix(f.Subject, " "+t.Order.First) { // it names last the one that went too soon
			arranged = 2
		}
	}
	return []float64{arranged, violation.Size}
}

// readOrderCases finds the case of each finding, and counts its replays.
func (s *Side) readOrderCases() error {
	if len(s.Orders) == 0 {
		return nil
	}
	for _, folder := range s.Run.Folders {
		var here []*OrderFinding
		for _, saved := range folder.Cases() {
			for _, f := range s.Orders {
				isIt := f.Rule == saved.Rule && f.Subject == saved.Subject && saved.Params.Side == s.Name
				if isIt && f.Case == nil {
					f.Case = &saved
					here = append(here, f)
				}
			}
		}
		err := folder.EachExtra(func(t *probes.Trial) {
			for _, f := range here {
				if t.Purpose == probes.Replay && t.Side == s.Name && t.Index == f.Case.Params.Index {
					f.Replays.add(f.ReproducedBy(s.Judge(t)))
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// checkOrders keeps a side from holding if a program that is used never went ahead of its user.
func (s *Side) checkOrders() {
	const message = "not every order that the stopper allows was tried"
	outline := s.Model.Outline
	var left []string
	matters := len(s.Scenario.Expect.Order) > 0
	for _, name := range outline.Leaders() {
		if !s.led[name] && s.programs[name].reasons[probes.ByStopper] > 0 {
			left = append(left, name)
			matters = matters || slices.ContainsFunc(s.Uses, func(use Use) bool { return use.To == name && outline.Open(use.From, name) })
		}
	}
	switch {
	case len(left) == 0:
	case *s.Scenario.Stop.Skew == 0:
		s.noteWith("stop.skew is 0", gap.OrdersLeft, message)
	default:
		s.addGap(gap.OrdersLeft, matters && s.Violated == 0, message,
			fmt.Sprintf("%s never went first; that takes %d trials", words.Some(left), len(outline.Leaders())))
	}
}
