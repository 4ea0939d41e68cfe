package symbols_test

import (
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/toolchains"
)

var (
	cMain    = source{"c/main.c", "main.c"}
	cTally   = source{"c/third_party/tally.h", "third_party/tally.h"}
	cppMain  = source{"cpp/main.cpp", "main.cpp"}
	rustMain = source{"rust/main.rs", "main.rs"}
)

// compile returns the path of the program, which lies beside its source.
func (s source) compile(command string) string {
	GinkgoHelper()
	folder := copyOf(filepath.Dir(s.path))
	words := strings.Fields(command)
	run(folder, words[0], slices.Concat(words[1:], []string{"-o", "program", s.name})...)
	return filepath.Join(folder, "program")
}

// expectNative checks what holds for every program that has DWARF.
func expectNative(binary string) (*symbols.Module, *symbols.Table) {
	GinkgoHelper()
	module := open(binary)
	Expect(module.Kind()).To(Equal(symbols.Native))
	table := must(module.Lines())
	Expect(table.Root).To(Equal(filepath.Dir(binary)))
	if !strings.Contains(CurrentSpecReport().LeafNodeText, "-static") { // the C library has none
		Expect(table.Lacks).To(BeEmpty())
	}
	expectConsistent(module, table)
	expectInstructions(binary, table)
	expectRows(binary, module, table)
	return module, table
}

func expectC(command string) {
	GinkgoHelper()
	module, table := expectNative(cMain.compile(command))
	Expect(filesOf(table)).To(ConsistOf(cMain.name, cTally.name))

	By("giving a function's statements, and not its declaration")
	work := locationsOf(table.Function("work"))
	Expect(work).To(ContainElements(cMain.at("first", "work"), cMain.at("between", "work")))
	Expect(work).NotTo(ContainElement(cMain.at("work", "work")))
	Expect(lineAt(table, cMain.at("brief", "brief")).Origin).To(Equal(probes.Own))
	Expect(lineAt(table, cMain.at("parse", "main")).Origin).To(Equal(probes.Own))
	Expect(lineAt(table, cTally.at("tally", "tally")).Origin).To(Equal(probes.Dependency))

	By("finding each copy of an inlined line")
	flip := lineAt(table, cMain.at("flip", "bump"))
	Expect(stacksAt(module, flip)).To(Equal([][]probes.Location{
		{flip.Location, cMain.at("call one", "work")},
		{flip.Location, cMain.at("call two", "work")},
	}))

	By("leaving out a line that begins with a breakpoint of the program's own")
	Expect(locationsOf(table.Lines)).NotTo(ContainElement(cMain.at("trap", "main")))

	By("leaving out what the linker has dropped")
	_, isKept := module.Symbol("discarded")
	hasLines := len(table.Function("discarded")) > 0
	Expect(hasLines).To(Equal(isKept))
}

func expectCpp(command string) {
	GinkgoHelper()
	_, table := expectNative(cppMain.compile(command))
	Expect(filesOf(table)).To(ConsistOf(cppMain.name))
	Expect(lineAt(table, cppMain.at("lock", "shop::Shelf::put")).Addresses).To(HaveLen(2))
	Expect(lineAt(table, cppMain.at("put", "shop::Shelf::put")).Addresses).To(HaveLen(2))
	Expect(locationsOf(table.Lines)).To(ContainElements(
		cppMain.at("tidy", "shop::(anonymous namespace)::tidy"),
		cppMain.at("join", "main"),
		And(HaveField("Line", cppMain.at("lambda", "").Line),
			HaveField("Function", MatchRegexp(`^main::.*::operator\(\)$`))),
	))
}

func expectRust(command string) {
	GinkgoHelper()
	_, table := expectNative(rustMain.compile(command))
	Expect(filesOf(table)).To(ConsistOf(rustMain.name))
	Expect(lineAt(table, rustMain.at("lock", "main::Shelf<T>::put")).Addresses).To(HaveLen(2))
	Expect(lineAt(table, rustMain.at("put", "main::Shelf<T>::put")).Addresses).To(HaveLen(2))
	Expect(locationsOf(table.Lines)).To(ContainElements(
		rustMain.at("closure", "main::main::{{closure}}"),
		rustMain.at("join", "main::main"),
	))
}

// commands makes an entry of each.
func commands(all ...string) []TableEntry {
	var entries []TableEntry
	for _, command := range all {
		entries = append(entries, Entry(command, command))
	}
	return entries
}

