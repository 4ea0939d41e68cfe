package sweep

import (
	"cmp"
	"slices"

	"github.com/racewindow/racewindow/probes"
)

const (
	// So many points of a finding are tried as its case, without a hold and again with one.
	mostCandidates = 9
	// A point stays in until a round has a miss. A single round would let through one in
	// five of the points that replay 17 times in 20.
	rounds        = 2
	triesPerRound = 10
)

// Replayer runs a trial n times, and returns how often it showed the finding.
type Replayer func(params probes.Params, n int) (reproduced int, err error)

// PickCase returns, of the params that showed a finding, those that replay best. It
// prefers those with no hold. If a replay fails, it returns the best so far with the error.
func PickCase(shown []probes.Params, replay Replayer) (probes.Params, error) {
	candidates := candidatesAmong(shown)
	best := candidates[0]
	if len(candidates) == 1 {
		return best, nil
	}
	bestScore := 0
	for _, params := range candidates {
		score, err := scoreOf(params, replay)
		if score > bestScore {
			best = params
			bestScore = score
		}
		if err != nil || score == rounds*triesPerRound {
			return best, err
		}
	}
	return best, nil
}

// MostPicks returns how many trials [PickCase] can take.
func MostPicks(shown []probes.Params) int {
	if n := len(candidatesAmong(shown)); n > 1 {
		return n * rounds * triesPerRound
	}
	return 0
}

func scoreOf(params probes.Params, replay Replayer) (score int, err error) {
	for range rounds {
		reproduced, err := replay(params, triesPerRound)
		score += reproduced
		if err != nil || reproduced < triesPerRound {
			return score, err
		}
	}
	return score, nil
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
	withHold := slices.Concat(forced, otherWithHold)
	return slices.Concat(plain[:min(len(plain), mostCandidates)], withHold[:min(len(withHold), mostCandidates)])
}
