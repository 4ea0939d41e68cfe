package naming_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes/internal/trace/naming"
)

var _ = Describe("A namer", func() {
	var (
		namer  *naming.Namer
		target *naming.Process
	)
	open := func(path string) naming.Call { return naming.Call{Name: "openat", Subject: path} }
	mask := naming.Call{Name: "rt_sigprocmask", Minor: true, Noise: true}
	closing := naming.Call{Name: "close", Minor: true}

	// names names the calls in turn; one with no name is "-".
	names := func(p *naming.Process, calls ...naming.Call) (all []string) {
		for _, call := range calls {
			if name, named := namer.Name(p, call); named {
				all = append(all, name.Process+": "+name.String())
			} else {
				all = append(all, "-")
			}
		}
		return all
	}

	BeforeEach(func() {
		namer = naming.New("/work", strings.NewReplacer("hunter", "${KEY}").Replace)
		target = &naming.Process{}
		namer.Execed(target, "/bin/bash")
	})

	It("names nothing before the first phase, and counts anew in each", func() {
		Expect(names(target, open("a"))).To(HaveExactElements("-"))
		namer.BeginPhase()
		Expect(names(target, open("a"), open("b"), open("a"))).To(HaveExactElements(
			"bash: openat a #1", "bash: openat b #1", "bash: openat a #2"))
		namer.BeginPhase()
		Expect(names(target, mask, open("a"))).To(HaveExactElements("bash: rt_sigprocmask #1", "bash: openat a #1"))
	})

	Context("in a phase", func() {
		BeforeEach(func() { namer.BeginPhase() })

		It("counts a minor call from the last notable one, so that an extra one shifts no later name", func() {
			Expect(names(target, open("a"), mask, mask, open("a"), mask)).To(HaveExactElements(
				"bash: openat a #1",
				"bash: rt_sigprocmask #1 since openat a #1",
				"bash: rt_sigprocmask #2 since openat a #1",
				"bash: openat a #2",
				"bash: rt_sigprocmask #1 since openat a #2",
			))
		})

		It("gives a minor call no name of the profile's after a notable one that was passed over", func() {
			names(target, open("a"))
			namer.Pass(target, closing)
			Expect(names(target, mask)).To(HaveExactElements("bash: rt_sigprocmask #1 since openat a #1"))
			namer.Pass(target, naming.Call{Name: "wait4"})
			Expect(names(target, mask)).To(HaveExactElements("bash: rt_sigprocmask #1 since another call"))
		})

		It("leaves out the runtime's calls in a threaded program, and counts the rest as notable", func() {
			target.Threaded = true
			Expect(names(target, mask, closing, open("a"), closing)).To(HaveExactElements(
				"-", "bash: close #1", "bash: openat a #1", "bash: close #2"))
		})

		It("names a process by the programs above it, and counts siblings together", func() {
			first := namer.Forked(target)
			second := namer.Forked(target)
			Expect(names(second, mask)).To(HaveExactElements("bash>fork: rt_sigprocmask #1 since its start #2"))
			namer.Execed(first, "python3")
			namer.Execed(second, "python3")
			Expect(names(second, open("a"))).To(HaveExactElements("bash>python*: openat a #1"))
			Expect(names(first, open("a"))).To(HaveExactElements("bash>python*: openat a #2"))
			Expect(namer.Forked(first).Lineage).To(Equal("bash>python*>fork"))
		})

		DescribeTable("puts * for what differs between trials", func(subject, want string) {
			name, _ := namer.Name(target, open(subject))
			Expect(name.Detail).To(Equal(want))
		},
			Entry(nil, "/work/state/shutting-down", "state/shutting-down"),
			Entry(nil, "/workshop/README.md", "/workshop/README.md"),
			Entry(nil, "started/17", "started/*"),
			Entry(nil, "job42.lock", "job*.lock"),
			Entry(nil, "/tmp/run-3fa9c2/up", "/tmp/run-*/up"),
			Entry(nil, "/tmp/tmp.abcdefghij", "/tmp/tmp*"),
			Entry(nil, "/tmp/tmpabcd_fgh/x", "/tmp/tmp*/x"),
			Entry(nil, "/lib/x86_64-linux-gnu/libc.so.6", "/lib/x86_64-linux-gnu/libc.so.*"),
			Entry("and takes out a secret", "keys/hunter", "keys/${KEY}"),
			Entry("and bytes that JSON would change", "caf\xe9", "caf?"),
		)

		It("keeps a subject that cannot differ", func() {
			kill := naming.Call{Name: "kill", Subject: "USR1", Fixed: true}
			Expect(names(target, kill)).To(HaveExactElements("bash: kill USR1 #1"))
		})
	})
})
