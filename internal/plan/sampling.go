package plan

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// Sampling is how the timed trials of a run differ from each other.
type Sampling struct {
	Trials int
	Delay  Range  // from ready to the signal
	Again  *Range // from there to a second signal, if there is one
	// AgainSoon has more of those come early, as what they are to interrupt may be over in a moment.
	AgainSoon bool
	Order     *Ordering // for several programs
	Disk      probes.DiskFault
}

// endEvery is how often a power cut comes at the target's own end. It has no factor in common with the number of
// states, so that each has its turn there.
const endEvery = 3

// Draw returns the seeded part of each timed trial.
func (s Sampling) Draw(seed uint64) []probes.Params {
	random := rand.New(rand.NewPCG(seed, 0))
	draws := make([]probes.Params, s.Trials)
	for i, delay := range s.Delay.cover(s.Trials, random) {
		draws[i].Delay = delay
	}
	if s.Again != nil {
		for i, after := range s.Again.cover(s.Trials, random) {
			if width := float64(s.Again.Max - s.Again.Min); s.AgainSoon && width > 0 {
				after = s.Again.Min + time.Duration(math.Pow(float64(after-s.Again.Min), 2)/width)
			}
			draws[i].Again = &after
		}
	}
	for i := range draws {
		draws[i].Index = i
		draws[i].Seed = random.Uint32()
		if states := s.Disk.States(); s.Disk != "" {
			draws[i].DiskState = states[i%len(states)]
			draws[i].AtEnd = s.Disk == probes.PowerCut && i%endEvery == 0
		}
	}
	if s.Order != nil {
		s.Order.deal(draws, random)
	}
	return draws
}

// cover returns n times that cover the range evenly: each of its n equal slices
// gets one, in shuffled order.
func (r Range) cover(n int, random *rand.Rand) []time.Duration {
	times := make([]time.Duration, n)
	for i, slice := range random.Perm(n) {
		share := (float64(slice) + random.Float64()) / float64(n)
		times[i] = r.Min + time.Duration(share*float64(r.Max-r.Min))
	}
	return times
}
