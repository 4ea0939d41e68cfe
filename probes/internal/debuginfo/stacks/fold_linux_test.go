package stacks_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
)

var _ = Describe("Fold", func() {
	at := func(origin probes.Origin, line int) probes.Blocked {
		frame := probes.Frame{Location: probes.Location{File: "a.go", Line: line}, Origin: origin}
		return probes.Blocked{Kind: probes.Goroutine, Count: 1, Stack: []probes.Frame{frame}}
	}

	It("merges only those of one process, state and stack", func() {
		one := at(probes.Own, 1)
		elsewhere := one
		elsewhere.PID = 2
		asleep := one
		asleep.State = "sleep"
		both := one
		both.Count = 2
		folded, _ := stacks.Fold([]probes.Blocked{one, elsewhere, asleep, at(probes.Own, 2), one})
		Expect(folded).To(HaveExactElements(both, elsewhere, asleep, at(probes.Own, 2)))
	})

	It("puts the program's own lines first", func() {
		unread := probes.Blocked{Count: 1}
		folded, _ := stacks.Fold([]probes.Blocked{
			unread, at(probes.Standard, 1), at(probes.Dependency, 1), at(probes.Own, 0), at(probes.Own, 1),
		})
		Expect(folded).To(HaveExactElements(
			at(probes.Own, 1), at(probes.Own, 0), at(probes.Dependency, 1), at(probes.Standard, 1), unread))
	})

	It("counts each goroutine that it leaves out", func() {
		var all []probes.Blocked
		for line := range 20 {
			all = append(all, at(probes.Own, line+1), at(probes.Own, line+1))
		}
		folded, omitted := stacks.Fold(all)
		Expect(folded).To(HaveLen(12))
		Expect(omitted).To(Equal(16))
	})
})
