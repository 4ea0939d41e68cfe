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

// Replayer runs a shot n times, and returns how often it showed the finding.
type Replayer func(shot probes.Shot, n int) (reproduced int, err error)

// PickCase returns, of the shots that showed a finding, the one that replays best. It
// prefers one with no hold. If a replay fails, it returns the best so far with the error.
func PickCase(shots []probes.Shot, replay Replayer) (probes.Shot, error) {
	candidates := candidatesAmong(shots)
	best := candidates[0]
	if len(candidates) == 1 {
		return best, nil
	}
	bestScore := 0
	for _, shot := range candidates {
		score, err := scoreOf(shot, replay)
		if score > bestScore {
			best = shot
			bestScore = score
		}
		if err != nil || score == rounds*triesPerRound {
			return best, err
		}
	}
	return best, nil
}

// MostPicks returns how many trials [PickCase] can take.
func MostPicks(shots []probes.Shot) int {
	if n := len(candidatesAmong(shots)); n > 1 {
		return n * rounds * triesPerRound
	}
	return 0
}

func scoreOf(shot probes.Shot, replay Replayer) (score int, err error) {
	for range rounds {
		reproduced, err := replay(shot, triesPerRound)
		score += reproduced
		if err != nil || reproduced < triesPerRound {
			return score, err
		}
	}
	return score, nil
}

// candidatesAmong returns the shots worth trying, the likeliest first. A point that broke
// the rule both with a hold and without does not depend on how fast its thread goes on. One
// that broke it only with a hold is likely to be where the hold forces the race.
func candidatesAmong(shots []probes.Shot) []probes.Shot {
	brokeWhenHeld := map[probes.Point]bool{}
	brokeUnheld := map[probes.Point]bool{}
	for _, shot := range shots {
		if shot.Aim.Hold > 0 {
			brokeWhenHeld[shot.Aim.Point] = true
		} else {
			brokeUnheld[shot.Aim.Point] = true
		}
	}
	var steady, otherPlain, forced, otherHeld []probes.Shot
	inPlanOrder := func(a, b probes.Shot) int { return cmp.Compare(a.Index, b.Index) }
	for _, shot := range slices.SortedFunc(slices.Values(shots), inPlanOrder) {
		switch point := shot.Aim.Point; {
		case shot.Aim.Hold > 0 && brokeUnheld[point]:
			otherHeld = append(otherHeld, shot)
		case shot.Aim.Hold > 0:
			forced = append(forced, shot)
		case brokeWhenHeld[point]:
			steady = append(steady, shot)
		default:
			otherPlain = append(otherPlain, shot)
		}
	}
	plain := slices.Concat(steady, otherPlain)
	held := slices.Concat(forced, otherHeld)
	return slices.Concat(plain[:min(len(plain), mostCandidates)], held[:min(len(held), mostCandidates)])
}
