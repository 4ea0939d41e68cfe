package pod_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes/wire"
)

var _ = Describe("A key that takes a right away", func() {
	It("is honoured", func() {
		s := read(appWith("resources: {limits: {memory: 64Mi}, requests: {memory: 1Mi}}",
			"securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [KILL, CHOWN], add: [CHOWN]}}"))
		Expect(s.Programs[0].ReadOnly).To(BeTrue())
		Expect(s.Programs[0].Restrictions).To(Equal(wire.Restrictions{Dropped: []wire.Capability{5}, NoNewPrivileges: true, Memory: 64 << 20}))
		Expect(s.Gaps).To(BeEmpty())
	})

	It("brings the runtime's seccomp profile, unless a container has another", func() {
		const ofPod = "<securityContext: {seccompProfile: {type: RuntimeDefault}}"
		Expect(read(appWith(ofPod))).To(And(HaveField("DefaultSeccomp", true), HaveField("Gaps", BeEmpty())))
		Expect(read(appWith("securityContext: {seccompProfile: {type: Unconfined}}", ofPod))).To(
			And(HaveField("DefaultSeccomp", false), HaveField("Gaps", Not(BeEmpty()))))
	})

	It("bounds a volume that is in memory", func() {
		s := read(mounting("emptyDir: {medium: Memory, sizeLimit: 1Mi}"))
		Expect(s.Volumes).To(ConsistOf(HaveField("Tmpfs.Size", BeEquivalentTo(1<<20))))
		Expect(s.Gaps).To(BeEmpty())
	})
})
