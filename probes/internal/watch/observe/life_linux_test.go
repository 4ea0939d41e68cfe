package observe_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/evidence"
	"github.com/racewindow/racewindow/probes/wire/secrets"
)

// running is a life, and the program's end of its stdout.
type running struct {
	*observe.Life
	stdout int
}

func (r running) say(line string) {
	GinkgoHelper()
	Expect(unix.Write(r.stdout, []byte(line+"\n"))).To(Equal(len(line) + 1))
}

var _ = Describe("The lives of two programs", func() {
	var (
		dir      string
		observer *observe.Observer
		web, db  running
	)
	launch := func(program string) running {
		life := observer.NextLife(program)
		stdout, _, err := life.Pipes()
		Expect(err).NotTo(HaveOccurred())
		return running{life, stdout}
	}
	touch := func(name string) { Expect(os.WriteFile(filepath.Join(dir, name), nil, 0o644)).To(Succeed()) }
	finish := func() *probes.Trial {
		trial := &probes.Trial{}
		observer.Finish(trial)
		return trial
	}
	event := func(text string, life int) OmegaMatcher {
		return And(HaveField("Text", HaveSuffix(text)), HaveField("Life", life))
	}

	BeforeEach(func() {
		dir = GinkgoT().TempDir()
		queue, err := observe.NewQueue(GinkgoT().TempDir())
		Expect(err).NotTo(HaveOccurred())
		line := func(pattern string) evidence.Spec { return evidence.Spec{Kind: evidence.Line, Pattern: pattern} }
		file := func(path string) evidence.Spec { return evidence.Spec{Kind: evidence.File, Path: path} }
		observer, err = observe.New(queue, dir, []wire.Watch{
			{Name: probes.Ready, Program: "web", Evidence: line("^up")},
			{Name: probes.Ready, Program: "db", Evidence: line("^up")},
			{Name: probes.Sentinel, Program: "web", Evidence: file("web-*")},
			{Name: probes.Sentinel, Program: "db", Evidence: file("db-*")},
			{Name: probes.Start, Evidence: file("job-*")},
			{Name: probes.Done, Evidence: line("^done")},
			{Name: probes.Until, Evidence: line("^recovered")},
		}, secrets.Redactor{})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(observer.Close)
		observer.Arm()
		observer.Begin()
		web, db = launch("web"), launch("db")
	})

	Describe("of which one is muted", func() {
		It("keep its later lines in its dump, and out of its output and the evidence", func() {
			web.say("done before")
			web.Mute()
			web.say("done after")
			touch("web-after")
			Expect(web.Dump()).To(HaveExactElements("done after"))
			var record probes.Life
			web.Report(&record)
			Expect(record.Output).To(HaveExactElements(HaveField("Text", "done before")))
			Expect(finish().Events).To(HaveExactElements(event("done before", 0)))
		})

		It("still have the other's evidence recorded", func() {
			web.Mute()
			db.say("up")
			db.say("done")
			touch("db-1")
			trial := finish()
			Expect(trial.Events).To(ConsistOf(event("up", 0), event("done", 0), event("db-1", 0)))
			Expect(trial.Blind).To(BeEmpty())
			Expect(db.Dump()).To(BeEmpty())
		})

		It("are blind to a file that could be anyone's, until that life has stopped", func() {
			stopped := web.Mute()
			touch("job-1")
			stopped()
			touch("job-2")
			trial := finish()
			Expect(trial.Events).To(HaveExactElements(event("job-2", 0)))
			Expect(trial.Blind).To(HaveKeyWithValue(probes.Start, ContainSubstring("ran on after its grace")))
		})

		It("have the evidence of its next life recorded again", func() {
			web.Mute()()
			launch("web").say("up")
			Expect(finish().Events).To(HaveExactElements(event("up", 1)))
		})
	})

	Describe("with evidence that is anyone's", func() {
		It("count it for the newest life", func() {
			touch("job-1")
			db.say("done 1")
			web = launch("web")
			touch("job-2")
			web.say("done 2")
			Expect(finish().Events).To(ConsistOf(event("job-1", 0), event("done 1", 0), event("job-2", 1), event("done 2", 1)))
		})

		It("end a restart only by a second life, and do not forget that when another begins", func() {
			web.say("recovered early")
			web = launch("web")
			Expect(web.Seen(probes.Until).IsSet()).To(BeFalse())
			web.say("recovered")
			db = launch("db")
			Expect(db.Seen(probes.Until).IsSet()).To(BeTrue())
			Expect(finish().Events).To(HaveExactElements(event("recovered", 1)))
		})
	})
})
