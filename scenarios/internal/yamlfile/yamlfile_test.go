package yamlfile_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/racewindow/racewindow/scenarios/internal/yamlfile"
)

func TestYAMLFile(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "yamlfile")
}

const clean = "a:\n  b: zoë\n  c: |\n    text\n"

func saved(as encoding.Encoding) string {
	text, _ := as.NewEncoder().String(clean)
	return text
}

func parse(kind yamlfile.Kind, text string) *yamlfile.File {
	GinkgoHelper()
	file, err := kind.Parse("f", []byte(text))
	Expect(err).NotTo(HaveOccurred())
	return file
}

func refusal(kind yamlfile.Kind, text string) string {
	GinkgoHelper()
	_, err := kind.Parse("f", []byte(text))
	Expect(err).To(BeAssignableToTypeOf(&yamlfile.Error{}))
	return err.Error()
}

var _ = Describe("A file", func() {
	DescribeTable("reads the same however it was saved", func(text string) {
		Expect(parse(yamlfile.Scenario, text)).To(Equal(parse(yamlfile.Scenario, clean)))
	},
		Entry("CRLF", strings.ReplaceAll(clean, "\n", "\r\n")),
		Entry("CR", strings.ReplaceAll(clean, "\n", "\r")),
		Entry("a BOM", saved(unicode.UTF8BOM)),
		Entry("UTF-16LE", saved(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM))),
		Entry("UTF-16BE", saved(unicode.UTF16(unicode.BigEndian, unicode.UseBOM))),
		Entry("two that were joined, each with a BOM", "\ufeff"+strings.Replace(clean, "\n", "\r\n\ufeff", 1)),
	)

	It("may have any escape of JSON", func() {
		file := parse(yamlfile.Scenario, `{"a": "\ud83d\ude42 \\ud83d \/ \\/"}`)
		Expect(yamlfile.Child(file.Documents[0], "a").Value).To(Equal("\U0001f642 \\ud83d / \\/"))
	})

	It("has its aliases expanded, with own keys over merged ones and the first merge over the second", func() {
		file := parse(yamlfile.Scenario, "x: &x {a: x, b: x}\ny: &y {b: y, c: y}\nz: {<<: [*x, *y], a: z, '<<': z}")
		var pairs []string
		for _, e := range yamlfile.Entries(yamlfile.Child(file.Documents[0], "z")) {
			pairs = append(pairs, fmt.Sprintf("%d %s=%s", e.Line, e.Key, e.Value.Value))
		}
		Expect(pairs).To(Equal([]string{"3 a=z", "3 <<=z", "1 b=x", "2 c=y"}))
	})

	It("may repeat a key only if it is a manifest, where the last counts", func() {
		Expect(yamlfile.Child(parse(yamlfile.Manifest, "a: 1\na: 2").Documents[0], "a").Value).To(Equal("2"))
		Expect(refusal(yamlfile.Compose, "a: 1\na: 2")).To(HavePrefix(`f:2: the key "a" is repeated; it was given on line 1`))
	})

	DescribeTable("is refused with the line and the cause of its slip, and quotes no value", func(text, start string) {
		Expect(refusal(yamlfile.Compose, text)).To(And(HavePrefix(start), Not(ContainSubstring("hunter"))))
	},
		Entry("Latin-1", clean+"d: hunter\xe9", "f:5: this line is not UTF-8"),
		Entry("UTF-16 with no mark", saved(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)), "f:1: this line has a NUL byte, as in UTF-16"),
		Entry("UTF-32", saved(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)), "f:1: this line has a NUL byte"),
		Entry("a control character", strings.Repeat("# comment\n", 500)+"d: \x1bhunter\ne: 1", "f:501: this line has a control character"),
		Entry("a tab", "a:\n  b: hunter\n\tc: 1\n", "f:3: this line is indented with a tab"),
		Entry("a slip in JSON that has tabs", "{\n\t\"a\": \"hunter\"\n\t\"b\": 2\n}", "f:3: not valid YAML"),
		Entry("a no-break space as indentation", "a:\n\u00a0\u00a0b: hunter\n", "f:2: this line has a no-break space"),
		Entry("a no-break space after a colon", "a: 1\nb:\u00a0hunter\nc: 1\n", "f:2: this line has a no-break space"),
		Entry("a fence", "```yaml\n"+clean+"```\n", "f:1: this line is a fence of Markdown"),
		Entry("a comment of C", "// hunter\n"+clean, "f:1: neither YAML nor JSON has // comments"),
		Entry("one above JSON", "// hunter\n{\n \"a\": 1\n}", "f:1: neither YAML nor JSON has // comments"),
		Entry("no colon", "a: 1\nb hunter\nc: 1\n", "f:2: this line has no colon"),
		Entry("an open quote", "a: 1\nb: \"hunter\nc: 1\nd: 1\n", "f:2: not valid YAML"),
		Entry("an open list", "a: 1\nb: [hunter\nc: 1\n", "f:3: not valid YAML"),
		Entry("a wrong indent", "a:\n    b: [hunter]\n  c: 1\nd: 1\n", "f:3: not valid YAML"),
		Entry("an unknown anchor", "a: 1\nb: *hunter\nc: 1\n", "f:2: this line refers to an anchor"),
		Entry("an unquoted glob", "a: 1\nb: */hunter\n", "f:2: this line"),
		Entry("an unquoted variable", "a: 1\nb: [${hunter}]\n", "f:2: this line has a value that holds {"),
		Entry("a template's value", "a: 1\nb: {{ hunter }}\n", "f:2: this is a template"),
		Entry("a template's block", "a: 1\n{{- if .Values.hunter }}\nb: 1\n", "f:2: this is a template"),
		Entry("a merge of a word", "a: 1\n<<: hunter\n", "f:2: << merges only mappings"),
	)

	DescribeTable("is bounded", func(kind yamlfile.Kind, bytes, values, expanded string) {
		bomb := "a0: &a0 [x]\n"
		for i := range 12 {
			bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
		}
		long := "a: &a " + strings.Repeat("x", 128<<10) + "\nb: [" + strings.Repeat("*a,", 600) + "]"
		Expect(refusal(kind, strings.Repeat("#", int(kind.MaxBytes)+1))).To(ContainSubstring("at most " + bytes))
		for _, text := range []string{bomb, long, "a: &a [*a]"} {
			Expect(refusal(kind, text)).To(ContainSubstring("at most %s deep, and come to at most %s", values, expanded))
		}
	},
		Entry("as a scenario", yamlfile.Scenario, "256 KiB", "20000 values, 32", "1 MiB"),
		Entry("as a Compose file", yamlfile.Compose, "4 MiB", "200000 values, 50", "16 MiB"),
		Entry("as a manifest", yamlfile.Manifest, "8 MiB", "500000 values, 200", "64 MiB"),
	)

	It("is refused unparsed if it is dense, and if one of its collections is vast", func() {
		Expect(refusal(yamlfile.Manifest, "]"+strings.Repeat("a,", 500_001))).To(ContainSubstring("at most 500000 commas"))
		full := strings.Repeat("a,", yamlfile.MaxEntries)
		parse(yamlfile.Manifest, "- ["+full+"]\n- {"+full+"}")
		for _, text := range []string{"a:\n  [" + full + "a]", "a:\n  {" + full + "a}"} {
			Expect(refusal(yamlfile.Manifest, text)).To(HavePrefix("f:2: a mapping or a list may have at most 10000 entries"))
		}
	})
})

func FuzzParse(f *testing.F) {
	f.Add(clean)
	f.Add("a: &a {b: [1, *a]}\n---\n{\"<<\": \"\\/\"}\n\t")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := yamlfile.Scenario.Parse("f", []byte(text))
		if fault, ok := err.(*yamlfile.Error); err != nil && (!ok || fault.Line > strings.Count(file.Text, "\n")+1) { //nolint:errorlint // it is never wrapped
			t.Errorf("the error has no place in the file: %v", err)
		}
	})
}
