package scenarios_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/internal/judge/rules"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/environ"
	"github.com/racewindow/racewindow/scenarios"
)

const clean = `target:
  command: [./app, "two words", "--port=80"]
  dir: "my projéct"
  env: {A: "1.10", B: "no", C: "007"}
stop:
  signal: TERM
  delay: 5ms..1.5s
sentinel: {file: stopping}
expect:
  exit: [0]
`

func parse(text string, overrides ...string) *scenarios.Scenario {
	GinkgoHelper()
	s, err := scenarios.Parse("/here/s.yaml", []byte(text), overrides...)
	Expect(err).NotTo(HaveOccurred())
	return s
}

func utf16() string {
	text, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	return text
}

var _ = Describe("A scenario", func() {
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }

	DescribeTable("means the same", func(text string, overrides ...string) {
		want, _ := parse(clean).YAML()
		Expect(parse(text, overrides...).YAML()).To(Equal(want))
	},
		Entry("with a BOM", "\uFEFF"+clean),
		Entry("with CRLF", with("\n", "\r\n")),
		Entry("in UTF-16", utf16()),
		Entry("in JSON, with tabs", `{
	"target": {"command": "./app 'two words' --port=80", "dir": "my proj\u00e9ct", "env": {"A": 1.10, "B": "no", "C": "007"}},
	"stop": {"signal": 15, "delay": "5ms..1.5s"}, "sentinel": "stopping", "expect": {"exit": 0}}`),
		Entry("with anchors", "x-stop: &stop {signal: INT, delay: 5ms..1.5s}\n"+with("  delay: 5ms..1.5s", "  <<: *stop")),
		Entry("with SIGTERM", with("TERM", "SIGTERM")),
		Entry("with term", with("TERM", "term")),
		Entry("with other units and spaces", with("5ms..1.5s", "5000 µs .. 1500.0ms")),
		Entry("with bare numbers and words under env", with(`"1.10"`, "1.10", `"no"`, "no", `"007"`, "007")),
		Entry("with document marks", "---\n"+clean+"...\n---\n"),
		Entry("with overrides", with("TERM", "INT", "{file: stopping}", "x"), "stop.signal=15", "sentinel={file: stopping}"),
	)

	DescribeTable("is refused with its line and the cause", func(text string, line int, cause string) {
		_, err := scenarios.Parse("s.yaml", []byte(text))
		Expect(err).To(MatchError(And(HavePrefix("s.yaml:%d: ", line), ContainSubstring(cause), ContainSubstring("\n%4d | ", line))))
	},
		Entry("a misspelt key", with("signal", "singal"), 6, `did you mean "signal"`),
		Entry("no unit", with("5ms..", "5.."), 7, "has no unit"),
		Entry("a decimal comma", with("1.5s", "1,5s"), 7, "not a duration"),
		Entry("a backward range", with("5ms", "5s"), 7, "backwards"),
		Entry("a repeated key", clean+"stop: {}", 11, "was given on line 5"),
		Entry("a tab", with("  delay", "\tdelay"), 7, "tab"),
		Entry("an unquoted {id}", clean+"workers: {start: w/{id}}", 11, "quotes"),
		Entry("no such signal", with("TERM", "TREM"), 6, "not a signal"),
		Entry("a rule with no value", clean+"  late_starts:\n", 11, "has no value"),
		Entry("a rule with no evidence", clean+"  late_starts: 0", 11, "needs workers.start"),
		Entry("an unknown event", clean+"  order: [[signal, sentinal]]", 11, `did you mean "sentinel"`),
		Entry("two kinds of evidence", with("stopping", "a, gone: b"), 8, "exactly one"),
		Entry("a bad regexp", with("file: stopping", "line: '('"), 8, "missing closing )"),
		Entry("shell syntax", "target:\n  command: a && b", 2, "needs a shell"),
		Entry("a no-break space", "target:\n  command: a\u00a0b", 2, "no-break"),
		Entry("an unknown stopper", with("signal: TERM", "as: kubernets"), 6, `did you mean "kubernetes"`),
		Entry("no trials", clean+"trials: 0", 11, "from 1 to"),
		Entry("a newer version", "version: 2\nnovelty: 1", 1, "upgrade"),
		Entry("Latin-1", with("é", "\xe9"), 3, "not UTF-8"),
		Entry("a second document", clean+"---\ntrials: 3", 12, "second document"),
	)

	It("has limits on its size and on what its aliases expand to", func() {
		bomb := "x-0: &a0 [x, x]\n"
		for i := 1; i < 60; i++ {
			bomb += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
		}
		for _, text := range []string{bomb, "x-loop: &a [*a]", clean + strings.Repeat("#\n", 200_000)} {
			Expect(scenarios.Parse("s.yaml", []byte(text))).Error().To(MatchError(ContainSubstring("at most")))
		}
	})

	It("reads ${VAR} from the caller, and leaves it unexpanded in what is stored", func() {
		s := parse(`target: {command: x, env: {A: "<${V}> $$ $${V} $V"}}`)
		lookUp := func(name string) (string, bool) { return "value of " + name, true }
		Expect(environ.FillAll("target.env", s.Target.Env, lookUp, s.ErrorAt)).To(ConsistOf("A=<value of V> $$ ${V} $V"))
		Expect(s.YAML()).To(ContainSubstring("<${V}>"))
	})

	It("comes back the same from what is stored of it", func() {
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"null", "~", "no", "1e3", "<<", "- a", "a: b", "#", " "})).
				Filter(func(s string) bool { return !strings.Contains(s, "\x00") && !strings.Contains(s, "${") })
			grace := scenarios.Duration(rapid.Int64Range(1, int64(time.Hour)).Draw(t, "grace"))
			s := (&scenarios.Scenario{
				Target: scenarios.Target{
					Command: append(scenarios.Command{"app"}, rapid.SliceOf(text).Draw(t, "arguments")...), Dir: "/app",
					Setup: text.Draw(t, "setup"), Env: map[string]string{"A": text.Draw(t, "value")},
				},
				Stop: scenarios.Stop{Grace: &grace, Signal: probes.SignalOf(rapid.IntRange(1, 64).Draw(t, "signal"))},
			}).WithDefaults(scenarios.Defaults{})
			stored, err := s.YAML()
			g := NewWithT(t)
			g.Expect(err).NotTo(HaveOccurred())
			back, err := scenarios.Parse("s.yaml", stored)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(back.Target).To(Equal(s.Target))
			g.Expect(compile.Of(back).Template).To(Equal(compile.Of(s).Template))
		})
	})

	It("has a schema in the docs that is current", func() {
		schema, err := scenarios.Schema()
		Expect(err).NotTo(HaveOccurred())
		Expect(os.ReadFile("../docs/scenario.schema.json")).To(Equal(schema), "run: bin/racewindow schema >docs/scenario.schema.json")
	})

	It("is given for every rule among the examples", func() {
		files, _ := filepath.Glob("examples/*.yaml")
		used := map[scenarios.Rule]bool{}
		for _, file := range files {
			s, err := scenarios.Load(file)
			Expect(err).NotTo(HaveOccurred())
			for _, rule := range rules.Names(s) {
				used[rule] = true
			}
		}
		delete(used, "reloads") // no key sets these two
		delete(used, "rolls_out")
		const notRules = 1 // CheckOn
		Expect(used).To(HaveLen(reflect.TypeFor[scenarios.Expect]().NumField() - notRules))
	})
})

func FuzzParse(f *testing.F) {
	f.Add(clean)
	f.Add(scenarios.Demo)
	f.Add("x-a: &a {command: 'sh -c \"x\"'}\ntarget: {<<: *a}\nstop: {as: [docker]}")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := scenarios.Parse("/s.yaml", []byte(text))
		if err != nil {
			return
		}
		compile.Of(s)
		stored, err := s.YAML()
		if err == nil {
			_, err = scenarios.Parse("/s.yaml", stored)
		}
		if err != nil {
			t.Errorf("what was accepted cannot be stored and read back: %v", err)
		}
	})
}

var _ = It("A key that cannot be run is a SetupError, which names it", func() {
	_, err := scenarios.Parse("s.yaml", []byte("target: {command: x}\nexpect: {window: 1ms}"))
	var bad *probes.SetupError
	Expect(errors.As(err, &bad)).To(BeTrue())
	Expect(bad).To(And(HaveField("Key", "expect.window"), HaveField("Message", HavePrefix("s.yaml:2: "))))
})
