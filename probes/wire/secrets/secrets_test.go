package secrets_test

import (
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes/wire/secrets"
)

func TestSecrets(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "probes/wire/secrets")
}

var _ = Describe("A redactor", func() {
	const value = "QWERTYUIOPASDFGHJKL"
	redactor := secrets.New(map[string]string{"KEY": value, "PORT": "80", "PEM": "first line\nsecond line\n"})

	It("replaces whole values and each of their lines, and leaves short ones", func() {
		Expect(redactor.Text("a " + value + " on 80: second line")).To(Equal("a ${KEY} on 80: ${PEM}"))
	})

	It("leaves no four characters of a value, wherever a text is cut", func() {
		text := "before " + value + " between " + value + " after"
		for cut := range len(text) {
			for _, kept := range []string{redactor.Head(text[:cut]), redactor.Tail(text[cut:]), redactor.LastWords(text, cut)} {
				for i := range len(value) - 3 {
					Expect(kept).NotTo(ContainSubstring(value[i:i+4]), "cut at %d", cut)
				}
			}
		}
	})

	It("replaces a piece that a pattern has picked out of a value, and not its like elsewhere", func() {
		Expect(redactor.Part("ERTYU", "start "+value)).To(Equal("${KEY}"))
		Expect(redactor.Part("ERTYU", "start ERTYU")).To(Equal("ERTYU"))
	})

	It("knows a value in JSON, in a URL and after a shell has split it", func() {
		odd := secrets.New(map[string]string{"KEY": `a"b<c  é`})
		for _, form := range []string{`a\"b<c  \u00e9`, `a\"b\u003cc  é`, "a%22b%3Cc++%C3%A9", `a"b<c é`} {
			Expect(odd.Text(form)).To(Equal("${KEY}"))
		}
	})

	It("changes nothing if it has no secrets", func() {
		text := strings.Repeat("x", 9)
		Expect([]string{secrets.Redactor{}.Head(text), secrets.Redactor{}.Tail(text)}).To(HaveEach(text))
	})
})