var _ = Describe("The lines of a native program", func() {
	DescribeTable("are read from C", expectC, commands(
		"gcc -gdwarf-4 -O0 -no-pie",
		"gcc -gdwarf-4 -O2 -gz=zlib-gnu",
		"gcc -gdwarf-5 -O0 -pie -fPIE -ffunction-sections -Wl,--gc-sections",
		"gcc -gdwarf-5 -O2 -gz",
		"gcc -g -O2 -shared -fPIC",
	))

	Context("with other tools", Label(toolchains.Label), func() {
		DescribeTable("are read from C", expectC, commands(
			"gcc -gdwarf-3 -O1",
			"gcc -g -gdwarf64 -O2",
			"gcc -g3 -Os",
			"gcc -g -O2 -flto",
			"gcc -g -O2 -static",
			"gcc -g -O2 -Wl,--compress-debug-sections=zstd",
			"gcc -g -O2 -fuse-ld=gold -ffunction-sections -Wl,--gc-sections",
			"clang -gdwarf-4 -O0",
			"clang -gdwarf-5 -O2 -fuse-ld=lld -ffunction-sections -Wl,--gc-sections",
			"aarch64-linux-gnu-gcc -g -O0",
			"aarch64-linux-gnu-gcc -g -O2",
		))
		DescribeTable("are read from C++", expectCpp, commands(
			"g++ -gdwarf-4 -O0 -no-pie",
			"g++ -gdwarf-4 -O2 -fdebug-types-section",
			"g++ -gdwarf-5 -O0 -shared -fPIC",
			"g++ -gdwarf-5 -O2 -gz",
			"g++ -g -O2 -flto",
			"clang++ -g -O0",
			"clang++ -g -O2",
		))
		DescribeTable("are read from Rust", expectRust, commands(
			"rustc -g",
			"rustc -g -O",
			"rustc -g -O -Cdwarf-version=5 -Crelocation-model=static",
			"rustc -O -Cdebuginfo=limited",
		))
	})

	DescribeTable("are missing",
		func(command string) {
			Expect(open(cMain.compile(command)).Lines()).Error().To(MatchError(symbols.ErrNoTable.Error()))
		},
		commands("gcc", "gcc -g -s"))

	DescribeTable("are not read from split DWARF, which is said",
		func(command string) {
			Expect(open(cMain.compile(command)).Lines()).Error().To(MatchError(ContainSubstring("-gsplit-dwarf")))
		},
		commands("gcc -gdwarf-4 -gsplit-dwarf", "gcc -gdwarf-5 -gsplit-dwarf"))

	It("are missing from Rust that has only those of its library", Label(toolchains.Label), func() {
		Expect(open(rustMain.compile("rustc -O")).Lines()).Error().To(MatchError(symbols.ErrNoTable.Error()))
	})
})

var _ = Describe("The frame of code with no lines", func() {
	DescribeTable("has its module and offset",
		func(command string, origin probes.Origin) {
			module := open(cMain.compile(command))
			address := addressOf(module, "work") + 1
			Expect(module.Frames(address)).To(HaveExactElements(probes.Frame{
				Location: probes.Location{Function: "work"},
				Origin:   origin,
				Module:   "program",
				Offset:   address,
			}))
		},
		Entry("in a program", "gcc", probes.Own),
		Entry("in a stripped library", "gcc -s -shared -fPIC", probes.Dependency),
	)

	It("does not take the name of the function before it", func() {
		binary := cMain.compile("gcc -shared -fPIC")
		private := addressOf(open(binary), "tally")
		run(".", "strip", "-o", binary+".stripped", binary)
		Expect(open(binary + ".stripped").Frames(private)).To(HaveExactElements(HaveField("Function", "")))
	})

	It("is standard in a template of the C++ library", Label(toolchains.Label), func() {
		module := open(cppMain.compile("g++"))
		Expect(module.Frames(addressOf(module, "_ZNSt5mutex4lockEv"))).To(HaveExactElements(And(
			HaveField("Function", "std::mutex::lock"), HaveField("Origin", probes.Standard))))
	})

	It("is standard in the C library", func() {
		libc := open(lastLine(run(".", "gcc", "-print-file-name=libc.so.6")))
		Expect(libc.Kind()).To(Equal(symbols.System))
		Expect(libc.Frames(addressOf(libc, "write"))).To(HaveExactElements(And(
			HaveField("Function", "write"), HaveField("Origin", probes.Standard))))
	})
})
