package observe_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/evidence"
	"github.com/racewindow/racewindow/probes/wire/secrets"
)

// These specs never start the observer's thread: it is as late as it can be,
// and all order must come from the queue.
var _ = Describe("An observer that sleeps through everything", func() {
	var (
		dir      string
		observer *observe.Observer
		life     *observe.Life
		stdout   int
	)
	touch := func(name string) { Expect(os.WriteFile(filepath.Join(dir, name), nil, 0o644)).To(Succeed()) }
	say := func(text string) { Expect(unix.Write(stdout, []byte(text))).To(Equal(len(text))) }
	finish := func() (*probes.Trial, map[string]probes.Place) {
		trial, places := &probes.Trial{}, map[string]probes.Place{}
		observer.Finish(trial)
		for _, e := range trial.Events {
			places[filepath.Base(e.Text)] = e.Place
		}
		return trial, places
	}

	BeforeEach(func() {
		dir = GinkgoT().TempDir()
		queue, err := observe.NewQueue(GinkgoT().TempDir())
		Expect(err).NotTo(HaveOccurred())
		observer, err = observe.New(queue, dir, []wire.Watch{
			{Name: probes.Start, Evidence: evidence.Spec{Kind: evidence.File, Path: "**/f-*"}},
			{Name: "line", Evidence: evidence.Spec{Kind: evidence.Line, Pattern: "^l-"}},
		}, secrets.Redactor{})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(observer.Close)
		life = observer.NextLife("")
		stdout, _, err = life.Pipes()
		Expect(err).NotTo(HaveOccurred())
		observer.Arm()
		observer.Begin()
	})

	It("puts what falls between the fences on neither side of the signal", func() {
		touch("f-before")
		say("l-before\n")
		life.Fence(probes.Stopped, "signal", func() { touch("f-tie") })
		touch("f-after")
		say("l-after\n")
		_, at := finish()
		sides := map[string][2]bool{}
		for name, place := range at {
			sides[name] = [2]bool{place.Before(at["signal"]), at["signal"].Before(place)}
		}
		Expect(sides).To(Equal(map[string][2]bool{
			"f-before": {true, false}, "l-before": {true, false}, "signal": {}, "f-tie": {}, "f-after": {false, true}, "l-after": {false, true},
		}))
	})

	It("lets a signal go out while it is busy, and still puts that in its place", func() {
		touch("f-before")
		observer.WhileBusy(func() {
			sent := make(chan time.Duration, 1)
			go func() { sent <- life.Fence(probes.Stopped, "signal", func() {}) }()
			Eventually(sent, time.Minute).Should(Receive())
		})
		touch("f-after")
		_, at := finish()
		Expect([]bool{at["f-before"].Before(at["signal"]), at["signal"].Before(at["f-after"])}).To(HaveEach(BeTrue()))
	})

	It("says how much sooner than it was read an event can have come", func() {
		observer.Sync()
		say("l-1\n")
		touch("f-1")
		came := observer.Now()
		observer.SleepUntil(came + 2*probes.Prompt)
		_, at := finish()
		Expect([]time.Duration{at["l-1"].At - at["l-1"].Late, at["f-1"].At - at["f-1"].Late}).To(HaveEach(BeNumerically("<", came)))
	})

	It("places each line between the files around it, if it looks once in between", func() {
		for i := range 5 {
			say(fmt.Sprintf("l-%d\n", i))
			touch(fmt.Sprint("f-", i))
			observer.Sync()
		}
		_, at := finish()
		for i := range 4 {
			Expect(at[fmt.Sprint("l-", i)].Before(at[fmt.Sprint("f-", i)])).To(BeTrue())
			Expect(at[fmt.Sprint("f-", i)].Before(at[fmt.Sprint("l-", i+1)])).To(BeTrue())
		}
	})

	It("calls it a tie where merged events leave a line's place open", func() {
		say("l-1\n")
		say("l-2\n")
		touch("f-1")
		say("l-3\n")
		_, at := finish()
		Expect([]bool{at["l-1"].Before(at["f-1"]), at["f-1"].Before(at["l-3"]), at["l-1"].Before(at["l-2"])}).To(HaveEach(BeTrue()))
		Expect([]bool{at["f-1"].Before(at["l-2"]), at["l-2"].Before(at["f-1"])}).To(HaveEach(BeFalse()))
	})

	It("finds what is in a new folder, and admits that it may have missed some", func() {
		Expect(os.Mkdir(filepath.Join(dir, "new"), 0o755)).To(Succeed())
		touch("new/f-1")
		trial, _ := finish()
		Expect(trial.Named(probes.Start)).To(HaveLen(1))
		Expect(trial.Blind).To(HaveKey(probes.Start))
	})

	It("reports an overflow rather than a low count", func() {
		limit, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
		Expect(err).NotTo(HaveOccurred())
		events, _ := strconv.Atoi(strings.TrimSpace(string(limit)))
		touch("a")
		for range events/4 + 1 {
			Expect(os.Rename(dir+"/a", dir+"/b")).To(Succeed())
			Expect(os.Rename(dir+"/b", dir+"/a")).To(Succeed())
		}
		touch("f-lost")
		trial, _ := finish()
		Expect(trial.Named(probes.Start)).To(BeEmpty())
		Expect(trial.Blind).To(HaveKeyWithValue(probes.Start, ContainSubstring("overflowed")))
	})
})
