package analysis

import (
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
)

// OrderFinding is all violations of one way in a timed run of several programs.
type OrderFinding struct {
	Way
	Trials int
	// Example is the trial whose params is most likely to show it again.
	Example Judged
	Case    *store.SavedCase // nil if none was saved
	Replays Repeats
}

func (k *Stack) addFindings(t Judged) {
	for _, violation := range t.Violations() {
		way := Way{Rule: violation.Rule, Subject: violation.Subject}
		i := slices.IndexFunc(k.Findings, func(f *OrderFinding) bool { return f.Way == way })
		if i < 0 {
			i = len(k.Findings)
			k.Findings = append(k.Findings, &OrderFinding{Way: way, Example: t})
		}
		f := k.Findings[i]
		f.Trials++
		if slices.Compare(f.promise(t), f.promise(f.Example)) > 0 {
			f.Example = t
		}
	}
}

// promise ranks trials. An order that was brought about comes again, and one by chance may not.
func (f *OrderFinding) promise(t Judged) []float64 {
	violation, _ := t.Violation(f.Rule)
	var leant float64
	if t.Order != nil && t.Order.First != "" {
		leant = 1
		if strings.HasSuffix(f.Subject, " "+t.Order.First) { // it names last the one that went too soon
			leant = 2
		}
	}
	return []float64{leant, violation.Size}
}

// readOrderCases finds the case of each finding, and counts its replays.
func (s *Side) readOrderCases() error {
	if len(s.Stack.Findings) == 0 {
		return nil
	}
	for _, folder := range s.Run.Folders {
		var here []*OrderFinding
		for _, saved := range folder.Cases() {
			for _, f := range s.Stack.Findings {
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
