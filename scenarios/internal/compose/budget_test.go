package compose_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// lines repeats a format, which is given each number from 1 and the one before it.
func lines(n int, format string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.NewReplacer("#", fmt.Sprint(i+1), "@", fmt.Sprint(i)).Replace(format) + "\n")
	}
	return all.String()
}

var _ = Describe("A project that would be vast", func() {
	type files = map[string]string
	const tooMuch = "may come to at most 200000 values and 16 MiB"
	doubling := "RW0=x\n" + lines(60, "RW#=${RW@}${RW@}")
	large := files{".env": "RW=" + strings.Repeat("x", 1<<20)}
	fanOut := files{"f0.yaml": web(), "g0.yaml": web()}
	for i := range 30 {
		both := fmt.Sprintf("include: [f%d.yaml, g%[1]d.yaml]", i)
		fanOut[fmt.Sprintf("f%d.yaml", i+1)], fanOut[fmt.Sprintf("g%d.yaml", i+1)] = both, both
	}

	DescribeTable("is refused, with the place and the limit", func(text string, others files, place, limit string) {
		for name, text := range others {
			write(name, text)
		}
		Expect(refusal(text)).To(And(HavePrefix(place), ContainSubstring(limit)))
	},
		Entry("a .env that doubles", web(), files{".env": doubling}, ".env: ", tooMuch),
		Entry("an env_file that does", web("env_file: e"), files{"e": doubling}, "e: ", tooMuch),
		Entry("the .env of an include", "include: [a/c.yaml]", files{"a/c.yaml": web(), "a/.env": doubling}, "a/.env: ", tooMuch),
		Entry("two of its env_files together", "include: [{path: c.yaml, env_file: [a, b]}]",
			files{"c.yaml": web(), "a": large[".env"], "b": "B=" + strings.Repeat("$RW", 20)}, "b: ", tooMuch),
		Entry("a value that repeats a variable", web("user: "+strings.Repeat("$RW", 20)), large, "compose.yaml:4: ", tooMuch),
		Entry("services that extend such a value", web("user: $RW")+lines(20, "  s#: {extends: web}"), large, "compose.yaml:4: ", tooMuch),
		Entry("services that each take it", web()+lines(20, "  s#: {image: i, environment: [RW]}"), large, "compose.yaml:", tooMuch),
		Entry("services that each mount it", web()+lines(20, "  s#: {image: i, configs: [c]}")+"configs: {c: {environment: RW}}",
			large, "compose.yaml:", tooMuch),
		Entry("a chain of extends", "services:\n  s0: {image: i}\n"+lines(900, "  s#: {extends: s@}"), nil, "compose.yaml:", tooMuch),
		Entry("includes that fan out", "include: [f30.yaml]", fanOut, "", tooMuch),
		Entry("ranges of ports", web("ports: ['1-65535:1-65535']"), nil, "compose.yaml:4: ", tooMuch),
		Entry("defaults within defaults", web("user: "+strings.Repeat("${RW:-", 201)), nil, "compose.yaml:4: ", "at most 200 variables"),
		Entry("those in .env", web(), files{".env": "B=\nA=" + strings.Repeat("${RW:-x}", 201)}, ".env:2: ", "at most 200 variables"),
		Entry("a long .env", web(), files{".env": lines(10_001, "A#=")}, ".env: ", "at most 10000 lines"),
		Entry("documents", web()+lines(200, "--- {}"), nil, "compose.yaml:204: ", "at most 200 files or documents"),
		Entry("services", web()+lines(1000, "  s#: {}"), nil, "compose.yaml:1004: ", "at most 1000 services"),
		Entry("nesting", web()+"x-a: "+strings.Repeat("[", 60)+strings.Repeat("]", 60), nil, "compose.yaml:5: ", "50 deep"),
	)

	It("is weighed with the variables that compose-go has, and with no word of those that are unset", func() {
		write("shop/c.yaml", web("labels: {$RW: x}"))
		Expect(gapsOf(read("name: shop\ninclude: ['${COMPOSE_PROJECT_NAME}/c.yaml']"))).To(BeEmpty())
	})

	DescribeTable("for a file that has no end, is refused unread", func(text, name string) {
		write("a/c.yaml", web())
		write("b/c.yaml", "include: ['${RW}']")
		write("b/.env", "RW=../f")
		path := filepath.Join(dir, name)
		Expect(os.Symlink("/dev/zero", path)).To(Succeed())
		Expect(refusal(text)).To(And(ContainSubstring(name), ContainSubstring("it is a device")))
		Expect(os.Remove(path)).To(Succeed())
		Expect(syscall.Mkfifo(path, 0o600)).To(Succeed())
		Expect(refusal(text)).To(And(ContainSubstring(name), ContainSubstring("it is a pipe")))
	},
		Entry("as .env", web(), ".env"),
		Entry("as the override", web(), "compose.override.yaml"),
		Entry("as an env_file", web("env_file: f"), "f"),
		Entry("as a base", web("extends: {service: a, file: f}"), "f"),
		Entry("as the .env of an include", "include: [a/c.yaml]", "a/.env"),
		Entry("as an include that only an included .env names", "include: [b/c.yaml]", "f"),
	)
})
