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
	params := func(index int, call string, hold time.Duration) probes.Params {
		point := probes.Point{Call: probes.Call{Name: call}}
		return probes.Params{Index: index, Aim: &probes.Aim{Point: point, Hold: hold}}
	}
	// pick has each trial replay so many times in ten, by its index. It returns the one
	// picked, and the params of each round.
	pick := func(inTen map[int]int, draws ...probes.Params) (picked int, rounds []int) {
		best, err := sweep.PickCase(draws, func(params probes.Params, n int) (int, error) {
			rounds = append(rounds, params.Index)
			return inTen[params.Index] * n / 10, nil
		})
		Expect(err).NotTo(HaveOccurred())
		return best.Index, rounds
	}

	It("replays nothing where there is no choice", func() {
		picked, rounds := pick(nil, params(7, "a", 0))
		Expect(picked).To(Equal(7))
		Expect(rounds).To(BeEmpty())
	})

	It("drops a point at its first miss, and stops at one that never misses", func() {
		picked, rounds := pick(map[int]int{0: 9, 1: 10, 2: 10}, params(2, "c", 0), params(1, "b", 0), params(0, "a", 0))
		Expect(picked).To(Equal(1))
		Expect(rounds).To(HaveExactElements(0, 1, 1))
	})

	It("begins with a point that broke the rule both ways, and tries holds last", func() {
		picked, rounds := pick(map[int]int{0: 5, 1: 5, 2: 5}, params(0, "b", time.Second), params(1, "a", 0), params(2, "b", 0))
		Expect(picked).To(Equal(2))
		Expect(rounds).To(HaveExactElements(2, 1, 0))
	})

	It("takes a hold where that replays better", func() {
		picked, _ := pick(map[int]int{0: 3, 1: 10}, params(0, "a", 0), params(1, "a", time.Second))
		Expect(picked).To(Equal(1))
	})

	It("tries first the hold without which its point did not break the rule", func() {
		picked, rounds := pick(map[int]int{0: 3, 1: 3, 2: 10}, params(0, "a", 0), params(1, "a", time.Second), params(2, "b", time.Second))
		Expect(picked).To(Equal(2))
		Expect(rounds).To(HaveExactElements(0, 2, 2))
	})

	It("finds the hold that forces the race behind several that broke the rule by chance", func() {
		var draws []probes.Params
		for index, call := range []string{"a", "b", "c", "d", "e", "f"} {
			draws = append(draws, params(index, call, time.Second))
		}
		picked, _ := pick(map[int]int{0: 3, 1: 3, 2: 3, 3: 3, 4: 3, 5: 10}, draws...)
		Expect(picked).To(Equal(5))
	})

	It("gives up on an error", func() {
		lost := errors.New("lost")
		_, err := sweep.PickCase([]probes.Params{params(0, "a", 0), params(1, "b", 0)}, func(probes.Params, int) (int, error) {
			return 0, lost
		})
		Expect(err).To(MatchError(lost))
	})
})
