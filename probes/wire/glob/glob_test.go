package glob_test

import (
	"path"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/racewindow/racewindow/probes/wire/glob"
)

func TestGlob(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "probes/wire/glob")
}

var _ = Describe("A glob", func() {
	DescribeTable("matches and captures", func(pattern, file string, matches bool, id string) {
		parsed, err := glob.Parse("/my [app]", pattern)
		Expect(err).NotTo(HaveOccurred())
		captured, ok := parsed.Match(file)
		Expect(ok).To(Equal(matches))
		Expect(captured).To(Equal(id))
	},
		Entry(nil, "started/{id}", "/my [app]/started/7", true, "7"),
		Entry(nil, "started/{id}", "/my [app]/started/7/x", false, ""),
		Entry(nil, "job-{id}.{start,go}", "/my [app]/job-a.b.go", true, "a.b"),
		Entry(nil, "job-{id}.start", "/my [app]/job-.start", false, ""),
		Entry(nil, "/tmp/**/{id}/up", "/tmp/a/b/c/up", true, "c"),
		Entry(nil, "./../x", "/x", true, ""),
		Entry(nil, "state/**", "/my [app]/state", false, ""),
	)

	It("agrees with doublestar, and is interested in every folder above a match", func() {
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			part := rapid.SampledFrom([]string{"a", "b", "*", "**", "a*", "?b", "{a,ab}"})
			pattern := "/" + path.Join(append(rapid.SliceOfN(part, 0, 3).Draw(t, "folders"), rapid.SampledFrom([]string{"a", "*", "?b"}).Draw(t, "name"))...)
			file := "/" + path.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "ab"}), 1, 4).Draw(t, "file")...)
			parsed, _ := glob.Parse("/", pattern)
			_, ok := parsed.Match(file)
			if ok != doublestar.MatchUnvalidated(pattern, file) {
				t.Fatalf("%s on %s: %v", pattern, file, ok)
			}
			for dir := file; ok && dir != "/"; {
				dir = path.Dir(dir)
				if literals, wild := parsed.Below(dir); !wild && len(literals) == 0 {
					t.Fatalf("%s would not watch %s", pattern, dir)
				}
			}
		})
	})
})

func FuzzGlob(f *testing.F) {
	f.Add("/tmp/**/w-{id}.[ab]", "/tmp/x/w-1.a")
	f.Fuzz(func(t *testing.T, pattern, file string) {
		parsed, err := glob.Parse("/base", pattern)
		if err != nil || len(pattern) > 60 || len(file) > 60 {
			return
		}
		if id, ok := parsed.Match(file); ok && !strings.Contains(file, id) {
			t.Errorf("%q captured %q from %q", pattern, id, file)
		}
	})
}

var _ = DescribeTable("A folder is the kernel's, and never searched,", func(dir string, want bool) {
	Expect(glob.IsKernels(dir)).To(Equal(want))
},
	Entry("at the top of the trial's files", "/proc", true),
	Entry("at the top of a program's", "/dev/programs/app/sys", true),
	Entry("but not a program of that name", "/dev/programs/sys", false),
	Entry("nor one further down", "/dev/programs/app/data/sys", false),
)
