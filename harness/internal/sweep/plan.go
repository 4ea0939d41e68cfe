// Package sweep decides where a sweep acts, and which point stands for a finding.
//
// The target is profiled a few times in each phase, which lists its system calls and source
// lines. Those that recur, are no mere repeats of a loop, and can matter give the points; each point
// gives one or more tries, and some give pairs. When those have been made, [PickCase] finds the one that
// replays best. The package runs no trial itself.
package sweep

import (
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
)

// LongHold is tried as well if no hold is given: last, and only where it can matter.
const LongHold = 200 * time.Millisecond

// Options is what to try at each point.
type Options struct {
	Holds  []time.Duration // shortest first
	Again  bool            // a second signal, in the shutdown
	To     probes.Scope    // whom the stop goes to
	Loaded bool            // clients go on while the target is paused
	// Kills is set if the stop ends all of the target at once, so that there is no shutdown.
	Kills bool
	// Finishes is set if the target ends by itself. No one moment is then typical of it, and the
	// points of the running phase lead to all its shutdowns.
	Finishes bool
	// FromExec is set if the running phase begins there, and so has the start-up.
	FromExec bool
	Signal   probes.Signal // the first of the stop
	// Disk is set if the stop is a fault of that. Counts is set if what the target tells others may be held against its files.
	Disk   probes.DiskFault
	Counts bool
	// All takes the points that cannot show more than others do, too.
	All bool
	// Suspects, in a comparison, is the functions in which the other side has findings.
	Suspects map[string]bool
	Only     Patterns
	Shard    store.Shard
	// Changed, in a comparison, returns the lines of some files that the other side does not have.
	Changed func(files, roots []string) map[string]map[int]bool
}

// Phases returns those that are to be profiled. It leaves out the shutdown if there is nothing
// to do at its points.
func (o Options) Phases() []probes.Phase {
	if o.Disk != "" && !o.Finishes || !o.Kills && (o.Again || len(o.Holds) > 0 && !o.Finishes) {
		return []probes.Phase{probes.Running, probes.Shutdown}
	}
	return []probes.Phase{probes.Running}
}

// Plan is what a sweep of one side is to do.
type Plan struct {
	List  store.PointList // all points, of every shard
	Tries []Try           // this shard's, in the order in which to make them
	Rare  []Try           // at lines that become points only if a try comes to them
	Pairs []Chain         // the likeliest first
	Roots []string        // the folders in which the target's programs were built

	// FailedLaunch is the profile in which the target did not get to run, if there was one.
	FailedLaunch *probes.Trial

	meetings []meeting // in the order of the program
}

// planner makes one plan.
type planner struct {
	Plan
	Options
	programs
	// recurs is the kinds of call that most profiles saw, in any phase so far: work that was
	// under way at the signal goes on into the shutdown.
	recurs map[probes.Call]bool
	stakes stakes
}

// NewPlan plans the sweep of a target that has been profiled.
func NewPlan(profiles Profiles, o Options) Plan {
	p := planner{Options: o, programs: profiles.programs(), recurs: map[probes.Call]bool{}}
	p.List = store.PointList{Points: []store.ListedPoint{}, Cut: map[probes.Phase]string{}}
	p.Roots = slices.Compact(slices.Sorted(slices.Values(p.roots)))
	p.List.UsesRing, p.List.Fault = p.usesRing, profiles.Fault
	listings := map[probes.Phase]listing{}
	for _, phase := range o.Phases() {
		listings[phase] = profiles.of(phase)
	}
	p.stakes = stakesOf(listings[probes.Running], listings[probes.Shutdown])
	for _, phase := range o.Phases() {
		seen := listings[phase]
		if seen.failed != nil {
			p.noteFailure(phase, seen.failed, profiles.Explain(seen.failed))
			break
		}
		if seen.cut != "" {
			p.List.Cut[phase] = seen.cut
		}
		if o.Disk != "" {
			p.addDiskPoints(phase, seen)
		} else {
			p.addPoints(phase, seen)
		}
	}
	if p.listNoLines(); o.Disk != "" {
		p.List.NoLines, p.List.Unseen = nil, nil
	}
	p.Tries = slices.DeleteFunc(p.Tries, func(t Try) bool { return !o.Shard.HasPoint(t.Point) })
	var changed map[string]map[int]bool
	if o.Changed != nil {
		changed = o.Changed(p.Files(), p.Roots)
	}
	p.order(changed)
	p.Pairs = p.chains(o)
	return p.Plan
}

// Files returns the source files that its tries lie in, in their order.
func (p Plan) Files() (files []string) {
	listed := map[string]bool{"": true}
	for _, try := range slices.Concat(p.Tries, p.Rare) {
		if !listed[try.Site.File] {
			listed[try.Site.File] = true
			files = append(files, try.Site.File)
		}
	}
	return files
}

func (p *planner) noteFailure(phase probes.Phase, failed *probes.Trial, problem string) {
	if phase == probes.Running {
		p.FailedLaunch = failed
		p.List.Problem, p.List.Fault = problem, ""
	} else {
		p.List.Cut[phase] = problem
	}
}

// listNoLines names the target, and the children that it passes the stop on to.
func (p *planner) listNoLines() {
	p.List.NoLines = map[string]string{}
	for code, why := range p.noLines {
		process, _, _ := strings.Cut(code, " (") // a library of it, or a part
		if depthOf(process) == 0 || p.signalled[process] && (p.To == probes.ToProcess || slices.Contains(p.unseen, code)) {
			p.List.NoLines[code] = why
		}
	}
	p.List.Unseen = slices.Compact(slices.Sorted(slices.Values(p.unseen)))
}

// CanMatter reports whether a longer hold could show more than a trial did that broke no rule.
func (o Options) CanMatter(paused *probes.Trial) bool {
	switch {
	case paused.Aim.Hold == 0, paused.Trace().Hit == nil, paused.Trace().Hit.Frozen:
		return false
	case paused.Aim.IsLine() && paused.Aim.N > 1:
		return false
	default:
		return !paused.Trace().Hit.Settled || o.Loaded && outlivedHold(paused)
	}
}

func outlivedHold(t *probes.Trial) bool {
	end, _ := t.First(probes.Exited)
	return slices.ContainsFunc(t.Pauses(), func(pause probes.Span) bool {
		return pause.To-pause.From >= t.Aim.Hold && pause.To < end.At
	})
}
