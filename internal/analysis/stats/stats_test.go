package stats_test

import (
	"math"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/analysis/stats"
)

func TestStats(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "stats")
}

func counting(n int) (values []float64) {
	for i := range n {
		values = append(values, float64(i+1))
	}
	return values
}

var _ = Describe("The statistics agree with published tables", func() {
	DescribeTable("Clopper-Pearson, 95%", func(k, n int, low, high float64) {
		gotLow, gotHigh := stats.ClopperPearson(k, n)
		Expect([]float64{gotLow, gotHigh}).To(HaveExactElements(BeNumerically("~", low, 5e-5), BeNumerically("~", high, 5e-5)))
	},
		// The examples of Newcombe, Statistics in Medicine 17 (1998), 857–872.
		Entry(nil, 81, 263, 0.2527, 0.3676), Entry(nil, 15, 148, 0.0578, 0.1617), Entry(nil, 0, 20, 0.0, 0.1684), Entry(nil, 1, 29, 0.0009, 0.1776),
	)

	DescribeTable("the bound on no failure", func(n int, percent float64) {
		Expect(100 * stats.CleanBound(n)).To(BeNumerically("~", percent, 0.05))
	}, Entry(nil, 20, 13.9), Entry(nil, 60, 4.9), Entry(nil, 100, 3.0), Entry(nil, 299, 1.0))

	DescribeTable("Fisher's exact test, two-sided", func(k1, n1, k2, n2 int, p float64) {
		Expect(stats.Fisher(k1, n1, k2, n2)).To(BeNumerically("~", p, p/1000))
	},
		Entry("tea tasting, all right", 4, 4, 0, 4, 2.0/70), Entry("tea tasting, one wrong", 3, 4, 1, 4, 34.0/70),
		Entry("twins and conviction", 10, 13, 2, 17, 0.0005367), Entry("no difference", 5, 100, 5, 100, 1.0),
	)

	It("Mann-Whitney: with five and five, the critical U is 2", func() {
		Expect(stats.MannWhitney([]float64{1, 2, 3, 4, 7}, []float64{5, 6, 8, 9, 10})).To(BeNumerically("~", 8.0/252, 1e-9))
		Expect(stats.MannWhitney([]float64{1, 2, 3, 4, 8}, []float64{5, 6, 7, 9, 10})).To(BeNumerically("~", 14.0/252, 1e-9))
	})

	It("the median's interval lies between the tabled ranks", func() {
		median, low, high := stats.Median(counting(20))
		Expect([]float64{median, low, high}).To(Equal([]float64{10.5, 6, 15}))
		_, low, _ = stats.Median(counting(5))
		Expect(low).To(Equal(math.Inf(-1)))
	})

	It("a percentile needs Wilks's sample sizes", func() {
		supported := func(n int, q float64) bool { _, ok := stats.Quantile(counting(n), q); return ok }
		Expect([]bool{supported(58, 0.95), supported(59, 0.95), supported(298, 0.99), supported(299, 0.99)}).To(Equal([]bool{false, true, false, true}))
	})

	It("Holm steps down, and stops at the first miss", func() {
		Expect(stats.Holm([]float64{0.01, 0.04, 0.03, 0.005})).To(Equal([]bool{true, false, false, true}))
	})
})
