package sweep_test

import (
	"errors"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/sweep"
	"github.com/racewindow/racewindow/probes"
)

var _ = Describe("Picking a case", func() {
	shot := func(index int, call string, hold time.Duration) probes.Shot {
		point := probes.Point{Call: probes.Call{Name: call}}
		return probes.Shot{Index: index, Aim: &probes.Aim{Point: point, Hold: hold}}
	}
	// pick has each shot replay so many times in ten, by its index. It returns the one
	// picked, and the shot of each round.
	pick := func(inTen map[int]int, shots ...probes.Shot) (picked int, rounds []int) {
		best, err := sweep.PickCase(shots, func(shot probes.Shot, n int) (int, error) {
			rounds = append(rounds, shot.Index)
			return inTen[shot.Index] * n / 10, nil
		})
		Expect(err).NotTo(HaveOccurred())
		return best.Index, rounds
	}

	It("replays nothing where there is no choice", func() {
		picked, rounds := pick(nil, shot(7, "a", 0))
		Expect(picked).To(Equal(7))
		Expect(rounds).To(BeEmpty())
	})

	It("drops a point at its first miss, and stops at one that never misses", func() {
		picked, rounds := pick(map[int]int{0: 9, 1: 10, 2: 10}, shot(2, "c", 0), shot(1, "b", 0), shot(0, "a", 0))
		Expect(picked).To(Equal(1))
		Expect(rounds).To(HaveExactElements(0, 1, 1))
	})

	It("begins with a point that broke the rule both ways, and tries holds last", func() {
		picked, rounds := pick(map[int]int{0: 5, 1: 5, 2: 5}, shot(0, "b", time.Second), shot(1, "a", 0), shot(2, "b", 0))
		Expect(picked).To(Equal(2))
		Expect(rounds).To(HaveExactElements(2, 1, 0))
	})

	It("takes a hold where that replays better", func() {
		picked, _ := pick(map[int]int{0: 3, 1: 10}, shot(0, "a", 0), shot(1, "a", time.Second))
		Expect(picked).To(Equal(1))
	})

	It("tries first the hold without which its point did not break the rule", func() {
		picked, rounds := pick(map[int]int{0: 3, 1: 3, 2: 10}, shot(0, "a", 0), shot(1, "a", time.Second), shot(2, "b", time.Second))
		Expect(picked).To(Equal(2))
		Expect(rounds).To(HaveExactElements(0, 2, 2))
	})

	It("finds the hold that forces the race behind several that broke the rule by chance", func() {
		var shots []probes.Shot
		for index, call := range []string{"a", "b", "c", "d", "e", "f"} {
			shots = append(shots, shot(index, call, time.Second))
		}
		picked, _ := pick(map[int]int{0: 3, 1: 3, 2: 3, 3: 3, 4: 3, 5: 10}, shots...)
		Expect(picked).To(Equal(5))
	})

	It("gives up on an error", func() {
		lost := errors.New("lost")
		_, err := sweep.PickCase([]probes.Shot{shot(0, "a", 0), shot(1, "b", 0)}, func(probes.Shot, int) (int, error) {
			return 0, lost
		})
		Expect(err).To(MatchError(lost))
	})
})
