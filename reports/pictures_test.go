package reports_test

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// pictured is a written-out trial of several programs. Its methods take ms from the stop's beginning.
type pictured struct{ probes.Trial }

func intoStop(ms int) time.Duration { return time.Second + time.Duration(ms)*time.Millisecond }

func (t *pictured) event(program string, name probes.Name, ms int, text string) {
	place := probes.Place{At: intoStop(ms)}
	t.Events = append(t.Events, probes.Event{Name: name, Program: program, Text: text, Place: place})
}

// stopped adds a program with a grace of 10 s.
func (t *pictured) stopped(name string, signal, exit int, status probes.Status) *probes.Life {
	t.event(name, probes.Stopped, signal, "TERM")
	t.event(name, probes.Exited, exit, status.String())
	life := probes.Life{Deadline: intoStop(signal + 10_000), End: probes.End{Exit: &status}}
	t.Programs = append(t.Programs, probes.Program{Name: name, Lives: []probes.Life{life}})
	return t.Life(name, 0)
}

func (t *pictured) left(name string, reason probes.EndReason, exit int, status probes.Status) {
	t.event(name, probes.Exited, exit, status.String())
	t.Programs = append(t.Programs, probes.Program{Name: name, Lives: []probes.Life{{End: probes.End{Reason: reason, Exit: &status}}}})
}

func (t *pictured) usedLate(from, to string, ms int) {
	late := &probes.Contact{At: intoStop(ms), Connect: true}
	t.Uses = append(t.Uses, probes.Use{From: from, To: to, Port: 5432, Count: 9, Late: 3, FirstLate: late})
}

func picturedRun(members []topology.Member, trials ...*pictured) *reports.Summary {
	GinkgoHelper()
	return picturedWith("", members, trials...)
}

// picturedWith adds keys to the scenario.
func picturedWith(keys string, members []topology.Member, trials ...*pictured) *reports.Summary {
	GinkgoHelper()
	scenario, err := scenarios.Parse("s.yaml", []byte("programs: {a: {command: x}, b: {command: x}}\n"+keys),
		fmt.Sprint("trials=", len(trials)))
	Expect(err).NotTo(HaveOccurred())
	for i := range members {
		if members[i].File+members[i].Command == "" {
			members[i].Signal = "TERM"
		}
		members[i].Grace = 10 * time.Second
	}
	manifest := store.Manifest{
		Kind: store.Timed, Name: "s.yaml", Sides: []store.Side{{}},
		Outlines: []*topology.Outline{{Stopper: "compose", Members: members}},
	}
	dir := GinkgoT().TempDir()
	recorder, err := store.Record(dir, manifest, *scenario.WithDefaults(scenarios.Defaults{}), &mask.Secrets{})
	Expect(err).NotTo(HaveOccurred())
	for i, t := range trials {
		t.Format = probes.Format
		t.Index = i
		t.Ending = probes.Complete
		t.Events = append(t.Events, probes.Event{Name: probes.Ready})
		slices.SortStableFunc(t.Events, func(a, b probes.Event) int { return int(a.At - b.At) })
		for seq := range t.Events {
			t.Events[seq].Seq = seq
		}
		Expect(recorder.Trial(&t.Trial)).To(Succeed())
	}
	Expect(recorder.Close(manifest)).To(Succeed())
	return open(dir)
}

// picturedShop has web stop before app, and nothing order db. In its second trial db goes first
// and is used after its exit, and app is killed.
func picturedShop(web, app, db string) *reports.Summary {
	GinkgoHelper()
	var good, bad pictured
	good.stopped(web, 0, 10, probes.Status{})
	good.stopped(app, 10, 20, probes.Status{})
	good.stopped(db, 20, 25, probes.Status{})
	good.Uses = []probes.Use{{From: web, To: app, Port: 80, Count: 1}}

	bad.stopped(db, 0, 4, probes.Status{})
	bad.event(web, probes.PreStop, 10, "sleep")
	bad.stopped(web, 30, 50, probes.Status{Code: 1}).HookEnded = intoStop(30)
	bad.event(app, probes.Killed, 10_050, "KILL")
	bad.stopped(app, 50, 10_050, probes.Status{Signal: "KILL"}).AtKill = &probes.Process{}
	bad.usedLate(app, db, 14)
	return picturedRun([]topology.Member{{Name: app, After: []string{web}}, {Name: web}, {Name: db}}, &good, &bad)
}

