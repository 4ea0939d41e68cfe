package symbols_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/mangled"
)

// linkerNames are also the seeds for fuzzing.
var linkerNames = []struct {
	mangled    string
	readable   string
	isStandard bool
}{
	{"work", "work", false},
	{"work.constprop.0.cold", "work", false},
	{"_Znonsense", "_Znonsense", false},

	{"_ZN4shop5ShelfIiE3putEi", "shop::Shelf::put", false},
	{"_ZN4shop5ShelfIiE3putEi.isra.0", "shop::Shelf::put", false},
	{"_ZN4core4tidyEv", "core::tidy", false},
	{"_ZNSt5mutex4lockEv", "std::mutex::lock", true},

	{"_ZN4shop4cold4tidy17h0123456789abcdefE", "shop::cold::tidy", false},
	{"_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write", true},
	{
		"_ZN51_$LT$std..fs..File$u20$as$u20$shop..cold..Stock$GT$4tidy17h0123456789abcdefE",
		"<std::fs::File as shop::cold::Stock>::tidy", false,
	},
	{"_RNvCs1234_4shop4tidy", "shop::tidy", false},
	{"_RNvNtCs1234_3std6thread4park", "std::thread::park", true},
}

var _ = Describe("The linker's name", func() {
	for _, name := range linkerNames {
		It(name.mangled+" is "+name.readable, func() {
			Expect(mangled.Readable(name.mangled)).To(Equal(name.readable))
			Expect(mangled.IsStandard(name.mangled)).To(Equal(name.isStandard))
		})
	}
})
