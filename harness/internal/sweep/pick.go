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

// Replayer runs a params n times, and returns how often it showed the finding.
type Replayer func(params probes.Params, n int) (reproduced int, err error)

// PickCase returns, of the draws that showed a finding, the one that replays best. It
// prefers one with no hold. If a replay fails, it returns the best so far with the error.
func PickCase(draws []probes.Params, replay Replayer) (probes.Params, error) {
	candidates := candidatesAmong(draws)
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
func MostPicks(draws []probes.Params) int {
	if n := len(candidatesAmong(draws)); n > 1 {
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

// candidatesAmong returns the draws worth trying, the likeliest first. A point that broke
// the rule both with a hold and without does not depend on how fast its thread goes on. One
// that broke it only with a hold is likely to be where the hold forces the race.
func candidatesAmong(draws []probes.Params) []probes.Params {
	brokeWhenHeld := map[probes.Point]bool{}
	brokeUnheld := map[probes.Point]bool{}
	for _, params := range draws {
		if params.Aim.Hold > 0 {
			brokeWhenHeld[params.Aim.Point] = true
		} else {
			brokeUnheld[params.Aim.Point] = true
		}
	}
	var steady, otherPlain, forced, otherHeld []probes.Params
	inPlanOrder := func(a, b probes.Params) int { return cmp.Compare(a.Index, b.Index) }
	for _, params := range slices.SortedFunc(slices.Values(draws), inPlanOrder) {
		switch point := params.Aim.Point; {
		case params.Aim.Hold > 0 && brokeUnheld[point]:
			otherHeld = append(otherHeld, params)
		case params.Aim.Hold > 0:
			forced = append(forced, params)
		case brokeWhenHeld[point]:
			steady = append(steady, params)
		default:
			otherPlain = append(otherPlain, params)
		}
	}
	plain := slices.Concat(steady, otherPlain)
	held := slices.Concat(forced, otherHeld)
	return slices.Concat(plain[:min(len(plain), mostCandidates)], held[:min(len(held), mostCandidates)])
}
