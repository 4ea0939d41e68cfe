package compose_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes/wire"
)

var _ = Describe("An attribute that takes a right away", func() {
	DescribeTable("is honoured", func(want wire.Restrictions, attributes ...string) {
		s := read(web(attributes...))
		Expect(s.Programs[0].Restrictions).To(Equal(want))
		Expect(s.Gaps).To(BeEmpty())
	},
		Entry("cap_drop", wire.Restrictions{Dropped: []wire.Capability{0, 5}}, "cap_drop: [cap_chown, KILL, SYS_ADMIN]"),
		Entry("no-new-privileges", wire.Restrictions{NoNewPrivileges: true}, "security_opt: ['no-new-privileges:true']"),
		Entry("and its denial", wire.Restrictions{}, "security_opt: [no-new-privileges=false]"),
		Entry("mem_limit", wire.Restrictions{Memory: 64 << 20}, "mem_limit: 64m", "mem_reservation: 8m"),
		Entry("with swap", wire.Restrictions{Memory: 1 << 30}, "mem_limit: 64m", "memswap_limit: 1g"),
		Entry("with swap without end", wire.Restrictions{}, "mem_limit: 64m", "memswap_limit: -1"),
		Entry("deploy", wire.Restrictions{Memory: 1 << 30, Tasks: 9}, "deploy: {resources: {limits: {memory: 1G, pids: 9}}}"),
		Entry("ulimits", wire.Restrictions{Ulimits: map[int]wire.Limit{7: {Soft: 8, Hard: 9}, 1: {Soft: 5, Hard: 5}}},
			"ulimits: {nofile: {soft: 8, hard: 9}, fsize: 5}"),
	)

	It("leaves the capabilities that are added back", func() {
		s := read(web("cap_drop: [ALL]", "cap_add: [CHOWN]"))
		Expect(s.Programs[0].Restrictions.Dropped).To(And(HaveLen(len(wire.DefaultCapabilities)-1), Not(ContainElement(wire.Capability(0)))))
		Expect(s.Gaps).To(BeEmpty())
	})

	It("keeps services apart that share no network", func() {
		s := read(`
services:
  web: {image: i, networks: [front]}
  app: {image: i, networks: [front, back]}
  db: {image: i, networks: [back]}
  tap: {image: i, network_mode: "service:db"}
  job: {image: i, network_mode: none}
networks: {front: , back: }`)
		Expect(s.Programs).To(HaveExactElements(
			HaveField("Restrictions.Apart", ConsistOf("db", "tap", "job")),
			HaveField("Restrictions.Apart", ConsistOf("job")),
			HaveField("Restrictions.Apart", ConsistOf("web", "job")),
			HaveField("Restrictions.Apart", ConsistOf("web", "job")),
			HaveField("Restrictions.Apart", HaveLen(4)),
		))
		Expect(s.Gaps).To(BeEmpty())
	})
})
