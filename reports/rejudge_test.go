package reports_test

import (
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

var _ = Describe("Judging again", func() {
	const (
		target = "target: {command: x}\n"
		served = target + "load: {http: 'http://localhost/'"
	)
	parse := func(name, text string, overrides ...string) *scenarios.Scenario {
		GinkgoHelper()
		s, err := scenarios.Parse(name, []byte(text), overrides...)
		Expect(err).NotTo(HaveOccurred())
		return s
	}
	// refused stores a run of one scenario, and returns the keys for which another is refused.
	refused := func(ran, other *scenarios.Scenario) (keys []string) {
		GinkgoHelper()
		dir := GinkgoT().TempDir()
		manifest := store.Manifest{Kind: store.Timed, Sides: []store.Side{{}}, FileKeys: store.FileKeys(ran)}
		recorder, err := store.Record(dir, manifest, *ran.WithDefaults(scenarios.Defaults{}), &mask.Secrets{})
		Expect(err).NotTo(HaveOccurred())
		Expect(recorder.Close(manifest)).To(Succeed())
		if _, err = reports.Rejudge(other, dir); err != nil {
			for _, match := range regexp.MustCompile(`\n  (\S+) is `).FindAllStringSubmatch(err.Error(), -1) {
				keys = append(keys, match[1])
			}
			Expect(keys).NotTo(BeEmpty(), err.Error())
		}
		return keys
	}

	DescribeTable("refuses a file that differs in what is run", func(ran, other string, keys ...string) {
		Expect(refused(parse("s.yaml", ran), parse("other.yaml", other))).To(Equal(keys))
	},
		Entry("in a value", served+"}\nstop: {lag: 100ms}", served+"}\nstop: {lag: 5s}", "stop.lag"),
		Entry("in a key that it adds", served+"}", served+", status: 200}", "load.status"),
		Entry("in a key that it drops", served+", status: [200, 503]}", served+"}", "load.status"),
		Entry("in a shorthand that it drops", target+"ready: up\nrestart: true", target, "ready.file", "restart"),
		Entry("from a default", target, target+"stop: {signal: INT}", "stop.signal"),
		Entry("in a service", target+"services: [{command: a}, {command: b}]", target+"services: [{command: a}]", "services.1.command"),
		Entry("in a variable", "target: {command: x, env: {a.b: 1}}", "target: {command: x y}", "target.command", "target.env.a.b"),
	)

	DescribeTable("takes a file that would run the same", func(ran, other string, flags ...string) {
		Expect(refused(parse("/a/s.yaml", ran, flags...), parse("/b/other.yaml", other))).To(BeEmpty())
	},
		Entry("in another folder, with other rules and more trials", target, target+"expect: {exit: 0}\ntrials: 7"),
		Entry("with a default spelled out", target, target+"stop: {signal: SIGTERM, grace: 10000ms}"),
		Entry("with a default left out", target+"stop: {grace: 10s}", target),
		Entry("with its client in a list", served+"}", target+"load: [{http: 'http://localhost/'}]"),
		Entry("without what flags gave", target+"stop: {delay: 5ms}", target+"stop: {delay: 5ms}", "stop.as=kubernetes", "ready=up"),
		Entry("with what a flag gave", target+"stop: {grace: 5s}", target+"stop: {grace: 1s}", "stop.grace=1s"),
		Entry("with the run's stopper among several", target+"stop: {as: systemd}", target+"stop: {as: [docker, systemd]}"),
	)

	It("takes a scenario that has only rules", func() {
		Expect(refused(parse("s.yaml", target+"ready: up"), &scenarios.Scenario{Expect: scenarios.Expect{Orphans: new(1)}})).To(BeEmpty())
	})
})
