package reports_test

import (
	"encoding/csv"
	"encoding/xml"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/reports"
)

// hostile is text that means something in every format.
const hostile = "PWN|`` ``` @octocat </pre></script><img src=x onerror=pwned=1> ]]> \x1b[31m\r\x00\u202e##[error]x\n::error::PWN\n```\n# PWN"

func hostileRun() string {
	bad := func(i int) shape { return shape{window: float64(i + 1), late: 1, failed: i == 0, text: hostile} }
	return stored{n: 4, name: hostile, sides: []func(int) shape{bad, bad}}.save()
}

func render(s *reports.Summary, format reports.Format) string {
	GinkgoHelper()
	var out strings.Builder
	Expect(s.Render(&out, format)).To(Succeed())
	return out.String()
}

func matchGolden(name, got string) {
	GinkgoHelper()
	golden := filepath.Join("testdata", name)
	if os.Getenv("UPDATE_GOLDEN") != "" {
		Expect(os.WriteFile(golden, []byte(got), 0o644)).To(Succeed())
	}
	want, err := os.ReadFile(golden)
	Expect(err).NotTo(HaveOccurred())
	Expect(got).To(Equal(string(want)))
}

var _ = Describe("A report", func() {
	DescribeTable("matches its golden file; set UPDATE_GOLDEN=1 to write that", func(format reports.Format) {
		compared := sum(12, side(9, 8), side(8, 0))
		compared.Dirs = []string{"run"}
		matchGolden("golden."+string(format), render(compared, format))
	}, Entry(nil, reports.Text), Entry(nil, reports.Verbose), Entry(nil, reports.Markdown), Entry(nil, reports.JUnit), Entry(nil, reports.CSV))

	DescribeTable("holds no terminal escape or workflow command", func(format reports.Format) {
		for _, summary := range []*reports.Summary{open(hostileRun()), open(hostileRun(), hostileRun())} {
			Expect(render(summary, format)).NotTo(MatchRegexp(`[\x00\x1b\r]|##\[|(?m)^\s*::`))
		}
	}, Entry(nil, reports.Text), Entry(nil, reports.Verbose), Entry(nil, reports.JSON), Entry(nil, reports.Markdown), Entry(nil, reports.HTML),
		Entry(nil, reports.JUnit), Entry(nil, reports.CSV), Entry(nil, reports.Bench))

	It("in Markdown has the user's text only in code, and one table", func() {
		for _, summary := range []*reports.Summary{open(hostileRun()), open(hostileRun(), hostileRun())} {
			var html strings.Builder
			Expect(goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(render(summary, reports.Markdown)), &html)).To(Succeed())
			Expect(html.String()).To(ContainSubstring("@octocat"))
			Expect(strings.Count(html.String(), "<table>")).To(Equal(1))
			Expect(regexp.MustCompile(`(?s)<code.*?</code>`).ReplaceAllString(html.String(), "")).NotTo(MatchRegexp("PWN|octocat"))
		}
	})

	It("in Markdown stays within a comment's limit", func() {
		var runs []*reports.Summary
		for one := open(hostileRun()); len(runs) < 400; {
			runs = append(runs, one)
		}
		Expect(render(reports.Suite(runs...), reports.Markdown)).To(And(ContainSubstring("left out"), WithTransform(func(s string) int { return len(s) }, BeNumerically("<", 65536))))
	})

	DescribeTable("of one side of a comparison is that of a run", func(format reports.Format) {
		compared := sum(12, side(9, 8), side(8, 0))
		Expect(render(compared.Before, format)).To(MatchRegexp("(?i)violated|late-starts"))
		Expect(render(compared.After, format)).NotTo(Or(BeEmpty(), ContainSubstring("8 of 12")))
		Expect(render(reports.Suite(compared.Before, compared.After), format)).NotTo(BeEmpty())
	}, Entry(nil, reports.Text), Entry(nil, reports.Verbose), Entry(nil, reports.JSON), Entry(nil, reports.Markdown), Entry(nil, reports.HTML),
		Entry(nil, reports.CSV), Entry(nil, reports.Bench), Entry(nil, reports.JUnit))

	It("is what a failing matcher shows of one side", func() {
		before := sum(12, side(9, 8), side(8, 0)).Before
		Expect(InterceptGomegaFailure(func() { Expect(before).To(Hold()) })).To(MatchError(And(
			ContainSubstring("VIOLATED: 8 jobs were started after the signal in 8 of 12 trials (late_starts)"),
			ContainSubstring("before: main, commit abc"),
		)))
	})

	It("in JUnit is well-formed XML", func() {
		tokens, err := xml.NewDecoder(strings.NewReader(render(open(hostileRun()), reports.JUnit))), error(nil)
		for err == nil {
			_, err = tokens.Token()
		}
		Expect(errors.Is(err, io.EOF)).To(BeTrue(), "%v", err)
	})

	It("in CSV has no formula", func() {
		dir := stored{n: 1, sides: []func(int) shape{side(1, 0)}}.save()
		summary := open(dir)
		summary.Name = `=HYPERLINK("x"),1`
		Expect(csv.NewReader(strings.NewReader(render(summary, reports.CSV))).ReadAll()).To(ContainElement(ContainElement(`'=HYPERLINK("x"),1`)))
	})

	It("in Go's benchmark format is read by benchstat", func() {
		benchstat := exec.Command("go", "tool", "benchstat", "-col", "/side", "-")
		benchstat.Stdin = strings.NewReader(render(sum(20, side(10, 0), side(5, 0)), reports.Bench))
		Expect(benchstat.CombinedOutput()).To(MatchRegexp(`window-sec .*\n.* -50.00% \(p=0.000 n=20\)`))
	})
})
