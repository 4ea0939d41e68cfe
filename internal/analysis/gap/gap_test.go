package gap_test

import (
	"os"
	"regexp"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/analysis/gap"
)

func TestGap(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "gap")
}

var _ = It("docs/held.md has every code and no other, each with its meaning and its weight", func() {
	manual, err := os.ReadFile("../../../docs/held.md")
	Expect(err).NotTo(HaveOccurred())
	weights := map[string]gap.Weight{
		"No": gap.Never, "Yes": gap.Always, "Unless violated": gap.UnlessViolated, "Past a threshold": gap.PastThreshold,
		"If unproven": gap.IfUnproven,
	}
	markup := regexp.MustCompile("[`[]|\\]\\(.*?\\)")
	listed := map[gap.Code]gap.Entry{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(.*?)` \\| (.*) \\| (.*) \\|$").FindAllStringSubmatch(string(manual), -1) {
		Expect(weights).To(HaveKey(row[3]))
		Expect(listed).NotTo(HaveKey(gap.Code(row[1])))
		listed[gap.Code(row[1])] = gap.Entry{Weight: weights[row[3]], Meaning: markup.ReplaceAllString(row[2], "")}
	}
	Expect(listed).To(BeComparableTo(gap.Table))
})
