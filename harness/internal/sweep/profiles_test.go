package sweep_test

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/racewindow/racewindow/harness/internal/sweep"
	"github.com/racewindow/racewindow/probes"
)

var classes = map[string]probes.Class{
	"fork": probes.ForkCall, "write": probes.ChangeCall, "unlink": probes.ChangeCall, "wait": probes.WaitCall,
	"pause": probes.WaitCall, "stat": probes.LookupCall, "close": probes.MinorCall,
}

func lone(ending probes.Ending, life probes.Life) *probes.Trial {
	return &probes.Trial{Ending: ending, Programs: []probes.Program{{Lives: []probes.Life{life}}}}
}

func traced(ending probes.Ending, trace probes.Trace) *probes.Trial {
	return lone(ending, probes.Life{Trace: trace})
}

// profile writes the steps of a profile out, a millisecond apart. A call that begins with
// ">" is a child's, and a "pause" never returns. From a "fork" on, the target is not alone.
// A word like "own:7" is a line, of the file and origin before its colon. "write=GET" sends to a socket.
func profile(calls string) (steps []probes.Step) {
	counts := map[string]int{}
	alone := true
	for i, word := range strings.Fields(calls) {
		counts[word]++
		name, inChild := strings.CutPrefix(word, ">")
		name, sent, toSocket := strings.Cut(name, "=")
		step := probes.Step{
			Call:     probes.Call{Process: "app", Name: name, N: counts[word]},
			Class:    classes[name],
			At:       time.Duration(i) * time.Millisecond,
			Returned: name != "pause",
			Alone:    alone,
		}
		if toSocket {
			counts[name]++
			step.Plain = counts[name]
			step.Peer = "127.0.0.1:6379"
			step.Sent = sent
		}
		if file, line, isLine := strings.Cut(name, ":"); isLine {
			step.Name = ""
			step.Site.File = file
			step.Site.Line, _ = strconv.Atoi(line)
			step.Class = probes.SourceLine
			step.Origin = probes.Origin(file)
			step.Returned = false
			step.Meets = true
		}
		if inChild {
			step.Process = "app>fork"
			step.Thread = 1
		}
		steps = append(steps, step)
		alone = alone && name != "fork"
	}
	return steps
}

// target answers with its profiles of each phase in turn, and fails in a phase with none.
type target map[probes.Phase][]string

func (t target) plan(o sweep.Options) sweep.Plan {
	trials := map[probes.Phase][]*probes.Trial{}
	for _, phase := range o.Phases() {
		for turn := range sweep.ProfilesPerPhase {
			lastWords := []probes.OutputLine{{Stream: "stderr", Text: "no config"}}
			trial := lone(probes.ExitedEarly, probes.Life{End: probes.End{Exit: &probes.Status{Code: 1}}, Output: lastWords})
			if len(t[phase]) > 0 {
				trial = traced(probes.Complete, probes.Trace{Steps: profile(t[phase][turn%len(t[phase])])})
			}
			trials[phase] = append(trials[phase], trial)
		}
	}
	return sweep.NewPlan(sweep.Profiles{Trials: trials}, o)
}

func running(profiles ...string) target {
	return target{probes.Running: profiles, probes.Shutdown: {""}}
}

// planOf plans from some profiles of the running phase.
func planOf(trials ...*probes.Trial) sweep.Plan {
	return sweep.NewPlan(sweep.Profiles{Trials: map[probes.Phase][]*probes.Trial{probes.Running: trials}}, plain)
}

var (
	plain   = sweep.Options{To: probes.ToProcess}
	holding = sweep.Options{To: probes.ToProcess, Holds: []time.Duration{time.Millisecond}}
)

// tried words the tries: "<write1" is at the entry of the first write, "write1>" at its exit,
// and "own:7#2" at the second time of a line.
func tried(p sweep.Plan) (words []string) {
	for _, try := range p.Tries {
		word := fmt.Sprint(try.Name, try.Sent, try.N, ">")
		switch {
		case try.IsLine():
			word = fmt.Sprintf("%v#%d", try.Site, try.N)
		case try.Edge == probes.Entry:
			word = fmt.Sprint("<", try.Name, try.Sent, try.N)
		}
		if try.Process != "app" {
			word += " in child"
		}
		if try.Hold > 0 {
			word += " paused"
		}
		if try.Again {
			word += " again"
		}
		words = append(words, word)
	}
	return words
}
