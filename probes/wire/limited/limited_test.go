package limited_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes/wire/limited"
)

func TestLimited(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "limited")
}

var _ = Describe("Read", func() {
	var path string
	BeforeEach(func() { path = filepath.Join(GinkgoT().TempDir(), "file") })

	It("takes a file up to its limit, and no byte more", func() {
		Expect(os.WriteFile(path, make([]byte, limited.KiB), 0o644)).To(Succeed())
		Expect(limited.Read(path, limited.KiB)).To(HaveLen(1024))
		Expect(os.Truncate(path, 1025)).To(Succeed())
		Expect(limited.Read(path, limited.KiB)).Error().To(MatchError(ContainSubstring("at most 1 KiB")))
	})

	It("takes /dev/null for an empty file, and refuses another device and a folder", func() {
		Expect(limited.Read(os.DevNull, limited.KiB)).To(BeEmpty())
		Expect(limited.Read("/dev/zero", limited.KiB)).Error().To(MatchError(ContainSubstring("is a device")))
		Expect(limited.Read(filepath.Dir(path), limited.KiB)).Error().To(MatchError(ContainSubstring("is a folder")))
		Expect(limited.Read(path, limited.KiB)).Error().To(MatchError(os.ErrNotExist))
	})

	It("does not wait for a pipe to get a writer", func() {
		Expect(syscall.Mkfifo(path, 0o600)).To(Succeed())
		Expect(limited.Read(path, limited.KiB)).Error().To(MatchError(ContainSubstring("is a pipe with nothing")))
		Expect(limited.Open(path)).Error().To(MatchError(ContainSubstring("is a pipe")))
	})

	It("takes what a shell's <(command) gives", func() {
		out, in, err := os.Pipe()
		Expect(err).NotTo(HaveOccurred())
		defer out.Close()
		go func() {
			defer in.Close()
			_, _ = in.Write(make([]byte, 300*limited.KiB)) // more than it holds at once
		}()
		Expect(limited.Read(fmt.Sprint("/dev/fd/", out.Fd()), limited.MiB)).To(HaveLen(300 << 10))
	})
})

var _ = DescribeTable("A tail has the end of what was written", func(pieces, length int) {
	var tail limited.Tail
	var whole strings.Builder
	for i := range pieces {
		piece := fmt.Sprintf("%*d", length, i)
		whole.WriteString(piece)
		Expect(tail.Write([]byte(piece))).To(Equal(length))
	}
	lost := max(0, whole.Len()-limited.TailSize)
	Expect(tail.String()).To(Equal(whole.String()[lost:]))
	Expect(tail.IsCut()).To(Equal(lost > 0))
},
	Entry("if all fits", 64, 1024),
	Entry("in small pieces", 3000, 100),
	Entry("in large ones", 3, 200_000),
)