func picturesIn(s *reports.Summary) *summary.Pictures {
	GinkgoHelper()
	pack := regexp.MustCompile(`data-pack="(.*?)"`).FindStringSubmatch(render(s, reports.HTML))[1]
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(pack)))
	Expect(err).NotTo(HaveOccurred())
	var plot struct {
		Sides []struct{ Pictures *summary.Pictures }
	}
	Expect(json.NewDecoder(unzipped).Decode(&plot)).To(Succeed())
	return plot.Sides[0].Pictures
}

func chartsIn(summary *reports.Summary) (charts []string) {
	GinkgoHelper()
	fenced := regexp.MustCompile("(?s)```mermaid\n(.*?)```")
	for _, match := range fenced.FindAllStringSubmatch(render(summary, reports.Markdown), -1) {
		charts = append(charts, match[1])
	}
	return charts
}

var _ = Describe("The pictures of several programs", func() {
	It("have a lane for each, in the declared order, for the worst trial", func() {
		pictures := picturesIn(picturedShop("web", "app", "db"))
		Expect(pictures.Trial).To(Equal("trial 1, the worst"))
		Expect(json.Marshal(pictures.Stop)).To(MatchJSON(`{
			"lanes": [
				{"name": "web", "hook": {"from": 10000, "to": 30000, "text": "hook 20.00 ms"},
					"drain": {"from": 30000, "to": 50000, "text": "TERM, drain 20.00 ms"},
					"grace": {"ends": 10030000, "share": 0.002, "text": "0.2% of 10s"},
					"exit": 50000, "end": "unclean", "ending": "exit status 1"},
				{"name": "app", "drain": {"from": 50000, "to": 10050000, "text": "TERM, drain 10.00 s"},
					"grace": {"ends": 10050000, "share": 1, "text": "100% of 10s"},
					"exit": 10050000, "end": "killed", "ending": "death by KILL"},
				{"name": "db", "drain": {"from": 0, "to": 4000, "text": "TERM, drain 4.00 ms"},
					"grace": {"ends": 10000000, "share": 0, "text": "<0.1% of 10s"},
					"exit": 4000, "end": "clean", "ending": "exit status 0"}],
			"late": [{"from": 1, "to": 2, "at": 14000, "count": 3,
				"text": "app tried to connect to db:5432 10.00 ms after its exit"}]}`))
	})

	It("show those that the stopper did not end", func() {
		var t pictured
		t.stopped("app", 0, 10, probes.Status{})
		t.left("job", probes.RanToEnd, -500, probes.Status{})
		t.left("quits", probes.QuitUnasked, 5, probes.Status{})
		t.left("dead", probes.KilledByChaos, 1, probes.Status{Signal: "KILL"})
		t.left("ice", probes.FrozenByChaos, 11, probes.Status{Signal: "KILL"})
		t.event("ice", probes.Name(probes.FrozenByChaos).Of("ice"), -1, "STOP")
		members := []topology.Member{{Name: "app"}, {Name: "job"}, {Name: "quits"}, {Name: "dead"}, {Name: "ice"}}
		Expect(picturesIn(picturedRun(members, &t)).Stop.Lanes[1:]).To(Equal([]summary.ProgramLane{
			{Name: "job", End: summary.Unstopped, Ending: "finished before the stop"},
			{Name: "quits", Exit: new(5000), End: summary.Unclean, Ending: "exit status 0 before its signal"},
			{Name: "dead", Exit: new(1000), End: summary.Killed, Ending: "killed by chaos"},
			{Name: "ice", Frozen: new(0), End: summary.Unstopped, Ending: "frozen by chaos"},
		}))
	})

	It("tell the uses at risk apart, and bear an order that was edited into a circle", func() {
		var t pictured
		for _, name := range []string{"a", "b", "c", "d"} {
			t.stopped(name, 0, 1, probes.Status{})
		}
		t.Uses = []probes.Use{{To: "a"}, {From: "a", To: "c"}, {From: "b", To: "a"}}
		members := []topology.Member{
			{Name: "a"}, {Name: "b", After: []string{"a", "nobody"}},
			{Name: "c", After: []string{"d"}}, {Name: "d", After: []string{"c"}},
		}
		Expect(chartsIn(picturedRun(members, &t))[0]).To(And(
			ContainSubstring(`unknown(["some program"]) ==>|"uses, order not known"| p0`),
			ContainSubstring(`p0 ==>|"uses, nothing orders them"| p3`),
			ContainSubstring(`p1 ==>|"uses, against the declared order"| p0`),
			Not(ContainSubstring("p-1"))))
	})

	It("are a flowchart and a gantt chart in Markdown", func() {
		Expect(chartsIn(picturedShop("web", "app", "db"))).To(HaveExactElements(`flowchart LR
  p0["web"]
  p1["app"]
  p2["db"]
  p0 -->|"stops before"| p1
  p1 ==>|"uses, after its exit in 1 trial, nothing orders them"| p2
  linkStyle 1 stroke:#e5484d
  p0 -.->|"uses"| p1
`, HaveSuffix(`
  section web
  hook 20.00 ms :done, 10, 30
  signal TERM, drain 20.00 ms, exit status 1 :active, 30, 50
  section app
  signal TERM, drain 10.00 s, death by KILL :crit, 50, 10050
  section db
  signal TERM, drain 4.00 ms, exit status 0 :active, 0, 4
  used after its exit by app :milestone, crit, 14, 14
`)))
	})

	It("let no name be Mermaid's syntax, or end a fence", func() {
		charts := chartsIn(picturedShop(`"]-->x`, "direction TB\n```", hostile))
		Expect(charts).To(HaveLen(2))
		Expect(charts[0]).To(And(
			ContainSubstring(`p0["#34;#93;--#62;x"]`),
			ContainSubstring(`p1["direction#32;TB#92;n#96;#96;#96;"]`),
			MatchRegexp(`(?m)^  p2\["PWN(\w|#\d+;)+"\]$`)))
		Expect(regexp.MustCompile(`(?m)(section|exit by) ([\w-]|#\d+;)+( :milestone.*)?$`).FindAllString(charts[1], -1)).To(HaveLen(4))
	})

	It("are left out of Markdown before they crowd out the rest", func() {
		var t pictured
		var members []topology.Member
		for i := range 150 {
			members = append(members, topology.Member{Name: fmt.Sprint(strings.Repeat("é", 40), i)})
			t.stopped(members[i].Name, 0, 1, probes.Status{})
		}
		Expect(render(picturedRun(members, &t), reports.Markdown)).To(And(
			Not(ContainSubstring("flowchart")), ContainSubstring("to repeat it"), ContainSubstring("left out")))
	})

	It("are drawn on a phone, with a short drain beside a KILL, and for the trial that is picked", func() {
		browser := openBrowser()
		file := filepath.Join(GinkgoT().TempDir(), "report.html")
		Expect(os.WriteFile(file, []byte(render(picturedShop("web", "app", hostile), reports.HTML)), 0o644)).To(Succeed())
		Expect(chromedp.Do(browser, chromedp.EmulateViewport(420, 800), chromedp.Navigate("file://"+file))).To(Succeed())
		drawn := chromedp.Poll[bool](`document.body.classList.contains('drawn')`, chromedp.WithPollingTimeout(time.Minute))
		Expect(chromedp.Run(browser, drawn)).To(BeTrue())
		ask := func(expression string) (string, error) {
			return chromedp.Run(browser, chromedp.Evaluate[string](`var all = s => [...document.querySelectorAll(s)]; String(`+expression+`)`))
		}

		Expect(ask(`all('.pictures .program').map(lane => lane.dataset.end)`)).To(Equal("unclean,killed,clean"))
		Expect(ask(`all('.pictures .program .drain')[0].getBBox().width > 30`)).To(Equal("true"))
		Expect(ask(`all('.pictures .program-lanes .cut').map(cut => cut.textContent)`)).To(Equal("10 s are cut out here"))
		Expect(ask(`all('.program-graph .edge').map(edge => edge.classList[1] + edge.dataset.from + edge.dataset.to)`)).
			To(Equal("declared01,ordered01,late12"))
		Expect(ask(`[typeof pwned, document.images.length, all('.remark')[0].textContent.includes('<img src=x')]`)).
			To(Equal("undefined,0,true"))
		Expect(ask(`document.documentElement.scrollWidth <= innerWidth`)).To(Equal("true"))
		Expect(ask(`(all('[aria-label=next]')[0].click(), all('.timeline .program').map(lane => lane.dataset.end))`)).
			To(Equal("clean,clean,clean"))
	})
})
