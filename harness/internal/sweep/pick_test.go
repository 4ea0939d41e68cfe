package sweep_test

import (
	"errors"
	"fmt"
	"strings"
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
	// pick has each trial replay so many times in ten, by its index, and miss first. It returns the one
	// picked, and how often each was tried.
	pick := func(inTen map[int]int, draws ...probes.Params) (picked int, tries map[int]int) {
		tries = map[int]int{}
		best, err := sweep.PickCase(sweep.Plan{}.Candidates(draws, probes.Location{}), func(all []probes.Params) (shown []sweep.Showing, _ error) {
			for _, params := range all {
				shown = append(shown, sweep.Showing{Shown: 9-tries[params.Index]%10 < inTen[params.Index]})
				tries[params.Index]++
			}
			return shown, nil
		})
		Expect(err).NotTo(HaveOccurred())
		return best.Index, tries
	}
	order := func(panicked probes.Location, draws ...probes.Params) (words []string) {
		for _, params := range (sweep.Plan{}).Candidates(draws, panicked) {
			words = append(words, fmt.Sprint(params.Index, map[bool]string{true: " pinned"}[params.Aim.Pinned]))
		}
		return words
	}

	It("drops a point at its first miss, and stops at one that never misses", func() {
		picked, tries := pick(map[int]int{0: 9, 1: 10, 2: 10}, params(2, "c", 0), params(1, "b", 0), params(0, "a", 0))
		Expect(picked).To(Equal(1))
		Expect(tries).To(Equal(map[int]int{0: 1, 1: 40, 2: 8}))
	})

	It("begins with a point that broke the rule both ways, and tries holds last, pinned before they are not", func() {
		Expect(order(probes.Location{}, params(0, "b", time.Second), params(1, "a", 0), params(2, "b", 0))).To(
			HaveExactElements("2", "1", "0 pinned", "0"))
	})

	It("tries a hold with a late exit at a point that showed only with none", func() {
		planned := sweep.Plan{Tries: []sweep.Try{{Aim: *params(0, "a", time.Second).Aim}, {Aim: *params(0, "b", time.Second).Aim}}}
		Expect(planned.Candidates([]probes.Params{params(0, "a", 0)}, probes.Location{})).To(HaveExactElements(
			HaveField("Aim.Hold", BeZero()), And(HaveField("Aim.Name", "a"), HaveField("Aim.Hold", time.Second), HaveField("Aim.LateExit", true))))
	})

	It("begins in the function that panicked", func() {
		inSend := params(1, "", 0)
		inSend.Aim.Site = probes.Location{Line: 8, Function: "send"}
		Expect(order(probes.Location{Line: 9, Function: "send"}, params(0, "a", 0), inSend)).To(HaveExactElements("1", "0"))
	})

	It("takes a hold where that replays better", func() {
		picked, _ := pick(map[int]int{0: 3, 1: 10}, params(0, "a", 0), params(1, "a", time.Second))
		Expect(picked).To(Equal(1))
	})

	It("tries first the hold without which its point did not break the rule", func() {
		Expect(order(probes.Location{}, params(0, "a", 0), params(1, "a", time.Second), params(2, "b", time.Second))[:3]).To(
			HaveExactElements("0", "2 pinned", "1 pinned"))
	})

	It("has a long hold take turns with the short one, though it was tried after all of those", func() {
		draws := []probes.Params{params(0, "a", time.Millisecond), params(1, "b", time.Millisecond), params(2, "c", time.Second)}
		Expect(order(probes.Location{}, draws...)[:3]).To(HaveExactElements("0 pinned", "2 pinned", "1 pinned"))
	})

	It("finds the hold that forces the race behind several that broke the rule by chance", func() {
		var draws []probes.Params
		for index, call := range strings.Split("abcdefghi", "") {
			draws = append(draws, params(index, call, time.Second))
		}
		picked, _ := pick(map[int]int{0: 3, 1: 3, 2: 3, 3: 3, 4: 3, 8: 10}, draws...)
		Expect(picked).To(Equal(8))
	})

	It("takes the point that did most harm, if time runs out before a chance one has missed", func() {
		isOver := false
		best, _ := sweep.PickCase([]probes.Params{params(0, "a", 0), params(1, "b", 0), params(2, "c", 0)}, func([]probes.Params) ([]sweep.Showing, error) {
			if isOver {
				return nil, errors.New("over budget")
			}
			isOver = true
			return []sweep.Showing{{Shown: true, Size: 1}, {Shown: true, Size: 60}, {Size: 90}}, nil
		})
		Expect(best.Index).To(Equal(1))
	})

	It("gives up on an error", func() {
		lost := errors.New("lost")
		_, err := sweep.PickCase([]probes.Params{params(0, "a", 0), params(1, "b", 0)}, func([]probes.Params) ([]sweep.Showing, error) {
			return nil, lost
		})
		Expect(err).To(MatchError(lost))
	})
})
