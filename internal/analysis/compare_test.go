package analysis_test

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// stopped is one of several programs: its signal, and its life in every trial.
type stopped struct {
	name   string
	signal probes.Signal
	life   probes.Life
}

// sidesOf stores eight trials of each side, and analyses them.
func sidesOf(expect string, sides ...[]stopped) []*analysis.Side {
	GinkgoHelper()
	const trials = 8
	scenario, err := scenarios.Parse("/s.yaml", []byte("from: compose.yaml\ntrials: 8\nstop: {skew: 0}\n"+expect))
	Expect(err).NotTo(HaveOccurred())
	manifest := store.Manifest{Kind: store.Timed, Sides: []store.Side{{Name: "before"}, {Name: "after"}}[:len(sides)]}
	var all []*probes.Trial
	for i, programs := range sides {
		outline := &topology.Outline{Origin: topology.Compose, Stopper: "compose"}
		t := probes.Trial{Format: probes.Format, Params: probes.Params{Side: manifest.Sides[i].Name}, Ending: probes.Complete}
		for _, p := range programs {
			outline.Members = append(outline.Members, topology.Member{Name: p.name, Signal: p.signal, To: probes.ToAll, Grace: time.Second})
			t.Programs = append(t.Programs, probes.Program{Name: p.name, Lives: []probes.Life{p.life}})
			for _, name := range []probes.Name{probes.Stopped, probes.Exited} {
				t.Events = append(t.Events, probes.Event{Name: name, Program: p.name, Text: string(p.signal), Place: probes.Place{Seq: len(t.Events)}})
			}
		}
		manifest.Outlines = append(manifest.Outlines, outline)
		for t.Index = range trials {
			all = append(all, new(t))
		}
	}
	dir := GinkgoT().TempDir()
	recorder, err := store.Record(dir, manifest, *scenario, &mask.Secrets{})
	Expect(err).NotTo(HaveOccurred())
	for _, t := range all {
		Expect(recorder.Trial(t)).To(Succeed())
	}
	Expect(recorder.Close(manifest)).To(Succeed())
	run, err := store.OpenAlone(dir)
	Expect(err).NotTo(HaveOccurred())
	analysed, err := analysis.Analyse(run)
	Expect(err).NotTo(HaveOccurred())
	return analysed
}

var _ = Describe("A change to a program that hung", func() {
	const takesTERM probes.SignalSet = 1 << 14
	life := func(pid int, handled probes.SignalSet, exit probes.Status) probes.Life {
		return probes.Life{AtSignal: &probes.Process{PID: pid, Handled: handled}, End: probes.End{Exit: &exit}}
	}
	hung := func(l probes.Life) stopped {
		l.AtKill = l.AtSignal
		return stopped{"app", "TERM", l}
	}
	killed := probes.Status{Signal: probes.Kill}
	var (
		inHandler = hung(life(2, takesTERM, killed))
		deaf      = hung(life(1, 0, killed))
		ends      = stopped{"app", "TERM", life(2, takesTERM, probes.Status{})}
		dies      = stopped{"app", "TERM", life(2, 0, probes.Status{Signal: "TERM"})}
		byKill    = stopped{"app", probes.Kill, life(1, 0, killed)}
		db        = []stopped{{"db", "TERM", ends.life}}
	)
	compare := func(expect string, before stopped, after ...stopped) analysis.Comparison {
		sides := sidesOf(expect, append(slices.Clone(db), before), slices.Concat(db, after))
		return analysis.Compare(sides[0], sides[1])
	}

	DescribeTable("is a fix", func(expect string, before, after stopped) {
		Expect(compare(expect, before, after)).To(And(HaveField("Change", store.Fixed), HaveField("Verdict", scenarios.Held)))
	},
		Entry("if its handler now ends it", "", inHandler, ends),
		Entry("if a signal that was dropped now ends it", "", deaf, dies),
		Entry("if it is meant to have no handler", "expect: {exit: [0, TERM]}", inHandler, dies),
	)

	DescribeTable("is unproven, and does not hold,", func(code gap.Code, before stopped, after ...stopped) {
		c := compare("", before, after...)
		Expect(c).To(And(HaveField("Change", store.Unproven), HaveField("Verdict", scenarios.Inconclusive)))
		Expect(c.Gaps).To(ContainElement(And(HaveField("Code", code), HaveField("Shortfall", true))))
	},
		Entry("if it had a handler, and now only dies of the signal", gap.ShutdownGone, inHandler, dies),
		Entry("if it is now stopped by KILL", gap.ShutdownGone, deaf, byKill),
		Entry("if it is gone", gap.LessTested, inHandler),
	)

	It("narrows nothing if a failure takes the place of the hang", func() {
		Expect(compare("", inHandler, stopped{"app", "TERM", life(2, takesTERM, probes.Status{Code: 1})}).Change).To(Equal(store.Regressed))
		sides := sidesOf("", []stopped{inHandler}, []stopped{{"app", "TERM", life(2, takesTERM, probes.Status{Code: 1})}})
		Expect(analysis.Compare(sides[0], sides[1]).Change).To(Equal(store.Unchanged))
	})

	It("cannot be judged under KILL alone", func() {
		side := sidesOf("", []stopped{byKill})[0]
		Expect(side.Verdict).To(Equal(scenarios.Inconclusive))
		Expect(side.Gaps).To(ContainElement(HaveField("Code", gap.NothingTested)))
	})
})
