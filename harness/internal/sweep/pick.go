package sweep

import (
	"cmp"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
)

const (
	// So many points of a finding are tried as its case, without a hold and again with one.
	mostCandidates = 9
	// They compete in heats of so many.
	heatSize = 8
)

// rounds has the tries of each. A candidate is out at its first round with a miss, so a poor one costs little,
// and one that misses one time in ten seldom wins.
var rounds = []int{1, 2, 5, 32}

// Showing is what one trial showed of the finding.
type Showing struct {
	Shown bool
	Size  float64 // how badly it broke the rule
}

// Replayer runs a trial of each of some params.
type Replayer func(all []probes.Params) ([]Showing, error)

// Candidates returns what is worth trying as the case of a finding, the likeliest first: the params that
// showed it, and then pairs and late exits that may pin its order. If it is a panic, those in its function lead.
func (p Plan) Candidates(shown []probes.Params, panicked probes.Location) []probes.Params {
	if shown[0].Aim.Disk != "" {
		return plainestFirst(shown)
	}
	if telling, rest := byTelling(shown); len(telling) > 0 && len(rest) > 0 {
		return append(p.Candidates(telling, panicked), p.Candidates(rest, panicked)...)
	}
	var candidates, byTime []probes.Params
	var held []probes.Point
	add := func(aim probes.Aim) {
		params := shown[0]
		params.Aim = &aim
		candidates = append(candidates, params)
	}
	atPanic := slices.DeleteFunc(slices.Clone(shown), func(params probes.Params) bool {
		return panicked.Line == 0 || params.Aim.Site.Function != panicked.Function
	})
	slices.SortStableFunc(atPanic, func(a, b probes.Params) int {
		return cmp.Compare(abs(a.Aim.Site.Line-panicked.Line), abs(b.Aim.Site.Line-panicked.Line))
	})
	atPanic = atPanic[:min(len(atPanic), heatSize/2)]
	others := slices.DeleteFunc(candidatesAmong(shown), func(params probes.Params) bool { return slices.Contains(atPanic, params) })
	tried := slices.Concat(atPanic, others)
	for _, params := range tried {
		aim := *params.Aim
		if aim.Hold > 0 && !aim.Again && !aim.IsPair() {
			held = append(held, aim.Point)
			byTime = append(byTime, params)
		}
		aim.Pinned = aim.Hold > 0
		params.Aim = &aim
		candidates = append(candidates, params)
	}
	for _, pin := range p.Pins(held) {
		add(pin)
	}
	for _, try := range p.Tries { // also where it showed only with no hold
		if try.Hold > 0 && slices.ContainsFunc(tried, func(params probes.Params) bool { return params.Aim.Point == try.Point && !params.Aim.Again }) {
			try.Pinned, try.LateExit = true, true
			add(try.Aim)
		}
	}
	return append(candidates, byTime...) // a pinned hold can be too long for it
}

// byTelling sets apart the points that say less than others of the finding do. A place within a line says
// more than the line, and a line more than a call that a runtime makes on its behalf, such as an event loop's poll.
func byTelling(shown []probes.Params) (telling, rest []probes.Params) {
	isWithinLine := func(params probes.Params) bool { return params.Aim.IsLine() && params.Aim.Detail != "" }
	hasWithin := slices.ContainsFunc(shown, isWithinLine)
	hasLine := slices.ContainsFunc(shown, func(params probes.Params) bool { return params.Aim.IsLine() })
	for _, params := range shown {
		if site := params.Aim.Site; hasWithin && !isWithinLine(params) || hasLine && site.Line == 0 && site.Function != "" {
			rest = append(rest, params)
		} else {
			telling = append(telling, params)
		}
	}
	return telling, rest
}

func abs(n int) int { return max(n, -n) }

// score is how often one candidate showed the finding.
type score struct {
	params     probes.Params
	shown, all int
	size       float64 // in all of those together
}

// rate is what to expect of its next trial.
func (s score) rate() float64 { return float64(s.shown+1) / float64(s.all+2) }

