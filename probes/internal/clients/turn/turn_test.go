package turn

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestTurn(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(30 * time.Second)
	SetDefaultEventuallyPollingInterval(time.Millisecond)
	RunSpecs(t, "turn")
}

func waiting() int {
	mu.Lock()
	defer mu.Unlock()
	return len(fresh) + len(resume)
}

var _ = Describe("With all turns taken", func() {
	var granted chan string
	queue := func(name string, take func()) {
		before := waiting()
		go func() {
			take()
			granted <- name
		}()
		Eventually(waiting).Should(Equal(before + 1))
	}
	BeforeEach(func() {
		granted, handedOn = make(chan string), 0
		for range AtOnce {
			Take()
			DeferCleanup(Give)
		}
	})

	It("operations under way go first, and do not keep a new one out", func() {
		queue("new", Take)
		for range newOneIn {
			queue("under way", Resume)
		}
		var order []string
		for range newOneIn + 1 {
			Give()
			order = append(order, <-granted)
		}
		Expect(slices.Index(order, "new")).To(Equal(newOneIn - 1))
	})

	DescribeTable("one that waits lets another in, and has a turn again afterwards", func(wait func(func())) {
		queue("other", Take)
		wait(func() {
			Eventually(granted).Should(Receive())
			Give()
		})
		Expect(taken).To(Equal(AtOnce))
	},
		Entry("from the start", Without),
		Entry("briefly", Briefly),
		Entry("briefly, beside many others", func(call func()) {
			for range cap(brief) {
				brief <- struct{}{}
				DeferCleanup(func() { <-brief })
			}
			Briefly(call)
		}),
	)
})
