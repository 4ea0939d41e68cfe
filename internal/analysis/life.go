package analysis

import (
	"fmt"

	"github.com/racewindow/racewindow/probes"
)

// Life is one life of a trial, and whose it is.
type Life struct {
	*probes.Life
	Program string
	Number  int // 0 for the first

	threw bool // its PanicTrace is that of an exception
}

// findLife returns a life that fits, or nil. It takes one of the main program, if it can.
func findLife(t *probes.Trial, fits func(Life) bool) (found *Life) {
	for _, p := range t.Programs {
		for number := range p.Lives {
			life := Life{Life: &p.Lives[number], Program: p.Name, Number: number}
			if fits(life) && (found == nil || found.Program != p.Name && p.Name == t.MainProgram()) {
				found = new(life)
			}
		}
	}
	return found
}

// hung returns a life that tells where it stood when it had to be killed, or nil.
func hung(t *probes.Trial) *Life { return findLife(t, func(l Life) bool { return l.Hang != nil }) }

func hangsOpaquely(t *probes.Trial) bool {
	return findLife(t, func(l Life) bool { return l.Hang != nil && l.Hang.WantsAgent }) != nil
}

// takeHangs gives a trial those of its repeat, if it had one with an agent and that hung too.
func takeHangs(t, inspected *probes.Trial) {
	if inspected == nil || inspected.Index != t.Index || t.Aim != nil {
		return
	}
	for _, p := range t.Programs {
		if told := inspected.Life(p.Name, 0).Hang; len(p.Lives) > 0 && p.Lives[0].Hang != nil && told != nil {
			p.Lives[0].Hang = told
		}
	}
}

// Panicked returns a life that has the trace of a panic, or of an exception that broke a rule, or nil.
func Panicked(t Judged) *Life {
	for _, violation := range t.Violations() {
		if violation.Trace != nil {
			life := *t.Life(violation.Program, violation.Life)
			life.PanicTrace = violation.Trace
			return &Life{Life: &life, Program: violation.Program, Number: violation.Life, threw: true}
		}
	}
	return findLife(t.Trial, func(l Life) bool { return len(l.PanicTrace) > 0 })
}

// EndingOf words how the first life of a program ended.
func EndingOf(t *probes.Trial, program string) string {
	_, launched := t.First(probes.Exited)
	// That a lone target ended before its signal is the ending of its trial, and told as that.
	switch life, isNamed := t.Life(program, 0), program != ""; {
	case life.Reason == probes.FrozenByChaos, life.Reason == probes.KilledByChaos:
		return string(life.Reason) + " by chaos"
	case life.Reason == probes.LeftRunning, life.Reason == probes.NeverFinished:
		return "still running"
	case life.Reason == probes.QuitInDeploy:
		return fmt.Sprintf("%v in the %s", life.Exit, t.Deploy)
	case life.Reason == probes.RanToEnd && t.Deploy != "":
		return "finished"
	case life.Reason == probes.RanToEnd && isNamed:
		return "finished before the stop"
	case life.Exit == nil && !launched && !isNamed:
		return "not launched"
	case life.Exit == nil:
		return "ended by racewindow"
	case life.Reason == probes.QuitUnasked && isNamed:
		return life.Exit.String() + " before its signal"
	default:
		return life.Exit.String()
	}
}
