package symbols_test

import (
	"os"
	"path/filepath"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols"
)

var _ = Describe("Open", func() {
	// write makes a file in a new folder, as each trial has the program in an overlay of its own.
	var modified time.Time
	BeforeEach(func() { modified = time.Now() })
	write := func(content []byte) string {
		path := filepath.Join(GinkgoT().TempDir(), "program")
		Expect(os.WriteFile(path, content, 0o644)).To(Succeed())
		Expect(os.Chtimes(path, modified, modified)).To(Succeed())
		return path
	}

	It("reads the lines of a program once for all trials", func() {
		first := must(open(write(tinyGo126.bytes())).Lines())
		Expect(open(write(tinyGo126.bytes())).Lines()).To(BeIdenticalTo(first))
	})

	It("tells apart programs of one name, size and time", func() {
		other := tinyGo{release: "go1.25.0", funcDataWord: 40}
		Expect(open(write(tinyGo126.bytes()))).NotTo(BeIdenticalTo(open(write(other.bytes()))))
	})

	It("gives no lines from a file that was written to after it was opened", func() {
		path := write(tinyGo126.bytes())
		module := open(path)
		Expect(module.Kind()).To(Equal(symbols.Go))
		Expect(os.WriteFile(path, append(tinyGo126.bytes(), 0), 0o644)).To(Succeed())
		Expect(module.Lines()).Error().To(HaveOccurred())
		Expect(must(open(path).Lines()).Lines).NotTo(BeEmpty())
	})

	It("refuses a script", func() {
		path := write([]byte("#!/bin/sh\n"))
		Expect(symbols.Open(must(os.Open(path)), path)).Error().To(MatchError(ContainSubstring("no ELF")))
	})

	It("serves trials that run side by side", func() {
		paths := []string{write(tinyGo126.bytes()), cMain.compile("gcc -g -O2")}
		var trials sync.WaitGroup
		for i := range 8 {
			trials.Go(func() {
				defer GinkgoRecover()
				module := open(paths[i%len(paths)])
				expectConsistent(module, must(module.Lines()))
			})
		}
		trials.Wait()
	})
})
