//go:build linux

package program

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = DescribeTable("A span of 20 ms, of which 2 have passed",
	func(spent, work time.Duration, hopeless bool) {
		so := progress{spent: spent, work: work, own: 2 * time.Millisecond}
		Expect(so.isHopeless(20 * time.Millisecond)).To(Equal(hopeless))
	},
	Entry("goes on at first", time.Second, time.Second, false),
	Entry("is given up once the work so far shows it to be too slow", 3*time.Second, 3*time.Second, true),
	Entry("goes on while the machine keeps the program from working", 3*time.Second, 60*time.Millisecond, false),
	Entry("is given up at its limit all the same", 16*time.Second, 60*time.Millisecond, true),
)
