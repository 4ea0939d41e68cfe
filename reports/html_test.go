package reports_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
)

// openBrowser returns one that resolves no name.
func openBrowser() context.Context {
	GinkgoHelper()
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
	browser, closeBrowser := chromedp.NewContext(allocator)
	DeferCleanup(func() { closeBrowser(); closeAllocator() })
	return browser
}

var _ = Describe("The HTML report, in a browser", Ordered, func() {
	var browser context.Context

	BeforeAll(func() { browser = openBrowser() })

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

	It("draws a lane for each connection, with its requests as bars across the signal", func() {
		const ms = time.Millisecond // the signal comes at 2
		inFlight := func(id, connection int, answer probes.Answer) probes.Operation {
			fate := probes.Fate{Timing: probes.InFlight, Answer: answer}
			return probes.Operation{ID: id, Connection: connection, Began: ms, Ended: 4 * ms, Fate: fate}
		}
		client := probes.Client{
			Key: "load", Protocol: probes.ProtocolHTTP, Opened: 3, Tallies: []probes.Tally{{Count: 9}},
			Operations: []probes.Operation{inFlight(1, 1, probes.Served), inFlight(2, 1, probes.Served), inFlight(3, 2, probes.Reset)},
			Connections: []probes.Connection{
				{Number: 1, Carried: 8, Ended: 5 * ms, EndedBy: probes.ByFIN, Notices: []probes.Notice{{Kind: probes.GoAwayFrame, At: 3 * ms}}},
				{Number: 2, Carried: 1, Ended: 4 * ms, EndedBy: probes.ByReset},
			},
		}
		show(sum(1, func(int) shape { return shape{window: 5, clients: []probes.Client{client}} }), 360)
		all := func(selector, property string) string {
			return fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.%s)`, selector, property)
		}
		Expect(ask(`$('.client').textContent`)).To(Equal("load.http: 2 of 3 connections, 3 of 9 operations"))
		Expect(ask(all(".operation", "dataset.look"))).To(Equal("served,served,dropped or cut"))
		Expect(ask(`new Set(` + all(".operation", "getAttribute('y')") + `).size`)).To(Equal("3"))
		Expect(ask(all(".sign", "firstChild.data"))).To(Equal("◆,▼,✕"))
		Expect(ask(all(".open", "classList.contains('partly')"))).To(Equal("true,false"))
		Expect(ask(`(bar => bar.x < $('.signal').getBBox().x && $('.signal').getBBox().x < bar.x + bar.width)($('.operation').getBBox())`)).
			To(Equal("true"))
		Expect(ask(`document.documentElement.scrollWidth <= innerWidth`)).To(Equal("true"))
	})

	It("maps a sweep's points", func() {
		show(open("testdata/format-1/sweep"), 800)
		Expect(ask(`$('.map i[title$=violated]').title`)).To(Equal("daemon: entry of pause #1: violated"))
	})

	// marksOf is a script for the marked lines of a file, each as its sign, word and number.
	marksOf := func(file int) string {
		return fmt.Sprintf(`[...document.querySelectorAll('.file')[%d].querySelectorAll('[data-result]')]
			.map(l => l.firstChild.textContent + ' ' + l.children[1].textContent)`, file)
	}
	openFiles := `document.querySelectorAll('.file').forEach(file => file.reveal())`

	It("shows a finding's line, stack, stall and trace, and where a target hung", func() {
		show(sweepOf(everyResult()), 1200)
		Expect(ask(`$('mark').textContent`)).To(Equal("> 5 │     line 5"))
		Expect(ask(`$('details').textContent`)).To(And(
			ContainSubstring("main.go:30 in main.main"),
			ContainSubstring("A stall of 1ms there is enough"),
			ContainSubstring("goroutine 1 [running]:")))
		Expect(ask(`document.querySelectorAll('details')[1].textContent`)).To(
			ContainSubstring("main.go:7 in main.work │ line 7"))
	})

	It("marks each swept line by a sign and a word, with or without its source", func() {
		show(sweepOf(everyResult()), 1200)
		Expect(ask(`(` + openFiles + `, ` + marksOf(0) + `)`)).To(Equal(
			"✓ held 2,~ partly held 3,X violated 5,X violated 7," +
				"? inconclusive 9,o unreached 10,_ left 11"))
		Expect(ask(marksOf(1))).To(Equal("✓ held 40,_ left 41"))
		Expect(ask(`document.querySelectorAll('.file')[1].textContent`)).To(
			ContainSubstring("Its source was not at hand."))
		Expect(ask(`$('.trials').textContent`)).To(
			ContainSubstring("No line is known for 1 point (1 left)."))
	})

	It("unfolds the rest of a file, and goes from a line to its side's trial", func() {
		show(sweepOf(everyResult(), breaking(1, 2)), 1200)
		Expect(ask(`($('.gap').click(), $('.code').querySelectorAll('.line').length)`)).To(
			Equal("30"))
		selected := `$('select').selectedOptions[0].text`
		Expect(ask(`($('[data-result=inconclusive] button').click(), ` + selected + `)`)).To(
			HavePrefix("before trial 6: inconclusive"))
		last := `[...document.querySelectorAll('.line[data-result=held] button')].at(-1)`
		Expect(ask(`(` + last + `.click(), ` + selected + `)`)).To(
			HavePrefix("after trial 1: held"))
	})

	It("shows no source that is too short to be the program's", func() {
		stale := breaking(1, 3)
		stale.sources = []store.Source{{File: "main.go", Text: "one\ntwo\n"}}
		show(sweepOf(stale), 1200)
		Expect(ask(`$('.file').textContent`)).To(And(
			ContainSubstring("has no line 3"), Not(ContainSubstring("two"))))
	})

	It("keeps a sweep's hostile text as text, and fits a phone", func() {
		show(sweepOf(hostileSweep()), 360)
		Expect(ask(`[typeof pwned, document.images.length]`)).To(Equal("undefined,0"))
		Expect(ask(`[$('.listing'), $('.file summary'), $('.code')]
			.every(node => node.textContent.includes('<img src=x'))`)).To(Equal("true"))
		Expect(ask(`document.documentElement.scrollWidth <= innerWidth`)).To(Equal("true"))
	})

	It("lists all of 3,000 points, though not all their source fits, and draws few", func() {
		var large swept
		text := strings.Repeat(strings.Repeat("x", 99)+"\n", 1200)
		for i := range 30 {
			file := fmt.Sprintf("file%02d.go", i)
			large.sources = append(large.sources, store.Source{File: file, Text: text})
			for line := range 100 {
				large.spots = append(large.spots, lineOf(file, 1+10*line, holds))
			}
		}
		show(sweepOf(large), 1200)
		marked := `document.querySelectorAll('.line[data-result]').length`
		Expect(ask(marked)).To(Equal("100"))
		Expect(ask(`(` + openFiles + `, ` + marked + `)`)).To(Equal("3000"))
		Expect(ask(`[...document.querySelectorAll('.file')].at(-1).textContent`)).To(
			ContainSubstring("Its source did not fit"))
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
