package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
)

// mergedCheckout makes a shallow checkout of a pull request merged into its base, as a workflow
// has. The base has put two lines at the top of the file, so "send" is at 10 there and not at 8.
const mergedCheckout = `
	git() { command git -c user.name=test -c user.email=test@localhost "$@"; }
	git init -q -b main origin; cd origin
	mkdir app vendor
	printf '%s\n' a b c d e f check x unlock g >app/queue.go
	printf '%s\n' check send unlock | tee 'a,b: 100%.go' >vendor/pool.go
	git add .; git commit -qm base
	git checkout -qb change; sed -i s/x/send/ app/queue.go; git commit -qam change
	git checkout -q main; sed -i '1i one\ntwo' app/queue.go; git commit -qam later
	git checkout -qb merged; git merge -q --no-edit change >/dev/null
	git clone -q --depth=1 "file://$PWD" ../workspace
	git rev-parse main change merged`

var _ = Describe("The annotations of a sweep", Ordered, func() {
	var workspace, base, head, merged string

	BeforeAll(func() {
		script := exec.Command("bash", "-ec", mergedCheckout)
		script.Dir = GinkgoT().TempDir()
		script.Stderr = GinkgoWriter
		out, err := script.Output()
		Expect(err).NotTo(HaveOccurred())
		commits := strings.Fields(string(out))
		base = commits[0]
		head = commits[1]
		merged = commits[2]
		workspace = filepath.Join(script.Dir, "workspace")
	})

	BeforeEach(func() { GinkgoT().Chdir(workspace) })

	place := func(path string, line int, origin probes.Origin) analysis.Whereabouts {
		at := &analysis.Place{Location: probes.Location{Line: line}, Path: path, Origin: origin}
		source := &analysis.Excerpt{First: line - 1, Lines: []string{"check", "send", "unlock"}}
		return analysis.Whereabouts{At: at, Source: source}
	}
	finding := func(where analysis.Whereabouts) reports.Finding {
		return reports.Finding{
			Rule: "crashes", Case: "cases/1.json", Replays: 20, Reproduced: 19,
			Explanation: []string{"TERM came."}, Whereabouts: where,
		}
	}
	atSend := func() reports.Finding { return finding(place("app/queue.go", 10, probes.Own)) }
	comparison := func(after store.Side, findings ...reports.Finding) *reports.Summary {
		return &reports.Summary{
			Kind:     reports.KindCompare,
			Run:      &store.Manifest{Sides: []store.Side{{Commit: base}, after}},
			Findings: findings,
		}
	}
	commands := func(s *reports.Summary, head string) (all []string) {
		var e event
		e.PullRequest.Head.SHA = head
		for _, a := range lineAnnotations(context.Background(), s, e) {
			all = append(all, a.command())
		}
		return all
	}
	ofCheckout := func(f reports.Finding) []string {
		return commands(comparison(store.Side{Commit: merged}, f), head)
	}

	It("are on the line as the pull request numbers it", func() {
		Expect(ofCheckout(atSend())).To(ConsistOf(
			"::error title=crashes violated at this line,file=app/queue.go,line=8::" +
				"TERM came.%0AIts case, cases/1.json, replayed 19 of 20 times." +
				"%0AIn the code that ran, this is line 10."))
	})

	It("are on the checkout's line for a push, and for each run of a suite", func() {
		run := comparison(store.Side{Commit: merged}, atSend())
		suite := &reports.Summary{Runs: []*reports.Summary{run}}
		Expect(commands(suite, "")).To(ConsistOf(ContainSubstring(",line=10::")))
	})

	It("name only the file if the pull request does not have those lines", func() {
		f := atSend()
		f.Source.Lines[0] = "as the base changed it"
		Expect(ofCheckout(f)).To(ConsistOf(ContainSubstring("in this file,file=app/queue.go::")))
	})

	It("are on the program's own call for a dependency, even one in the repository", func() {
		f := finding(place("vendor/pool.go", 2, probes.Dependency))
		Expect(ofCheckout(f)).To(BeEmpty())
		f.Caller = new(atSend().Whereabouts)
		Expect(ofCheckout(f)).To(
			ConsistOf(ContainSubstring("this call,file=app/queue.go,line=8::")))
	})

	It("blame no line for what is no narrow race", func() {
		f := atSend()
		f.Everywhere = true
		Expect(ofCheckout(f)).To(BeEmpty())
	})

	It("are in no file that the repository lacks", func() {
		Expect(os.WriteFile("made.go", []byte("check\nsend\nunlock\n"), 0o644)).To(Succeed())
		Expect(ofCheckout(finding(place("made.go", 2, probes.Own)))).To(BeEmpty())
		Expect(ofCheckout(finding(place("", 2, probes.Own)))).To(BeEmpty())
		Expect(ofCheckout(finding(analysis.Whereabouts{}))).To(BeEmpty())
	})

	It("are only of the side that is the pull request's code", func() {
		of := func(after store.Side) []string {
			return commands(comparison(after, atSend()), head)
		}
		Expect(of(store.Side{Source: "change", Commit: head})).To(HaveLen(1))
		Expect(of(store.Side{Source: "main", Commit: base})).To(BeEmpty())
		Expect(of(store.Side{Source: "vendor", Commit: merged})).To(BeEmpty())
		Expect(of(store.Side{Source: "image:app"})).To(BeEmpty())

		fixed := comparison(store.Side{Commit: merged})
		fixed.Before = &reports.Summary{Findings: []reports.Finding{atSend()}}
		Expect(commands(fixed, head)).To(BeEmpty())
	})

	It("are none if the checkout is not of the pull request", func() {
		other := strings.Repeat("1", 40)
		Expect(commands(comparison(store.Side{Commit: merged}, atSend()), other)).To(BeEmpty())
	})

	It("escape the file's name and the target's text", func() {
		f := finding(place("a,b: 100%.go", 2, probes.Own))
		f.Explanation = []string{"50%\r\n::warning::x ##[error]y"}
		Expect(ofCheckout(f)).To(ConsistOf(ContainSubstring(
			`,file=a%2Cb%3A 100%25.go,line=2::50%25\r%0A\::warning::x ##\[error]y%0A`)))
	})

	It("follow the verdict, and are cut to what GitHub shows", func() {
		onLine := annotation{level: levelError, file: "app/queue.go", line: 8}
		s := &reports.Summary{Verdict: "violated"}
		var log strings.Builder
		(&runner{out: &log}).annotate(
			annotationsOf(s, "s.yaml", slices.Repeat([]annotation{onLine}, 20)))
		Expect(log.String()).To(HavePrefix("::error title=racewindow,file=s.yaml::"))
		Expect(strings.Count(log.String(), ",line=8::")).To(Equal(maxAnnotations - 1))
	})
})

var _ = DescribeTable("A line is found again", func(text string, want int) {
	excerpt := &analysis.Excerpt{First: 1, Lines: []string{"a", "b"}}
	Expect(findLine(text, 2, excerpt)).To(Equal(want))
},
	Entry("where it was, though it has a twin", "a\nb\na\nb\n", 2),
	Entry("further down, with other line ends", "x\r\na\r\nb\r\n", 3),
	Entry("but not among two other places", "x\na\nb\na\nb\n", 0),
	Entry("nor in an empty file", "", 0),
)
