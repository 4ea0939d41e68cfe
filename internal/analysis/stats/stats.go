// Package stats holds the statistics behind a summary. All intervals are at 95%.
package stats

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"golang.org/x/perf/benchmath"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"
)

// Alpha is the chance of calling equal sides different, over all tests together.
const Alpha = 0.05

// Missing stands in a sample for a window that never ended. It ranks above
// every real one, and unlike infinity it can be averaged with them.
const Missing = 1e18

// Measured reports whether an estimate owes nothing to a missing window.
func Measured(x float64) bool { return math.Abs(x) < Missing/1e6 }

func sample(values []float64) *benchmath.Sample {
	return benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
}

// Median returns the median and its interval, which is infinite under six values.
func Median(values []float64) (median, low, high float64) {
	s := benchmath.AssumeNothing.Summary(sample(values), 1-Alpha)
	return s.Center, s.Lo, s.Hi
}

// Quantile returns the q-quantile of sorted values by nearest rank. It reports
// false unless there are enough for the largest to bound it from above: 59 for
// the 95th percentile, 299 for the 99th.
func Quantile(sorted []float64, q float64) (float64, bool) {
	n := float64(len(sorted))
	if math.Pow(q, n) > Alpha {
		return 0, false
	}
	return sorted[int(math.Ceil(q*n-1e-9))-1], true
}

// MannWhitney returns the two-sided p-value of the U test.
func MannWhitney(a, b []float64) float64 {
	return benchmath.AssumeNothing.Compare(sample(a), sample(b)).P
}

// ClopperPearson returns the exact two-sided interval of a rate of k in n.
func ClopperPearson(k, n int) (low, high float64) {
	high = 1
	if k > 0 {
		low = mathext.InvRegIncBeta(float64(k), float64(n-k+1), Alpha/2)
	}
	if k < n {
		high = mathext.InvRegIncBeta(float64(k+1), float64(n-k), 1-Alpha/2)
	}
	return low, high
}

// CleanBound returns the one-sided upper bound of a rate of 0 in n.
func CleanBound(n int) float64 { return 1 - math.Pow(Alpha, 1/float64(n)) }

// Fisher returns the two-sided p-value of the exact test of k1 in n1 against k2 in n2.
func Fisher(k1, n1, k2, n2 int) float64 {
	choose := func(n, k int) float64 { return combin.LogGeneralizedBinomial(float64(n), float64(k)) }
	all := k1 + k2
	logChance := func(k int) float64 { return choose(n1, k) + choose(n2, all-k) - choose(n1+n2, all) }
	seen, p := logChance(k1), 0.0
	for k := max(0, all-n2); k <= min(n1, all); k++ {
		if l := logChance(k); l <= seen+1e-7 { // equal tables must not be lost to rounding
			p += math.Exp(l)
		}
	}
	return min(1, p)
}

// Holm reports which of the p-values are significant, at Alpha for all together.
func Holm(p []float64) []bool {
	order := make([]int, len(p))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(p[a], p[b]) })
	significant := make([]bool, len(p))
	for rank, i := range order {
		if p[i] > Alpha/float64(len(p)-rank) {
			break
		}
		significant[i] = true
	}
	return significant
}

// TrialsToSettle returns about how many trials a side give four chances in five
// of telling this rate from none, as one of so many tests.
func TrialsToSettle(rate float64, tests int) int {
	const power = 0.8
	for n := 10; ; n += int(math.Pow10(len(strconv.Itoa(n)) - 2)) { // two significant digits
		needed := 1
		for needed <= n && Fisher(needed, n, 0, n) > Alpha/float64(tests) {
			needed++
		}
		if needed <= n && (rate >= 1 || 1-(distuv.Binomial{N: float64(n), P: rate}).CDF(float64(needed-1)) >= power) {
			return n
		}
	}
}

// Overlap returns the length of the range that both sorted samples cover, and
// the share of all their values that lie in it. Missing values lie in none.
func Overlap(a, b []float64) (length, share float64) {
	all := float64(len(a) + len(b))
	a, b = Finite(a), Finite(b)
	if len(a) == 0 || len(b) == 0 {
		return 0, 0
	}
	low := max(a[0], b[0])
	high := min(a[len(a)-1], b[len(b)-1])
	for _, x := range slices.Concat(a, b) {
		if x >= low && x <= high {
			share++
		}
	}
	return max(0, high-low), share / all
}

// Finite returns a sorted sample without its missing values.
func Finite(sorted []float64) []float64 {
	end, _ := slices.BinarySearch(sorted, Missing)
	return sorted[:end]
}

// ChanceToMiss returns the chance that n more trials all miss what has shown so often in so many. It allows
// for the doubt about that rate, by taking any to have been as likely beforehand.
func ChanceToMiss(shown, trials, n int) float64 {
	chance := 1.0
	for i := range n {
		chance *= float64(trials-shown+1+i) / float64(trials+2+i)
	}
	return chance
}