// beats decides a tie by the harm done. After few trials, that is all that tells a point
// which forces the fault from one at which it came by chance.
func (s score) beats(other score) bool {
	return cmp.Or(cmp.Compare(s.rate(), other.rate()), cmp.Compare(s.size, other.size)) > 0
}

// PickCase returns the first candidate that shows its finding every time, or else that which did best. If
// a replay fails, it returns the best so far with the error.
func PickCase(candidates []probes.Params, replay Replayer) (probes.Params, error) {
	best := score{params: candidates[0]}
	for heat := range slices.Chunk(candidates, heatSize) {
		scores, err := runHeat(heat, replay)
		for _, s := range scores {
			if s.shown > 0 && (best.shown == 0 || s.beats(best)) {
				best = s
			}
		}
		if err != nil || best.shown == best.all && best.all > 0 {
			return best.params, err
		}
	}
	return best.params, nil
}

func runHeat(heat []probes.Params, replay Replayer) ([]score, error) {
	scores := make([]score, len(heat))
	play := func(tries int, players ...int) error {
		var trials []probes.Params
		for _, i := range players {
			trials = append(trials, slices.Repeat(heat[i:i+1], tries)...)
		}
		showings, err := replay(trials)
		for n, showing := range showings {
			s := &scores[players[n/tries]]
			if s.all++; showing.Shown {
				s.shown++
				s.size += showing.Size
			}
		}
		return err
	}
	var left []int
	for i := range heat {
		scores[i].params, left = heat[i], append(left, i)
	}
	hasMissed := func(i int) bool { return scores[i].shown < scores[i].all }
	for _, tries := range rounds[:len(rounds)-1] {
		if err := play(tries, left...); err != nil {
			return scores, err
		}
		left = slices.DeleteFunc(left, hasMissed)
	}
	for _, i := range left { // the last round is long, and one winner is enough
		if err := play(rounds[len(rounds)-1], i); err != nil || !hasMissed(i) {
			return scores, err
		}
	}
	return scores, nil
}

// candidatesAmong returns the params worth trying, the likeliest first. A point that broke
// the rule both with a hold and without does not depend on how fast its thread goes on. One
// that broke it only with a hold is likely to be where the hold forces the race.
func candidatesAmong(shown []probes.Params) []probes.Params {
	brokeWithHold := map[probes.Point]bool{}
	brokeWithout := map[probes.Point]bool{}
	for _, params := range shown {
		if params.Aim.Hold > 0 {
			brokeWithHold[params.Aim.Point] = true
		} else {
			brokeWithout[params.Aim.Point] = true
		}
	}
	var steady, otherPlain, forced, otherWithHold []probes.Params
	inPlanOrder := func(a, b probes.Params) int { return cmp.Compare(a.Index, b.Index) }
	for _, params := range slices.SortedFunc(slices.Values(shown), inPlanOrder) {
		switch point := params.Aim.Point; {
		case params.Aim.Hold > 0 && brokeWithout[point]:
			otherWithHold = append(otherWithHold, params)
		case params.Aim.Hold > 0:
			forced = append(forced, params)
		case brokeWithHold[point]:
			steady = append(steady, params)
		default:
			otherPlain = append(otherPlain, params)
		}
	}
	plain := slices.Concat(steady, otherPlain)
	withHold := slices.Concat(byTurnsOfHolds(forced), otherWithHold)
	return slices.Concat(plain[:min(len(plain), mostCandidates)], withHold[:min(len(withHold), mostCandidates)])
}

// byTurnsOfHolds has the holds take turns. A long one is tried last, yet may be the only one that forces the race.
func byTurnsOfHolds(all []probes.Params) []probes.Params {
	turn, taken := map[*probes.Aim]int{}, map[time.Duration]int{}
	for _, params := range all {
		turn[params.Aim] = taken[params.Aim.Hold]
		taken[params.Aim.Hold]++
	}
	slices.SortStableFunc(all, func(a, b probes.Params) int { return cmp.Compare(turn[a.Aim], turn[b.Aim]) })
	return all
}
