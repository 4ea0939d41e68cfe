package reports_test

import (
	"context"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/reports"
)

var _ = Describe("The HTML report, in a browser", Ordered, func() {
	var browser context.Context

	BeforeAll(func() {
		path, err := exec.LookPath("google-chrome")
		if err != nil {
			path, err = exec.LookPath("chromium")
		}
		if err != nil && os.Getenv("CI") != "true" {
			Skip("needs chromium")
		}
		Expect(err).NotTo(HaveOccurred())
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.NoSandbox,
			chromedp.WSURLReadTimeout(time.Minute), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))
		allocator, closeAllocator := chromedp.NewExecAllocator(context.Background(), options...)
		ctx, closeBrowser := chromedp.NewContext(allocator)
		browser = ctx
		DeferCleanup(func() { closeBrowser(); closeAllocator() })
	})

	show := func(summary *reports.Summary, width int64) (size int) {
		GinkgoHelper()
		page, file := render(summary, reports.HTML), filepath.Join(GinkgoT().TempDir(), "report.html")
		Expect(os.WriteFile(file, []byte(page), 0o644)).To(Succeed())
		Expect(chromedp.Do(browser, chromedp.EmulateViewport(width, 800), chromedp.Navigate("file://"+file))).To(Succeed())
		Expect(chromedp.Run(browser, chromedp.Poll[bool](`document.body.classList.contains('drawn')`, chromedp.WithPollingTimeout(time.Minute)))).To(BeTrue())
		return len(page)
	}
	ask := func(expression string) (string, error) {
		return chromedp.Run(browser, chromedp.Evaluate[string](`var $ = s => document.querySelector(s); String(`+expression+`)`))
	}

	It("draws both distributions, their overlap, the scatter, and a bad trial first", func() {
		show(sum(30, func(i int) shape { return shape{window: float64(5 + i), late: i / 29} }, side(8, 0)), 1200)
		Expect(ask(`new Set([...document.querySelectorAll('.bar')].map(b => b.getAttribute('fill'))).size`)).To(Equal("2"))
		Expect(ask(`$('.plots .overlap').getBBox().width > 5 && $('.dots').getBBox().width > 100`)).To(Equal("true"))
		Expect(ask(`$('select').selectedOptions[0].text`)).To(HavePrefix("before trial 29: violated"))
		Expect(ask(`[...document.querySelectorAll('.lane')].map(l => l.textContent)`)).To(Equal("ready,signal,sentinel,start,exit,stdout"))
		Expect(ask(`($('[aria-label=next]').click(), $('select').selectedOptions[0].text)`)).To(HavePrefix("after trial 0: held"))
		Expect(ask(`performance.getEntriesByType('resource').length`)).To(Equal("0"))
	})

	It("keeps hostile text as text, and fits a phone", func() {
		show(open(hostileRun()), 360)
		Expect(ask(`[typeof pwned, document.images.length, $('.timeline').textContent.includes('<img src=x')]`)).To(Equal("undefined,0,true"))
		Expect(ask(`document.documentElement.scrollWidth <= innerWidth`)).To(Equal("true"))
	})

	It("maps a sweep's points", func() {
		show(open("testdata/format-1/sweep"), 800)
		Expect(ask(`$('.map i[title$=violated]').title`)).To(Equal("daemon: entry of pause #1: violated"))
	})

	It("is under 5 MB at 10,000 trials a side, with a timeline for the last", func() {
		random := rand.New(rand.NewPCG(1, 1))
		busy := func(i int) shape {
			s := shape{window: 1 + 9*random.Float64(), late: i % 2}
			for range 6 {
				s.startedAt = append(s.startedAt, time.Duration(random.IntN(1e6))+time.Millisecond)
			}
			return s
		}
		Expect(show(sum(10_000, busy, busy), 800)).To(BeNumerically("<", 5e6))
		Expect(ask(`($('input').value = 9998, $('input').oninput(), $('select').selectedOptions[0].text + $('.timeline').textContent)`)).To(MatchRegexp(`(?s)trial 9998.*started/6`))
	})
})
