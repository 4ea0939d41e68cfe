package scenarios_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/scenarios"
)

// withTopology compiles a scenario together with its programs.
func withTopology(s *scenarios.Scenario) compile.Scenario {
	GinkgoHelper()
	whole, err := s.ReadTopology(context.Background(), func(path string) string { return path })
	Expect(err).NotTo(HaveOccurred())
	return compile.With(s, whole)
}

var _ = Describe("A scenario's programs", func() {
	const two = "programs: {app: {command: app}, db: {command: db}}\n"

	DescribeTable("are refused with their line and the cause", func(text, cause string) {
		_, err := scenarios.Parse("s.yaml", []byte(two+text))
		Expect(err).To(MatchError(And(HavePrefix("s.yaml:2: "), ContainSubstring(cause))))
	},
		Entry(nil, `target: {command: x}`, "not both"),
		Entry(nil, `ready: up`, "programs.NAME.ready"),
		Entry(nil, `restart: {until: {line: up, of: ap}}`, `did you mean "app"`),
		Entry(nil, `stop: {as: ctrl-c}`, "stops one program"),
		Entry(nil, `stop: {aim: ap}`, `did you mean "app"`),
		Entry(nil, `sentinel: {line: bye, of: web}`, `unknown program "web"`),
		Entry(nil, `chaos: {freeze: db, kill: db}`, "listed twice"),
		Entry(nil, `expect: {order: [app.exit, db.gone]}`, "db.gone"),
		Entry(nil, `workload: shop`, "under from"),
		Entry(nil, `load: {command: x, image: tools, host: true}`, "not both"),
	)

	It("are needed by the keys that speak of them", func() {
		_, err := scenarios.Parse("s.yaml", []byte("target: {command: x}\nexpect: {stopped_in_use: 0}"))
		Expect(err).To(MatchError(ContainSubstring("needs programs or from")))
	})

	It("come back the same, and in their order, from what is stored of them", func() {
		s := parse(`
programs:
  z: {command: z, sidecar: true, stop: {signal: QUIT, grace: 1s, pre_stop: sleep 1}}
  a: {command: a, needs: m, ready: {tcp: 80}}
  m: {command: m, finishes: true}
stop: {as: kubernetes, skew: 1s}
chaos: {freeze: z}
expect: {check: {command: "true", host: true}, stopped_in_use: 2}`).WithDefaults(scenarios.Defaults{})
		stored, err := s.YAML()
		Expect(err).NotTo(HaveOccurred())
		again := parse(string(stored))
		Expect(again.Programs).To(HaveExactElements(HaveField("Name", "z"), HaveField("Name", "a"), HaveField("Name", "m")))
		Expect(withTopology(again).Template).To(Equal(withTopology(s).Template))
	})
})
