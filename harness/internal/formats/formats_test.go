package formats_test

import (
	"bytes"
	"compress/gzip"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/formats"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

func TestFormats(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "formats")
}

func zipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text)) // a buffer takes all
	_ = writer.Close()
	return packed.String()
}

var _ = DescribeTable("A file", func(ctx SpecContext, format probes.FileFormat, whole string, torn ...string) {
	fault := func(text string) (string, error) {
		return formats.Fault(ctx, format, wire.Body{Data: []byte(text)}, "")
	}
	Expect(fault(whole)).To(BeEmpty())
	for _, text := range torn {
		Expect(fault(text)).NotTo(BeEmpty(), text)
	}
},
	Entry("of JSON", probes.JSON, "\uFEFF"+`{"a": [1]}`+"\n", `{"a": [1`, `{"a": 1}}`, `{}{}`, "\n", "{}\x00\x00"),
	Entry("of YAML", probes.YAML, "a: !own 1\n---\nb: [2]\n", "a: 1\n---\nb: [2", `a: "text`, "a: 1\nb", "a: 1\n\x00\x00"),
	Entry("of TOML", probes.TOML, "a = 1\n[b]\nc = 'd'\n", "a = ", "[b", "a = 1\n[b]\nc = 'd"),
	Entry("of XML", probes.XML, "<?xml version='1.0' encoding='ISO-8859-1'?>\n<a><b>\xe9</b></a>\n",
		"<a><b/>", "<?xml version='1.0'?>", "<a/><a/>", "<a/>b>", "<a></b>"),
	Entry("of gzip", probes.Gzip, zipped("one")+zipped("two"), zipped("one")[:20], zipped("one")+"old", "text"),
)
