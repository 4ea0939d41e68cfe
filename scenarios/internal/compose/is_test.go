package compose_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/racewindow/racewindow/scenarios/internal/compose"
)

var _ = DescribeTable("Is",
	func(text string, expected bool) { Expect(compose.Is([]byte(text))).To(Equal(expected)) },
	Entry("services as a mapping", web(), true),
	Entry("only include", "include: [a.yaml]", true),
	Entry("JSON", `{"services": {"web": {"image": "web"}}}`, true),
	Entry("services with nothing in it", "services:\n", true),
	Entry("a slip", "services:\n  # the front\n  web:\n\timage: web\n", true),
	Entry("a scenario", "target: {command: [app]}\nservices:\n  - command: [db]\n", false),
	Entry("a scenario whose services are wrongly a mapping", "target: {}\nservices: {db: {}}\n", false),
	Entry("a scenario with a slip", "services:\n  # the store\n  - command: [db\n", false),
	Entry("a manifest", "apiVersion: v1\nkind: Pod\n", false),
	Entry("nothing", "", false),
)

var _ = DescribeTable("a file and its variables, saved in another way,",
	func(save func(string) string) {
		text := web("env_file: web.env", "user: $RW_WHO", "cap_add: [NET_ADMIN]", "command: |", "  serve")
		write(".env", "RW_WHO=zoë\n")
		write("web.env", "A=1\nB=2\n")
		plain := read(text)
		Expect(plain.Programs[0].User).To(Equal("zoë"))

		write(".env", save("RW_WHO=zoë\n"))
		write("web.env", save("A=1\nB=2\n"))
		Expect(compose.Is([]byte(save(text)))).To(BeTrue())
		Expect(read(save(text))).To(Equal(plain))
	},
	Entry("CRLF", func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }),
	Entry("a BOM", func(text string) string { return "\ufeff" + text }),
	Entry("UTF-16", utf16),
)

func utf16(text string) string {
	encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	Expect(err).NotTo(HaveOccurred())
	return encoded
}

var _ = DescribeTable("a file of variables that is not UTF-8 is refused with its line", func(name string) {
	write("web.env", "")
	write(name, "A=1\nB=zo\xeb\n")
	Expect(refusal(web("env_file: web.env"))).To(HavePrefix(name + ":2: this line is not UTF-8"))
},
	Entry(nil, ".env"),
	Entry(nil, "web.env"),
)
